package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.History.Listing;
import coffer.fs.History.Plan;
import coffer.fs.History.Quota;
import coffer.fs.History.Restored;
import coffer.fs.History.Wish;
import coffer.fs.Meter;
import coffer.fs.SharedHistory;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A vault's {@link coffer.fs.History}, through its own process if it is unlocked, and else with its
 * password. A path is from the top of the vault, or lies under its mount point.
 */
public final class Histories {
  /** A change of what the vault keeps for all devices. What is null stays as it is. */
  public record Sharing(
      @Nullable Boolean on,
      @Nullable Integer days,
      @Nullable Long bytes,
      @Nullable Integer auditDays) {}

  /** A kind of its own, since an older Coffer's process would ignore the snapshot. */
  record SnapshotRestoreJob(Wish wish) implements Job<Restored> {
    @Override
    public Traits<Restored> traits() {
      return new Traits<>(
          Restored.class, vault -> Messages.get("cannot.restore", vault), /* writes= */ true);
    }

    @Override
    public Restored run(CryptoFileSystem fs, Meter meter) throws IOException {
      return new RestoreJob(wish).run(fs, meter);
    }
  }

  record PlanJob(Wish wish) implements Job<Plan> {
    @Override
    public Traits<Plan> traits() {
      return new Traits<>(
          Plan.class, vault -> Messages.get("cannot.planRestore", vault), /* writes= */ true);
    }

    @Override
    public Plan run(CryptoFileSystem fs, Meter meter) throws IOException {
      return new History(fs).plan(wish, Job.pulse(meter));
    }
  }

  private final DeviceHome home;
  private final Path folder;
  private final PasswordSource source;

  public Histories(DeviceHome home, Path vault, PasswordSource source) {
    this.home = home;
    this.folder = vault;
    this.source = source;
  }

  public Listing list(String path) throws VaultException {
    return run(new HistoryJob(inside(path), false, null));
  }

  /** Under a board, what is shared takes a vote: see {@link Purges}. */
  public Listing purge(String path) throws VaultException {
    return Vault.at(folder, home) instanceof SealedVault vault
            && vault.devices().roster().board() != null
        ? new Purges(vault, home, source).propose(inside(path))
        : run(new HistoryJob(inside(path), true, null));
  }

  public Listing setQuota(Quota quota) throws VaultException {
    return changeQuota(quota.on(), quota.days(), quota.bytes());
  }

  /** What is null stays as it is. */
  public Listing changeQuota(@Nullable Boolean on, @Nullable Integer days, @Nullable Long bytes)
      throws VaultException {
    return run(new HistoryJob("/", false, new HistoryJob.Change(on, days, bytes)));
  }

  public Restored restore(Wish wish) throws VaultException {
    return restore(wish, _ -> {});
  }

  /** The meter can end it, for as long as it has changed nothing. */
  public Restored restore(Wish wish, Meter meter) throws VaultException {
    return run(
        wish.snapshot() == null
            ? new RestoreJob(inside(wish))
            : new SnapshotRestoreJob(inside(wish)),
        meter);
  }

  /** What {@link #restore} would do. */
  public Plan plan(Wish wish) throws VaultException {
    return plan(wish, _ -> {});
  }

  public Plan plan(Wish wish, Meter meter) throws VaultException {
    return run(new PlanJob(inside(wish)), meter);
  }

  public Listing share(Sharing change) throws VaultException {
    SealedVault vault = Snapshots.sealed(folder, home);
    return vault.devices().roster().board() != null
        ? propose(vault, change)
        : run(new SharingJob(change, false));
  }

  private Listing propose(SealedVault vault, Sharing change) throws VaultException {
    vault.decisions().checkMayPropose();
    try (Password password = source.get()) {
      Histories known = new Histories(home, folder, () -> new Password(password.chars()));
      SharingJob catchUp = new SharingJob(new Sharing(null, null, null, null), false);
      Listing listing = known.run(catchUp);
      SharedHistory.Setting old = shared(home, folder).orElseThrow().setting();
      SharedHistory.Setting next = SharingJob.changed(old, change);
      if (SharedHistory.Setting.decode(next.encode()).isEmpty()) {
        throw new VaultException(Messages.get("history.badQuota"));
      }
      if (next.equals(old)) {
        return listing;
      }
      vault
          .decisions()
          .set(new Proposal.SetSetting(SharedHistory.Setting.NAME, next.encode()), password);
      return known.run(catchUp);
    }
  }

  /** Agrees to what other devices have purged or shortened. */
  public Listing confirm() throws VaultException {
    var _ = Snapshots.sealed(folder, home);
    return run(new SharingJob(new Sharing(null, null, null, null), true));
  }

  /** Needs no password. Empty for a Cryptomator vault, or one that this device is not in. */
  public static Optional<SharedHistory.State> shared(DeviceHome home, Path folder)
      throws VaultException {
    if (!(Vault.at(folder, home) instanceof SealedVault vault)) {
      return Optional.empty();
    }
    Optional<SharedHistory.State> told =
        ControlClient.of(home, vault.path()).status().map(MountStatus::sharedHistory);
    return told.isPresent() ? told : vault.sharedHistory();
  }

  private Wish inside(Wish wish) throws VaultException {
    String to = wish.to() == null ? null : inside(wish.to());
    return new Wish(inside(wish.path()), wish.version(), wish.at(), to, wish.snapshot());
  }

  private String inside(String path) throws VaultException {
    return PlainPaths.inside(folder, path);
  }

  private <A extends Record> A run(Job<A> job) throws VaultException {
    return run(job, _ -> {});
  }

  private <A extends Record> A run(Job<A> job, Meter meter) throws VaultException {
    return Jobs.run(Vault.at(folder, home), home, job, source, meter);
  }
}
