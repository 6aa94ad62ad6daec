package coffer.audit;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.sqlite.ProgressHandler;

/**
 * Ends a query once the process has grown too much. SQLite's own limit does nothing in the driver's
 * build, which counts no allocations.
 */
final class QueryMemoryLimit extends ProgressHandler {
  private static final long INTERVAL_NANOS = 5_000_000;
  private static final String FIELD = "VmData:"; // Unlike the resident size, it includes swap.

  private final long ceiling;
  private long due = System.nanoTime();

  QueryMemoryLimit(long allowance) {
    ceiling = used() + allowance;
  }

  @Override
  protected int progress() {
    if (System.nanoTime() - due < 0) {
      return 0;
    }
    due = System.nanoTime() + INTERVAL_NANOS;
    return used() > ceiling ? 1 : 0;
  }

  private static long used() {
    try {
      String status = Files.readString(Path.of("/proc/self/status"));
      String rest = status.substring(status.indexOf(FIELD) + FIELD.length()).strip();
      return Long.parseLong(Splitter.on(' ').split(rest).iterator().next()) << 10;
    } catch (IOException _) {
      return 0; // No vault opens without /proc.
    }
  }
}
