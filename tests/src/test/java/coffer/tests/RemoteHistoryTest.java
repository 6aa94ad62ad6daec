package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.extension.RegisterExtension;

/** The history of a vault on a real {@code rclone mount}, which another device has filled. */
class RemoteHistoryTest {
  @RegisterExtension final Device device = new Device();

  @InBothModes
  void deletingAndReplacingFetchNothingAndNoRestoreClaimsThem(String mode) throws Exception {
    assumeTrue(
        device.sh("command -v rclone").status() == 0, "needs rclone, which scripts/test installs");
    device.ok(
        """
        mkdir remote drive; other() { COFFER_HOME=$PWD/other coffer "$@"; }
        other mount --create --mode %1$s remote/v mnt --password-file pw --recovery-key-file key
        for name in deleted replaced emptied; do head -c 20M /dev/zero >mnt/$name; done
        head -c 300K /dev/zero >mnt/edited; echo one >mnt/small; other unmount mnt
        [[ %1$s != sealed ]] || coffer recover remote/v --recovery-key-file key --password-file pw
        """
            .formatted(mode));
    device.start(
        "echo $$ >pid; exec rclone mount remote drive --config /dev/null --cache-dir cache"
            + " --vfs-cache-mode full --vfs-write-back 2s");
    device.await("mountpoint -q drive");

    String fetched =
        device.ok(
            """
            coffer mount drive/v mnt --password-file pw >&2; ls mnt >&2; date -Ins >before
            read_so_far() { sed -n 's/^rchar: //p' /proc/$(cat pid)/io; }
            start=$(read_so_far)
            rm mnt/deleted; echo new >mnt/draft; mv mnt/draft mnt/replaced; echo new >mnt/emptied
            coffer history drive/v >listed 2>&1
            echo $(($(read_so_far) - start))
            """);

    assertThat(Long.parseLong(fetched)).isLessThan(1 << 20);
    assertThat(device.ok("find home -size +500k")).isEmpty();
    assertThat(device.ok("grep -c 'cannot be restored.*remote store' listed")).isEqualTo("3");
    assertThat(device.ok("cat listed")).contains("deleted or replaced there are not kept");
    device.ok("echo two >>mnt/small; echo x 1<>mnt/edited; rm mnt/edited");
    assertThat(device.ok("coffer history drive/v edited")).contains("only its changed blocks");
    Run run = device.sh("coffer restore drive/v / --at $(cat before)").exits(1);
    assertThat(run.says("Restored 1 file.").out().lines())
        .hasSize(4)
        .allMatch(line -> line.contains("remote store"));
    assertThat(device.ok("cat mnt/small mnt/replaced; ls mnt; coffer check drive/v"))
        .isEqualTo("one\nnew\nemptied\nreplaced\nsmall");
    device.ok("coffer unmount mnt");
    // Not by reading through rclone, which would put each upload off.
    device.await("! grep -rq '\"Dirty\": true' cache/vfsMeta");
    device.ok("diff -r drive/v remote/v");
    assertThat(
            device.ok(
                "COFFER_HOME=$PWD/other coffer mount remote/v mnt --password-file pw >&2; cat"
                    + " mnt/emptied"))
        .isEqualTo("new");
  }
}
