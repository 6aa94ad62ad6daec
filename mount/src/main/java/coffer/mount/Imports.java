package coffer.mount;

import coffer.convert.Import;
import coffer.convert.Outcome;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;

/** Runs an {@link Import}: in the vault's process if it is unlocked, and else with its password. */
public final class Imports {

  private Imports() {}

  /** {@code to} is from the top of the vault, or lies under its mount point. */
  public static Outcome run(
      Path source, Path folder, String to, DeviceHome home, PasswordSource password, Meter meter)
      throws VaultException {
    Vault vault = Vault.at(folder, home);
    requireApartFromMounts(SafeFiles.canonical(source), vault.path());
    Import plan = Import.plan(source, vault, PlainPaths.inside(folder, to), home);
    Outcome outcome = Jobs.run(vault, home, new ImportJob(plan), password, meter);
    if (MountTable.aliveOf(vault.path()).isPresent()) {
      Jobs.awaitKernelCache();
    }
    return outcome;
  }

  private static void requireApartFromMounts(Path source, Path vault) throws VaultException {
    for (MountTable.Mount mount : MountTable.read()) {
      Path at = mount.mountPoint();
      if (mount.vault().equals(vault) && !mount.past() && source.startsWith(at)) {
        throw new VaultException(Messages.get("import.insideVault", source, at));
      }
      if (mount.vault().equals(vault) && at.startsWith(source)) {
        throw new VaultException(Messages.get("import.holdsMountPoint", source, at));
      }
    }
  }
}
