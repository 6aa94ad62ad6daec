package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.WorkFolder;
import coffer.sync.remote.Remote;
import coffer.sync.remote.Remote.Item;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;

/** Asks the remote what it has, and notes that in each file's state. */
final class Listings {
  /** How long a listing is good for, before a file there is replaced or removed. */
  private static final Duration FRESH = Duration.ofMinutes(2);

  private final LocalSide side;
  private final Remote remote;

  // By the folder that holds files: when this round listed it.
  private final Map<String, Long> listedAt = new HashMap<>();
  private long listedAllAt;
  private boolean merged;

  // Those under d/ that this round has seen there.
  private final Set<String> folders = new HashSet<>();

  // A remote that goes on showing a duplicate must not keep a round renaming it.
  private final Set<String> renamed = new HashSet<>();

  Listings(LocalSide side, Remote remote) {
    this.side = side;
    this.remote = remote;
  }

  boolean hasListedAll() {
    return listedAllAt != 0;
  }

  /** Whether what is known of the remote is recent enough to change it there. */
  boolean isFresh(FileState file) {
    long at = Math.max(listedAllAt, listedAt.getOrDefault(Layout.parentOf(file.path), 0L));
    boolean inNewFolder =
        at != 0
            && file.kind != Layout.Kind.KEY_FILE
            && !folders.contains(Layout.folderOf(file.path));
    return !file.is(Flag.LIST) && (inNewFolder || Memory.isWithin(at, FRESH));
  }

  boolean isFolder(String path) {
    return folders.contains(path);
  }

  void removed(String folder) {
    folders.remove(folder);
  }

  /** Takes a listing of all that is not under {@code d/}. Returns false if it has to be redone. */
  boolean takeTop(List<Item> items, boolean withHistory) throws IOException {
    Seen seen = new Seen();
    side.together(
        () -> {
          for (Item item : items) {
            seen.take(item);
          }
          seen.finish();
          for (FileState file : side.table.outsideData()) {
            if (withHistory || file.kind != Layout.Kind.HISTORY) {
              seen.check(file);
            }
          }
        });
    listedAt.put("", System.currentTimeMillis());
    return !separate(seen);
  }

  void all() throws IOException {
    Seen seen;
    do {
      seen = listAll();
    } while (separate(seen));
    listedAllAt = System.currentTimeMillis();
    side.memory.listedAllAt = listedAllAt;
    side.memory.listAll = false;
    side.memory.folders = folders.stream().filter(Layout::isDataFolder).count();
    side.memory.distrust |= seen.holding.isEmpty();
    side.table.remember(side.memory);
    if (!side.sealed) {
      matchEmptyFolders(seen.holding);
    }
  }

  /** Lists the folders that hold these paths. */
  void around(Collection<String> paths) throws IOException {
    Set<String> parents = new TreeSet<>();
    Set<String> data = new TreeSet<>();
    for (String path : paths) {
      parents.add(Layout.parentOf(path));
      data.add(Layout.folderOf(path));
    }
    if (data.remove("")) {
      listTopFiles();
    }
    while (!data.isEmpty() && separate(list(data, parents))) {
      side.progress.tick();
    }
  }

  private void listTopFiles() throws IOException {
    Seen seen = new Seen();
    side.together(
        () -> {
          remote.list(List.of(""), seen::take);
          seen.finish();
          for (FileState file : side.table.outsideData()) {
            if (file.kind == Layout.Kind.KEY_FILE) {
              seen.check(file);
            }
          }
        });
    listedAt.put("", System.currentTimeMillis());
  }

  private Seen listAll() throws IOException {
    Seen seen = new Seen();
    folders.clear();
    side.together(
        () -> {
          remote.listBelow(Layout.DATA, seen::take);
          seen.finish();
          side.table.forEachBelow(Layout.DATA, seen::check);
        });
    return seen;
  }

  /** Each entry's folder costs a request, so it enters only those that are asked for, or new. */
  private Seen list(Set<String> data, Set<String> parents) throws IOException {
    Seen seen = new Seen();
    side.together(
        () -> {
          folders.removeIf(path -> data.contains(path) || data.contains(Layout.parentOf(path)));
          remote.list(data, seen::take);
          Set<String> entered = new TreeSet<>();
          for (String entry : seen.ownFolders) {
            if (Layout.isEntry(entry) && (parents.contains(entry) || !isKnown(entry))) {
              entered.add(entry);
            }
          }
          remote.list(entered, seen::take);
          seen.finish();
          for (String folder : data) {
            for (FileState file : side.table.below(folder)) {
              String parent = Layout.parentOf(file.path);
              if (entered.contains(parent) || !seen.ownFolders.contains(parent)) {
                seen.check(file);
              }
            }
          }
        });
    long now = System.currentTimeMillis();
    data.forEach(folder -> listedAt.put(folder, now));
    parents.forEach(folder -> listedAt.put(folder, now));
    return seen;
  }

