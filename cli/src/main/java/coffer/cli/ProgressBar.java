package coffer.cli;

import coffer.fs.Meter;
import coffer.mount.Text;
import java.time.Duration;

/** On a terminal, one line that is redrawn. In a log, a line now and then. */
final class ProgressBar implements Meter, AutoCloseable {
  private static final int WIDTH = 20;
  private static final String CLEAR = "\r\u001b[K";

  private final String verb;
  private final String counting;
  private final boolean redraws = Terminal.isOn(2) && !"dumb".equals(System.getenv("TERM"));
  private final long pause = (redraws ? Duration.ofMillis(100) : Duration.ofSeconds(5)).toNanos();
  // Guarded by this.
  private long drawn = System.nanoTime() - (redraws ? pause : 0);

  ProgressBar(String verb) {
    this(verb, "Counting files...");
  }

  /** {@code counting} shows until the totals are known. */
  ProgressBar(String verb, String counting) {
    this.counting = counting;
    this.verb = verb;
  }

  @Override
  public synchronized void show(Reading reading) {
    if (System.nanoTime() - drawn < pause) {
      return;
    }
    drawn = System.nanoTime();
    String line = reading.isCounting() ? counting : describe(reading);
    System.err.print(redraws ? CLEAR + line : line + "\n");
  }

  @Override
  public synchronized void warn(String problem) {
    close();
    Coffer.say("Warning: " + problem + ".");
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
}
