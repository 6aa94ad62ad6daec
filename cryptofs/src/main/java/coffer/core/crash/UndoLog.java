package coffer.core.crash;

import coffer.core.content.Geometry;
import coffer.core.content.Operation;
import coffer.core.content.WriteGuard;
import coffer.core.store.CrashSafety;
import coffer.core.store.StructureSync;
import coffer.core.store.VersionClaim;
import coffer.fs.DamageException;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.BatchCryptor;
import coffer.sgx.internal.Messages;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the next mount needs in order to settle a crash: when this one was writing, and the old
 * ciphertext that it was overwriting. Each stretch of writing has a segment, which a checkpoint
 * drops once the vault is durable. An idle vault has no segment and no thread.
 */
public final class UndoLog implements CrashSafety, Closeable {
  /** Work that must wait until the vault is durable. */
  public interface Follower {
    /** Called while nothing is being changed. Returns what to do once all that is durable. */
    Operation<?> cut();

    /** Whether so much is waiting for it that it should not wait for a pause. */
    default boolean isFull() {
      return false;
    }
  }

  /** The vault is durable, but the follower failed. The log stays, for a later try to go by. */
  public static final class Postponed extends IOException {
    Postponed(IOException cause) {
      super(cause.getMessage(), cause);
    }
  }

  /** A write may take this long to reach the file that it has a lease for. */
  private static final long GRACE_MILLIS = 1000;

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
  private static final Duration PATIENCE = Duration.ofMillis(100);
  private static final long LEASE_MILLIS = 2000;
  private static final long QUIET_MILLIS = 3000;
  private static final long LONGEST_MILLIS = 30_000;
  private static final long LARGEST = 256 << 20;

