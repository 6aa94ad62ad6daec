package coffer.vault;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import coffer.posix.Descriptor;
import coffer.posix.Place.Access;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Key files and the like: read with a limit, and written durably, for their owner alone. */
public final class SafeFiles {
  private SafeFiles() {}

  /** Reads a regular file. A link or a FIFO in its place is refused, not followed. */
  static byte[] read(Path file, int maxSize) throws IOException {
    if (!Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS).isRegularFile()) {
      throw new FileSystemException(file.toString(), null, "Not a regular file");
    }
    // Not through java.nio, which would move its access time.
    try (Descriptor folder = Descriptor.openDirectory(parent(file));
        Descriptor in = folder.place().resolve(file.getFileName().toString()).open(Access.READ)) {
      long size = in.place().stat().size();
      if (size > maxSize) {
        throw new FileSystemException(file.toString(), null, "File too large");
      }
      ByteBuffer direct = ByteBuffer.allocateDirect((int) size + 1).limit((int) size);
      in.read(direct, 0);
      byte[] bytes = new byte[direct.position()];
      direct.get(0, bytes).put(0, new byte[bytes.length]);
      return bytes;
    }
  }

  /** Empty for what is gone, too large or no regular file: sync leaves all of those about. */
  static Optional<byte[]> readIfPlain(Path file, int maxSize) throws IOException {
    try {
      var seen = Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
      return seen.isRegularFile() && seen.size() <= maxSize
          ? Optional.of(read(file, maxSize))
          : Optional.empty();
    } catch (NoSuchFileException _) {
      return Optional.empty();
    }
  }

  /** Creates a file that does not exist yet. */
  public static void create(Path file, byte[] bytes) throws IOException {
    write(file, bytes);
    syncDirectory(parent(file));
  }

  /** Leaves the old file or the new one, whenever it is interrupted. */
  public static void replace(Path file, byte[] bytes) throws IOException {
    Path temporary = file.resolveSibling("." + UUID.randomUUID() + ".tmp");
    write(temporary, bytes);
    try {
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
    syncDirectory(parent(file));
  }

  /** Creates a directory and its parents, durably and for their owner alone. */
  public static Path createPrivateDirectories(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Path parent = createPrivateDirectories(parent(directory));
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      syncDirectory(parent);
    }
    return directory;
  }

  /** Makes sure of a folder, durably, but never of its parent: that may be an unplugged drive. */
  static Path createFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder, NOFOLLOW_LINKS)) {
      Files.createDirectory(folder);
      syncDirectory(parent(folder));
    }
    return folder;
  }

  /** The entries of a folder, and of the copies of it that sync clients have put beside it. */
  static List<Path> listWithCopies(Path folder) throws IOException {
    List<Path> all = new ArrayList<>();
    for (Path sibling : list(parent(folder))) {
      if (sibling.getFileName().toString().startsWith(folder.getFileName().toString())
          && Files.isDirectory(sibling, NOFOLLOW_LINKS)) {
        all.addAll(list(sibling));
      }
    }
    return all;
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

  private static void write(Path file, byte[] bytes) throws IOException {
    FileChannel channel =
        FileChannel.open(
            file,
            Set.of(CREATE_NEW, WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    try (channel) {
      for (ByteBuffer rest = ByteBuffer.wrap(bytes); rest.hasRemaining(); ) {
        channel.write(rest);
      }
      channel.force(true);
    } catch (IOException e) {
      Files.deleteIfExists(file);
      throw e;
    }
  }

  private static void syncDirectory(Path directory) throws IOException {
    try (FileChannel channel = FileChannel.open(directory)) {
      channel.force(true);
    }
  }

  private static Path parent(Path path) {
    return Objects.requireNonNull(path.toAbsolutePath().getParent());
  }
}
