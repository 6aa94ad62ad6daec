package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.vault.Mode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How much an overwrite reads, with the history, the undo log and the journal all at work. */
class OverwriteTest {
  private static final int BLOCK = 32 << 10;

  @ParameterizedTest
  @EnumSource
  void theOldBlockIsReadOnce(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      byte[] old = Tree.random(40 * BLOCK);
      tree.write("file", old);
      tree.fs().flush();

      try (FileHandle file = tree.find("file").node().open(true, false)) {
        file.write(BLOCK + 1, ByteBuffer.wrap(new byte[] {1})); // This one loads classes too.
        long before = bytesRead();
        file.write(20 * BLOCK + 1, ByteBuffer.wrap(new byte[] {2}));
        assertThat(bytesRead() - before).isBetween((long) BLOCK, 2L * BLOCK);
      }

      new History(tree.fs()).restore(new History.Wish("file", null, null, "old"), () -> {});
      assertThat(tree.read("old")).isEqualTo(old);
      old[BLOCK + 1] = 1;
      old[20 * BLOCK + 1] = 2;
      assertThat(tree.read("file")).isEqualTo(old);
    }
  }

  private static long bytesRead() throws IOException {
    String first = Files.readAllLines(Path.of("/proc/thread-self/io")).getFirst();
    return Long.parseLong(first.substring("rchar: ".length()));
  }
}
