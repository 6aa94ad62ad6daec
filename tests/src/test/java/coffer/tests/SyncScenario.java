package coffer.tests;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Runs one of the scripts in {@code sync/}, each of which takes a pair of computers a long way. */
final class SyncScenario {
  static final Path SCRIPTS = Device.CHECKOUT.resolve("tests/src/test/resources/coffer/tests/sync");

  private SyncScenario() {}

  /**
   * @param remote {@code webdav}, {@code s3} or {@code folder}
   * @param client the {@code system}'s rclone, or the {@code new} one
   * @param always false to leave it to the long form
   */
  static void play(
      Device device, String script, String mode, String remote, String client, boolean always)
      throws Exception {
    assumeTrue(always || Device.LONG, "needs -Dcoffer.long=true: another run takes the same steps");
    String rclone = client.equals("new") ? newRclone() : systemRclone(device);
    String serving = remote.equals("s3") ? newRclone() : rclone;
    Files.createSymbolicLink(
        Files.createDirectory(device.path("client")).resolve("rclone"), Path.of(rclone));
    device.createNew(mode);
    device.ok(
        "PATH=$PWD/client:$PATH python3 -B '%s/%s.py' %s %s '%s'"
            .formatted(SCRIPTS, script, mode, remote, serving));
  }

  static String systemRclone(Device device) throws Exception {
    Run found = device.sh("command -v rclone");
    assumeTrue(found.status() == 0, "needs rclone, which scripts/test installs");
    return found.out().strip();
  }

  private static String newRclone() {
    String path = Objects.requireNonNullElse(System.getenv("NEW_RCLONE"), "");
    assumeTrue(
        !path.isEmpty(),
        "needs a recent rclone in NEW_RCLONE, which scripts/test installs if it finds micromamba");
    return path;
  }
}
