package coffer.vault;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.core.store.Membership;
import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Format;
import coffer.fs.SharedHistory;
import coffer.heads.Lock;
import coffer.journal.Envelope;
import coffer.journal.Segments;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.EnclaveException;
import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.ProtectionException;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.RosterSelection;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A vault that opens with a password and an enrolled device, or with its recovery key. Each call
 * reads the roster anew, since sync may change it at any time.
 */
public final class SealedVault extends Vault {

  final DeviceHome home;
  final SealedVaultErrors errors;
  final VaultRecords records;

  private SealedVault(Path path, DeviceHome home) {
    super(path);
    this.home = home;
    this.errors = new SealedVaultErrors(path);
    this.records = new VaultRecords(path, home, errors);
  }

  public static void checkAvailable(Protection protection) throws VaultException {
    Optional<ProtectionException> obstacle = protection.obstacle();
    if (obstacle.isPresent()) {
      throw new VaultException(
          Messages.get(
              "protection.unusable", protection, obstacle.get().getMessage(), Protection.best()));
    }
  }

  public static SealedVault create(
      Path folder,
      DeviceHome home,
      Protection protection,
      Password password,
      RecoveryKeyKeeper keeper)
      throws VaultException {
    return create(folder, home, Devices.defaultName(), protection, password, keeper);
  }

  /** The same, with a name for this device. */
  public static SealedVault create(
      Path folder,
      DeviceHome home,
      String name,
      Protection protection,
      Password password,
      RecoveryKeyKeeper keeper)
      throws VaultException {
    checkAvailable(protection);
    try (NewVault vault = new NewVault(folder, home, password)) {
      Slot.Founding founding = Slot.found(protection, password, name);
      Slot.Enrolment device = founding.enrolment();
      vault.claim(device.slot());
      List<RosterRecord> first = List.of(device.record());
      try (RecoveryKey key = founding.recoveryKey();
          SealedCryptor cryptor = device.slot().unlock(password, first)) {
        vault.claim(home.vault(device.vaultId()));
        DeviceKeys.of(home, device.vaultId()).store(device.slot(), first);
        CryptoFileSystem.initialize(vault.path, Unlocking.format(cryptor));
        keeper.keep(key);
        vault.claim(vault.path.resolve(RosterFolder.NAME));
        RosterFolder.in(vault.path).add(first);
        SafeFiles.create(
            vault.claim(vault.path.resolve(VaultIdFile.FILE)),
            VaultIdFile.encode(device.vaultId()));
      } catch (IOException e) {
        throw vault.failed(e);
      }
      vault.finish();
      return new SealedVault(vault.path, home);
    } catch (EnclaveException e) {
      throw new SealedVaultErrors(folder).explain(e);
    }
  }

  static boolean isAt(Path folder) {
    return Files.exists(folder.resolve(VaultIdFile.FILE), NOFOLLOW_LINKS)
        || (Files.isDirectory(folder.resolve(RosterFolder.NAME), NOFOLLOW_LINKS)
            && Files.isDirectory(folder.resolve("d"), NOFOLLOW_LINKS));
  }

  static SealedVault read(Path path, DeviceHome home) throws VaultException {
    SealedVault vault = new SealedVault(path, home);
    vault.records.candidateIds(); // Refuses what is too new or unreadable.
    return vault;
  }

  /** Who can open the vault, and changes to that. */
  public Devices devices() {
    return new Devices(this);
  }

  /** The server outside the provider that this vault has, or can be given. */
  public Witness witness() {
    return new Witness(this);
  }

  /** The board of a team's vault, and its votes. */
  public Decisions decisions() {
    return new Decisions(this);
  }

  @Override
  public boolean isReader() throws VaultException {
    Optional<String> self = devices().self();
    return self.isPresent() && roster().isReader(self.get());
  }

  /** Without a key: what the roster means for this device, and what stood when it last looked. */
  public List<Alert> alerts() throws VaultException {
    Optional<String> self = devices().self();
    if (self.isEmpty()) {
      return List.of();
    }
    List<Alert> alerts = new ArrayList<>();
    Membership.alertFor(selection(), self.get()).ifPresent(alerts::add);
    try {
      alerts.addAll(copies().toRead(path()).alerts());
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readState", path()), e);
    }
    return alerts;
  }

  /** Without a key: how the shared history stood when this device last looked. */
  public Optional<SharedHistory.State> sharedHistory() throws VaultException {
    try {
      if (devices().self().isEmpty()) {
        return Optional.empty();
      }
      SharedHistory.State noted =
          copies().toRead(path()).sharedHistory(path(), VaultIdFile.sharesHistory(path()));
      // The notes have a board's decision only after the next unlocking for writing.
      SharedHistory.Setting setting =
          Optional.ofNullable(roster().board())
              .flatMap(SharedHistory.Setting::decidedBy)
              .orElse(noted.setting());
      return Optional.of(new SharedHistory.State(setting, noted.usedBytes(), noted.notices()));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readState", path()), e);
    }
  }

  /** Enrols this device under a new password, in place of any slot that it had. */
  @Override
  public void recover(RecoveryKey key, Protection protection, Password password)
      throws VaultException {
    recover(key, Devices.defaultName(), protection, password);
  }

  /** The same, with a name for this device. */
  public void recover(RecoveryKey key, String name, Protection protection, Password password)
      throws VaultException {
    recover(key, name, protection, password, null);
  }

