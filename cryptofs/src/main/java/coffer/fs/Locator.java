package coffer.fs;

import coffer.fs.Entries.Existing;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Translates between plain paths and stored ones. It follows no link, and fails with ENOENT. */
public final class Locator {
  private static final Splitter SLASH = Splitter.on('/').omitEmptyStrings();
  private static final int FOLDER_DEPTH = 3; // d/AB/CDEF…

  private final Names names;
  private final Entries entries;
  private final Directories directories;

  Locator(Storage storage, Names names) {
    this.names = names;
    this.entries = new Entries(storage, names);
    this.directories = new Directories(storage);
  }

  /**
   * The file that holds a file's or link's bytes, or the folder that holds a directory's entries,
   * relative to the vault. For a directory whose id is damaged, the file with that id.
   */
  public String toStored(String plainPath) throws IOException {
    Directory directory = directories.root();
    List<String> parts = SLASH.splitToList(plainPath);
    for (int i = 0; i < parts.size(); i++) {
      Entry entry = entries.require(directory, parts.get(i)).entry();
      boolean last = i == parts.size() - 1;
      if (entry.kind() != Kind.DIRECTORY) {
        if (last) {
          return entry.payload().path();
        }
        throw new PosixException(Errno.ENOENT);
      }
      try {
        directory = directories.of(entry);
      } catch (DamageException e) {
        if (last) {
          return e.storedPath();
        }
        throw e;
      }
    }
    return directory.place().path();
  }

  /** The plain path, from the root, of what a path relative to the vault belongs to. */
  public String toPlain(String storedPath) throws IOException {
    List<String> parts = SLASH.splitToList(storedPath);
    if (parts.size() < FOLDER_DEPTH) {
      throw new PosixException(Errno.ENOENT);
    }
    Reached holder = search(String.join("/", parts.subList(0, FOLDER_DEPTH)));
    if (parts.size() == FOLDER_DEPTH || parts.get(FOLDER_DEPTH).equals(Directories.ID_BACKUP)) {
      return holder.path.isEmpty() ? "/" : holder.path;
    }
    holder.directory.place().resolve(parts.get(FOLDER_DEPTH)).stat();
    return holder.path + '/' + names.decrypt(holder.directory, parts.get(FOLDER_DEPTH)).plain();
  }

  private record Reached(Directory directory, String path) {}

  /** No folder names its parent, so this walks down from the root. */
  private Reached search(String folder) throws IOException {
    Deque<Reached> queue = new ArrayDeque<>(List.of(new Reached(directories.root(), "")));
    Set<String> seen = new HashSet<>();
    while (!queue.isEmpty()) {
      Reached next = queue.remove();
      if (next.directory.place().path().equals(folder)) {
        return next;
      }
      if (seen.add(next.directory.id())) {
        for (Name name : readableNames(next.directory)) {
          enqueue(queue, next, name);
        }
      }
    }
    throw new PosixException(Errno.ENOENT);
  }

  private List<Name> readableNames(Directory directory) {
    try {
      return entries.list(directory, _ -> {});
    } catch (IOException _) {
      return List.of(); // Damage elsewhere must not end the search.
    }
  }

  private void enqueue(Deque<Reached> queue, Reached parent, Name name) {
    try {
      Existing child = entries.find(parent.directory, name);
      if (child != null && child.entry().kind() == Kind.DIRECTORY) {
        queue.add(new Reached(directories.of(child.entry()), parent.path + '/' + name.plain()));
      }
    } catch (IOException _) {
      // As above.
    }
  }
}
