package coffer.core.integrity;

import coffer.core.crash.Crash;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.StoredNames;
import coffer.core.view.View;
import coffer.fs.Alert;
import coffer.fs.Kind;
import coffer.journal.Change.Action;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Records what a crash kept from being recorded. It takes for this device's work only what lies in
 * the time when this device was writing, and never a version that is known to be stale.
 */
public final class JournalRecovery {
  private final View view;
  private final Journal journal;
  private final Comparison comparison;
  private final Crash crash;
  private final StoredTimes times;

  public JournalRecovery(View view, JournalObserver observer, Crash crash) {
    this.view = view;
    this.journal = observer.journal;
    this.comparison = observer.comparison;
    this.crash = crash;
    this.times = observer.times;
  }

  public void reconcile() throws IOException {
    for (String id : comparison.walkAll(this::reconcile)) {
      Place folder = view.directories.withId(id).place();
      if (folder.statIfExists() == null && wasTouched(folder.parent())) {
        journal.entries(id).forEach((name, heads) -> remove(new Key(id, name), heads));
      }
    }
  }

  private void reconcile(Directory directory) throws IOException {
    boolean all = wasTouched(directory.place());
    Set<String> names = new HashSet<>();
    try {
      reviewShifts(directory);
      // Removing an entry starts inside its own folder, and a crash may have left that behind.
      for (String name : all ? Set.<String>of() : journal.entries(directory.id()).keySet()) {
        if (isSuspect(directory.place().resolve(view.names.storedFor(name)))) {
          names.add(name);
        }
      }
      if (all || !names.isEmpty()) {
        for (Difference difference : comparison.examine(directory, n -> all || names.contains(n))) {
          settle(difference);
        }
      }
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
    }
  }

  /** A crash can come between recording a shifted time and setting it. */
  private void reviewShifts(Directory directory) throws IOException {
    Map<String, List<Head>> recorded = journal.entries(directory.id());
    if (recorded.values().stream()
        .flatMap(List::stream)
        .anyMatch(head -> head.change().shift() != null)) {
      for (Entry entry : comparison.entriesIn(directory)) {
        if (comparison.keyOf(entry) instanceof Key key) {
          for (Head head : recorded.getOrDefault(key.name(), List.of())) {
            if (head.change().shift() != null && crash.wasTouched(entry.payload().stat())) {
              times.changed(entry, key, head.version());
            }
          }
        }
      }
    }
  }

  private void settle(Difference difference) throws IOException {
    Key key = difference.key();
    if (difference.kind() == Alert.Kind.MISSING) {
      remove(key, difference.unmatched());
    } else if (difference.entry() instanceof Entry entry
        && difference.found() instanceof Version found
        && isOurs(entry, key, found)) {
      List<Head> held = difference.unmatched().stream().filter(Head::confirmed).toList();
      journal.supersede(Action.SETTLE, key, held, found);
      times.changed(entry, key, found);
    }
  }

  private boolean isOurs(Entry entry, Key key, Version found) throws IOException {
    Verdict verdict = journal.judge(key, found);
    Stat stat = entry.payload().statIfExists();
    if (stat == null || verdict == Verdict.STALE || verdict == Verdict.PENDING) {
      return false;
    }
    if (crash.wasChanging(stat) || (crash.wasTouched(stat) && crash.wasBorn(entry.payload()))) {
      return true;
    }
    // What is left is a rename, which moves an inode that was there before and writes nothing.
    return !crash.isLater(entry.payload(), stat)
        && (crash.wasTouched(stat) || wasTouched(entry.directory().place()));
  }

  private void remove(Key key, List<Head> heads) {
    List<Head> held = Comparison.living(heads).stream().filter(Head::confirmed).toList();
    if (!held.isEmpty()) {
      journal.supersede(Action.SETTLE, key, held, null);
    }
  }

  private boolean isSuspect(Place place) throws IOException {
    Stat stat = place.statIfExists();
    if (stat == null) {
      return false;
    }
    return crash.wasTouched(stat)
        || crash.wasChanging(stat)
        || (stat.isDirectory() && isSuspect(place.resolve(StoredNames.payloadName(Kind.FILE))));
  }

  private boolean wasTouched(Place place) throws IOException {
    return place.statIfExists() instanceof Stat stat && crash.wasTouched(stat);
  }
}
