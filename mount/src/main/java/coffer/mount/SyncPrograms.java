package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.mount.Doctor.Finding;
import coffer.mount.Doctor.Verdict;
import coffer.sgx.internal.Messages;
import coffer.sync.Link;
import coffer.sync.remote.RcloneProcess;
import coffer.vault.DeviceHome;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the doctor finds of the programs that sync runs. */
final class SyncPrograms {
  private static final Pattern VERSION = Pattern.compile("rclone v((\\d{1,4})\\.(\\d{1,4})\\S*)");
  private static final int OLDEST_MINOR = 60;
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private SyncPrograms() {}

  static List<Finding> examine(DeviceHome home) {
    return List.of(rclone(Link.anyIn(home)), setpriv());
  }

  private static Finding rclone(boolean needed) {
    String fault = Messages.get("doctor.rclone.missing");
    if (RcloneProcess.find("rclone").orElse(null) instanceof Path program) {
      Matcher version = VERSION.matcher(askVersion(program));
      if (!version.lookingAt()) {
        fault = Messages.get("doctor.rclone.noVersion", program);
      } else if (Integer.parseInt(version.group(2)) > 1
          || Integer.parseInt(version.group(3)) >= OLDEST_MINOR) {
        return new Finding(
            Verdict.OK, "rclone", Messages.get("doctor.rclone.ok", program, version.group(1)));
      } else {
        fault = Messages.get("doctor.rclone.old", program, version.group(1));
      }
    }
    return new Finding(
        needed ? Verdict.PROBLEM : Verdict.NOTE,
        "rclone",
        Messages.get(
            needed ? "doctor.rclone.needed" : "doctor.rclone.unneeded", fault, OLDEST_MINOR));
  }

  /** Empty if it does not answer. */
  private static String askVersion(Path program) {
    try {
      Process process =
          new ProcessBuilder(program.toString(), "version")
              .redirectInput(new File("/dev/null"))
              .redirectError(Redirect.DISCARD)
              .start();
      try (InputStream out = process.getInputStream()) {
        Process ended =
            process
                .onExit()
                .completeOnTimeout(process, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        return ended.isAlive() ? "" : new String(out.readNBytes(out.available()), UTF_8);
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException _) {
      return "";
    }
  }

  private static Finding setpriv() {
    return RcloneProcess.find("setpriv")
        .map(found -> new Finding(Verdict.OK, "setpriv", found.toString()))
        .orElse(new Finding(Verdict.NOTE, "setpriv", Messages.get("doctor.setpriv.missing")));
  }
}
