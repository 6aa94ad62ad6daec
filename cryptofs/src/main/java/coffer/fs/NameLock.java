package coffer.fs;

import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Exclusive to remove, rename or replace an entry, so that nobody sees the steps; shared otherwise.
 * Creators in one directory also hold that directory's monitor.
 *
 * <p>It is taken after {@link OpenFile#lock}, and before any monitor. Ordinary reads and writes of
 * contents never take it.
 */
final class NameLock {
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

  /** By this thread. */
  boolean isHeld() {
    return lock.getReadHoldCount() > 0 || lock.isWriteLockedByCurrentThread();
  }

  Lock shared() {
    return lock.readLock();
  }

  <T> T sharing(Operation<T> operation) throws IOException {
    return holding(lock.readLock(), operation);
  }

  <T> T exclusively(Operation<T> operation) throws IOException {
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
