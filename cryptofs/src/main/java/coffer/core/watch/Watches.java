package coffer.core.watch;

import coffer.core.nodes.Inode;
import coffer.posix.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The stored folders that are watched: those that came into use last. A user has only so many
 * watches, and a sync client needs most of them.
 */
final class Watches {
  /**
   * @param isEntry whether the folder is that of one of the directory's entries, and not its own
   */
  record Watched(Inode directory, Place folder, boolean isEntry, int number) {}

  private static final int MOST = Integer.getInteger("coffer.watches", share());

  private final Inotify inotify;
  private final int mask;
  private final Map<String, Watched> byPath = new ConcurrentHashMap<>();
  // Both guarded by this.
  private final Map<Integer, Watched> byNumber = new HashMap<>();
  private final SequencedSet<String> order = new LinkedHashSet<>();
  private boolean closed;

  Watches(Inotify inotify, int mask) {
    this.inotify = inotify;
    this.mask = mask;
  }

  @Nullable Watched at(Place folder) {
    return byPath.get(folder.path());
  }

  synchronized @Nullable Watched withNumber(int number) {
    return byNumber.get(number);
  }

  /** One that cannot be watched is not tried again until it has made room for others. */
  void add(Inode directory, Place folder, boolean isEntry) {
    if (!(at(folder) instanceof Watched known) || !known.directory.equals(directory)) {
      put(directory, folder, isEntry);
    }
  }

  synchronized void remove(Watched watched) {
    if (byPath.remove(watched.folder.path(), watched)) {
      order.remove(watched.folder.path());
    }
    if (byNumber.remove(watched.number, watched) && !closed) {
      inotify.remove(watched.number);
    }
  }

  synchronized void close() {
    closed = true;
  }

  private synchronized void put(Inode directory, Place folder, boolean isEntry) {
    if (closed) {
      return;
    }
    Watched watched = new Watched(directory, folder, isEntry, inotify.add(folder, mask));
    // An entry's folder takes its watch along when it is renamed.
    if (watched.number >= 0
        && byNumber.put(watched.number, watched) instanceof Watched former
        && !former.folder.equals(folder)) {
      remove(former);
    }
    if (byPath.put(folder.path(), watched) instanceof Watched former
        && former.number != watched.number) {
      remove(former);
    }
    order.addLast(folder.path());
    while (order.size() > MOST) {
      if (byPath.get(order.removeFirst()) instanceof Watched oldest) {
        remove(oldest);
      }
    }
  }

  private static int share() {
    try {
      String all = Files.readAllLines(Path.of("/proc/sys/fs/inotify/max_user_watches")).getFirst();
      return Math.min(8192, Integer.parseInt(all) / 8);
    } catch (IOException | NumberFormatException _) {
      return 1024;
    }
  }
}
