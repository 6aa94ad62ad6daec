package coffer.vault;

import coffer.fs.Format;
import coffer.heads.Contact;
import coffer.heads.Lock;
import coffer.heads.Members;
import coffer.heads.WitnessMonitor;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.vault.SealedVault.Enrolled;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens this device's slot, and has its keys follow the roster and the witness. */
record Unlocking(SealedVault vault) {
  // Leaves 115 of a name's 255 bytes for the markers that sync clients add.
  private static final int SHORTENING_THRESHOLD = 140;

  Format run(Password password, boolean readOnly, Consumer<SgxKeys> inSgx)
      throws VaultException, IOException {
    if (!readOnly) {
      vault.checkWriter();
    }
    Enrolled device = vault.enrolled(readOnly);
    device.lock().ifPresent(Lock::prepare);
    WitnessMonitor monitor = monitor(device, readOnly);
    SealedCryptor cryptor;
    try (device) {
      cryptor = device.slot().unlock(password, device.roster().records());
    } catch (EnclaveException e) {
      throw vault.errors.explain(e, password);
    }
    try {
      if (monitor != null) {
        monitor.begin(cryptor);
      }
      LiveRoster live =
          new LiveRoster(
              vault.path(),
              device.keys(),
              device.slot().memberId(),
              device.roster(),
              cryptor,
              readOnly,
              monitor);
      cryptor.follow(live);
      live.poll(true);
      if (device.slot().protection().isSgxEnclave()) {
        followMicrocode(device.slot(), password);
        inSgx.accept(new SgxKeys(vault, device.slot().memberId(), cryptor));
      }
      return format(cryptor).recordedBy(live);
    } catch (IOException e) {
      cryptor.destroy();
      throw e;
    }
  }

  /** Null for a backup, which is meant to be behind, unless the vault is strict. */
  private @Nullable WitnessMonitor monitor(Enrolled device, boolean readOnly)
      throws VaultException {
    Members members = vault.witness().membersOf(device.roster(), device.slot().memberId());
    Contact contact = vault.witness().contact(members);
    if (contact.isTooNew()) {
      throw Vault.tooNew(vault.path());
    }
    boolean lenient = contact.setting(members).filter(setting -> !setting.strict()).isPresent();
    boolean backup = readOnly && contact.setting(members).isPresent() && vault.isSecondCopy();
    if (backup && lenient) {
      return null;
    }
    WitnessMonitor monitor = new WitnessMonitor(contact, members, readOnly);
    if (!backup) {
      monitor.tellIfUntold();
    }
    return monitor;
  }

  private void followMicrocode(Slot slot, Password password) {
    try {
      if (slot.predatesMicrocode()) {
        vault.protect(slot.protection(), password);
      }
    } catch (VaultException | EnclaveException _) {
      // A full disk must not keep anyone from their files; the next unlock retries.
    }
  }

  static Format format(SealedCryptor cryptor) {
    return new Format(
        cryptor, SHORTENING_THRESHOLD, /* sealsDirectoryIds= */ true, /* composesNames= */ false);
  }
}
