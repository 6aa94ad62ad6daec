package coffer.sync.round;

import coffer.core.Replica;
import coffer.core.integrity.StoredRecords.Expected;
import com.google.common.collect.Sets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;

/** A vault that is unlocked for writing, and what its rounds remember for as long as it is. */
public final class Unlocked {
  public final Replica replica;

  /** Data folders that have changed, and have yet to be scanned and held against the journal. */
  final Set<String> unscanned = new ConcurrentSkipListSet<>();

  final Set<String> unreviewed = new TreeSet<>();

  /** By data folder: the newest versions that are not here. */
  final Map<String, List<Expected>> missing = new HashMap<>();

  /** Whether that goes for every folder. */
  volatile boolean scanAll = true;

  boolean reviewAll = true;

  /** Whether programs have changed folders since the last scan, with no telling which. */
  boolean written;

  private final long unlockedAt = System.currentTimeMillis();

  public Unlocked(Replica replica) {
    this.replica = replica;
  }

  /** Whether any folder has changed that no round has scanned since. Any thread may ask. */
  public boolean hasUnscanned() {
    return !Set.of().equals(toCount());
  }

  /** Those folders; null if it may be any. Any thread may ask. */
  public @Nullable Set<String> toCount() {
    Set<String> changed = replica.changedFolders(false);
    return scanAll || changed == null ? null : Sets.union(changed, unscanned).immutableCopy();
  }

  /** What the rounds have stored is gone. */
  public void forgetAll() {
    scanAll = true;
    reviewAll = true;
  }

  /** For a Cryptomator vault: from when on an unscanned change may be a program's, if any may. */
  long writingSince() {
    return written || replica.changedFolders(false) == null ? unlockedAt : Long.MAX_VALUE;
  }

  void takeChanges() {
    Set<String> changed = replica.changedFolders(true);
    if (changed == null) {
      written = true;
      forgetAll();
    } else {
      unscanned.addAll(changed);
      unreviewed.addAll(changed);
    }
  }
}
