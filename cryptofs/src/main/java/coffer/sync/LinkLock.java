package coffer.sync;

import coffer.fs.Meter;
import coffer.posix.Descriptor;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** The right to sync one vault: a flock on its link's folder, which ends with the process. */
final class LinkLock {
  private static final Duration PAUSE = Duration.ofMillis(50);

  private LinkLock() {}

  /** Waits for as long as the meter does not throw. */
  static Descriptor acquire(Path folder, Meter meter) throws IOException {
    Descriptor opened = Descriptor.openDirectory(folder);
    try {
      while (!opened.tryLock()) {
        meter.show(Meter.Reading.COUNTING);
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
      return opened;
    } catch (IOException | RuntimeException e) {
      opened.close();
      throw e;
    }
  }
}
