package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Takes a mount away. Other programs do the touching: a vault process that waited on its own mount
 * could not even be killed.
 */
final class Unmounter {
  private static final int ATTEMPTS = 4;

  private Unmounter() {}

  /** Fails as busy while any program uses the mount. */
  static void unmount(Path mountPoint) throws VaultException {
    // A program that has just exited, or a desktop's glance, holds a mount for a moment only.
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      String error = run("fusermount3", "-u", "--", mountPoint.toString());
      if (error.isEmpty() || MountTable.at(mountPoint).isEmpty()) {
        return;
      }
      if (!error.contains("busy")) {
        throw failed(mountPoint, error);
      }
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(25L * attempt));
    }
    throw busy(mountPoint);
  }

  /** Writes out what programs have changed in mapped files, then detaches whoever still uses it. */
  static void force(Path mountPoint) throws VaultException {
    run("sync", "--file-system", "--", mountPoint.toString());
    detach(mountPoint);
  }

  static void detach(Path mountPoint) throws VaultException {
    String error = run("fusermount3", "-u", "-z", "--", mountPoint.toString());
    if (!error.isEmpty() && MountTable.at(mountPoint).isPresent()) {
      throw failed(mountPoint, error);
    }
  }

  static VaultException busy(Path mountPoint) {
    List<String> holders = BusyPrograms.of(mountPoint);
    return new VaultException(
        Reason.BUSY,
        holders.isEmpty()
            ? Messages.get("busy.unseen", mountPoint)
            : Messages.get("busy", mountPoint, String.join(", ", holders)));
  }

  private static VaultException failed(Path mountPoint, String error) {
    return new VaultException(Messages.get("unmount.failed", mountPoint, error));
  }

  /** Returns what went wrong, or the empty string. */
  private static String run(String... command) throws VaultException {
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(new File("/")).redirectErrorStream(true);
    builder.environment().put("LC_ALL", "C");
    try {
      Process process = builder.start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      int status = process.onExit().join().exitValue();
      return status == 0 ? "" : output.isEmpty() ? Messages.get("unmount.status", status) : output;
    } catch (IOException _) {
      throw new VaultException(Messages.get("unmount.cannotRun", command[0]));
    }
  }
}
