package coffer.mount;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class MountTableTest {
  @Test
  void onlyOurMountsAreReadWithTheKernelsEscapesUndone() {
    String table =
        """
        22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw
        40 22 0:35 / /mnt/fuse.coffer rw - fuse.rclone fuse.coffer rw
        41 22 0:36 / /My\\040Vault rw shared:7 master:2 - fuse.coffer /a\\012b\\134040$1 rw
        42 22 0:37 / /plain ro - fuse.coffer /vault ro
        """;

    assertThat(MountTable.parse(table))
        .containsExactly(
            new MountTable.Mount(41, Path.of("/My Vault"), Path.of("/a\nb\\040$1"), false, false),
            new MountTable.Mount(42, Path.of("/plain"), Path.of("/vault"), true, false));
  }
}
