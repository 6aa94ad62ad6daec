package coffer.tests;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Does the same seeded operations in a mount and in a plain folder, and compares every result. */
@Tag("quick")
class ModelTest {
  private static final long SEED = 20_261_225;
  private static final int ROUNDS = Device.LONG ? 3 : 2;
  private static final int STEPS = Device.LONG ? 2500 : 1800;
  private static final List<String> NAMES =
      List.of("a", "b", "\u65e5\u672c \ud83d\udd11", "m".repeat(100), "n".repeat(255));

  @RegisterExtension final Device device = new Device();

  enum Operation {
    WRITE,
    APPEND,
    TRUNCATE,
    READ,
    MKDIR,
    SYMLINK,
    RENAME,
    DELETE,
    CHMOD,
    LIST,
    HOLD,
    USE_HELD
  }

  /** One of the two folders. Both draw from equal generators, so both make the same choices. */
  private static final class Side {
    private final Path root;
    private final Random random = new Random(SEED);
    private final List<FileChannel> held = new ArrayList<>();

    Side(Path root) {
      this.root = root;
    }

    String step(Operation operation) {
      Path path = path();
      Path other = path();
      int offset = size();
      byte[] data = new byte[size()];
      random.nextBytes(data);
      try {
        return "ok " + apply(operation, path, other, offset, data);
      } catch (FileSystemException e) {
        return e.getClass().getSimpleName() + " " + e.getReason();
      } catch (IOException e) {
        return String.valueOf(e.getMessage()).replace(root.toString(), "");
      }
    }

    private Object apply(Operation operation, Path path, Path other, int offset, byte[] data)
        throws IOException {
      switch (operation) {
        case WRITE -> {
          try (FileChannel file = FileChannel.open(path, CREATE, WRITE)) {
            return file.write(ByteBuffer.wrap(data), offset);
          }
        }
        case APPEND -> Files.write(path, data, APPEND);
        case TRUNCATE -> {
          try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(offset);
          }
        }
        case READ -> {
          return describe(path);
        }
        case MKDIR -> Files.createDirectory(path);
        case SYMLINK -> Files.createSymbolicLink(path, other.getFileName());
        case RENAME -> Files.move(path, other, StandardCopyOption.ATOMIC_MOVE);
        case DELETE -> Files.delete(path);
        case CHMOD -> Files.setAttribute(path, "unix:mode", 0700 | (offset & 077));
        case LIST -> {
          try (Stream<Path> entries = Files.list(path)) {
            return entries.map(Path::getFileName).sorted().toList();
          }
        }
        case HOLD -> {
          held.add(FileChannel.open(path, READ, WRITE));
          if (held.size() > 8) {
            held.removeFirst().close();
          }
        }
        case USE_HELD -> {
          if (!held.isEmpty()) {
            FileChannel file = held.get(data.length % held.size());
            file.write(ByteBuffer.wrap(data), offset);
            ByteBuffer all = ByteBuffer.allocate((int) file.size());
            file.read(all, 0);
            return Hashing.sha256().hashBytes(all.flip());
          }
        }
      }
      return "";
    }

    Map<String, String> snapshot() throws IOException {
      while (!held.isEmpty()) {
        held.removeLast().close();
      }
      Map<String, String> all = new TreeMap<>();
      try (Stream<Path> paths = Files.walk(root)) {
        for (Path path : paths.skip(1).toList()) {
          all.put(root.relativize(path).toString(), describe(path));
        }
      }
      return all;
    }

    private static String describe(Path path) throws IOException {
      Object mode = Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS);
      if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
        return mode.toString();
      }
      Object content =
          Files.isSymbolicLink(path)
              ? Files.readSymbolicLink(path)
              : Hashing.sha256().hashBytes(Files.readAllBytes(path));
      return mode + " " + Files.getAttribute(path, "size", NOFOLLOW_LINKS) + " " + content;
    }

    /** Mostly goes deeper where there is a directory to go into, and now and then where not. */
    private Path path() {
      Path path = root;
      do {
        path = path.resolve(NAMES.get(random.nextInt(NAMES.size())));
      } while (path.getNameCount() < root.getNameCount() + 4
          && random.nextInt(20) < (Files.isDirectory(path, NOFOLLOW_LINKS) ? 16 : 1));
      return path;
    }

    private int size() {
      int edge = random.nextInt(4) * 32_768;
      return random.nextBoolean() ? Math.abs(edge + random.nextInt(-1, 2)) : random.nextInt(70_000);
    }
  }

  @InBothModes
  void aMountBehavesLikeAPlainFolder(String mode) throws Exception {
    Side mounted = new Side(device.mountNew(mode));
    Side plain = new Side(Files.createDirectory(device.path("plain")));
    Random choices = new Random(SEED);
    Multiset<Operation> succeeded = HashMultiset.create();
    for (int round = 0; round < ROUNDS; round++) {
      for (int step = 0; step < STEPS; step++) {
        Operation operation = Operation.values()[choices.nextInt(Operation.values().length)];
        String expected = plain.step(operation);
        assertThat(mounted.step(operation))
            .as("round %d, step %d, %s", round, step, operation)
            .isEqualTo(expected);
        succeeded.add(operation, expected.startsWith("ok") ? 1 : 0);
      }
      assertThat(mounted.snapshot()).isEqualTo(plain.snapshot());
      device.remount();
      assertThat(mounted.snapshot()).isEqualTo(plain.snapshot());
    }
    assertThat(Operation.values())
        .allSatisfy(o -> assertThat(succeeded.count(o)).isGreaterThan(30));
    assertThat(device.ok("cat home/state/logs/*")).isEmpty();
  }
}
