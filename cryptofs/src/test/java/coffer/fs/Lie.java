package coffer.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** What a provider can do to the stored file of {@code victim} without any key. */
enum Lie {
  OLD_FILE,
  OLD_BLOCK,
  ANOTHER_FILE,
  SHORTENED,
  NOTHING;

  private static final int HEADER = 48;
  private static final int BLOCK = 32_796;

  /**
   * Takes the file's earlier bytes, from before its first and last blocks changed, and another's.
   */
  void tell(Path victim, byte[] earlier, byte[] other) throws IOException {
    byte[] now = Files.readAllBytes(victim);
    switch (this) {
      case OLD_FILE -> Snapshot.put(victim, earlier);
      case OLD_BLOCK -> {
        ByteBuffer.wrap(now).put(HEADER, earlier, HEADER, BLOCK);
        Files.write(victim, now);
      }
      case ANOTHER_FILE -> Snapshot.put(victim, other);
      case SHORTENED -> Snapshot.put(victim, Arrays.copyOf(now, HEADER + BLOCK));
      case NOTHING -> Files.delete(victim);
    }
  }

  /** Writes a file of two blocks and a bit. */
  static void write(Tree tree, String path) throws IOException {
    tree.write(path, Tree.random(70_000));
  }

  /** Changes its first block and its last. */
  static void edit(Tree tree, String path) throws IOException {
    try (FileHandle file = tree.find(path).node().open(true, false)) {
      file.write(5, ByteBuffer.allocate(3));
      file.write(69_000, ByteBuffer.allocate(3));
    }
  }
}
