package coffer.sync;

import coffer.sgx.Roster;
import coffer.sync.round.Members;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Reads them from a folder that may not be a whole vault yet. */
record StoredMembers(DeviceHome home, Path vault) implements Members {
  @Override
  public Optional<Roster> roster() {
    try {
      return Vault.at(vault, home) instanceof SealedVault sealed
          ? Optional.of(sealed.devices().roster())
          : Optional.empty();
    } catch (VaultException _) {
      return Optional.empty();
    }
  }

  @Override
  public Optional<String> self() {
    try {
      return Vault.at(vault, home) instanceof SealedVault sealed
          ? sealed.devices().self()
          : Optional.empty();
    } catch (VaultException _) {
      return Optional.empty();
    }
  }

  @Override
  public boolean isUnsettled() {
    try {
      return Vault.at(vault, home).isUnsettled();
    } catch (VaultException | IOException _) {
      return false; // This device has never unlocked it.
    }
  }
}
