package coffer.vault;

import coffer.sgx.EnclaveException;
import coffer.sgx.RosterSelection;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.util.Locale;

/** Which founding of a board this device goes by, where the records leave that in doubt. */
record Foundings(SealedVault vault) {
  void follow(String founding) throws VaultException {
    String id = founding.strip().toLowerCase(Locale.ROOT);
    if (!id.matches(BoardPin.ID + "|" + BoardPin.NONE)) {
      throw new VaultException(Reason.USAGE, Messages.get("board.badId"));
    }
    vault.home.requireOutside(vault.path());
    for (String vaultId : vault.records.vaultIds()) {
      DeviceKeys keys = DeviceKeys.of(vault.home, vaultId);
      try {
        String pin = id.equals(BoardPin.NONE) ? null : id;
        if (RosterFolder.in(vault.path()).select(vaultId, pin, keys.cache().read()).isPresent()) {
          SafeFiles.createPrivateDirectories(keys.folder());
          keys.pin().write(id);
          return;
        }
      } catch (IOException e) {
        throw VaultException.failed(Messages.get("cannot.followBoard", vault.path()), e);
      } catch (EnclaveException e) {
        throw vault.errors.explain(e);
      }
    }
    throw new VaultException(Messages.get("board.unknown", vault.path()));
  }

  /** A device that joins has no past by which to tell a team's board from a revoked member's. */
  void requireUncontested(RosterSelection found) throws VaultException {
    if (!found.rivals().isEmpty()
        && !DeviceKeys.of(vault.home, found.roster().vaultId()).pin().isSet()) {
      throw new VaultException(Reason.DAMAGED, Messages.get("board.contested", vault.path()));
    }
    requireDecided(found);
  }

  void requireDecided() throws VaultException {
    requireDecided(vault.selection());
  }

  private static void requireDecided(RosterSelection found) throws VaultException {
    if (found.undecided()) {
      throw new VaultException(Messages.get("roster.obstacle", found.obstacle().orElseThrow()));
    }
  }
}
