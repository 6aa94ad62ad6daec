package coffer.sync.round;

import coffer.sync.remote.RemoteFailure;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a round has done, and what it has had to leave. It names files by their stored paths. */
public final class Outcome {
  /** Why a file is not in step. */
  public enum Left {
    /** Another computer is still uploading it, or its record. */
    ARRIVING,
    /** It is recorded, and the remote lacks it. */
    MISSING,
    /** The same for one side of a conflict, which the computer that has it sends by itself. */
    OTHER_SIDE,
    /** It is being written here. */
    BUSY,
    /** Only the unlocked vault can tell what to do. */
    NEEDS_KEYS,
    /** What the remote has is damaged or out of date, and this computer has nothing better. */
    REFUSED,
    /** It is damaged here, and the remote has nothing better. */
    BROKEN,
    /** Its transfer failed, or it would not settle. */
    FAILED
  }

  /** Something that the remote, or this computer, had wrong, and that sync has put right. */
  public record Repair(String storedPath, String problem) {}

  public static final int MOST_NAMED = 1000;
  private static final int MOST_REPAIRS = 20;

  /** Whether a file is known to be out of step. */
  public boolean hasDue;

  public long sent;
  public long fetched;
  public long removedHere;
  public long removedThere;
  public long conflicts;
  public long repaired;

  /** The first few. */
  public final List<Repair> repairs = new ArrayList<>();

  /** What rclone said of the last file that failed. */
  public @Nullable RemoteFailure failure;

  private final Map<Left, Set<String>> left = new EnumMap<>(Left.class);

  private boolean repairsAll;
  private final Set<String> delivered = new HashSet<>();

  /** Up to a thousand. */
  public Set<String> left(Left why) {
    return left.getOrDefault(why, Set.of());
  }

  public void leave(Left why, String path) {
    Set<String> paths = left.computeIfAbsent(why, _ -> new TreeSet<>());
    // What was saved before this round has gone, however the file has changed since.
    if (paths.size() < MOST_NAMED && !(why == Left.BUSY && delivered.contains(path))) {
      paths.add(path);
    }
  }

  void deliver(String path) {
    if (delivered.size() < 100 * MOST_NAMED) {
      delivered.add(path);
    }
  }

  boolean isLeft(String path) {
    return left.values().stream().anyMatch(paths -> paths.contains(path));
  }

  /** Each pass decides anew what is left. */
  void forgetLeft() {
    left.clear();
  }

  /** For the loss of all that one side had, which stands for each single repair. */
  void repairAll(String problem) {
    if (!repairsAll) {
      repair(".", problem);
    }
    repairsAll = true;
  }

  void repair(String path, String problem) {
    if (!repairsAll && repaired++ < MOST_REPAIRS) {
      repairs.add(new Repair(path, problem));
    }
  }
}
