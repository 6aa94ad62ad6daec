package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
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
}
