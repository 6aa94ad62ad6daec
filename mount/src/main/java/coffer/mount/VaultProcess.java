package coffer.mount;

import coffer.files.Reports;
import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.SharedHistory;
import coffer.fs.StoreLimit;
import coffer.fs.WitnessState;
import coffer.mount.fuse.FuseServer;
import coffer.posix.CoreDumps;
import coffer.posix.Descriptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SgxKeys;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The life of one unlocked vault, from the password to the lock. The process ends with it. */
final class VaultProcess {
  private final MountOptions options;
  private final ActivityLog activity;
  private final CryptoFileSystem fs;
  private final FuseServer server;
  private final JobServer jobs;
  private final PathLookup lookups;
  private final SessionServer sessions;
  private final SyncServer sync;
  private final AlertFinder alerts;
  private final Descriptor vaultLock;
  private volatile @Nullable Protection protection;
  private volatile @Nullable SgxKeys sgx;
  private final List<String> notices = new ArrayList<>();
  private volatile @Nullable ControlServer control;
  private final CountDownLatch unmounted = new CountDownLatch(1);
  private volatile int mountId = -1;

  // Both guarded by this, which every way of locking holds.
  private boolean finished;
  private @Nullable VaultException failure;

  private VaultProcess(
      MountOptions options, DeviceHome home, ActivityLog activity, Vault vault, Password password)
      throws VaultException {
    this.options = options;
    this.activity = activity;
    try { // First, since unlocking mends crashes and writes roster records.
      vaultLock = VaultLock.acquire(options.vault());
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.open", options.vault()), e);
    }
    protection = vault.protection().orElse(null);
    Reports reports = new Reports(activity::damaged);
    try {
      fs = vault.unlock(password, options.readOnly(), reports, keys -> sgx = keys);
    } catch (VaultException e) {
      VaultLock.release(vaultLock);
      throw e;
    }
    sync = new SyncServer(home, options.vault(), fs, activity);
    activity.ofWholeVault().forEach(problem -> notices.add("Warning: " + problem + "."));
    fs.witness().ifPresent(this::noteWitness);
    server = new FuseServer(fs, activity, storeLimits());
    alerts = new AlertFinder(options.vault(), fs, activity);
    jobs = new JobServer(fs, options, activity);
    lookups = new PathLookup(fs, options.vault());
    sessions = new SessionServer(fs, options, activity, reports);
  }

  /**
   * Calls {@code ready}, with what the user should be told, once the mount is usable. Returns once
   * the vault is locked.
   */
  static void run(
      MountOptions options, DeviceHome home, PasswordSource source, Consumer<List<String>> ready)
      throws VaultException {
    CoreDumps.forbid();
    Vault vault = Vault.at(options.vault(), home);
    ActivityLog activity = new ActivityLog(options.vault(), new KnownDamage(home, vault.path()));
    Thread.setDefaultUncaughtExceptionHandler((_, bug) -> activity.failed(bug));
    VaultProcess process;
    try (Password password = source.get()) { // Before the lock: a prompt can stay open for hours.
      new Witnesses(home).catchUp(vault);
      HeapWatch.start(); // Catching up with a large journal makes much garbage.
      process = new VaultProcess(options, home, activity, vault, password);
    }
    try {
      process.listen(home);
      process.mount();
      MountPoint.lookAt(options.mountPoint());
      SharedHistory.of(process.fs)
          .ifPresent(
              shared ->
                  shared
                      .lastState()
                      .notices()
                      .forEach(one -> process.notices.add("Warning: " + one.problem() + ".")));
      ready.accept(process.notices);
      process.sync.follow();
      Uninterruptibles.awaitUninterruptibly(process.unmounted);
    } finally {
      process.finish();
    }
    if (process.control instanceof ControlServer control) {
      control.awaitReplies();
    }
    process.reportFailure();
  }

  private Set<StoreLimit> storeLimits() {
    try {
      Set<StoreLimit> limits = StoreLimit.of(fs, options.vault());
      limits.forEach(limit -> warnThroughout(limit.warning()));
      return limits;
    } catch (IOException e) {
      warnThroughout(Messages.get("store.untried", e.getMessage()));
      return Set.of();
    }
  }

  private void noteWitness(WitnessState state) {
    state.alerts().forEach(one -> notices.add("Warning: " + one.problem() + ". " + one.advice()));
    if (state.state() == WitnessState.State.UNREACHABLE) {
      notices.add(Messages.get("witness.unreachable", state.problem()));
    }
  }

  private void warnThroughout(String problem) {
    activity.warnThroughout(problem);
    notices.add("Warning: " + problem + ".");
  }

  private void listen(DeviceHome home) throws VaultException {
    try {
      control = ControlServer.open(home, options.vault());
    } catch (IOException e) {
      if (!options.readOnly()) { // Only an answer can tell `unmount` that all is on the disk.
        throw VaultException.failed(Messages.get("cannot.listen", home.state()), e);
      }
      notices.add(Messages.get("control.noSocket", home.state()));
    }
  }

  private synchronized void mount() throws VaultException {
    Runtime.getRuntime().addShutdownHook(new Thread(this::lockOnSignal));
    if (sgx instanceof SgxKeys keys) {
      server.expectLossOfKeys(keys::areLost);
      if (control != null) { // Or else no password could reach it.
        keys.waitWhenLost();
      }
    }
    Path at = options.mountPoint();
    MountPoint.cover(
        at,
        () -> {
          try {
            server.mount(
                options.vault(),
                at,
                options.readOnly(),
                options.allowOther(),
                options.noExec(),
                unmounted::countDown);
          } catch (IOException e) {
            throw new VaultException(Messages.get("mount.failed", MountFailure.describe(at, e)));
          }
        });
    mountId = MountTable.at(at).map(MountTable.Mount::id).orElse(-1);
    if (control != null) {
      control.start(this::handle);
    }
    if (options.idleLock().isPositive()) {
      Thread.ofPlatform().name("idle-lock").daemon().start(this::lockWhenIdle);
    }
  }

