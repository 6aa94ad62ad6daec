package coffer.core.integrity;

import coffer.core.store.Directory;
import coffer.journal.Attributes;
import coffer.journal.Journal;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A directory's attributes. While its entries keep changing, its folder's time stands for its own,
 * and is recorded once for all those changes.
 */
final class DirectoryAttributes {
  // A stored time lags the clock, by up to FAT's two seconds.
  private static final int LAG_SECONDS = 2;

  private record Changed(Directory directory, long millis) {}

  private final Journal journal;
  private final Map<String, Changed> changed = new ConcurrentHashMap<>(); // By id.

  DirectoryAttributes(Journal journal) {
    this.journal = journal;
  }

  void changedIn(Directory directory) {
    changed.put(directory.id(), new Changed(directory, System.currentTimeMillis()));
  }

  /** Null unless its entries have changed since its time was recorded. */
  @Nullable Timestamp unrecordedTime(Directory directory, Stat stored) {
    return changed.get(directory.id()) instanceof Changed last ? timeOf(last, stored) : null;
  }

  synchronized void change(Directory directory, UnaryOperator<Attributes> change) {
    record(directory.id());
    Attributes had = journal.attributesOf(directory.id());
    Attributes now = change.apply(had);
    if (!now.equals(had)) {
      journal.describe(directory.id(), now);
    }
  }

  synchronized void recordAll() {
    changed.keySet().forEach(this::record);
  }

  private void record(String id) {
    if (changed.get(id) instanceof Changed last) {
      try {
        if (last.directory.place().statIfExists() instanceof Stat stored) {
          Attributes had = journal.attributesOf(id);
          // Nothing else records the mode that a vault was made with.
          boolean adopts = !had.hasMode() && id.isEmpty() && journal.isAlone();
          Attributes known = adopts ? had.with(stored.permissions(), had.extended()) : had;
          journal.describe(id, known.with(timeOf(last, stored)));
        }
      } catch (PosixException _) {
        // It keeps the time that it had.
      }
      changed.remove(id, last);
    }
  }

  /** Some stores give a folder no new time. */
  private static Timestamp timeOf(Changed last, Stat stored) {
    return stored.modified().seconds() >= last.millis / 1000 - LAG_SECONDS
        ? stored.modified()
        : new Timestamp(last.millis / 1000, last.millis % 1000 * 1_000_000);
  }
}
