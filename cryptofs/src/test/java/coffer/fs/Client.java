package coffer.fs;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/** How a sync client names its files, with {@code N} and {@code .X} for the original's parts. */
enum Client {
  DROPBOX("N (Ann's conflicted copy 2026-01-02).X", ".dropbox.N.X"),
  DROPBOX_IN_JAPANESE("N (アン の競合コピー 2026-01-02).X", "~N.X.tmp"),
  DRIVE("N (1).X", ".tmp.N.X"),
  DRIVE_ON_A_MAC("N [Conflict].X", "._N.X"),
  NEXTCLOUD("N (conflicted copy 2026-01-02 030405).X", ".N.X.~1f2e3d"),
  ONEDRIVE("N-DESKTOP.X", "N.X.partial"),
  ONEDRIVE_BACKUP("N-pc-safeBackup-0001.X", "N.X.partial"),
  SYNCTHING("N.sync-conflict-20260102-030405-ABCDEFG.X", ".syncthing.N.X.tmp"),
  RCLONE("N.X.conflict1", "N.X.9f8e7d6c.partial"),
  OLD_RCLONE("N.X..path1", "N.X.partial"),
  SEAFILE("N (SFConflict ann@example.org 2026-01-02-03-04-05).X", "N.X.part"),
  UNHEARD_OF("Kopie von N.X", "N.X.!sync");

  private static final int LONGEST_NAME = 200;

  private final String copy;
  private final String temporary;

  Client(String copy, String temporary) {
    this.copy = copy;
    this.temporary = temporary;
  }

  String copyOf(String path) {
    String marked = rename(path, copy);
    int start = path.lastIndexOf('/') + 1;
    if (marked.length() - start <= LONGEST_NAME) {
      return marked;
    }
    // Copies of copies have piled up more markers than a name can hold.
    String stem = path.substring(start).replaceFirst("[ .].*", "");
    return "%s%s (%x).c9r".formatted(path.substring(0, start), stem, path.hashCode());
  }

  String temporaryFor(String path) {
    return rename(path, temporary);
  }

  /** What both sides hold after syncing. A change wins over a deletion. */
  Snapshot merge(Snapshot base, Snapshot ours, Snapshot theirs) {
    TreeMap<String, ByteBuffer> merged = new TreeMap<>();
    TreeSet<String> paths = new TreeSet<>(ours.files().keySet());
    paths.addAll(theirs.files().keySet());
    UnaryOperator<String> freeCopy =
        path -> {
          String free = copyOf(path);
          while (paths.contains(free) || merged.containsKey(free)) {
            free = copyOf(free);
          }
          return free;
        };
    for (String path : paths) {
      ByteBuffer old = base.files().get(path);
      ByteBuffer one = ours.files().get(path);
      ByteBuffer other = theirs.files().get(path);
      if (Objects.equals(one, old) || Objects.equals(one, other) || one == null) {
        merged.put(path, one == null && Objects.equals(other, old) ? null : other);
      } else if (Objects.equals(other, old) || other == null) {
        merged.put(path, one);
      } else {
        merged.put(this == OLD_RCLONE ? freeCopy.apply(path) : path, one); // It renames both.
        merged.put(freeCopy.apply(path), other);
      }
    }
    merged.values().removeIf(Objects::isNull);
    for (String path : new TreeSet<>(merged.keySet())) {
      String next = merged.ceilingKey(path + '/');
      if (next != null && next.startsWith(path + '/')) {
        merged.put(freeCopy.apply(path), merged.remove(path)); // A file against a folder.
      }
    }
    return new Snapshot(merged);
  }

  private static String rename(String path, String pattern) {
    int start = path.lastIndexOf('/') + 1;
    int dot = path.lastIndexOf('.');
    int end = dot < start ? path.length() : dot;
    int stem = pattern.indexOf('N');
    return path.substring(0, start)
        + pattern.substring(0, stem)
        + path.substring(start, end)
        + pattern.substring(stem + 1).replace(".X", path.substring(end));
  }
}
