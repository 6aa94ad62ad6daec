package coffer.app.core;

import coffer.mount.Mounts;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;

/** What every workflow may need, made once at the start. */
public record Services(
    DeviceHome home,
    Folders folders,
    Mounts mounts,
    Worker worker,
    Notices notices,
    PasswordStore passwords,
    FileManager fileManager) {

  /** Reads the folder, so it is not for the UI thread. */
  public SealedVault sealed(Path vault) throws VaultException {
    if (Vault.at(vault, home) instanceof SealedVault sealed) {
      return sealed;
    }
    throw new VaultException(Strings.get("problem.otherKind"));
  }
}
