package coffer.vault;

import coffer.sgx.EnclaveException;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** What this device keeps of one sealed vault's keys, outside the synced folder. */
record DeviceKeys(String vaultId, Path folder) {
  private static final int MAX_SIZE = 4096;

  /** Tells the vault's folder of a new slot, and returns the records to keep with that. */
  interface Announcement {
    List<RosterRecord> make() throws VaultException;
  }

  static DeviceKeys of(DeviceHome home, String vaultId) {
    return new DeviceKeys(vaultId, home.vault(vaultId));
  }

  Path slotFile() {
    return folder.resolve("slot");
  }

  boolean hasSlot() {
    return !Files.notExists(slotFile());
  }

  /** Fails with an {@link EnclaveException} if it is damaged or too new. */
  Slot slot() throws VaultException {
    try {
      return Slot.decode(SafeFiles.read(slotFile(), MAX_SIZE));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readKeys", slotFile()), e);
    }
  }

  /** Every record that this device has seen, so that none can be taken back. */
  RosterFolder cache() {
    return RosterFolder.in(folder);
  }

  /** Which founding of a board this device follows. */
  BoardPin pin() {
    return new BoardPin(folder.resolve("board"));
  }

  /** Keeps what it has gone by, so that neither a record nor the board can be taken back. */
  void remember(Roster roster) throws IOException {
    cache().add(roster.records());
    pin().advance(roster);
  }

  void tryToRemember(Roster roster) {
    try {
      remember(roster);
    } catch (IOException _) {
      // A full disk must not keep anyone from their files; the next reading retries.
    }
  }

  /** The vault first: if it cannot be written, an old slot is still there. */
  void join(Path vault, Roster roster, Slot slot, Announcement announcement) throws VaultException {
    List<RosterRecord> records;
    try {
      records = announcement.make();
    } catch (VaultException | EnclaveException e) {
      slot.discard();
      throw e;
    }
    store(slot, records);
    tryToRemember(roster);
    new CopyStates(folder.resolve(CopyStates.FOLDER)).claimFirst(vault);
  }

  /**
   * Replaces the slot last, and in one step. Whichever of the two is then not here gives up its TPM
   * counter, which no two slots share.
   */
  void store(Slot slot, Collection<RosterRecord> roster) throws VaultException {
    Optional<Slot> earlier = readableSlot();
    try {
      SafeFiles.createPrivateDirectories(folder);
      cache().add(roster);
      SafeFiles.replace(slotFile(), slot.encode());
    } catch (IOException e) {
      // A failure may come after the rename, and a slot that cannot be read may be the new one.
      if (Files.notExists(slotFile())
          || readableSlot().filter(kept -> differ(kept, slot)).isPresent()) {
        slot.discard();
      }
      throw VaultException.failed(Messages.get("cannot.saveKeys", folder), e);
    }
    earlier.filter(old -> differ(old, slot)).ifPresent(Slot::discard);
  }

  private static boolean differ(Slot one, Slot other) {
    return !Arrays.equals(one.encode(), other.encode());
  }

  private Optional<Slot> readableSlot() {
    try {
      return Optional.of(slot());
    } catch (VaultException | EnclaveException _) {
      return Optional.empty();
    }
  }

  /** The last that this device made. Its code must never come from the synced folder. */
  Optional<Request> request() {
    try {
      return Request.of(SafeFiles.read(folder.resolve("request"), MAX_SIZE));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  void store(Request request) throws VaultException {
    try {
      SafeFiles.replace(
          SafeFiles.createPrivateDirectories(folder).resolve("request"), request.bytes());
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.saveRequest", folder), e);
    }
  }
}
