package coffer.mount;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MountPointTest {
  @TempDir Path folder;

  @Test
  void oneThatCofferMadeIsWritableOnlyWhileMounting() throws Exception {
    Path made = folder.resolve("new/mnt");
    List<String> whileMounting = new ArrayList<>();
    for (int time = 0; time < 2; time++) {
      MountPoint.cover(made, () -> whileMounting.add(mode(made)));
      assertThat(mode(made)).isEqualTo("r-x------");
    }
    assertThat(whileMounting).containsExactly("rwx------", "rwx------");
  }

  @Test
  void aFailedMountLeavesItReadOnlyToo() {
    Path made = folder.resolve("mnt");

    assertThatThrownBy(
            () ->
                MountPoint.cover(
                    made,
                    () -> {
                      throw new VaultException("No FUSE.");
                    }))
        .hasMessage("No FUSE.");
    assertThat(mode(made)).isEqualTo("r-x------");
  }

  @Test
  void theUsersOwnFolderKeepsItsMode() throws Exception {
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-x---"));

    MountPoint.cover(folder, () -> {});

    assertThat(mode(folder)).isEqualTo("rwxr-x---");
  }

  private static String mode(Path path) {
    try {
      return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