  private Control.Reply handle(Control.Request request, ControlServer.Updates client)
      throws VaultException, IOException {
    Control.Command command = request.command();
    if (command == null) {
      throw Control.tooOld();
    }
    boolean lost = sgx instanceof SgxKeys keys && keys.areLost();
    if (lost && command.needsKeys()) {
      throw new VaultException(Messages.get("needsPassword") + ".");
    }
    return switch (command) {
      case STATUS -> {
        activity.warnWhileKeysAreLost(lost);
        Path at = currentMountPoint().orElse(options.mountPoint());
        List<Alert> standing =
            lost || request.argument() != null ? alerts.last() : alerts.current();
        WitnessState witness = alerts.witness();
        if (Control.Brief.WITH_WITNESS.name().equals(request.argument())) {
          witness = lost ? null : fs.witness().orElse(null);
        }
        MountStatus status = activity.status(options, at.toString(), standing, protection, witness);
        yield Control.Reply.of(
            SharedHistory.of(fs).map(shared -> status.with(shared.lastState())).orElse(status));
      }
      case LOCK, FORCE_LOCK -> {
        lock(command == Control.Command.FORCE_LOCK);
        yield Control.Reply.DONE;
      }
      case TO_PLAIN, TO_STORED -> {
        String path = Objects.requireNonNullElse(request.argument(), "");
        yield Control.Reply.of(lookups.serve(command, path));
      }
      case SYNC -> Control.Reply.of(sync.sync(String.valueOf(request.argument()), client));
      case SYNC_STATUS -> Control.Reply.of(sync.status());
      case SYNC_FOLLOW -> {
        sync.follow();
        yield Control.Reply.DONE;
      }
      case SESSION -> {
        sessions.serve(client.takeOver());
        yield Control.Reply.DONE;
      }
      case RESUME -> {
        if (!(sgx instanceof SgxKeys keys) || !lost) {
          throw new VaultException(Messages.get("unlock.notWaiting"));
        }
        try (Password password = PasswordFrame.receive(client.takeOver())) {
          protection = keys.restore(password);
        }
        activity.used();
        yield Control.Reply.DONE;
      }
      case JOB -> {
        jobs.serve(Objects.requireNonNullElse(request.argument(), ""), client);
        yield Control.Reply.DONE;
      }
    };
  }

  private synchronized void lock(boolean force) throws VaultException {
    if (force) {
      stopWaitingForKeys();
    }
    Optional<Path> at = finished ? Optional.empty() : currentMountPoint();
    if (at.isPresent() && force) {
      Unmounter.force(at.get());
    } else if (at.isPresent()) {
      server.setQuiet(true);
      try {
        Unmounter.unmount(at.get());
      } catch (VaultException e) {
        server.setQuiet(false);
        throw e;
      }
    } else if (!force && !Uninterruptibles.awaitUninterruptibly(unmounted, Duration.ofSeconds(1))) {
      throw Unmounter.busy(options.mountPoint()); // Detached lazily, and still in use.
    }
    finish();
    reportFailure();
  }

  private void lockWhenIdle() {
    while (unmounted.getCount() > 0) {
      if (sessions.isInUse()) {
        activity.used();
      }
      Duration left = options.idleLock().minus(activity.idleFor());
      if (left.isPositive()) {
        Uninterruptibles.sleepUninterruptibly(left);
        continue;
      }
      try {
        lock(false);
      } catch (VaultException _) {
        // Never forced: an open editor may hold the only copy of someone's work.
        activity.warn("", Messages.get("idle.busy"));
        activity.used();
      }
    }
  }

  /** The JVM runs this on SIGTERM, SIGINT and SIGHUP, and on a normal exit. */
  private synchronized void lockOnSignal() {
    if (finished) {
      return;
    }
    int status = 0;
    try {
      lock(true);
    } catch (VaultException e) {
      System.err.println("coffer: " + Text.printable(e.getMessage()));
      finish();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  /** Empty once our mount has left the table, whatever has been mounted in its place. */
  private Optional<Path> currentMountPoint() throws VaultException {
    return MountTable.find(mount -> mount.id() == mountId && mount.vault().equals(options.vault()))
        .map(MountTable.Mount::mountPoint);
  }

  private synchronized void finish() {
    if (finished) {
      return;
    }
    finished = true;
    boolean keysLost = sgx instanceof SgxKeys keys && keys.areLost();
    stopWaitingForKeys();
    server.stop();
    jobs.stop();
    lookups.stop();
    sessions.stop();
    alerts.stop();
    sync.stop();
    try (vaultLock) { // Released last: whoever takes it next may make a socket of the same name.
      try {
        fs.close();
      } finally {
        if (control != null) {
          control.close();
        }
      }
    } catch (IOException e) {
      failure = VaultException.failed(Messages.get("cannot.finish", options.vault()), e);
    } catch (RuntimeException e) {
      // Or the caller would get no answer, and see only that the mount is gone.
      activity.failed(e);
      failure = new VaultException(Messages.get("lock.unfinished"));
    }
    if (keysLost && !options.readOnly()) {
      failure = new VaultException(Messages.get("lock.keysLost"));
    }
    unmounted.countDown();
  }

  private void stopWaitingForKeys() {
    if (sgx instanceof SgxKeys keys) {
      keys.failWhenLost();
    }
  }

  private synchronized void reportFailure() throws VaultException {
    if (failure != null) {
      throw failure;
    }
  }
}
