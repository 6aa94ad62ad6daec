package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** On a real {@code rclone mount} of a local folder, which keeps no modes or owners. */
class StoreLimitsTest {
  private static final String MOUNT = "coffer mount drive/vault mnt --password-file pw";

  @RegisterExtension final Device device = new Device();

  @Test
  void theMountSaysSoAndOnlyAChangeWithNoEffectFails() throws Exception {
    mountRclone("cryptomator", "");
    String files = "find drive/vault -type f | sort";
    String before = device.ok(files);
    device.sh(MOUNT).exits(0).says("keeps no permissions");
    assertThat(device.ok(files)).isEqualTo(before);
    assertThat(device.ok("coffer status")).contains("keeps no permissions").doesNotContain("times");

    device.sh("touch mnt/f; chmod 600 mnt/f").exits(1).says("not supported");
    device.sh("mkdir mnt/d; chmod 700 mnt/d").exits(1).says("not supported");
    device.sh("chmod 600 $(mktemp -p mnt)").exits(1).says("not supported");
    if (Device.IS_ROOT) {
      assertThat(device.ok("coffer status")).contains("keeps no owners");
      device.sh("chown 5 mnt/f").exits(1).says("not permitted");
    }
    device.ok(
        """
        umask 022; mkdir -p tree/sub; echo text >tree/sub/f; chmod 644 mnt/f
        cp -r tree mnt/r; cp -a tree mnt/a; rsync -a tree/ mnt/synced; diff -r tree mnt/synced
        cd mnt/r; sed -i s/text/edited/ sub/f
        git init -q; git add .; git -c user.name=n -c user.email=e commit -qm first
        git clone -q . ../clone; cmp sub/f ../clone/sub/f
        """);
    // It says what it could not keep, and copies all the same.
    device.sh("echo x >private; chmod 600 private; rsync -a private mnt/").exits(23);
    device.ok("cmp private mnt/private; coffer unmount mnt");
  }

  @Test
  void aSealedVaultKeepsModesAndTimesThereAllTheSame() throws Exception {
    mountRclone("sealed", "--no-modtime");
    assertThat(device.sh(MOUNT).exits(0).err()).doesNotContain("no permissions", "no times");
    device.ok(
        """
        mkdir -m 700 mnt/d; echo text >mnt/d/f; chmod 751 mnt/d/f; touch -d @5.000000001 mnt/d/f mnt/d
        coffer unmount mnt
        """
            + MOUNT);
    assertThat(device.ok("stat -c '%a %.9Y' mnt/d mnt/d/f; coffer unmount mnt"))
        .isEqualTo("700 5.000000001\n751 5.000000001");
  }

  @Test
  void aStoreThatKeepsNoTimesIsSaidToAndAReadOnlyMountTriesNothing() throws Exception {
    mountRclone("cryptomator", "--no-modtime");
    device.sh(MOUNT).exits(0).says("keeps no times");
    device.sh("echo text >mnt/f; touch -d @5 mnt/f").exits(1).says("not supported");
    device.ok("coffer unmount mnt");

    device.ok(
        "strace -fo calls -e trace=openat,fchmodat,utimensat "
            + MOUNT
            + " --read-only --foreground &>said & until mountpoint -q mnt; do kill -0 $!; sleep"
            + " 0.1; done; coffer unmount mnt; wait");
    assertThat(device.ok("cat calls")).contains("vault.cryptomator").doesNotContain("~syncthing~");
  }

  private void mountRclone(String mode, String options) throws Exception {
    assumeTrue(
        device.sh("command -v rclone").status() == 0, "needs rclone, which scripts/test installs");
    device.ok("mkdir drive; coffer create remote/vault --password-file pw --mode " + mode);
    device.start(
        "exec rclone mount remote drive --config /dev/null --cache-dir cache --umask 022"
            + " --vfs-cache-mode full "
            + options);
    device.await("mountpoint -q drive");
  }
}
