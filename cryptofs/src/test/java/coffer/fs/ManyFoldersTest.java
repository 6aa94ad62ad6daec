package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** More folders than the view keeps track of in memory. */
class ManyFoldersTest extends WithOneComputer {
  private static final int WIDE = 8;

  // Other tests that see this meanwhile must pass all the same.
  @BeforeAll
  static void leaveLittleRoom() {
    System.setProperty("coffer.cells", "20");
  }

  @AfterAll
  static void restoreRoom() {
    System.clearProperty("coffer.cells");
  }

  @Test
  void aFolderWithTwoEntriesStillShowsOnce() throws Exception {
    a.tree.mkdir("0");
    a.tree.mkdir("0/early");
    a.tree.write("0/early/file", TWO);
    Path entry = onlyEntryIn("0");
    Path kept = Files.copy(entry.resolve("dir.c9r"), folder.resolve("kept"));
    a.tree.rename("0/early", "early");
    for (int i = 1; i <= WIDE; i++) {
      a.tree.mkdir("" + i);
      for (int j = 0; j < WIDE; j++) {
        a.tree.mkdir(i + "/" + j);
      }
    }
    Files.copy(kept, Files.createDirectory(entry).resolve("dir.c9r"));

    for (int pass = 0; pass < 2; pass++) {
      assertThat(a.tree.list("0")).isEmpty();
      assertThat(a.tree.read("early/file")).isEqualTo(TWO);
      assertThat(a.tree.list("" + WIDE)).hasSize(WIDE);
      a.tree.fs().rescan();
    }
    Locator locator = a.tree.fs().locator();
    a.tree.rename("early", "7/7/late");
    assertThat(locator.toPlain(locator.toStored("7/7/late/file"))).isEqualTo("/7/7/late/file");
    assertThat(a.tree.list("0")).isEmpty();
  }

  private Path onlyEntryIn(String path) throws IOException {
    try (var children = Files.list(a.stored(path))) {
      return children.filter(Files::isDirectory).findAny().orElseThrow();
    }
  }
}
