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
record Recovery(SealedVault vault) {
  private static final int MAX_FIRST_RECORDS = 8;

  void run(
      RecoveryKey key,
      String name,
      Protection protection,
      Password password,
      Witness.@Nullable Address witness)
      throws VaultException {
    VaultException refusal = vault.errors.rosterDamaged();
    // Only the key tells which first record is the vault's, should the folder hold several.
    for (String id : Iterables.limit(vault.vaultIds(), MAX_FIRST_RECORDS)) {
      Optional<RosterSelection> found = vault.select(id);
      try {
        if (found.isPresent()) {
          vault.decisions().requireUncontested(found.get());
          enrol(found.get().roster(), key, name, protection, password, witness);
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

  private void enrol(
      Roster roster,
      RecoveryKey key,
      String name,
      Protection protection,
      Password password,
      Witness.@Nullable Address witness)
      throws VaultException {
    Slot.Enrolment device = Slot.recover(protection, password, name, key, roster.records());
    List<RosterRecord> extended;
    try {
      extended = vault.extend(roster, device.record());
      if (roster.board() != null) {
        Roster joined = Roster.verify(roster.vaultId(), extended);
        extended = vault.extend(joined, BoardSigner.of(key, protection).handOut(joined, List.of()));
      }
      if (witness != null) {
        vault
            .witness()
            .requireKnownAt(
                witness, Roster.verify(device.vaultId(), extended), device.slot(), password);
      }
      // The vault first: if it cannot be written, an old slot is still there.
      RosterFolder.in(vault.path()).add(extended);
    } catch (VaultException | EnclaveException e) {
      device.slot().discard();
      throw e;
    } catch (IOException e) {
      device.slot().discard();
      throw VaultException.failed(Messages.get("cannot.enrol", vault.path()), e);
    }
    DeviceKeys keys = DeviceKeys.of(vault.home, device.vaultId());
    keys.store(device.slot(), extended);
    SealedVault.remember(keys, roster);
    CopyStates.of(vault.home, device.vaultId()).claimFirst(vault.path());
    if (witness != null) {
      vault.witness().pin(device.vaultId(), witness);
    }
    vault.witness().tellRecovered(device.slot(), password, key);
  }
}
