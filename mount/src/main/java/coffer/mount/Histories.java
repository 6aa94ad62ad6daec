package coffer.mount;

import coffer.fs.History.Listing;
import coffer.fs.History.Quota;
import coffer.fs.History.Restored;
import coffer.fs.History.Wish;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A vault's {@link coffer.fs.History}, through its own process if it is unlocked, and else with its
 * password. A path is from the top of the vault, or lies under its mount point.
 */
public final class Histories {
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

  public Listing purge(String path) throws VaultException {
    return run(new HistoryJob(inside(path), true, null));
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
    String to = wish.to() == null ? null : inside(wish.to());
    return run(new RestoreJob(new Wish(inside(wish.path()), wish.version(), wish.at(), to)));
  }

  private String inside(String path) throws VaultException {
    return inside(folder, path);
  }

  static String inside(Path folder, String path) throws VaultException {
    return Mounts.belowMountPoint(folder, PlainPaths.parse(path))
        .map(below -> "/" + PlainPaths.text(below))
        .orElse(path);
  }

  private <A extends Record> A run(Job<A> job) throws VaultException {
    return Jobs.run(Vault.at(folder, home), home, job, source, _ -> {});
  }
}
