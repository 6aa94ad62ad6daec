package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Many programs at once on a real mount, with a second device's changes arriving underneath.
 * -Dcoffer.soak=SECONDS sets each mode's length, and -Dcoffer.seed=N picks other work.
 */
class SoakTest {
  private static final Path SCRIPT =
      Device.CHECKOUT.resolve("tests/src/test/resources/coffer/tests/soak/soak.py");

  @RegisterExtension final Device device = new Device();

  @ParameterizedTest
  @CsvSource({"sealed, 20", "cryptomator, 10"})
  void noDeadlockNoWrongByteNoFalseAlarmAndNoLeak(String mode, int few) throws Exception {
    // The script looks for growth only in a run of 300 seconds or more.
    int seconds = Integer.getInteger("coffer.soak", Device.LONG ? 300 : few);
    int seed = Integer.getInteger("coffer.seed", 1);

    Run run =
        device.sh(
            "python3 -B '%s' %s %d %d".formatted(SCRIPT, mode, seconds, seed),
            Duration.ofSeconds(seconds).plusMinutes(10));

    System.out.print(run.out());
    assertThat(run.exits(0).out()).contains("verified after a remount");
  }

  @Test
  void aTeamLosesNoWriteCatchesEveryLieAndIsLeftWithNoAlarm() throws Exception {
    assumeTrue(Device.LONG, "needs -Dcoffer.long=true: it takes half an hour");
    int seconds = Integer.getInteger("coffer.soak", 1800);
    String rclone = SyncScenario.systemRclone(device);
    device.createNew("sealed");

    Run run =
        device.sh(
            "SOAK=%d SEED=%d python3 -B '%s/team.py' sealed webdav '%s'"
                .formatted(
                    seconds, Integer.getInteger("coffer.seed", 1), SyncScenario.SCRIPTS, rclone),
            Duration.ofSeconds(seconds).plusMinutes(30));

    System.out.print(run.out());
    assertThat(run.exits(0).out()).contains("'lies'");
  }
}
