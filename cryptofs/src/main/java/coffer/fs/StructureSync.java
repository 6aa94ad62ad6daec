package coffer.fs;

import coffer.posix.Descriptor;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Knows whether the small files are durable. A file's fsync is worth nothing while the directory id
 * or the long name that leads to it can still be lost.
 */
final class StructureSync {
  private final Descriptor vault;
  private final AtomicLong written = new AtomicLong();
  private final AtomicLong durable = new AtomicLong();

  StructureSync(Descriptor vault) {
    this.vault = vault;
  }

  /** Notes a change that a file's own fsync would not make durable. */
  void changed() {
    written.incrementAndGet();
  }

  boolean isDurable() {
    return durable.get() >= written.get();
  }

  /** Returns what to run once all that has been written so far is durable. */
  Operation<?> note() {
    long target = written.get();
    return () -> durable.accumulateAndGet(target, Math::max);
  }

  /** Makes every small file written so far durable. */
  void sync() throws IOException {
    if (!isDurable()) {
      Operation<?> done = note();
      vault.syncFileSystem();
      done.run();
    }
  }
}