  /** The same, going by this witness whatever the folder says. It has to know the vault. */
  public void recover(
      RecoveryKey key,
      String name,
      Protection protection,
      Password password,
      Witness.@Nullable Address witness)
      throws VaultException {
    checkRecoveryKey(key);
    checkAvailable(protection);
    checkNewPassword(password);
    home.requireOutside(path());
    new Recovery(this, key, name, protection, password, witness).run();
  }

  @Override
  public void checkRecoveryKey(RecoveryKey key) throws VaultException {
    if (key.isMasterkey()) {
      throw new VaultException(Reason.WRONG_SECRET, Messages.get("recoveryKey.cryptomator"));
    }
  }

  @Override
  public Mode mode() {
    return Mode.SEALED;
  }

  @Override
  public Optional<Protection> protection() {
    try {
      return Optional.of(slot(requireKeys()).protection());
    } catch (VaultException _) {
      return Optional.empty();
    }
  }

  /** Whether this device's TPM counts wrong passwords, and stops at a limit. */
  public boolean limitsGuesses() {
    try {
      return slot(requireKeys()).limitsGuesses();
    } catch (VaultException _) {
      return false;
    }
  }

  @Override
  public void checkEnrolled(boolean readOnly) throws VaultException {
    enrolled(readOnly);
  }

  @Override
  public void changePassword(Password current, Password next) throws VaultException {
    checkNewPassword(next);
    DeviceKeys keys = requireKeys();
    roster(); // Refuses a vault that is too new.
    try {
      new WitnessFactor(this)
          .reseal(keys, slot -> asLimited(slot, slot.withPassword(current, next)));
    } catch (EnclaveException e) {
      throw errors.explain(e, current);
    }
  }

  private static Slot asLimited(Slot old, Slot fresh) throws VaultException {
    if (old.limitsGuesses() && !fresh.limitsGuesses()) {
      throw new VaultException(Messages.get("password.noCounter"));
    }
    return fresh;
  }

  /**
   * Puts this device's keys under a new secret, which {@code protection} guards. Nothing in the
   * vault's folder changes, and it may be unlocked meanwhile.
   */
  public void protect(Protection protection, Password password) throws VaultException {
    checkMayProtect(protection);
    checkAvailable(protection);
    DeviceKeys keys = requireKeys();
    try {
      new WitnessFactor(this).reseal(keys, slot -> slot.withProtection(password, protection));
    } catch (EnclaveException e) {
      throw errors.explain(e, password);
    }
  }

  /** Fails if this device's keys cannot move there, so that no password need be asked for. */
  public void checkMayProtect(Protection protection) throws VaultException {
    Slot slot = slot(requireKeys());
    if (slot.isAttested() && slot.protection() != protection) {
      throw new VaultException(Messages.get("protection.attested", protection));
    }
    devices().attestations().checkMayMove(slot.protection(), protection);
  }

  @Override
  CopyStates copies() throws VaultException {
    return CopyStates.of(home, requireKeys().vaultId());
  }

  @Override
  Format format(Password password, boolean readOnly, Consumer<SgxKeys> inSgx)
      throws VaultException, IOException {
    return new Unlocking(this).run(password, readOnly, inSgx);
  }

  /** If there is a lock, the slot opens through it. */
  record Enrolled(DeviceKeys keys, Slot slot, Roster roster, Optional<Lock> lock)
      implements AutoCloseable {
    /** Wipes the witness's share, which it holds once its slot has been given a password. */
    @Override
    public void close() {
      lock.ifPresent(Lock::wipe);
    }
  }

  /** Shutting a revoked device out of reading would protect nothing: it has those keys. */
  Enrolled enrolled(boolean orRevoked) throws VaultException {
    DeviceKeys keys = requireKeys();
    Slot slot = slot(keys);
    Roster roster = roster();
    Member self = roster.member(slot.memberId()).orElseThrow(errors::waiting);
    if (!self.isActive() && !orRevoked) {
      throw errors.revoked(roster, self);
    }
    Optional<Lock> lock = WitnessFactor.lockOf(this, slot, roster);
    return new Enrolled(keys, lock.map(slot::through).orElse(slot), roster, lock);
  }

  /**
   * What the vault and this device's copy say together. Until a slot pins the vault's id, that is
   * only the folder's word.
   */
  Roster roster() throws VaultException {
    return selection().roster();
  }

  RosterSelection selection() throws VaultException {
    return records.selection();
  }

  Optional<DeviceKeys> keys() throws VaultException {
    return records.keys();
  }

  /** Of the journal's segments in the folder. Nothing is verified. */
  List<Envelope> envelopes() throws VaultException {
    List<Envelope> found = new ArrayList<>();
    try (Descriptor folder = Descriptor.openDirectory(path())) {
      Segments segments = new Segments(folder.place());
      for (Place file : segments.list()) {
        segments.envelope(file).ifPresent(found::add);
      }
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readJournal", path()), e);
    }
    return found;
  }

  Slot slot(DeviceKeys keys) throws VaultException {
    try {
      return keys.slot();
    } catch (EnclaveException e) {
      throw e.status() == EnclaveException.Status.TOO_NEW
          ? tooNew(path())
          : errors.notEnrolled(Messages.get("notEnrolled.keysDamaged", keys.slotFile()));
    }
  }

  private DeviceKeys requireKeys() throws VaultException {
    return keys()
        .orElseThrow(() -> errors.notEnrolled(Messages.get("notEnrolled.noKeys", home.data())));
  }
}
