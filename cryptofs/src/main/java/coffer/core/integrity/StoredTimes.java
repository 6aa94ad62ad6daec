package coffer.core.integrity;

import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.store.Entry;
import coffer.core.view.NameLock;
import coffer.fs.Kind;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.ShiftedTime;
import coffer.journal.Version;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes every changed stored file look changed. rsync, rclone and Syncthing skip a file whose size
 * and time they know, and would carry the journal without it. So where an earlier version may have
 * had both, the stored file gets a new time, and the journal keeps the one that programs see.
 */
final class StoredTimes {
  // FAT keeps even seconds.
  private static final int STEP = 2;

  /** A time that is recorded, and has yet to be set. */
  record Plan(Key key, Entry entry, Stat before, Timestamp stored) {}

  private final NameLock lock;
  private final NodeTable nodes;
  private final Journal journal;
  private final Comparison comparison;
  private final ReplacedVersions versions;

  // What has changed since the last group, and has the size of an earlier version.
  private final Map<Key, Entry> suspects = new ConcurrentHashMap<>();

  // Those of a group that has not been written.
  private volatile List<Plan> unfinished = List.of();

  StoredTimes(
      NameLock lock,
      NodeTable nodes,
      Journal journal,
      Comparison comparison,
      ReplacedVersions versions) {
    this.lock = lock;
    this.nodes = nodes;
    this.journal = journal;
    this.comparison = comparison;
    this.versions = versions;
  }

  /** An entry has just got this version, or another time. */
  void changed(Entry entry, Key key, @Nullable Version version) {
    if (version != null && journal.latestTimeAtSize(key, version).isPresent()) {
      suspects.put(key, entry);
    }
  }

  /** The time that programs see, given the stored one. */
  Timestamp shown(Entry entry, Timestamp stored) {
    return stored.nanos() == 0 && shiftOf(entry, stored) instanceof ShiftedTime shift
        ? shift.shown()
        : stored;
  }

  /** Null unless the entry's stored file has a shifted time now. */
  @Nullable ShiftedTime shiftOf(Entry entry) {
    try {
      for (Head head :
          comparison.keyOf(entry) instanceof Key key ? journal.heads(key) : List.<Head>of()) {
        if (head.change().shift() != null) {
          return shiftOf(entry, entry.payload().stat().modified());
        }
      }
      return null;
    } catch (IOException _) {
      return null; // The change that asks will fail for the same cause.
    }
  }

  /** Records the times that have to shift. Nothing may be changing the vault. */
  List<Plan> plan() {
    unfinished.forEach(plan -> suspects.putIfAbsent(plan.key, plan.entry));
    List<Plan> plans = new ArrayList<>();
    for (Key key : List.copyOf(suspects.keySet())) {
      try {
        if (suspects.remove(key) instanceof Entry entry && plan(key, entry) instanceof Plan plan) {
          plans.add(plan);
        }
      } catch (IOException _) {
        // It is gone, or out of a sync tool's reach too.
      }
    }
    unfinished = plans;
    return plans;
  }

  /**
   * Only once they are recorded, so that no crash leaves a file with a time that nothing explains.
   */
  void carryOut(List<Plan> plans) {
    unfinished = List.of();
    for (Plan plan : plans) {
      try {
        lock.sharing(
            () -> {
              // Its monitor keeps a program from setting another time just then.
              synchronized (nodes.at(plan.entry) instanceof Inode node ? node : plan) {
                if (plan.entry.payload().stat() instanceof Stat now
                    && now.inode() == plan.before.inode()
                    && now.modified().equals(plan.before.modified())) {
                  plan.entry.payload().setTimes(Timestamp.KEEP, plan.stored);
                }
              }
              return plan;
            });
      } catch (IOException _) {
        // As above, or the store keeps no times.
      }
    }
  }

  private @Nullable Plan plan(Key key, Entry entry) throws IOException {
    Version version = versions.expected(key);
    OptionalLong latest =
        version == null ? OptionalLong.empty() : journal.latestTimeAtSize(key, version);
    if (version == null || latest.isEmpty()) {
      return null;
    }
    Stat stat = entry.payload().stat();
    long now = Instant.now().getEpochSecond();
    long seconds = stat.modified().seconds();
    // Another device may have dated its version ahead, with no record of that.
    boolean mayRepeat = seconds <= latest.getAsLong() || seconds > now + STEP;
    if (!mayRepeat
        || shiftOf(entry, stat.modified()) != null
        || !version.equals(versions.identify(entry))) {
      return null;
    }
    long after = Math.max(now, latest.getAsLong());
    ShiftedTime shift = new ShiftedTime(after - after % STEP + STEP, stat.modified());
    if (entry.kind() == Kind.DIRECTORY) { // No program sees the time of the file with its id.
      journal.noteTime(key, shift.stored());
    } else {
      journal.shift(key, version, shift);
    }
    return new Plan(key, entry, stat, shift.asStored());
  }

  private @Nullable ShiftedTime shiftOf(Entry entry, Timestamp stored) {
    for (Head head :
        comparison.keyOf(entry) instanceof Key key ? journal.heads(key) : List.<Head>of()) {
      if (head.change().shift() instanceof ShiftedTime shift && shift.asStored().equals(stored)) {
        return shift;
      }
    }
    return null;
  }
}
