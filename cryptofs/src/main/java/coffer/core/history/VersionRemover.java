package coffer.core.history;

import coffer.core.content.Geometry;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.history.VersionIndex.Stored;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Deletes versions from the store without harming the others. A version's heir is the one before
 * it, if that takes blocks from it. Needs the trimmer's monitor, and a trim that has begun.
 */
record VersionRemover(HistoryStore store, VersionIndex versions, Geometry geometry) {

  /**
   * Returns the bytes that this has freed. One that is in use counts too: its turn comes next time,
   * and no more precious one goes in its place.
   */
  long drop(List<Stored> doomed) throws IOException {
    long freed = 0;
    List<Stored> run = new ArrayList<>(); // Neighbours in a chain.
    // Those in no chain come first, and make room for the blocks that heirs take.
    for (Stored version :
        doomed.stream()
            .sorted(
                Comparator.comparing(Stored::chain, Long::compareUnsigned)
                    .thenComparing(Stored::at))
            .toList()) {
      if (store.isBusy(version.file())) {
        freed += version.cost();
      } else if (version.chain() == 0) {
        freed += remove(version);
      } else {
        Stored before = versions.neighbour(version, true);
        if (!run.isEmpty() && (before == null || before.time() != run.getLast().time())) {
          freed += dropRun(run);
          run.clear();
        }
        run.add(version);
      }
    }
    return run.isEmpty() ? freed : freed + dropRun(run);
  }

  /** Returns the bytes that this has freed. */
  long dropIfUnused(String name) throws IOException {
    Place base = store.place(HistoryStore.BASES, name);
    long cost = HistoryStore.costOfBase(base);
    return !versions.needs(name) && store.drop(base) ? cost : 0;
  }

  private long dropRun(List<Stored> run) throws IOException {
    long freed = 0;
    Stored heir = heir(run.getFirst());
    if (heir != null && store.isBusy(heir.file())) {
      return run.stream().mapToLong(Stored::cost).sum();
    } else if (heir != null) {
      handOver(run, heir);
      freed -= versions.measure(heir) - heir.cost();
    }
    String base = versions.event(run.getFirst()).base();
    boolean anyWhole = false;
    for (Stored version : run) {
      anyWhole |= versions.event(version).form() != Form.BLOCKS;
      freed += remove(version);
    }
    if (anyWhole && versions.neighbour(run.getLast(), false) == null) {
      store.drop(store.place(HistoryStore.BASES, base)); // The heir has every block now.
    }
    return freed + dropIfUnused(base);
  }

  private @Nullable Stored heir(Stored version) throws IOException {
    Stored before = versions.neighbour(version, true);
    while (before != null && place(before).statIfExists() == null) {
      before = versions.neighbour(before, true);
    }
    return before != null && versions.event(before).form() == Form.BLOCKS ? before : null;
  }

  /** Waits for the disk once: a wait for each would fall behind a program that keeps writing. */
  private void handOver(List<Stored> run, Stored heir) throws IOException {
    try (Delta delta = Delta.reopen(geometry, place(heir), versions.event(heir).storedSize())) {
      for (Stored version : run) {
        if (place(version).statIfExists() != null) {
          handOver(versions.event(version), place(version), delta);
        }
      }
      delta.sync();
    }
  }

  private void handOver(Kept version, Place place, Delta heir) throws IOException {
    try (Descriptor from = HistoryStore.open(place)) {
      if (version.form() == Form.BLOCKS) {
        for (var block : Delta.index(geometry, place).entrySet()) {
          heir.save(block.getKey(), from::read, block.getValue().offset(), block.getValue().size());
        }
      } else {
        var _ = heir.save(from::read, 0, geometry.blocks(version.storedSize()));
      }
    }
  }

  private long remove(Stored version) throws IOException {
    store.drop(place(version));
    versions.measure(version);
    return version.cost();
  }

  private Place place(Stored version) throws IOException {
    return store.place(HistoryStore.VERSIONS, version.file());
  }
}
