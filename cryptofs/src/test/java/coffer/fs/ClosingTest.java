package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.posix.Descriptor;
import coffer.vault.SafeFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Locking, and an unlocking that fails halfway, let go of everything. */
class ClosingTest extends WithOneComputer {
  @Test
  void nothingOfTheVaultOrTheHomeStaysOpen() throws Exception {
    Path top = a.stored("file").getParent();
    assertThat(openFiles()).isNotEmpty();
    a.close();
    assertThat(openFiles()).isEmpty();

    Path away = Files.move(top, folder.resolve("away"));
    assertThatThrownBy(a::unlock).hasMessageContaining("top folder");
    assertThat(openFiles()).isEmpty();

    Files.move(away, top);
    assertThat(a.unlock().tree.read("file")).isEqualTo(ONE);
  }

  @Test
  void aFolderThatGetsTheNumberOfAServedOneKeepsNothingOpen() throws Exception {
    a.close();
    Descriptor served = Descriptor.openDirectory(folder);
    served.keepRecentFolders();
    served.close();

    try (Descriptor next = Descriptor.openDirectory(folder)) {
      assertThat(next.place().resolve("a/home").stat().isDirectory()).isTrue();
    }
    assertThat(openFiles()).isEmpty();
  }

  private List<Path> openFiles() throws IOException {
    return SafeFiles.list(Path.of("/proc/self/fd")).stream()
        .map(SafeFiles::canonical)
        .filter(file -> file.startsWith(SafeFiles.canonical(folder)))
        .toList();
  }
}
