package coffer.fs;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Starts each test with a new sealed vault, unlocked on its only computer, that holds one file. */
abstract class WithOneComputer {
  static final byte[] ONE = Tree.random(1);
  static final byte[] TWO = Tree.random(2);

  @TempDir Path folder;
  Computer a;

  @BeforeEach
  void create() throws Exception {
    a = Computer.first(folder.resolve("a"));
    a.tree.write("file", ONE);
  }

  @AfterEach
  void lock() throws IOException {
    a.close();
  }
}
