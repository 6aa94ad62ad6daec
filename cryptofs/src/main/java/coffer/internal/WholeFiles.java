package coffer.internal;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import java.util.UUID;

/** Makes files so that a failure leaves no half of one. */
public final class WholeFiles {
  /** Writes what a new file begins with. */
  public interface Filler {
    void fill(Descriptor file) throws IOException;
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
      create(place, PRIVATE, synced(opened -> write(opened, bytes)));
      folder.sync(false);
    }
  }

  /**
   * Leaves the old file or the new one, whenever it is interrupted. The caller syncs the folder.
   */
  public static void replace(Place place, Place draft, int mode, Filler contents)
      throws IOException {
    create(draft, mode, synced(contents));
    try {
      draft.renameOver(place);
    } catch (IOException e) {
      draft.unlink();
      throw e;
    }
  }

  /** Durably, and for its owner alone. */
  public static void replace(Path file, byte[] bytes) throws IOException {
    try (Descriptor folder = Descriptor.openDirectory(parent(file))) {
      Place place = folder.place().resolve(file.getFileName().toString());
      Place draft = folder.place().resolve("." + UUID.randomUUID() + ".tmp");
      replace(place, draft, PRIVATE, opened -> write(opened, bytes));
      folder.sync(false);
    }
  }

  public static Path parent(Path path) {
    return Objects.requireNonNull(path.toAbsolutePath().getParent());
  }

  private static Filler synced(Filler contents) {
    return file -> {
      contents.fill(file);
      file.sync(false);
    };
  }

  private static void write(Descriptor file, byte[] bytes) throws IOException {
    ByteBuffer direct = ByteBuffer.allocateDirect(Math.min(CHUNK, bytes.length));
    try {
      for (int at = 0; at < bytes.length; at += CHUNK) {
        file.write(direct.clear().put(bytes, at, Math.min(CHUNK, bytes.length - at)).flip(), at);
      }
    } finally {
      direct.clear().put(new byte[direct.capacity()]); // It may have held a key.
    }
  }
}
