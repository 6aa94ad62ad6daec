package coffer.vault;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.core.store.Membership;
import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Format;
import coffer.fs.SharedHistory;
import coffer.heads.Contact;
import coffer.heads.Lock;
import coffer.heads.Members;
import coffer.heads.Watch;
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
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A vault that opens with a password and an enrolled device, or with its recovery key. Each call
 * reads the roster anew, since sync may change it at any time.
 */
public final class SealedVault extends Vault {
  // Leaves 115 of a name's 255 bytes for the markers that sync clients add.
  private static final int SHORTENING_THRESHOLD = 140;

  final DeviceHome home;
  final SealedVaultErrors errors;

  private SealedVault(Path path, DeviceHome home) {
    super(path);
    this.home = home;
    this.errors = new SealedVaultErrors(path);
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
        CryptoFileSystem.initialize(vault.path, format(cryptor));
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
    vault.candidateIds(); // Refuses what is too new or unreadable.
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
    new Recovery(this).run(key, name, protection, password, witness);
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
  Format format(Password password, boolean readOnly) throws VaultException, IOException {
    return format(password, readOnly, _ -> {});
  }

  @Override
  Format format(Password password, boolean readOnly, Consumer<SgxKeys> inSgx)
      throws VaultException, IOException {
    if (!readOnly) {
      checkWriter();
    }
    Enrolled device = enrolled(readOnly);
    device.lock.ifPresent(Lock::prepare);
    Watch watch = watch(device, readOnly);
    SealedCryptor cryptor;
    try {
      cryptor = device.slot.unlock(password, device.roster.records());
    } catch (EnclaveException e) {
      throw errors.explain(e, password);
    } finally {
      device.lock.ifPresent(Lock::wipe);
    }
    try {
      if (watch != null) {
        watch.begin(cryptor);
      }
      LiveRoster live =
          new LiveRoster(
              path(), device.keys, device.slot.memberId(), device.roster, cryptor, readOnly, watch);
      cryptor.follow(live);
      live.poll(true);
      if (device.slot.protection().isSgxEnclave()) {
        followMicrocode(device.slot, password);
        inSgx.accept(new SgxKeys(this, device.slot.memberId(), cryptor));
      }
      return format(cryptor).recordedBy(live);
    } catch (IOException e) {
      cryptor.destroy();
      throw e;
    }
  }

  /** Null for a backup, which is meant to be behind, unless the vault is strict. */
  private @Nullable Watch watch(Enrolled device, boolean readOnly) throws VaultException {
    Members members = witness().membersOf(device.roster, device.slot.memberId());
    Contact contact = witness().contact(members);
    if (contact.isTooNew()) {
      throw tooNew(path());
    }
    boolean lenient = contact.setting(members).filter(setting -> !setting.strict()).isPresent();
    boolean backup = readOnly && contact.setting(members).isPresent() && isSecondCopy();
    if (backup && lenient) {
      return null;
    }
    Watch watch = new Watch(contact, members, readOnly);
    if (!backup) {
      watch.tellIfUntold();
    }
    return watch;
  }

  private void followMicrocode(Slot slot, Password password) {
    try {
      if (slot.predatesMicrocode()) {
        protect(slot.protection(), password);
      }
    } catch (VaultException | EnclaveException _) {
      // A full disk must not keep anyone from their files; the next unlock retries.
    }
  }

  private static Format format(SealedCryptor cryptor) {
    return new Format(
        cryptor, SHORTENING_THRESHOLD, /* sealsDirectoryIds= */ true, /* composesNames= */ false);
  }

  /** If there is a lock, the slot opens through it. */
  record Enrolled(DeviceKeys keys, Slot slot, Roster roster, Optional<Lock> lock) {}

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
    Optional<DeviceKeys> keys = keys();
    for (String id : keys.isPresent() ? List.of(keys.get().vaultId()) : vaultIds()) {
      Optional<RosterSelection> found = select(id);
      if (found.isPresent()) {
        keys.ifPresent(own -> remember(own, found.get().roster()));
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

  static void remember(DeviceKeys keys, Roster roster) {
    try {
      keys.remember(roster);
    } catch (IOException _) {
      // A full disk must not keep anyone from their files; the next reading retries.
    }
  }

  /** The hint only says which id to try first; a slot itself pins the vault's. */
  private List<String> candidateIds() throws VaultException {
    List<String> ids = new ArrayList<>();
    AtomicBoolean claimsBoard = new AtomicBoolean();
    forEachShared(
        record -> {
          ids.add(record.id());
          claimsBoard.compareAndSet(false, record.isOfBoard());
        });
    VaultIdFile.read(path(), claimsBoard.get())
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

  private static boolean isFirst(RosterRecord record) {
    try {
      return !record.isOfBoard()
          && !Roster.verify(record.id(), List.of(record)).records().isEmpty();
    } catch (EnclaveException e) {
      return e.status() != EnclaveException.Status.DAMAGED; // Selecting names any other cause.
    }
  }

  Optional<RosterSelection> select(String vaultId) throws VaultException {
    DeviceKeys keys = DeviceKeys.of(home, vaultId);
    RosterFolder reading = keys.cache();
    try {
      String pin = keys.pin().read(); // Before the records, since it is written after them.
      Set<RosterRecord> seen = reading.read();
      reading = RosterFolder.in(path());
      return reading.select(vaultId, pin, seen);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", reading.files().path()), e);
    } catch (EnclaveException e) {
      throw errors.explain(e);
    }
  }

  private void forEachShared(Consumer<RosterRecord> visitor) throws VaultException {
    RosterFolder folder = RosterFolder.in(path());
    try {
      folder.forEach(visitor);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", folder.files().path()), e);
    }
  }
}
