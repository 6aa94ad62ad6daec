package coffer.fs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;

/** Times to go back to. Files' times come from a clock that ticks only every few milliseconds. */
final class Moments {
  private Moments() {}

  /** Now; returns once whatever changes in this folder is stamped later. */
  static long next(Path folder) throws IOException {
    Instant now = Instant.now();
    Instant stamped;
    do {
      Path probe = Files.createTempFile(folder, "clock", "");
      stamped = Files.getLastModifiedTime(probe).toInstant();
      Files.delete(probe);
    } while (!stamped.isAfter(now.plusMillis(1)));
    return History.micros(now);
  }
}
