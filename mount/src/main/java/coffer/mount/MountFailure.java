package coffer.mount;

import coffer.posix.Owner;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Puts libfuse's refusal to mount into words. */
final class MountFailure {
  private static final Path APPARMOR = Path.of("/sys/module/apparmor/parameters/enabled");

  private MountFailure() {}

  static String describe(Path mountPoint, IOException refusal) {
    String cause = String.valueOf(refusal.getMessage()).replace('\n', ' ');
    String text = Messages.get("mount.refused", mountPoint, cause);
    // Root mounts without fusermount3.
    return Owner.processUser() == 0 || !isAppArmorOn()
        ? text
        : Messages.get("mount.appArmor", text);
  }

  private static boolean isAppArmorOn() {
    try {
      return Files.readString(APPARMOR).startsWith("Y");
    } catch (IOException _) {
      return false; // This kernel has none.
    }
  }
}
