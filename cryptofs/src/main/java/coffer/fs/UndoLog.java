package coffer.fs;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * What the next mount needs in order to settle a crash: when this one was writing, and the old
 * ciphertext that it was overwriting. Each stretch of writing has a segment, which a checkpoint
 * drops once the vault is durable. An idle vault has no segment and no thread.
 */
final class UndoLog implements Closeable {
  /** Work that must wait until the vault is durable. */
  interface Follower {
    /** Called while nothing is being changed. Returns what to do once all that is durable. */
    Operation<?> cut();
  }

  /** The vault is durable, but the follower failed. The log stays, for a later try to go by. */
  static final class Postponed extends IOException {
    Postponed(IOException cause) {
      super(cause.getMessage(), cause);
    }
  }

  /** A write may take this long to reach the file that it has a lease for. */
  private static final long GRACE_MILLIS = 1000;

  private static final Duration PATIENCE = Duration.ofMillis(100);
  private static final long LEASE_MILLIS = 2000;
  private static final long QUIET_MILLIS = 3000;
  private static final long LONGEST_MILLIS = 30_000;
  private static final long LARGEST = 256 << 20;

  private final Descriptor vault;
  private final Place folder;
  private final Follower follower;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Thread.ofPlatform().name("checkpoint").daemon().factory());

  // Shared by each change of the vault, and exclusive to end a segment.
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
  private volatile @Nullable UndoSegment current;
  // Both guarded by this, which is taken inside the lock.
  private final List<UndoSegment> ended = new ArrayList<>();
  private long lastNumber;
  // Held by a checkpoint throughout, outside every other lock.
  private final Object checkpointing = new Object();

  /** Takes over the segments that a crash left, which stay until the next checkpoint. */
  UndoLog(Descriptor vault, Place folder, List<UndoSegment> left, Follower follower) {
    ended.addAll(left);
    lastNumber = left.isEmpty() ? 0 : Long.parseLong(left.getLast().place.name(), 16);
    this.vault = vault;
    this.folder = folder;
    this.follower = follower;
    timer.setKeepAliveTime(1, TimeUnit.MINUTES);
    timer.allowCoreThreadTimeOut(true);
    timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Begins a change, which {@link #leave} ends. Fails if the log's own disk is full. */
  @SuppressWarnings("LockNotBeforeTry") // The caller's try follows.
  UndoSegment enter() throws IOException {
    lock.readLock().lock();
    try {
      long now = System.currentTimeMillis();
      UndoSegment segment = current;
      if (segment == null || now < segment.start) { // The clock may have been set back.
        segment = begin(now);
      }
      if (now + GRACE_MILLIS > segment.lease()) {
        segment.extendLease(now + LEASE_MILLIS);
      }
      return segment;
    } catch (IOException | RuntimeException e) {
      leave();
      throw e;
    }
  }

  /** The same for a change that tears nothing, and that may be what frees the disk. */
  @SuppressWarnings("LockNotBeforeTry") // As above.
  void enterIfPossible() {
    try {
      enter();
    } catch (IOException _) {
      lock.readLock().lock();
    }
  }

  @Nullable UndoSegment current() {
    return current;
  }

  void leave() {
    lock.readLock().unlock();
  }

  /** Makes all that was written durable, and drops what that has made needless. */
  void checkpoint() throws IOException {
    synchronized (checkpointing) {
      List<UndoSegment> needless;
      Operation<?> afterwards;
      // Waiting in line for good would hold up the very changes that one in progress may wait for.
      while (!Uninterruptibles.tryLockUninterruptibly(lock.writeLock(), PATIENCE)) {
        Uninterruptibles.sleepUninterruptibly(PATIENCE);
      }
      try {
        needless = endSegment();
        afterwards = follower.cut();
      } finally {
        lock.writeLock().unlock();
      }
      vault.syncFileSystem();
      try {
        afterwards.run();
      } catch (IOException e) {
        throw new Postponed(e);
      }
      for (UndoSegment segment : needless) {
        drop(segment);
      }
    }
  }

  /** Nothing else may be changing the vault. If it fails, the next mount settles the rest. */
  @Override
  public void close() throws IOException {
    timer.shutdown();
    try {
      checkpoint();
    } catch (Postponed _) {
      // All data is safe.
    } finally {
      for (UndoSegment segment : endSegment()) {
        segment.close();
      }
    }
  }

  private synchronized UndoSegment begin(long now) throws IOException {
    UndoSegment segment = current;
    if (segment == null || System.currentTimeMillis() < segment.start) {
      endSegment();
      segment =
          UndoSegment.create(
              folder.resolve("%016x".formatted(++lastNumber)), now, now + LEASE_MILLIS);
      current = segment;
      watch(segment);
    }
    return segment;
  }

  private synchronized List<UndoSegment> endSegment() {
    if (current != null) {
      ended.add(current);
      current = null;
    }
    return List.copyOf(ended);
  }

  private synchronized void drop(UndoSegment segment) throws IOException {
    segment.place.unlink();
    ended.remove(segment);
    segment.close();
  }

  private void watch(UndoSegment segment) {
    if (!timer.isShutdown()) {
      Future<?> _ = timer.schedule(() -> checkpointIfDue(segment), 1, TimeUnit.SECONDS);
    }
  }

  private void checkpointIfDue(UndoSegment segment) {
    long now = System.currentTimeMillis();
    if (!segment.equals(current)) {
      return;
    }
    if (now < segment.lease() - LEASE_MILLIS + QUIET_MILLIS
        && now >= segment.start
        && now < segment.start + LONGEST_MILLIS
        && segment.size() < LARGEST) {
      watch(segment);
      return;
    }
    try {
      checkpoint();
    } catch (IOException _) {
      // The segments stay, and the next checkpoint tries again.
    }
  }
}
