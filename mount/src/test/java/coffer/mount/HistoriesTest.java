package coffer.mount;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.Password;
import coffer.vault.CryptomatorVault;
import coffer.vault.DeviceHome;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HistoriesTest {
  @Test
  void theMarkerOfAFinishedCopyIsNoDeletedFile(@TempDir Path folder) throws Exception {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    Path vault = folder.resolve("vault");
    PasswordSource password = () -> new Password("secret");
    try (Password first = password.get()) {
      CryptomatorVault.create(vault, home, first, _ -> {});
    }
    Path plain = Files.createDirectory(folder.resolve("plain"));
    Files.writeString(plain.resolve("file"), "one");

    assertThat(Imports.run(plain, vault, "/", home, password, _ -> {}).files()).isOne();

    assertThat(new Histories(home, vault, password).list("/").versions()).isEmpty();
  }
}
