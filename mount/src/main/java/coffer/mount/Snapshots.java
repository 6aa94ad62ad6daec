package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Difference;
import coffer.fs.SharedHistory.Exported;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.SharedHistory.Snapshot;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * A sealed vault's snapshots, differences and exports. It asks for the password only if the vault
 * is locked.
 */
public final class Snapshots {

  record Listed(List<Snapshot> snapshots) {}

  record Differences(List<Difference> all) {}

  record SnapshotJob(String name, boolean delete) implements Job<Job.Done> {
    @Override
    public Traits<Done> traits() {
      return new Traits<>(
          Done.class, vault -> Messages.get("cannot.changeSnapshots", vault), /* writes= */ true);
    }

    @Override
    public Done run(CryptoFileSystem fs, Meter meter) throws IOException {
      if (delete) {
        of(fs).deleteSnapshot(name);
      } else {
        of(fs).createSnapshot(name);
      }
      return new Done();
    }
  }

  record SnapshotListJob() implements Job<Listed> {
    @Override
    public Traits<Listed> traits() {
      return new Traits<>(
          Listed.class, vault -> Messages.get("cannot.listSnapshots", vault), /* writes= */ false);
    }

    @Override
    public Listed run(CryptoFileSystem fs, Meter meter) throws IOException {
      return new Listed(of(fs).snapshots(Job.pulse(meter)));
    }
  }

  record MomentJob(Moment moment) implements Job<Job.Done> {
    @Override
    public Traits<Done> traits() {
      return new Traits<>(
          Done.class, vault -> Messages.get("cannot.readHistory", vault), /* writes= */ false);
    }

    @Override
    public Done run(CryptoFileSystem fs, Meter meter) throws IOException {
      of(fs).require(moment);
      return new Done();
    }
  }

  record DiffJob(Moment from, Moment to) implements Job<Differences> {
    @Override
    public Traits<Differences> traits() {
      return new Traits<>(
          Differences.class,
          vault -> Messages.get("cannot.readHistory", vault),
          /* writes= */ false);
    }

    @Override
    public Differences run(CryptoFileSystem fs, Meter meter) throws IOException {
      return new Differences(of(fs).diff(from, to, Job.pulse(meter)));
    }
  }

  record GitJob(String repository, String path) implements Job<Exported> {
    @Override
    public Traits<Exported> traits() {
      return new Traits<>(
          Exported.class, vault -> Messages.get("cannot.export", vault), /* writes= */ false);
    }

    @Override
    public Exported run(CryptoFileSystem fs, Meter meter) throws IOException {
      return of(fs).exportToGit(Path.of(repository), path, Job.pulse(meter));
    }
  }

  private final DeviceHome home;
  private final Path folder;
  private final PasswordSource password;

  public Snapshots(DeviceHome home, Path vault, PasswordSource password) {
    this.home = home;
    this.folder = vault;
    this.password = password;
  }

  public void create(String name) throws VaultException {
    var _ = run(new SnapshotJob(name, false), _ -> {});
  }

  public void delete(String name) throws VaultException {
    var _ = run(new SnapshotJob(name, true), _ -> {});
  }

  /** Oldest first. */
  public List<Snapshot> list() throws VaultException {
    return run(new SnapshotListJob(), _ -> {}).snapshots;
  }

  public List<Difference> diff(Moment from, Moment to) throws VaultException {
    return diff(from, to, _ -> {});
  }

  public List<Difference> diff(Moment from, Moment to, Meter meter) throws VaultException {
    return run(new DiffJob(from, to), meter).all;
  }

  /** {@code path} is from the top of the vault, or lies under its mount point. */
  public Exported exportToGit(Path repository, String path, Meter meter) throws VaultException {
    Path target = SafeFiles.canonical(repository);
    if (PlainPaths.belowMountPoint(folder, target).isPresent()) {
      throw new VaultException(Messages.get("export.insideVault", target));
    }
    return run(new GitJob(target.toString(), PlainPaths.inside(folder, path)), meter);
  }

  static SealedVault sealed(Path folder, DeviceHome home) throws VaultException {
    if (Vault.at(folder, home) instanceof SealedVault vault) {
      return vault;
    }
    throw new VaultException(String.valueOf(SharedHistory.noJournal().getMessage()));
  }

  static SharedHistory of(CryptoFileSystem fs) throws IOException {
    return SharedHistory.of(fs).orElseThrow(SharedHistory::noJournal);
  }

  private <A extends Record> A run(Job<A> job, Meter meter) throws VaultException {
    return Jobs.run(sealed(folder, home), home, job, password, meter);
  }
}
