package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the ledger usable between groups: it saves what has grown large, and rebuilds it from the
 * segments when it turns out to be damaged. The {@link Journal}'s monitor guards it.
 */
final class LedgerUpkeep {

  /** Whether all that has arrived has been told of. Once it is saved, it never arrives again. */
  boolean listening;

  private final LedgerStore store;
  private final Segments segments;
  private final Reader reader;
  private final Writer writer;
  private final Consumer<String> notices;

  private boolean inUse;
  private boolean shown;
  private boolean saveWanted;
  private boolean hasSaved;
  private boolean rereading; // The ledger has no unwritten change meanwhile.

  LedgerUpkeep(
      LedgerStore store,
      Segments segments,
      Reader reader,
      Writer writer,
      Consumer<String> notices) {
    this.store = store;
    this.segments = segments;
    this.reader = reader;
    this.writer = writer;
    this.notices = notices;
  }

  void load() throws IOException {
    if (!store.load()) {
      beginRebuilding();
    } else if (store.streams.rebuilt) {
      notices.accept(Messages.get("index.rebuilt"));
    }
    saveWanted |= store.isMigrating();
  }

  /** A user sees the notices. Until then, each unlocking repeats that of a rebuilding. */
  void noticesAreShown() {
    shown = true;
    saveWanted |= store.streams.rebuilt;
    store.streams.rebuilt = false;
    saveIfDue();
  }

  /** Runs a step on the ledger; if that finds damage, again on a rebuilt one. */
  <T> @Nullable T find(Supplier<@Nullable T> step) {
    if (inUse) { // The outer step starts again.
      return step.get();
    }
    inUse = true;
    try {
      return step.get();
    } catch (UncheckedIOException e) {
      if (!(e.getCause() instanceof DamagedIndex)) {
        throw e;
      }
      rebuild();
      return step.get();
    } finally {
      inUse = false;
    }
  }

  <T> T use(Supplier<T> step) {
    return Objects.requireNonNull(find(step));
  }

  void run(Index.Work step) {
    var _ =
        find(
            () -> {
              try {
                step.run();
                return step;
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  /**
   * For a group that has met damage. Returns one for what that has not written, unless there are
   * later changes, whose data may not be durable.
   */
  Journal.Group retry(DamagedIndex damage) throws DamagedIndex {
    inUse = true;
    try {
      rebuild();
    } finally {
      inUse = false;
    }
    if (writer.hasPending()) {
      throw damage;
    }
    return use(writer::cut);
  }

  /** Also what a migration or a rebuilding has left in memory: once, and then it is for a group. */
  void saveIfDue() {
    if ((store.isLarge() || (store.writable && saveWanted)) && maySave()) {
      saveWanted = false;
      hasSaved = true;
      store.trySave();
    }
  }

  boolean hasLearned() {
    return hasSaved || store.hasUnsaved();
  }

  /** The ledger must never say more than a power cut would leave in the vault. */
  boolean maySave() {
    if (!listening || !(writer.isIdle() || rereading)) {
      return false;
    }
    try {
      if (store.writable) {
        segments.syncVault();
      }
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private void rebuild() {
    try {
      store.discard();
    } catch (IOException _) {
      // It goes on in memory, and the next group says what is wrong with the folder.
    }
    store.ledger.effects.clear();
    store.streams.frontier.clear();
    beginRebuilding();
    rereading = true;
    try {
      reader.catchUp(false);
    } catch (IOException _) {
      // As with any other look, the next reads on.
    } finally {
      rereading = false;
    }
    long read =
        store.streams.position(writer.stream) instanceof Position own ? own.lastNumber() : 0;
    for (Change change : writer.unwritten()) {
      if (change.dot().number() > read) {
        var _ = store.ledger.apply(change, true, change.time());
      }
    }
    writer.unwrittenDescriptions().forEach(told -> store.ledger.attributes.take(told, true));
  }

  private void beginRebuilding() {
    reader.rebuilding = true;
    store.streams.bare = true;
    reader.present.values().forEach(segment -> segment.described = false);
    saveWanted = true;
    store.streams.rebuilt = !shown;
    notices.accept(Messages.get("index.rebuilt"));
  }
}
