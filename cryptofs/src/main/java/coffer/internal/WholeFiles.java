package coffer.internal;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;

/** Makes files so that a failure leaves no half of one. */
public final class WholeFiles {
  /** Writes what a new file begins with. */
  public interface Filler {
    void fill(Descriptor file) throws IOException;
  }

  /** Writes a draft, and returns what decides its name. */
  public interface Maker<T> {
    T fill(Descriptor file) throws IOException;
  }

  private static final int PRIVATE = 0600;
  private static final int CHUNK = 64 << 10;

  private WholeFiles() {}

  /** Creates a file that does not exist yet, and returns it open for adding to. */
  public static Descriptor begin(Place place, int mode, Filler start) throws IOException {
    Descriptor file = place.create(mode);
    try {
      start.fill(file);
      return file;
    } catch (IOException e) {
      file.close();
      place.unlink();
      throw e;
    }
  }

  /** The same for a file that is complete then. Some stores report a failure only on closing. */
  public static void create(Place place, int mode, Filler contents) throws IOException {
    begin(
        place,
        mode,
        file -> {
          try (file) {
            contents.fill(file);
          }
        });
  }

  /** Durably, and for its owner alone. */
  public static void create(Path file, byte[] bytes) throws IOException {
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new FileAlreadyExistsException(file.toString()); // An errno would not name it.
    }
    try (Descriptor folder = Descriptor.openDirectory(parent(file))) {
      Place place = folder.place().resolve(file.getFileName().toString());
      create(place, PRIVATE, opened -> write(opened, bytes).sync(false));
      folder.sync(false);
    }
  }

  /**
   * Fills a draft and renames it to its target, which holds the old file or the new one whenever
   * this is interrupted. The caller syncs the folder.
   */
  public static <T> T replace(Place draft, int mode, Maker<T> contents, Function<T, Place> target)
      throws IOException {
    try {
      T made;
      try (Descriptor file = draft.create(mode)) {
        made = contents.fill(file);
        file.sync(false);
      }
      draft.renameOver(target.apply(made));
      return made;
    } catch (IOException | RuntimeException e) {
      draft.unlink();
      throw e;
    }
  }

  /** Durably, and for its owner alone. */
  public static void replace(Path file, byte[] bytes) throws IOException {
    try (Descriptor folder = Descriptor.openDirectory(parent(file))) {
      Place place = folder.place().resolve(file.getFileName().toString());
      Place draft = folder.place().resolve("." + UUID.randomUUID() + ".tmp");
      replace(draft, PRIVATE, opened -> write(opened, bytes), _ -> place);
      folder.sync(false);
    }
  }

  /** To a place that is free, for its owner alone. It shares the blocks where the disk can. */
  public static void copy(Descriptor from, Place to) throws IOException {
    try {
      Files.copy(from.procPath(), Path.of("/proc/self/fd/" + to.fd(), to.path()));
      to.chmod(PRIVATE);
    } catch (FileSystemException e) {
      throw new IOException(Objects.requireNonNullElse(e.getReason(), Messages.get("noAccess")), e);
    }
  }

  /** A folder that is missing counts as the nearest above it that exists. */
  public static boolean canWriteIn(Path folder) {
    return Files.exists(folder) ? Files.isWritable(folder) : canWriteIn(parent(folder));
  }

  public static Path parent(Path path) {
    return Objects.requireNonNull(path.toAbsolutePath().getParent());
  }

  private static Descriptor write(Descriptor file, byte[] bytes) throws IOException {
    ByteBuffer direct = ByteBuffer.allocateDirect(Math.min(CHUNK, bytes.length));
    try {
      for (int at = 0; at < bytes.length; at += CHUNK) {
        file.write(direct.clear().put(bytes, at, Math.min(CHUNK, bytes.length - at)).flip(), at);
      }
      return file;
    } finally {
      direct.clear().put(new byte[direct.capacity()]); // It may have held a key.
    }
  }
}
