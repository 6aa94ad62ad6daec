package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real crashes and real full disks. cryptofs's CrashTest stops each operation at each step. */
class CrashesTest {
  private static final boolean LONG_FORM = Boolean.getBoolean("coffer.long");

  @RegisterExtension final Device device = new Device();

  @ParameterizedTest
  @CsvSource({
    "sealed, kill, 1", "sealed, cut, 1", "sealed, cut-two, 0",
    "cryptomator, kill, 0", "cryptomator, cut, 0", "cryptomator, cut-two, 1"
  })
  void whatWasAcknowledgedSurvivesAndTheRestIsOldOrNew(String mode, String how, int few)
      throws Exception {
    assumeTrue(LONG_FORM || few > 0, "needs -Dcoffer.long=true");
    if (!how.equals("kill")) {
      Device.assumeRoot("mount a loop device");
      assumeTrue(Files.exists(Path.of("/dev/loop-control")), "needs loop devices");
    }
    Path script = Device.CHECKOUT.resolve("tests/src/test/resources/crash-rounds.py");
    int rounds = LONG_FORM ? 40 : few;

    String counts = device.ok("python3 '%s' %s %s %d".formatted(script, mode, how, rounds));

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
