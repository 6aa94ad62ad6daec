package coffer.heads;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Memory} for all of a device's processes. One that cannot write, as in a read-only
 * home, goes on with its own.
 */
final class MemoryFile {
  private static final Duration PAUSE = Duration.ofMillis(10);
  private static final int PAUSES = 3000;

  /** A memory, and the text that was in the file when it became the newest. */
  private record Known(Memory memory, String stored) {}

  private record Versioned(int version) {}

  final Path folder;
  private final Path file;
  // Guarded by this, which is never held for long.
  private Known known = new Known(new Memory(), "");

  MemoryFile(Path folder) {
    this.folder = folder;
    this.file = folder.resolve("memory.json");
  }

  /** Not to be changed. */
  synchronized Memory read() {
    String text = text(file);
    if (!text.equals(known.stored)) {
      known =
          new Known(parse(text, Memory.class).filter(Memory::isWhole).orElseGet(Memory::new), text);
    }
    return known.memory;
  }

  /** Then it is never replaced. */
  boolean isNewer() {
    return parse(text(file), Versioned.class).filter(of -> of.version > Memory.VERSION).isPresent();
  }

  /** Turns are held across calls, or two answers out of order would look like a witness's lie. */
  Turn take() {
    Descriptor lock = null;
    try {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      lock = Descriptor.openDirectory(folder);
      for (int pause = 0; !lock.tryLockWherePossible(); pause++) {
        if (pause == PAUSES || Thread.currentThread().isInterrupted()) {
          release(lock);
          return new Turn(null);
        }
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
    } catch (IOException _) {
      // Nothing can be saved there either.
    }
    return new Turn(lock);
  }

  /** The right to change the memory. Closing saves it. */
  final class Turn implements AutoCloseable {
    final Memory memory = copy(read());
    private final @Nullable Descriptor lock;

    private Turn(@Nullable Descriptor lock) {
      this.lock = lock;
    }

    /** Returns whether it is durable. */
    boolean save() {
      boolean saved = lock != null && !isNewer() && write(file, memory);
      synchronized (MemoryFile.this) {
        known = new Known(copy(memory), text(file));
      }
      return saved;
    }

    @Override
    public void close() {
      var _ = save();
      release(lock);
    }
  }

  static String text(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException _) {
      return "";
    }
  }

  /** A file that is damaged only loses knowledge. */
  static <T> Optional<T> parse(String text, Class<T> type) {
    try {
      return Optional.ofNullable(JsonFormats.COMPACT.fromJson(text, type));
    } catch (RuntimeException _) { // Gson wraps a constructor's refusal in a plain one.
      return Optional.empty();
    }
  }

  static boolean write(Path file, Object value) {
    String text = JsonFormats.COMPACT.toJson(value);
    try {
      if (!text.equals(text(file))) {
        WholeFiles.replace(file, text.getBytes(UTF_8));
      }
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private static Memory copy(Memory memory) {
    return JsonFormats.COMPACT.fromJson(JsonFormats.COMPACT.toJson(memory), Memory.class);
  }

  private static void release(@Nullable Descriptor lock) {
    try (lock) {
      // Closing is all.
    } catch (IOException _) {
      // Nothing was written through it.
    }
  }
}
