package coffer.mount;

import coffer.posix.Owner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Puts libfuse's refusal to mount into words. */
final class MountFailure {
  private static final Path APPARMOR = Path.of("/sys/module/apparmor/parameters/enabled");

  private MountFailure() {}

  static String describe(Path mountPoint, IOException refusal) {
    String cause = String.valueOf(refusal.getMessage()).replace('\n', ' ');
    String text = "Cannot mount at " + mountPoint + " (" + cause + ").";
    // Root mounts without fusermount3.
    return Owner.processUser() == 0 || !isAppArmorOn()
        ? text
        : text
            + " AppArmor may be the cause: its profile for fusermount3 can refuse options, and"
            + " mount points that are not under your home, /mnt, /media, /tmp or /run/user. Choose"
            + " one of those, or add a rule to /etc/apparmor.d/local/fusermount3.";
  }

  private static boolean isAppArmorOn() {
    try {
      return Files.readString(APPARMOR).startsWith("Y");
    } catch (IOException _) {
      return false; // This kernel has none.
    }
  }
}
