package coffer.sync;

import coffer.core.Replica;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.posix.Descriptor;
import coffer.sgx.internal.Messages;
import coffer.sync.local.StateTable;
import coffer.sync.local.WorkFolder;
import coffer.sync.round.LocalSide;
import coffer.sync.round.Outcome;
import coffer.sync.round.Round.Scope;
import coffer.sync.round.UncheckedFiles;
import coffer.sync.round.Unlocked;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.VaultException;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sync for as long as a vault is unlocked. It costs a vault with no link nothing. Close it before
 * the file system.
 */
public final class UnlockedSync implements AutoCloseable {
  private final DeviceHome home;
  private final Path vault;
  private final CryptoFileSystem fs;
  private final Consumer<String> warnings;

  // Held by whoever uses the file system for sync.
  private final ReentrantLock working = new ReentrantLock(true);
  private final Semaphore wake = new Semaphore(0);
  private final AtomicInteger urgent = new AtomicInteger();
  private final AtomicBoolean saved = new AtomicBoolean();
  private volatile boolean relinked;
  private volatile boolean closed;
  private volatile Meter.Reading reading = Meter.Reading.COUNTING;
  private volatile long changedAt = System.nanoTime() - Duration.ofHours(1).toNanos();

  // Both guarded by this.
  private @Nullable Unlocked unlocked;
  private @Nullable Thread thread;

  /**
   * Puts back what a sync of the locked vault should not have taken. That needs no network.
   *
   * @param warnings told of what fails outside a round
   */
  public UnlockedSync(DeviceHome home, Path vault, CryptoFileSystem fs, Consumer<String> warnings) {
    this.home = home;
    this.vault = vault;
    this.fs = fs;
    this.warnings = warnings;
    try {
      if (syncer().orElse(null) instanceof Syncer syncer) {
        syncer.checkWhatCameWhileLocked();
      } else if (Replica.isWritable(fs)) {
        checkWhatALinkHasLeft();
      }
    } catch (VaultException | IOException e) {
      warnings.accept(Messages.get("notStarted", e.getMessage()));
    }
  }

  /** From now on it syncs by itself, while there is a link. Call it again when that changes. */
  public synchronized void follow() {
    relinked = true;
    wake.release();
    if (!closed && isLinked() && thread == null) {
      thread = Thread.ofPlatform().name("sync").daemon().start(this::run);
    }
  }

  /** Empty unless it is linked, and can be written. */
  public Optional<SyncStatus> status() throws VaultException {
    return syncer().map(Syncer::status);
  }

  /** Waits for a round that is running, unless it is only for the roster. */
  public SyncReport sync(Scope scope, Meter meter) throws VaultException {
    int claim = scope == Scope.ROSTER ? 1 : 0;
    urgent.addAndGet(claim);
    try {
      while (!Uninterruptibles.tryLockUninterruptibly(working, Duration.ofMillis(100))) {
        meter.show(reading);
      }
    } finally {
      urgent.addAndGet(-claim);
    }
    try {
      requireOpen();
      Syncer syncer = new Syncer(home, Link.require(home, vault), unlocked());
      SyncReport report =
          syncer.sync(
              scope,
              now -> {
                requireOpen();
                meter.show(now);
              });
      SyncReport.Counts counts = report.counts();
      noteChanges(counts.downloaded() + counts.removedHere() + counts.conflicts());
      return report;
    } finally {
      working.unlock();
      if (claim > 0) {
        follow();
      }
    }
  }

  /** How long ago sync last changed a stored file. */
  public Duration sinceChange() {
    return Duration.ofNanos(System.nanoTime() - changedAt);
  }

  /** Ends any round, and notes what is unsent, so that it can go once the keys are gone. */
  @Override
  public void close() {
    closed = true;
    wake.release();
    working.lock();
    try {
      if (syncer().orElse(null) instanceof Syncer syncer) {
        syncer.collect();
      }
    } catch (VaultException | IOException e) {
      warnings.accept(Messages.get("unnoted", e.getMessage()));
    } finally {
      working.unlock();
    }
  }

