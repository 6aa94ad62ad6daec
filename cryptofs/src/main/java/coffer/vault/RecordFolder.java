package coffer.vault;

import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.Place.Child;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A folder of small files that never change, with the copies of it that sync clients have put
 * beside it. No link below {@code parent} is followed, whenever it appears.
 */
record RecordFolder(Path parent, String name, int mostFiles, int mostBytes) {
  interface Visitor<T> {
    void visit(T found) throws IOException;
  }

  Path path() {
    return parent.resolve(name);
  }

  /** In order of path. */
  void forEach(Visitor<Place> visitor) throws IOException {
    within(
        files -> {
          for (Place file : files) {
            visitor.visit(file);
          }
        });
  }

  /** The places are good until the visitor returns. */
  void within(Visitor<List<Place>> visitor) throws IOException {
    if (!Files.isDirectory(parent)) {
      return;
    }
    try (Descriptor top = Descriptor.openDirectory(parent)) {
      visitor.visit(list(top.place()));
    }
  }

  /** Empty for what is gone, too large or no regular file: sync leaves all of those about. */
  Optional<byte[]> read(Place file) throws IOException {
    return SafeFiles.readIfPlain(file, mostBytes);
  }

  Optional<byte[]> read(String file) throws IOException {
    try (Descriptor top = Descriptor.openDirectory(parent)) {
      return read(top.place().resolve(name).resolve(file));
    }
  }

  /** Durably. It makes the folder, but never its parent: that may be an unplugged drive. */
  void put(String file, byte[] bytes) throws IOException {
    try (Descriptor top = Descriptor.openDirectory(parent)) {
      Place folder = top.place().resolve(name);
      if (folder.mkdir(0777)) {
        top.sync(false);
      }
      try (Descriptor opened = folder.open(Access.DIRECTORY)) {
        SafeFiles.replace(opened.procPath().resolve(file), bytes);
      }
    }
  }

  void putIfChanged(String file, byte[] bytes) throws IOException {
    if (!Arrays.equals(read(file).orElse(null), bytes)) {
      put(file, bytes);
    }
  }

  void remove(String file) throws IOException {
    try (Descriptor top = Descriptor.openDirectory(parent)) {
      top.place().resolve(name).resolve(file).unlink();
    }
  }

  /** Changes whenever a file comes, goes or grows. */
  List<String> fingerprint() throws IOException {
    List<String> lines = new ArrayList<>();
    forEach(
        file -> {
          if (file.statIfExists() instanceof Stat seen) {
            Timestamp time = seen.modified(); // A record's own toString is slow to link.
            lines.add(file.path() + " " + seen.size() + " " + time.seconds() + " " + time.nanos());
          }
        });
    return lines;
  }

  private List<Place> list(Place top) throws IOException {
    List<Place> files = new ArrayList<>();
    for (Child sibling : top.children()) {
      if (sibling.isFolder() && sibling.name().startsWith(name)) {
        Place folder = top.resolve(sibling.name());
        try {
          folder
              .children(mostFiles - files.size())
              .forEach(c -> files.add(folder.resolve(c.name())));
        } catch (PosixException e) {
          if (e.errno() == Errno.EOVERFLOW) {
            throw RefusedException.overLimit(name, Messages.get("limit.files", mostFiles));
          }
          e.throwUnless(Errno.ENOENT, Errno.ENOTDIR); // Else it has just gone.
        }
      }
    }
    files.sort(Comparator.comparing(Place::path));
    return files;
  }
}
