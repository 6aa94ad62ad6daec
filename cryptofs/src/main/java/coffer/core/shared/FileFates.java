package coffer.core.shared;

import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.RecordIndex;
import coffer.core.records.Recorded;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.RecentCache;
import coffer.journal.Key;
import coffer.journal.Version;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the records say has become of each file, for as long as they stay as they are. A name that
 * is saved again and again has its records played once, and not for each of its versions.
 */
final class FileFates {
  /** Of one file. */
  static final class Fate {
    final List<Life> current = new ArrayList<>(0);

    /** Its versions that a snapshot has. */
    final List<Version> held = new ArrayList<>(0);

    /** When a version of it was last replaced. */
    long lastEnd = Long.MIN_VALUE;

    /** Whether any of its versions was more than brief. */
    boolean lasted;

    private void add(Fate other) {
      current.addAll(other.current);
      held.addAll(other.held);
      lastEnd = Math.max(lastEnd, other.lastEnd);
      lasted |= other.lasted;
    }
  }

  private static final int MANY_RECORDS = 64;
  private static final int MOST_KEPT = 100_000;

  private final RecordIndex index;
  private final List<Snapshot> snapshots;
  private final Map<Key, Map<Long, Fate>> byEntry = new HashMap<>();
  // For one that is edited in place, even finding its entries reads all of its records.
  private final RecentCache<Long, Fate> byFile = new RecentCache<>(1024);
  private int kept;

  FileFates(RecordIndex index, List<Snapshot> snapshots) {
    this.index = index;
    this.snapshots = snapshots;
  }

  Fate of(long file) throws IOException {
    if (byFile.get(file) instanceof Fate known) {
      return known;
    }
    if (kept > MOST_KEPT && byEntry.size() > 1) {
      byEntry.clear();
      kept = 0;
    }
    List<Map<Long, Fate>> entries = new ArrayList<>();
    if (byEntry.isEmpty()) { // As usual, and one query does.
      index.entriesOf(file).forEach((key, records) -> entries.add(play(key, records)));
    } else {
      for (Key key : index.keysOf(file)) {
        Map<Long, Fate> known = byEntry.get(key);
        entries.add(known != null ? known : play(key, index.of(key)));
      }
    }
    Fate fate = new Fate();
    entries.forEach(entry -> fate.add(entry.getOrDefault(file, new Fate())));
    byFile.put(file, fate);
    return fate;
  }

  private Map<Long, Fate> play(Key key, List<Recorded> records) {
    Map<Long, Fate> fates = new HashMap<>();
    for (Life life : Lives.all(records)) {
      Fate fate = fates.computeIfAbsent(life.version().fileId(), _ -> new Fate());
      fate.lasted |= !life.isBrief();
      if (life.end() instanceof Recorded end) {
        fate.lastEnd = Math.max(fate.lastEnd, end.time());
      } else {
        fate.current.add(life);
      }
    }
    for (Snapshot snapshot : snapshots) {
      for (Life life : Lives.at(records, snapshot.cut()).current()) {
        fates.computeIfAbsent(life.version().fileId(), _ -> new Fate()).held.add(life.version());
      }
    }
    if (records.size() > MANY_RECORDS) {
      byEntry.put(key, fates);
      kept += fates.size();
    }
    return fates;
  }
}
