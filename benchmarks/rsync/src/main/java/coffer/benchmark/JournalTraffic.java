package coffer.benchmark;

import java.io.File;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Adds up the segments that appear in a vault's journal, which a later one may remove again. */
final class JournalTraffic implements AutoCloseable {
  private static final long SAMPLE_NANOS = 50_000_000;

  private final File folder;
  private volatile boolean closed;
  // Both guarded by this.
  private final Set<String> seen = new HashSet<>();
  private long bytes;

  JournalTraffic(Path vault) {
    folder = vault.resolve("journal").toFile();
    Thread.ofPlatform().daemon().start(this::sample);
  }

  /** The bytes since it was last asked. */
  synchronized long take() {
    look();
    long taken = bytes;
    bytes = 0;
    return taken;
  }

  private void sample() {
    while (!closed) {
      look();
      LockSupport.parkNanos(SAMPLE_NANOS);
    }
  }

  private synchronized void look() {
    File[] fresh = folder.listFiles((_, name) -> name.endsWith(".seg") && seen.add(name));
    for (int i = 0; fresh != null && i < fresh.length; i++) {
      bytes += fresh[i].length();
    }
  }

  @Override
  public void close() {
    closed = true;
  }
}
