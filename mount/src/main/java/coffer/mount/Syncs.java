package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.sync.Link;
import coffer.sync.Linking;
import coffer.sync.SyncReport;
import coffer.sync.SyncStatus;
import coffer.sync.Syncer;
import coffer.sync.UnlockedSync;
import coffer.sync.Watcher;
import coffer.sync.remote.RemoteName;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Syncs one vault by whichever process can: the vault's if it is mounted for writing, and else this
 * one. Like {@code coffer.sync}, this is no interface for programs.
 */
public final class Syncs {
  private static final Duration LOOK = Duration.ofMillis(250);

  private final DeviceHome home;
  private final Path vault;
  private final ControlClient client;

  public Syncs(DeviceHome home, Path folder) {
    this.home = home;
    this.vault = SafeFiles.canonical(folder);
    this.client = ControlClient.of(home, vault);
  }

  /** The vault that is mounted at this path, or from it. */
  public static Optional<Path> mountedAt(Path mountPointOrVault) throws VaultException {
    Path path = SafeFiles.canonical(mountPointOrVault);
    return MountTable.find(mount -> mount.mountPoint().equals(path) || mount.vault().equals(path))
        .map(MountTable.Mount::vault);
  }

  public Optional<Link> link() throws VaultException {
    return Link.find(home, vault);
  }

  public void link(String remote, Meter meter) throws VaultException {
    Optional<Path> plain = RemoteName.of(remote).folder().map(SafeFiles::canonical);
    if (plain.isPresent()
        && MountTable.find(
                one -> one.vault().equals(vault) && plain.get().startsWith(one.mountPoint()))
            .isPresent()) {
      throw new VaultException(VaultException.Reason.USAGE, Messages.get("sync.remoteInside"));
    }
    Linking.link(home, vault, remote, meter);
  }

  /** For a clone: the next sync fills the folder. */
  public void linkEmpty(String remote, Meter meter) throws VaultException {
    Linking.linkEmpty(home, vault, remote, meter);
  }

  /** Returns whether there was a link. */
  public boolean unlink(Meter meter) throws VaultException {
    return Linking.unlink(home, vault, meter);
  }

  public void change(UnaryOperator<Link.Settings> change) throws VaultException {
    Link link = Link.require(home, vault);
    link.change(change.apply(link.settings()));
  }

  /** Has a mount act on its link at once. */
  public void wake() throws VaultException {
    if (isMountedToWrite()) {
      var _ = client.ask(Control.Command.SYNC_FOLLOW, null);
    }
  }

  /** Empty unless it is linked. */
  public Optional<SyncStatus> status() throws VaultException {
    if (!(link().orElse(null) instanceof Link link)) {
      return Optional.empty();
    }
    Optional<String> told =
        isMountedToWrite()
            ? answer(client.ask(Control.Command.SYNC_STATUS, null))
            : Optional.empty();
    return Optional.of(
        told.map(json -> Control.GSON.fromJson(json, SyncStatus.class))
            .orElseGet(new Syncer(home, link)::status));
  }

  /**
   * Syncs once. The meter must not throw.
   *
   * @param password unlocks a locked vault meanwhile, so that the journal decides; null to do
   *     without
   */
  public SyncReport sync(Scope scope, @Nullable PasswordSource password, Meter meter)
      throws VaultException {
    return sync(scope, password, meter, () -> {});
  }

  private SyncReport sync(
      Scope scope, @Nullable PasswordSource password, Meter meter, Runnable beforeRetry)
      throws VaultException {
    while (true) {
      Link link = Link.require(home, vault);
      try {
        if (!isMountedToWrite()) {
          return syncHere(link, scope, password, meter);
        }
        Optional<String> report =
            answer(
                client.ask(
                    Control.Command.SYNC,
                    scope.name(),
                    update -> Optional.ofNullable(update.reading()).ifPresent(meter::show)));
        if (report.isPresent()) {
          return Control.GSON.fromJson(report.get(), SyncReport.class);
        }
      } catch (CancellationException _) {
        // It has been mounted, or its link has been changed.
      }
      beforeRetry.run();
      Uninterruptibles.sleepUninterruptibly(LOOK);
    }
  }

