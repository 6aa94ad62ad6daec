package coffer.sync;

import coffer.fs.Meter;
import coffer.index.DamagedIndex;
import coffer.posix.Descriptor;
import coffer.posix.RefusedException;
import coffer.sgx.internal.Messages;
import coffer.sync.SyncStatus.Remedy;
import coffer.sync.SyncStatus.State;
import coffer.sync.local.LocalFolder;
import coffer.sync.local.LocalScan;
import coffer.sync.local.StateTable;
import coffer.sync.local.StateTable.Amount;
import coffer.sync.remote.Rclone;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.remote.RemoteFailure.Cause;
import coffer.sync.remote.RemoteFolder;
import coffer.sync.round.LocalSide;
import coffer.sync.round.Outcome;
import coffer.sync.round.Outcome.Left;
import coffer.sync.round.Round;
import coffer.sync.round.Round.Scope;
import coffer.sync.round.Unlocked;
import coffer.sync.round.WrongRemote;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Runs rounds for one link, one at a time among all processes, and says how it stands. */
public final class Syncer {
  /** What to do with a round that has been set up. */
  private interface Work {
    void run(Round round) throws IOException;
  }

  static final String STATE = "state.db";

  private static final Duration SECOND = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofSeconds(12);
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(32);
  private static final Duration COUNTING = Duration.ofMillis(500);
  private static final int RETRIES = 2;

  private final DeviceHome home;
  private final Link link;
  private final @Nullable Unlocked unlocked;

  /** For a vault that is locked, or only read. */
  public Syncer(DeviceHome home, Link link) {
    this(home, link, null);
  }

  Syncer(DeviceHome home, Link link, @Nullable Unlocked unlocked) {
    this.home = home;
    this.link = link;
    this.unlocked = unlocked;
  }

  /**
   * Syncs for somebody who waits. It tries again while that may help, and ends with a {@link
   * CancellationException} if the meter throws one or the link is changed.
   */
  public SyncReport sync(Scope scope, Meter meter) {
    SyncReport.Counts counts = SyncReport.Counts.NOTHING;
    List<Outcome.Repair> repairs = new ArrayList<>();
    if (link.settings().paused()) {
      String problem = Messages.get("paused");
      return new SyncReport(status(), counts, repairs, Reason.FAILED, problem);
    }
    Set<String> awaited = null;
    Duration backoff = SECOND;
    Duration waited = Duration.ZERO;
    for (int failures = 0, attempt = 0; ; attempt++) {
      long began = System.nanoTime();
      Ending ending =
          round(
              attempt > 0 && awaited != null && scope != Scope.ROSTER ? Scope.SEND : scope, meter);
      counts = counts.plus(ending.outcome());
      repairs.addAll(ending.outcome().repairs);
      Duration pause = SECOND;
      boolean done = ending.failure() == null;
      boolean again = false;
      if (ending.isWaiting()) {
        // What has come since the first look is not what this was asked for.
        Set<String> now = new HashSet<>(ending.outcome().left(Left.ARRIVING));
        now.addAll(ending.outcome().left(Left.BUSY));
        now.retainAll(awaited == null ? now : awaited);
        awaited = now;
        done = now.isEmpty();
        again = !done && waited.compareTo(PATIENCE) < 0;
      } else if (ending.cause() == Cause.THROTTLED) {
        again = backoff.compareTo(LONGEST_BACKOFF) <= 0;
        pause = backoff;
        backoff = backoff.multipliedBy(2);
      } else if (ending.cause() instanceof Cause cause && cause.mayPass()) {
        boolean hung =
            ending.outcome().sent + ending.outcome().fetched == 0
                && System.nanoTime() - began > PATIENCE.toNanos();
        again = !hung && failures++ < RETRIES;
      }
      if (!again) {
        return new SyncReport(
            status(),
            counts,
            repairs,
            done ? null : ending.failure(),
            done ? null : ending.message());
      }
      pause(pause, meter);
      waited = waited.plus(pause);
    }
  }

  /** Needs no lock and no network. */
  public SyncStatus status() {
    LastRound last = LastRound.read(link.folder());
    Amount unsent = Amount.NOTHING;
    String failure =
        last.state() == State.ERROR || last.state() == State.OFFLINE ? last.message() : null;
    State state = last.state();
    Remedy remedy = failure == null ? null : last.remedy();
    try {
      unsent = unsent();
    } catch (DamagedIndex _) {
      state = failure == null ? State.SYNCING : state; // The next round builds it again.
    } catch (IOException e) {
      state = State.ERROR;
      failure = explain(e, link.vault()).getMessage();
      remedy = null;
    }
    boolean unseen =
        unlocked == null
            ? new StoredMembers(home, link.vault()).isUnsettled()
            : unlocked.replica.isWriting() || unlocked.hasUnscanned();
    if (state == State.SYNCED && (unsent.files() > 0 || unseen)) {
      state = State.SYNCING;
    }
    return new SyncStatus(
        link.remote().toString(),
        link.settings().paused() ? State.PAUSED : state,
        unsent.files(),
        unsent.bytes(),
        last.synced(),
        failure,
        last.state() == State.SYNCING ? last.message() : null,
        last.repairs(),
        remedy);
  }

