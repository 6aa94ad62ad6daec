package coffer.journal;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What has happened in a journal since unlocking, for sync to go by. Its monitor is the last lock
 * to be taken.
 */
final class Activity {
  private static final int MOST = 8192;

  // Null until sync asks, and once there are too many to be worth knowing.
  private @Nullable Set<String> directories;
  private final Set<String> pruned = new HashSet<>();
  private final Map<UUID, Position> covered = new HashMap<>();

  /** The entry has changed, and so may the directories that these versions lead to. */
  synchronized void changed(Key key, @Nullable Version from, @Nullable Version to) {
    if (directories != null) {
      directories.add(key.directoryId());
      for (Version version : new Version[] {from, to}) {
        if (version != null && !version.directoryId().isEmpty()) {
          directories.add(version.directoryId());
        }
      }
      directories = directories.size() > MOST ? null : directories;
    }
  }

  synchronized @Nullable Set<String> changedDirectories(boolean forget) {
    Set<String> ids = directories == null ? null : Set.copyOf(directories);
    directories = forget ? new HashSet<>() : directories;
    return ids;
  }

  synchronized void pruned(String path) {
    if (pruned.size() < Limits.current.files()) {
      pruned.add(path);
    }
  }

  synchronized boolean takePruned(String path) {
    return pruned.remove(path);
  }

  synchronized void checkpointed(List<Position> positions) {
    positions.forEach(position -> Chains.extend(covered, position));
  }

  synchronized boolean isCovered(Envelope segment) {
    return covered.get(segment.stream()) instanceof Position at
        && segment.sequence() <= at.sequence();
  }
}