  private boolean isKnown(String entry) throws IOException {
    return side.table.below(entry).stream().anyMatch(file -> file.remoteStamp != NONE);
  }

  /** Other apps make a directory with no file in its folder, and it opens only with that. */
  private void matchEmptyFolders(Set<String> holding) throws IOException {
    for (String folder : folders) {
      if (Layout.isDataFolder(folder)
          && !holding.contains(folder)
          && side.table.below(folder).isEmpty()) {
        side.local.makeParents(side.local.top.resolve(folder)).mkdir(0777);
      }
    }
    for (String folder : side.local.dataFolders()) {
      if (!folders.contains(folder)
          && side.local.children(folder).isEmpty()
          && side.table.below(folder).isEmpty()) {
        remote.makeFolder(folder);
      }
    }
  }

  /**
   * Drive can hold two things of one name, of which rclone reaches only one. Returns whether it has
   * changed the remote to end that.
   */
  private boolean separate(Seen seen) throws IOException {
    if (seen.duplicates.isEmpty()) {
      side.memory.duplicates = merged ? 0 : side.memory.duplicates; // It has worked.
      return false;
    }
    long these = hash(seen.duplicates.toString());
    if (these != side.memory.duplicates) {
      remote.mergeDuplicates();
      merged = true;
      side.memory.duplicates = these;
      side.table.remember(side.memory);
      return true;
    }
    boolean any = false;
    for (String path : seen.duplicates) {
      if (Layout.kindOf(path) instanceof Layout.Kind kind && !kind.isRecord() && !isFolder(path)) {
        side.work.makeRoom(path);
        remote.download(List.of(path), side.path.resolve(WorkFolder.INBOX));
        long mark = side.local.markOf(side.work.inbox(path));
        side.work.makeRoom(path);
        if (mark != NONE && renamed.add(path + mark)) {
          remote.rename(path, Layout.copyOf(path, mark));
          any = true;
        }
      }
    }
    return any;
  }

  private static long hash(String path) {
    return Hashing.murmur3_128().hashString(path, UTF_8).asLong();
  }

  /** One listing. It keeps eight bytes for a file, since there may be millions. */
  private final class Seen {
    final Set<String> ownFolders = new HashSet<>();
    final Set<String> holding = new HashSet<>();
    final Set<String> duplicates = new TreeSet<>();
    private final LongStream.Builder taken = LongStream.builder();
    private long[] paths = {};

    void take(Item item) throws IOException {
      String path = item.path();
      if (item.isFolder()) {
        folders.add(path);
        if (!ownFolders.add(path)) {
          duplicates.add(path);
        }
      } else if (Layout.isCarried(path, side.sealed)) {
        taken.add(hash(path));
        holding.add(Layout.folderOf(path));
        folders.add(Layout.folderOf(path));
        update(side.table.get(path), item.stamp(), item.size());
      }
    }

    void finish() {
      paths = taken.build().sorted().toArray();
    }

    /** For each known file that the listing would have shown. */
    void check(FileState file) throws IOException {
      int at = Arrays.binarySearch(paths, hash(file.path));
      if (at < 0) {
        update(file, NONE, 0);
      } else if ((at > 0 && paths[at - 1] == paths[at])
          || (at + 1 < paths.length && paths[at + 1] == paths[at])) {
        duplicates.add(file.path);
      }
    }

    private void update(FileState file, long stamp, long size) throws IOException {
      boolean wasSent = file.baseStamp == FileState.SENT;
      if (stamp == file.remoteStamp && !wasSent && !file.is(Flag.LIST)) {
        return;
      }
      if (wasSent) {
        file.baseStamp = stamp != NONE && size == file.remoteSize ? stamp : FileState.UNKNOWN;
      }
      if (stamp != file.remoteStamp) {
        if (file.remoteStamp == file.baseStamp && file.base != NONE && !wasSent) {
          file.baseStamp = FileState.UNKNOWN; // If it shows again, it may be another version's.
        }
        file.since = System.currentTimeMillis();
        file.fetched = NONE;
        file.note = 0; // What we announced replaces something else now.
      }
      if (file.is(Flag.VERIFY) && stamp != NONE) {
        file.baseStamp = file.base == NONE ? NONE : FileState.UNKNOWN;
        file.fetched = NONE;
      }
      file.remoteStamp = stamp;
      file.remoteSize = size;
      file.flags.removeAll(Set.of(Flag.LIST, Flag.VERIFY));
      side.table.put(file);
    }
  }
}
