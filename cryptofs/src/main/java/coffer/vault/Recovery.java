package coffer.vault;

import coffer.sgx.BoardSigner;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Enrols this device in a sealed vault with its recovery key. */
record Recovery(
    SealedVault vault,
    RecoveryKey key,
    String name,
    Protection protection,
    Password password,
    Witness.@Nullable Address witness) {
  private static final int MAX_FIRST_RECORDS = 8;

  void run() throws VaultException {
    VaultException refusal = vault.errors.rosterDamaged();
    // Only the key tells which first record is the vault's, should the folder hold several.
    for (String id : Iterables.limit(vault.records.vaultIds(), MAX_FIRST_RECORDS)) {
      Optional<RosterSelection> found = vault.records.select(id);
      try {
        if (found.isPresent()) {
          new Foundings(vault).requireUncontested(found.get());
          enrol(found.get().roster());
          return;
        }
      } catch (EnclaveException e) {
        refusal = vault.errors.explainRecovery(e);
        if (e.status() != EnclaveException.Status.WRONG_SECRET) {
          break;
        }
      }
    }
    throw refusal;
  }

  private void enrol(Roster roster) throws VaultException {
    Slot.Enrolment device = Slot.recover(protection, password, name, key, roster.records());
    DeviceKeys.of(vault.home, device.vaultId())
        .join(vault.path(), roster, device.slot(), () -> announce(roster, device));
    if (witness != null) {
      vault.witness().pin(device.vaultId(), witness);
    }
    vault.witness().tellRecovered(device.slot(), password, key);
  }

  private List<RosterRecord> announce(Roster roster, Slot.Enrolment device) throws VaultException {
    List<RosterRecord> extended = vault.records.extend(roster, device.record());
    if (roster.board() != null) {
      Roster joined = Roster.verify(roster.vaultId(), extended);
      extended =
          vault.records.extend(joined, BoardSigner.of(key, protection).handOut(joined, List.of()));
    }
    if (witness != null) {
      Roster joined = Roster.verify(device.vaultId(), extended);
      vault.witness().requireKnownAt(witness, joined, device.slot(), password);
    }
    try {
      RosterFolder.in(vault.path()).add(extended);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.enrol", vault.path()), e);
    }
    return extended;
  }
}
