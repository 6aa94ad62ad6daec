package coffer.core.store;

import coffer.core.content.Operation;
import coffer.posix.Descriptor;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Knows whether the small files are durable. A file's fsync is worth nothing while the directory id
 * or the long name that leads to it can still be lost.
 */
public final class StructureSync {
  private final Descriptor vault;
  private final AtomicLong written = new AtomicLong();
  private final AtomicLong durable = new AtomicLong();

  public StructureSync(Descriptor vault) {
    this.vault = vault;
  }

  /** Notes a change that a file's own fsync would not make durable. */
  public void changed() {
    written.incrementAndGet();
  }

  public boolean isDurable() {
    return durable.get() >= written.get();
  }

  /** Returns what to run once all that has been written so far is durable. */
  public Operation<?> note() {
    long target = written.get();
    return () -> durable.accumulateAndGet(target, Math::max);
  }

  /** Makes every small file written so far durable. */
  public void sync() throws IOException {
    if (!isDurable()) {
      Operation<?> done = note();
      vault.syncFileSystem();
      done.run();
    }
  }
}