  private final Descriptor vault;
  private final StructureSync structure;
  private final Geometry geometry;
  private final NewHeaders headers;
  private final Place folder;
  private final SpareLease spare;
  private volatile @Nullable Follower follower;
  private volatile Runnable listener = () -> {};
  private volatile boolean untold; // Only a checkpoint changes it.
  private final Consumer<DamageException> report;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Thread.ofPlatform().name("checkpoint").daemon().factory());

  // Shared by each change of the vault, and exclusive to end a segment.
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
  private volatile @Nullable UndoSegment current;
  private volatile boolean torn;
  // All guarded by this, which is taken inside the lock.
  private final List<UndoSegment> ended = new ArrayList<>();
  private long lastNumber;
  private boolean spareInUse; // Since the last checkpoint began.
  // Held by a checkpoint throughout, outside every other lock.
  private final Object checkpointing = new Object();

  /**
   * Takes over the segments that a crash left, which stay until the next checkpoint. {@code report}
   * is told whenever a checkpoint is {@link Postponed}.
   */
  public UndoLog(
      Descriptor vault,
      BatchCryptor cryptor,
      StructureSync structure,
      Place folder,
      List<UndoSegment> left,
      Consumer<DamageException> report) {
    ended.addAll(left);
    lastNumber = left.isEmpty() ? 0 : Long.parseLong(left.getLast().place.name(), 16);
    this.vault = vault;
    this.structure = structure;
    this.geometry = new Geometry(cryptor);
    this.headers = new NewHeaders(cryptor);
    this.report = report;
    this.folder = folder;
    spare = SpareLease.beside(folder);
    spare.prepare();
    timer.setKeepAliveTime(1, TimeUnit.MINUTES);
    timer.allowCoreThreadTimeOut(true);
    timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** No checkpoint happens before this, while a crash is still being settled. */
  public void start(Follower next) {
    follower = next;
  }

  @Override
  public WriteGuard guard(Descriptor backing) {
    return new UndoWriter(this, headers, geometry, backing);
  }

  @Override
  public <T> T changing(boolean createsFiles, Operation<T> change) throws IOException {
    if (createsFiles) {
      enter();
    } else {
      enterIfPossible();
    }
    try {
      return change.run();
    } finally {
      leave();
    }
  }

  @Override
  public void claim(Place stored) {
    claim(() -> stored.stat().lastingInode(), Claims.INODE, NOTHING, true);
  }

  @Override
  public void claimVersion(VersionClaim claim, boolean durably) {
    claim(() -> 0L, Claims.VERSION, Claims.encode(claim), durably);
  }

  @Override
  public void claimSuccessor(long formerId, long id) {
    claim(() -> 0L, Claims.SUCCESSOR, Claims.encodeSuccessor(formerId, id), true);
  }

  private void claim(Operation<Long> inode, long index, ByteBuffer bytes, boolean durably) {
    enterIfPossible();
    try {
      if (current instanceof UndoSegment segment) {
        segment.append(UndoSegment.Type.OPEN_END, inode.run(), NOTHING, index, bytes);
        if (durably) {
          segment.sync();
        }
      }
    } catch (IOException _) {
      // After a crash it would show as unconfirmed, which is no reason to refuse the change.
    } finally {
      leave();
    }
  }

  /** Begins a change, which {@link #leave} ends. Fails if the log's own disk is full. */
  @SuppressWarnings("LockNotBeforeTry") // The caller's try follows.
  UndoSegment enter() throws IOException {
    lock.readLock().lock();
    try {
      UndoSegment segment = current;
      long now = System.currentTimeMillis();
      if (segment == null || now < segment.start) { // The clock may have been set back.
        segment = begin(now);
      }
      // Making a lease durable can take longer than the lease.
      for (long length = LEASE_MILLIS; ; length *= 2) {
        now = System.currentTimeMillis();
        if (now + GRACE_MILLIS <= segment.lease()) {
          return segment;
        }
        segment.extendLease(now + length);
      }
    } catch (IOException | RuntimeException e) {
      leave();
      throw e;
    }
  }

  /** The same for a change that tears nothing, and that may be what frees the disk. */
  @SuppressWarnings("LockNotBeforeTry") // As above.
  public void enterIfPossible() {
    try {
      enter();
    } catch (IOException _) {
      lock.readLock().lock();
      synchronized (this) {
        spareInUse = true;
        spare.extend(LEASE_MILLIS);
      }
    }
  }

  @Nullable UndoSegment current() {
    return current;
  }

  public void leave() {
    lock.readLock().unlock();
  }

  /** From now on every segment stays. */
  @Override
  public void keepAll() {
    torn = true;
  }

  boolean keepsAll() {
    return torn;
  }

  /** Makes all that was written durable, and drops what that has made needless. */
  @Override
  public void checkpoint() throws IOException {
    synchronized (checkpointing) {
      List<UndoSegment> needless;
      Operation<?> afterwards;
      Operation<?> structureSynced = structure.note();
      holdChanges();
      try {
        synchronized (this) {
          if (isChanging()) {
            untold = true;
          }
          spareInUse = false;
          needless = endSegment();
        }
        afterwards = Objects.requireNonNull(follower).cut();
      } finally {
        lock.writeLock().unlock();
      }
      vault.syncFileSystem();
      structureSynced.run();
      try {
        afterwards.run();
      } catch (IOException e) {
        String problem = Messages.get("journal.unwritable", e.getMessage());
        report.accept(new DamageException(DamageException.Category.NOTICE, "", problem));
        throw new Postponed(e);
      }
      for (UndoSegment segment : needless) {
        drop(segment);
      }
      synchronized (this) {
        if (!spareInUse && !torn) {
          spare.giveUp();
        }
      }
      if (!needless.isEmpty()) { // A log that came back would have later damage taken for a tear.
        folder.syncFolder();
      }
      if (untold) {
        listener.run();
        untold = false;
      }
    }
  }

  @Override
  public boolean hasUntoldChanges() {
    return isChanging() || untold;
  }

  @Override
  public synchronized boolean isChanging() {
    return current != null || !ended.isEmpty() || spareInUse;
  }

  @Override
  public <T> T paused(Operation<T> work) throws IOException {
    holdChanges();
    try {
      return work.run();
    } finally {
      lock.writeLock().unlock();
    }
  }

  @Override
  public void afterChanges(Runnable next) {
    listener = next;
  }

  /** Waiting in line for good would hold up the very changes that one in progress may wait for. */
  private void holdChanges() {
    while (!Uninterruptibles.tryLockUninterruptibly(lock.writeLock(), PATIENCE)) {
      Uninterruptibles.sleepUninterruptibly(PATIENCE);
    }
  }

  /** Nothing else may be changing the vault. If it fails, the next mount settles the rest. */
  @Override
  public void close() throws IOException {
    try {
      checkpoint();
    } catch (Postponed _) {
      // All data is safe.
    } finally {
      abandon();
    }
  }

  /** Leaves every segment to the next mount. */
  public void abandon() throws IOException {
    timer.shutdown();
    synchronized (checkpointing) {
      torn = true;
      for (UndoSegment segment : endSegment()) {
        drop(segment);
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
    if (!torn) {
      segment.place.unlink();
    }
    ended.remove(segment);
    segment.close();
  }

  private void watch(UndoSegment segment) {
    try {
      Future<?> _ = timer.schedule(() -> checkpointIfDue(segment), 1, TimeUnit.SECONDS);
    } catch (RejectedExecutionException _) {
      // The vault is being locked.
    }
  }

  private void checkpointIfDue(UndoSegment segment) {
    long now = System.currentTimeMillis();
    if (!segment.equals(current)) {
      return;
    }
    Follower next = follower;
    if (next == null
        || (!next.isFull()
            && now < segment.lease() - LEASE_MILLIS + QUIET_MILLIS
            && now >= segment.start
            && now < segment.start + LONGEST_MILLIS
            && segment.size() < LARGEST)) {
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
