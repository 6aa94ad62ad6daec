package coffer.cli;

import coffer.fs.Meter;
import coffer.mount.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** On a terminal, one line that is redrawn. In a log, a line now and then. */
final class ProgressBar implements Meter, AutoCloseable {
  private static final int WIDTH = 20;
  private static final String CLEAR = "\r\u001b[K";

  private final String verb;
  private final boolean redraws = isTerminal();
  private final long pause = (redraws ? Duration.ofMillis(100) : Duration.ofSeconds(5)).toNanos();
  // Guarded by this.
  private long drawn = System.nanoTime() - (redraws ? pause : 0);

  ProgressBar(String verb) {
    this.verb = verb;
  }

  @Override
  public synchronized void show(Reading reading) {
    if (System.nanoTime() - drawn < pause) {
      return;
    }
    drawn = System.nanoTime();
    String line = reading.isCounting() ? "Counting files..." : describe(reading);
    System.err.print(redraws ? CLEAR + line : line + "\n");
  }

  @Override
  public synchronized void close() {
    if (redraws) {
      System.err.print(CLEAR);
    }
  }

  private String describe(Reading reading) {
    int filled = (int) (reading.fraction() * WIDTH);
    return "%s [%s%s] %d%%  %d/%d files  %s of %s"
        .formatted(
            verb,
            "#".repeat(filled),
            "-".repeat(WIDTH - filled),
            (int) (reading.fraction() * 100),
            reading.files(),
            reading.totalFiles(),
            Text.size(reading.bytes()),
            Text.size(reading.totalBytes()));
  }

  /** The JDK tells only of standard input and output, and the bar belongs on standard error. */
  private static boolean isTerminal() {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
      return device.matches("/dev/(pts/|tty|console).*") && !"dumb".equals(System.getenv("TERM"));
    } catch (IOException _) {
      return false;
    }
  }
}
