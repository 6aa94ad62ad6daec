package coffer.sync;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SealedVault;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LinkTest {
  @Test
  void itFollowsAMoveButNotToANewerFolderWithTheSameInode(@TempDir Path folder) throws Exception {
    DeviceHome home = DeviceHome.under(folder.resolve("home"));
    Path vault = Files.createDirectory(folder.resolve("vault"));
    SealedVault.create(vault, home, Protection.SOFTWARE, new Password("secret"), _ -> {});
    Path kept = Files.createDirectories(Link.folderOf(home, vault));
    Files.writeString(
        kept.resolve(Link.FILE),
        """
        {"version": 1, "vault": "%s", "inode": %d, "mode": "%s", "remote": "cloud:vault",
         "abilities": {}, "settings": {"pollSeconds": 30}}
        """
            .formatted(vault, Link.inodeOf(vault), Mode.SEALED));

    Path moved = Files.move(vault, folder.resolve("moved"));
    assertThat(Link.find(home, moved)).isPresent();

    Files.setLastModifiedTime(
        Link.folderOf(home, moved).resolve(Link.FILE), FileTime.from(Instant.EPOCH));
    assertThat(Link.find(home, Files.move(moved, folder.resolve("new")))).isEmpty();
  }
}
