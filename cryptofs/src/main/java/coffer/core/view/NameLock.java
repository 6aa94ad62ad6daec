package coffer.core.view;

import coffer.core.content.Operation;
import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Exclusive to remove, rename or replace an entry, so that nobody sees the steps; shared otherwise.
 * Creators in one directory also hold that directory's monitor.
 *
 * <p>It is taken after {@code OpenFile.lock}, and before any monitor. Ordinary reads and writes of
 * contents never take it.
 */
public final class NameLock {
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

  /** By this thread. */
  public boolean isHeld() {
    return lock.getReadHoldCount() > 0 || lock.isWriteLockedByCurrentThread();
  }

  public Lock shared() {
    return lock.readLock();
  }

  public <T> T sharing(Operation<T> operation) throws IOException {
    return holding(lock.readLock(), operation);
  }

  public <T> T exclusively(Operation<T> operation) throws IOException {
    return holding(lock.writeLock(), operation);
  }

  private static <T> T holding(Lock held, Operation<T> operation) throws IOException {
    held.lock();
    try {
      return operation.run();
    } finally {
      held.unlock();
    }
  }
}