  /** One round, whose ending is kept for {@link #status}. */
  Ending round(Scope scope, Meter meter) {
    Outcome[] outcome = {new Outcome()};
    try (var _ = LinkLock.acquire(link.folder(), meter)) {
      LastRound before = LastRound.read(link.folder());
      Ending ending;
      try {
        requireRemoteFolder();
        within(scope, new StatusMeter(meter), outcome, round -> round.run(link.poll()));
        ending = Ending.of(outcome[0]);
      } catch (IOException e) {
        ending = Ending.of(outcome[0], e, link.vault());
      } catch (CancellationException e) {
        LastRound last = LastRound.read(link.folder());
        if (!outcome[0].repairs.isEmpty()) {
          last.then(State.SYNCING, null, outcome[0].repairs).write(link.folder());
        }
        throw e;
      } catch (RuntimeException bug) {
        ending = Ending.of(outcome[0], bug);
      }
      // A round for the roster cannot show that the files are in step, only that they are not.
      boolean partial = scope == Scope.ROSTER && ending.failure() == null;
      boolean asBefore = partial && before.state() == State.SYNCED && !outcome[0].hasDue;
      State state = partial ? State.SYNCING : ending.state();
      LastRound after =
          before.then(state, ending.message(), outcome[0].repairs).with(ending.remedy());
      (asBefore ? before.withRepairsOf(after) : after).write(link.folder());
      return ending;
    } catch (IOException e) {
      return Ending.of(outcome[0], e, link.vault());
    }
  }

  /** Work that needs no network. If another process is syncing, it waits only a moment. */
  private void locally(Work work) throws IOException {
    long deadline = System.nanoTime() + 3 * SECOND.toNanos();
    Meter briefly =
        _ -> {
          if (System.nanoTime() - deadline > 0) {
            throw new CancellationException();
          }
        };
    try (var _ = LinkLock.acquire(link.folder(), briefly)) {
      within(Scope.SEND, _ -> {}, new Outcome[1], work);
    } catch (CancellationException _) {
      // The next round does it.
    }
  }

  void checkWhatCameWhileLocked() throws IOException {
    locally(Round::checkWhatCameWhileLocked);
  }

  void collect() throws IOException {
    locally(Round::collect);
  }

  private void within(Scope scope, Meter meter, Outcome[] outcome, Work work) throws IOException {
    requireSameFolder();
    try (StateTable table = new StateTable(link.folder().resolve(STATE), true);
        Descriptor top = Descriptor.openDirectory(link.vault())) {
      for (boolean rebuilt = false; ; rebuilt = true) {
        try {
          boolean known = !rebuilt && table.index.open();
          if (!known && unlocked != null) {
            unlocked.forgetAll();
          }
          LocalSide side =
              new LocalSide(
                  link.vault(), top.place(), link.stored().mode(), table, unlocked, meter);
          outcome[0] = side.outcome();
          Rclone remote = new Rclone(link.options(), link.stored().abilities(), side.progress());
          work.run(new Round(side, remote, new StoredMembers(home, link.vault()), scope));
          return;
        } catch (DamagedIndex e) {
          if (rebuilt) {
            throw e;
          }
          table.index.discard(); // With no base, every file is compared and none is deleted.
        }
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** A drive's empty mount point must not be filled from the remote. */
  private void requireSameFolder() throws IOException {
    if (!Files.isDirectory(link.vault())
        || (!Vault.exists(link.vault()) && Link.inodeOf(link.vault()) != link.stored().inode())) {
      throw new RefusedException(Messages.get("vault.gone"));
    }
  }

  private void requireRemoteFolder() throws RemoteFailure {
    if (link.remote().folder().orElse(null) instanceof Path folder
        && link.stored().drive() instanceof String drive
        && !Vault.exists(folder)) {
      RemoteFolder.requireOn(drive, folder);
    }
  }

  private Amount unsent() throws IOException {
    requireSameFolder();
    boolean sealed = link.stored().mode() == Mode.SEALED;
    Set<String> changed = unlocked != null ? unlocked.toCount() : sealed ? Set.of() : null;
    try (StateTable table = new StateTable(link.folder().resolve(STATE), false);
        Descriptor top = Descriptor.openDirectory(link.vault())) {
      var _ = table.index.open();
      LocalScan scan =
          new LocalScan(new LocalFolder(top.place(), () -> {}), table, sealed, () -> {});
      return scan.unsent(changed, System.nanoTime() + COUNTING.toNanos());
    }
  }

  static VaultException explain(IOException e, Path vault) {
    return e instanceof RemoteFailure || e instanceof WrongRemote || e instanceof Round.Revoked
        ? new VaultException(String.valueOf(e.getMessage()))
        : VaultException.failed(Messages.get("cannot.sync", vault), e);
  }

  private static void pause(Duration pause, Meter meter) {
    for (long end = System.nanoTime() + pause.toNanos(); System.nanoTime() - end < 0; ) {
      meter.show(Meter.Reading.COUNTING);
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(50));
    }
  }

  /** Says that it is syncing once there is work, and stops when the link is changed. */
  private final class StatusMeter implements Meter {
    private final Meter meter;
    private long nextLook = System.nanoTime();
    private boolean working;

    StatusMeter(Meter meter) {
      this.meter = meter;
    }

    @Override
    public void show(Reading reading) {
      if (!working && !reading.isCounting()) {
        working = true;
        LastRound last = LastRound.read(link.folder());
        String said =
            switch (last.state()) {
              case SYNCING -> last.message();
              case ERROR -> Messages.get("retrying", last.message());
              default -> null;
            };
        last.then(State.SYNCING, said, List.of()).write(link.folder());
      }
      if (System.nanoTime() - nextLook >= 0) {
        nextLook = System.nanoTime() + SECOND.toNanos() / 2;
        try {
          if (link.reread().filter(link::equals).isEmpty()) {
            throw new CancellationException();
          }
        } catch (IOException _) {
          throw new CancellationException();
        }
      }
      meter.show(reading);
    }
  }
}
