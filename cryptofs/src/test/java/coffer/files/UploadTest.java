package coffer.files;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class UploadTest {
  /** A zombie's {@code net} folder opens, and then cannot be read. */
  @Test
  @Timeout(60)
  void aListingThatBreaksOffIsAFailureToRead() throws Exception {
    String child = "until [ \"$(cat /proc/$$/comm)\" != sh ]; do sleep 0.01; done";
    Process parent = new ProcessBuilder("sh", "-c", child + " & echo $!; exec cat").start();
    try (var output = parent.inputReader()) {
      Path zombie = Path.of("/proc", output.readLine());
      while (!Files.readString(zombie.resolve("stat")).contains(") Z ")) {
        Thread.sleep(10);
      }

      assertThatThrownBy(
              () -> new Upload(null, _ -> {}, () -> false).copy(zombie.resolve("net"), "/"))
          .isInstanceOf(VaultException.class)
          .hasMessageContaining(zombie.toString());
    } finally {
      parent.destroy();
    }
  }
}