  /** Syncs once with no password. The meter may throw, which ends the wait. */
  public SyncReport syncUntilCancelled(Scope scope, Meter meter) throws VaultException {
    return sync(scope, null, meter, () -> meter.show(Meter.Reading.COUNTING));
  }

  /**
   * Keeps it in step until it is unlinked, and tells of each change in how it stands.
   *
   * @param password as for {@link #sync}, but used only when there is something to check
   */
  public void watch(@Nullable PasswordSource password, Consumer<SyncReport> changes)
      throws VaultException {
    Watcher watcher = new Watcher(home);
    Object told = "";
    for (Link link = Link.require(home, vault); link != null; link = link().orElse(null)) {
      Duration pause = Duration.ofSeconds(1);
      try {
        SyncReport report;
        if (isMountedToWrite()) {
          report = Watcher.idle(status().orElseThrow(CancellationException::new));
        } else {
          Watcher.Turn turn = watcher.next(link, yielding(_ -> {}));
          report = turn.report();
          pause = turn.pause();
          if (turn.wantsKeys() && password != null && canUnlock()) {
            changes.accept(report);
            report = sync(Scope.SEND, password, _ -> {});
          }
        }
        SyncStatus now = report.status();
        Object summary = Arrays.asList(now.state(), now.error(), now.waiting());
        if (!summary.equals(told) || !report.counts().equals(Watcher.idle(now).counts())) {
          changes.accept(report);
        }
        told = summary;
      } catch (CancellationException _) {
        // It has been mounted, or its link has been changed.
      } catch (VaultException e) {
        if (e.reason() != VaultException.Reason.BUSY) {
          throw e;
        }
      }
      Uninterruptibles.sleepUninterruptibly(pause);
    }
  }

  /** Whether the vault's own process syncs it. */
  private boolean isMountedToWrite() throws VaultException {
    Optional<MountTable.Mount> found =
        MountTable.find(mount -> mount.vault().equals(vault) && !mount.readOnly());
    return found.isPresent() && (client.isListening() || !found.get().isDead());
  }

  private SyncReport syncHere(Link link, Scope scope, @Nullable PasswordSource source, Meter meter)
      throws VaultException {
    try (var _ = HeapWatch.start()) {
      return source != null && canUnlock()
          ? syncUnlocked(scope, source, meter)
          : new Syncer(home, link).sync(scope, yielding(meter));
    }
  }

  /** A mount takes over, since it has the keys. */
  private Meter yielding(Meter meter) {
    long[] due = {System.nanoTime()};
    return reading -> {
      meter.show(reading);
      if (System.nanoTime() - due[0] >= 0) {
        due[0] = System.nanoTime() + LOOK.toNanos();
        requireNotMounted();
      }
    };
  }

  private SyncReport syncUnlocked(Scope scope, PasswordSource source, Meter meter)
      throws VaultException {
    try (Password password = source.get();
        var _ = VaultLock.acquire(vault);
        CryptoFileSystem fs = Vault.at(vault, home).unlockToMend(password, false, _ -> {});
        UnlockedSync sync = new UnlockedSync(home, vault, fs, meter::warn)) {
      return sync.sync(scope, meter);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.sync", vault), e);
    }
  }

  /** A clone cannot be unlocked until it is whole, and this device enrolled. */
  private boolean canUnlock() {
    try {
      Vault found = Vault.at(vault, home);
      found.checkEnrolled();
      return !found.isSecondCopy()
          && !found.isReader()
          && MountTable.aliveOf(vault).isEmpty()
          && Linking.hasFiles(vault);
    } catch (VaultException _) {
      return false;
    }
  }

  private void requireNotMounted() {
    try {
      if (isMountedToWrite()) {
        throw new CancellationException();
      }
    } catch (VaultException _) {
      // Sync is safe beside a mount, as any client is.
    }
  }

  private Optional<String> answer(Optional<Control.Reply> reply) throws VaultException {
    if (reply.isEmpty() && !client.isListening() && isMountedToWrite()) {
      throw new VaultException(VaultException.Reason.BUSY, Messages.get("sync.noAnswer", vault));
    }
    return reply.map(Control.Reply::text).filter(text -> !text.isEmpty());
  }
}
