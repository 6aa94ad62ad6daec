package coffer.vault;

import coffer.heads.Lock;
import coffer.heads.Members;
import coffer.heads.Setting;
import coffer.heads.Signer;
import coffer.posix.Descriptor;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import coffer.vault.SealedVault.Enrolled;
import coffer.vault.VaultException.Reason;
import coffer.witness.WitnessException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Puts a share of this device's slot at the witness, and keeps the two in step. */
record WitnessFactor(SealedVault vault) {
  /** Makes the slot that is to replace one. */
  interface Change {
    Slot apply(Slot slot) throws VaultException;
  }

  /** Empty if the slot needs no witness. */
  static Optional<Lock> lockOf(SealedVault vault, Slot slot, Roster roster) throws VaultException {
    try {
      return slot.lock().map(stored -> Lock.decode(stored, roster));
    } catch (IllegalArgumentException _) {
      throw Vault.tooNew(vault.path());
    }
  }

  void add(Password password) throws VaultException {
    Enrolled old = vault.enrolled(false);
    Witness witness = vault.witness();
    Members before = Members.of(old.roster(), old.slot().memberId());
    Setting at =
        witness
            .contact(before)
            .setting(before)
            .orElseThrow(() -> new VaultException(Messages.get("witness.none")));
    if (old.lock().isPresent()) {
      throw new VaultException(Messages.get("factor.already"));
    }
    String vaultId = old.roster().vaultId();
    List<Slot> unstored = new ArrayList<>();
    try (SealedCryptor cryptor = old.slot().unlock(password, old.roster().records())) {
      if (old.roster().board() != null) {
        lockInPlace(
            old, Lock.fresh(at, Signer.device(before.self(), cryptor), old.roster()), password);
        witness.contact(before).ask(before, Signer.device(before.self(), cryptor));
        return;
      }
      Slot.Application fresh = old.slot().applyAnew(password, before.self().name(), vaultId);
      unstored.add(fresh.slot());
      RosterRecord adding = old.slot().approve(password, old.roster().records(), fresh.request());
      vault.devices().requireRoom(old.roster(), adding);
      Roster both = Roster.verify(vaultId, vault.records.extend(old.roster(), adding));
      List<String> work = vault.devices().segmentsOf(before.self().id());
      RosterRecord revoking =
          fresh.slot().revoke(password, both.records(), before.self().id(), work);
      var _ = vault.records.extend(both, revoking);
      Lock lock =
          Lock.fresh(
              at, Signer.device(both.member(fresh.slot().memberId()).orElseThrow(), cryptor), both);
      Slot locked = fresh.slot().withLock(password, lock.encode(), lock);
      lock.wipe();
      unstored.add(locked);

      // In this order, whichever slot a crash leaves is an active member's.
      vault.devices().publish(old, adding);
      unstored.removeLast();
      old.keys().store(locked, both.records());
      vault.devices().publish(new Enrolled(old.keys(), locked, both, Optional.empty()), revoking);

      // First as the member that other devices know.
      Members after = Members.of(vault.roster(), locked.memberId());
      witness.tell(after, Signer.device(before.self(), cryptor));
      try (SealedCryptor own = fresh.slot().unlock(password, after.roster().records())) {
        witness.tell(after, Signer.device(after.self(), own));
      }
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    } catch (WitnessException e) {
      throw Witness.failure(at.url(), e);
    } finally {
      unstored.forEach(Slot::discard);
    }
  }

  /** New keys would be a new member, which takes the board's vote. */
  private static void lockInPlace(Enrolled device, Lock lock, Password password)
      throws VaultException {
    try (var _ = turn(device.keys())) {
      device.keys().store(device.slot().withLock(password, lock.encode(), lock), List.of());
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.lockKeys"), e);
    } finally {
      lock.wipe();
    }
  }

  void remove(Password password) throws VaultException {
    try (var _ = turn(vault.enrolled(false).keys());
        Enrolled device = vault.enrolled(false)) {
      Lock lock = device.lock().orElseThrow(() -> new VaultException(Messages.get("factor.none")));
      Slot plain = device.slot().withLock(password, new byte[0], lock);
      device.keys().store(plain, List.of());
      try (SealedCryptor cryptor = plain.unlock(password, device.roster().records())) {
        if (!lock.shut(
            Signer.device(device.roster().member(plain.memberId()).orElseThrow(), cryptor))) {
          throw new VaultException(Messages.get("factor.shareKept"));
        }
      }
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    } catch (WitnessException e) {
      throw new VaultException(Messages.get("factor.untold", e.getMessage()));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.lockKeys"), e);
    }
  }

  /** Replaces the slot. Until it is stored, the witness takes both the old one and the new. */
  void reseal(DeviceKeys keys, Change change) throws VaultException {
    try (var _ = turn(keys)) {
      Slot slot = vault.slot(keys);
      Optional<Lock> lock =
          slot.lock().isEmpty() ? Optional.empty() : lockOf(vault, slot, vault.roster());
      try {
        keys.store(change.apply(lock.map(slot::through).orElse(slot)), List.of());
      } finally {
        lock.ifPresent(Lock::wipe);
      }
      if (lock.isPresent()) {
        lock.get().confirm();
      }
    } catch (WitnessException _) {
      // The next unlocking confirms it.
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.lockKeysIn", keys.folder()), e);
    }
  }

  /**
   * Of two changes at once, the one that is stored last might be the one that the witness drops.
   */
  private static Descriptor turn(DeviceKeys keys) throws VaultException, IOException {
    Descriptor folder = Descriptor.openDirectory(keys.folder());
    if (!folder.tryLockWherePossible()) {
      folder.close();
      throw new VaultException(Reason.BUSY, Messages.get("keys.busy"));
    }
    return folder;
  }

  /** Why the witness has not given its share. */
  static VaultException explain(WitnessException e, SealedVaultErrors errors) {
    long minutes = Math.ceilDiv(e.retryAfter, 60);
    return switch (e.kind) {
      case WRONG_VERIFIER ->
          new VaultException(Reason.WRONG_SECRET, Messages.get("factor.wrongPassword", minutes));
      case THROTTLED -> new VaultException(Messages.get("factor.throttled", minutes));
      case SHUT -> errors.notEnrolled(Messages.get("notEnrolled.shutOut"));
      case NO_LOCK -> errors.notEnrolled(Messages.get("notEnrolled.shareLost"));
      default ->
          new VaultException(
              e.kind == WitnessException.Kind.OTHER_KEY ? Reason.DAMAGED : Reason.FAILED,
              Messages.get("factor.unreachable", e.getMessage()));
    };
  }
}
