package coffer.vault;

import static coffer.internal.WholeFiles.parent;

import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Key files and the like: read with a limit, and written durably, for their owner alone. */
public final class SafeFiles {
  private SafeFiles() {}

  /** Reads a regular file. A link or a FIFO in its place is refused, not followed. */
  static byte[] read(Path file, int maxSize) throws IOException {
    try (Descriptor folder = Descriptor.openDirectory(parent(file))) {
      return read(folder.place().resolve(file.getFileName().toString()), maxSize);
    }
  }

  /** Empty for what is gone, too large or no regular file: sync leaves all of those about. */
  static Optional<byte[]> readIfPlain(Path file, int maxSize) throws IOException {
    if (!Files.isDirectory(parent(file))) {
      return Optional.empty();
    }
    try (Descriptor folder = Descriptor.openDirectory(parent(file))) {
      return readIfPlain(folder.place().resolve(file.getFileName().toString()), maxSize);
    }
  }

  static Optional<byte[]> readIfPlain(Place file, int maxSize) throws IOException {
    try {
      return file.statIfExists() instanceof Stat seen && seen.isRegular() && seen.size() <= maxSize
          ? Optional.of(read(file, maxSize))
          : Optional.empty();
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT);
      return Optional.empty();
    }
  }

  // Not through java.nio, which would move its access time.
  private static byte[] read(Place file, int maxSize) throws IOException {
    try (Descriptor in = file.open(Access.READ)) {
      long size = in.place().stat().size();
      if (size > maxSize) {
        throw new RefusedException(Messages.get("file.tooLarge", file.name(), maxSize >> 10));
      }
      ByteBuffer direct = ByteBuffer.allocateDirect((int) size + 1).limit((int) size);
      in.read(direct, 0);
      byte[] bytes = new byte[direct.position()];
      direct.get(0, bytes).put(0, new byte[bytes.length]);
      return bytes;
    }
  }

  /** Creates a file that does not exist yet. */
  public static void create(Path file, byte[] bytes) throws IOException {
    WholeFiles.create(file, bytes);
  }

  /** Leaves the old file or the new one, whenever it is interrupted. */
  public static void replace(Path file, byte[] bytes) throws IOException {
    WholeFiles.replace(file, bytes);
  }

  /** Creates a directory and its parents, durably and for their owner alone. */
  public static Path createPrivateDirectories(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Path parent = createPrivateDirectories(parent(directory));
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      try (Descriptor opened = Descriptor.openDirectory(parent)) {
        opened.sync(false);
      }
    }
    return directory;
  }

  /** A directory's entries in order; none if it does not exist. */
  public static List<Path> list(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Descriptor folder = Descriptor.openDirectory(directory)) { // Keeps its access time too.
      return folder.place().list().stream().map(directory::resolve).sorted().toList();
    }
  }

  public static boolean hasEntries(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.findAny().isPresent();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** The absolute path with links resolved, as far as it exists. */
  public static Path canonical(Path path) {
    Path absolute = path.toAbsolutePath();
    try {
      return absolute.toRealPath();
    } catch (IOException _) {
      Path parent = absolute.getParent();
      return parent == null
          ? absolute
          : canonical(parent).resolve(absolute.getFileName()).normalize();
    }
  }
}
