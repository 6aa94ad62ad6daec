package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real crashes and real full disks. cryptofs's CrashTest stops each operation at each step. */
class CrashesTest {
  @RegisterExtension final Device device = new Device();

  @ParameterizedTest
  @CsvSource({
    "sealed, kill, 4", "sealed, cut, 3", "sealed, cut-two, 2",
    "cryptomator, kill, 3", "cryptomator, cut, 1", "cryptomator, cut-two, 1"
  })
  void whatWasAcknowledgedSurvivesAndTheRestIsOldOrNew(String mode, String how, int few)
      throws Exception {

    String python = "python3";
    if (!how.equals("kill")) {
      Device.assumeRoot("mount a loop device");
      assumeTrue(Files.exists(Path.of("/dev/loop-control")), "needs loop devices");
      // Another test's mount namespace would inherit our disk, and keep it shut down after the cut.
      python = "unshare --mount python3";
    }
    Path script = Device.CHECKOUT.resolve("tests/src/test/resources/crash-rounds.py");
    int rounds = Device.LONG ? 40 : few;

    String command = "%s '%s' %s %s %d".formatted(python, script, mode, how, rounds);
    Duration beforeItCountsAsHung = Duration.ofMinutes(5).plusSeconds(20L * rounds);

    String counts = device.sh(command, beforeItCountsAsHung).exits(0).out();

    System.out.println(counts);
    assertThat(counts).contains(rounds + " rounds");
  }

  @Test
  void aFullDiskUnderTheVaultOrTheHomeLosesNothing() throws Exception {
    Device.assumeRoot("mount small file systems");
    device.ok(
        """
        mkdir disk home; mount -t tmpfs -o size=4m disk disk; mount -t tmpfs -o size=8m home home
        coffer mount --create disk/vault mnt --password-file pw
        head -c 100000 /dev/urandom >old; cp old mnt/kept; cp old mnt/spare1; cp old mnt/spare2
        coffer unmount mnt
        refused() { ! "$@" 2>error && grep -q 'No space left' error; }
        n=0
        for full in disk home; do
          refused dd if=/dev/zero of=$full/filler bs=4k
          coffer mount disk/vault mnt --password-file pw
          refused cp old mnt/new
          refused mkdir mnt/folder
          refused truncate -s 200000 mnt/kept
          refused dd if=old of=mnt/kept bs=50000 count=1 oflag=append conv=notrunc
          cmp -n 100000 old mnt/kept
          rm mnt/spare$((++n))
          coffer unmount mnt
          rm $full/filler
        done
        coffer check disk/vault --password-file pw
        """);
  }
}
