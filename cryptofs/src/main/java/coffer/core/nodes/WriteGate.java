package coffer.core.nodes;

import coffer.core.content.Operation;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Lets a snapshot fall between two writes of every open file. Its lock is taken inside an {@link
 * OpenFile}'s, and before any other.
 */
public final class WriteGate {
  private final ReadWriteLock lock = new ReentrantReadWriteLock();
  private final AtomicInteger generation = new AtomicInteger();

  /** Runs while no contents are written. The next write to each open file begins a version. */
  public <T> T between(Operation<T> work) throws IOException {
    lock.writeLock().lock();
    try {
      beginVersions();
      return work.run();
    } finally {
      lock.writeLock().unlock();
    }
  }

  public void beginVersions() {
    generation.incrementAndGet();
  }

  Lock shared() {
    return lock.readLock();
  }

  int generation() {
    return generation.get();
  }
}