  /** Files stay held when the link that held them is undone. */
  private void checkWhatALinkHasLeft() throws IOException {
    try (Descriptor top = Descriptor.openDirectory(vault)) {
      WorkFolder work = new WorkFolder(top.place());
      if (work.held(WorkFolder.Hold.UNCHECKED).isEmpty()) {
        return;
      }
      Path scratch = Files.createTempDirectory(home.data(), "held");
      try (StateTable table = new StateTable(scratch.resolve(Syncer.STATE), true)) {
        var _ = table.index.open();
        UncheckedFiles.check(
            new LocalSide(vault, top.place(), Mode.SEALED, table, unlocked(), _ -> {}));
        work.tidy(true);
      } finally {
        Replica.setLinked(fs, false);
        MoreFiles.deleteRecursively(scratch, RecursiveDeleteOption.ALLOW_INSECURE);
      }
    }
  }

  private void run() {
    Pace pace = new Pace();
    long due = System.nanoTime();
    while (!closed) {
      var _ =
          Uninterruptibles.tryAcquireUninterruptibly(
              wake, Math.max(0, due - System.nanoTime()), TimeUnit.NANOSECONDS);
      wake.drainPermits();
      working.lock();
      try {
        boolean changed =
            saved.getAndSet(false) && !pace.isBackingOff() && !closed && unlocked().hasUnscanned();
        if (!closed && (relinked || changed || System.nanoTime() - due >= 0)) {
          relinked = false;
          due = System.nanoTime() + round(pace).toNanos();
        }
      } finally {
        working.unlock();
      }
    }
  }

  /** Returns how long the next may wait. */
  private Duration round(Pace pace) {
    Duration poll = Duration.ofSeconds(Link.Settings.DEFAULT.pollSeconds());
    try {
      if (!(Link.find(home, vault).orElse(null) instanceof Link link) || link.settings().paused()) {
        return poll;
      }
      Ending ending =
          new Syncer(home, link, unlocked())
              .round(
                  Scope.POLL,
                  now -> {
                    reading = now;
                    if (closed || urgent.get() > 0) {
                      throw new CancellationException();
                    }
                  });
      Outcome outcome = ending.outcome();
      noteChanges(outcome.fetched + outcome.removedHere + outcome.conflicts);
      return pace.after(ending, link.poll());
    } catch (CancellationException _) {
      return Duration.ofSeconds(1);
    } catch (VaultException _) {
      return poll; // A status says what is wrong with the link.
    } catch (RuntimeException bug) { // Outside the round, which reports its own.
      Thread.currentThread()
          .getUncaughtExceptionHandler()
          .uncaughtException(Thread.currentThread(), bug);
      return poll;
    } finally {
      reading = Meter.Reading.COUNTING;
    }
  }

  private void noteChanges(long count) {
    changedAt = count > 0 ? System.nanoTime() : changedAt;
  }

  private void requireOpen() {
    if (closed) {
      throw new CancellationException();
    }
  }

  private Optional<Syncer> syncer() throws VaultException {
    Optional<Syncer> syncer =
        Replica.isWritable(fs)
            ? Link.find(home, vault).map(link -> new Syncer(home, link, unlocked()))
            : Optional.empty();
    Replica.setLinked(fs, syncer.isPresent());
    return syncer;
  }

  private boolean isLinked() {
    try {
      return syncer().isPresent();
    } catch (VaultException _) {
      return false;
    }
  }

  private synchronized Unlocked unlocked() {
    if (unlocked == null) {
      unlocked =
          new Unlocked(
              new Replica(
                  fs,
                  () -> {
                    saved.set(true);
                    wake.release();
                  }));
    }
    return unlocked;
  }
}
