package coffer.vault;

import coffer.sgx.EnclaveException;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * A sealed vault's roster records, in its folder and on this device, and which vault they are of.
 */
record VaultRecords(Path path, DeviceHome home, SealedVaultErrors errors) {
  RosterSelection selection() throws VaultException {
    Optional<DeviceKeys> keys = keys();
    for (String id : keys.isPresent() ? List.of(keys.get().vaultId()) : vaultIds()) {
      Optional<RosterSelection> found = select(id);
      if (found.isPresent()) {
        keys.ifPresent(own -> own.tryToRemember(found.get().roster()));
        return found.get();
      }
    }
    throw errors.rosterDamaged();
  }

  Optional<DeviceKeys> keys() throws VaultException {
    return candidateIds().stream()
        .map(id -> DeviceKeys.of(home, id))
        .filter(DeviceKeys::hasSlot)
        .findFirst();
  }

  Optional<RosterSelection> select(String vaultId) throws VaultException {
    DeviceKeys keys = DeviceKeys.of(home, vaultId);
    RosterFolder reading = keys.cache();
    try {
      String pin = keys.pin().read(); // Before the records, since it is written after them.
      Set<RosterRecord> seen = reading.read();
      reading = RosterFolder.in(path);
      return reading.select(vaultId, pin, seen);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", reading.files().path()), e);
    } catch (EnclaveException e) {
      throw errors.explain(e);
    }
  }

  /** The hint only says which id to try first; a slot itself pins the vault's. */
  List<String> candidateIds() throws VaultException {
    List<String> ids = new ArrayList<>();
    AtomicBoolean claimsBoard = new AtomicBoolean();
    forEachShared(
        record -> {
          ids.add(record.id());
          claimsBoard.compareAndSet(false, record.isOfBoard());
        });
    VaultIdFile.read(path, claimsBoard.get())
        .ifPresent(hinted -> ids.add(ids.contains(hinted) ? 0 : ids.size(), hinted));
    return ids;
  }

  /** That of this device's slot, and those of the first records in the folder. */
  Set<String> vaultIds() throws VaultException {
    Set<String> first = new HashSet<>();
    forEachShared(
        record -> {
          if (isFirst(record)) {
            first.add(record.id());
          }
        });
    Set<String> ids = new LinkedHashSet<>();
    keys().ifPresent(own -> ids.add(own.vaultId()));
    candidateIds().stream().filter(first::contains).forEach(ids::add);
    return ids;
  }

  /** Refuses a record with which no device could unlock any more. */
  List<RosterRecord> extend(Roster roster, RosterRecord record) throws VaultException {
    List<RosterRecord> extended = new ArrayList<>(roster.records());
    extended.add(record);
    if (extended.stream().mapToInt(RosterRecord::sizeInRoster).sum()
        > RosterRecord.MAX_ROSTER_SIZE) {
      throw errors.rosterFull();
    }
    return extended;
  }

  void add(List<RosterRecord> records) throws VaultException {
    try {
      RosterFolder.in(path).add(records);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.write", path), e);
    }
  }

  void forEachShared(Consumer<RosterRecord> visitor) throws VaultException {
    RosterFolder folder = RosterFolder.in(path);
    try {
      folder.forEach(visitor);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", folder.files().path()), e);
    }
  }

  private static boolean isFirst(RosterRecord record) {
    try {
      return !record.isOfBoard()
          && !Roster.verify(record.id(), List.of(record)).records().isEmpty();
    } catch (EnclaveException e) {
      return e.status() != EnclaveException.Status.DAMAGED; // Selecting names any other cause.
    }
  }
}
