package coffer.vault;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Format;
import coffer.fs.Health;
import coffer.fs.LocalState;
import coffer.fs.WitnessState;
import coffer.internal.ClientFiles;
import coffer.internal.WholeFiles;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.CharBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A vault's folder, still locked. {@link #at} picks the mode. */
public abstract sealed class Vault permits SealedVault, CryptomatorVault {
  /** Shows or saves a new recovery key. If it fails, nothing is made or changed. */
  public interface RecoveryKeyKeeper {
    void keep(RecoveryKey key) throws VaultException;
  }

  private final Path path;

  Vault(Path path) {
    this.path = path;
  }

  /** Whether the folder is a vault of some mode or version, even one that cannot be opened. */
  public static boolean exists(Path folder) {
    return SealedVault.isAt(folder) || CryptomatorVault.isAt(folder);
  }

  /** Reads what needs no password, and refuses a vault that no password would open. */
  public static Vault at(Path folder, DeviceHome home) throws VaultException {
    PrivateFolder.require(home);
    Path path = SafeFiles.canonical(folder);
    try {
      if (SealedVault.isAt(path)) {
        return SealedVault.read(path, home);
      }
      if (CryptomatorVault.isAt(path)) {
        return CryptomatorVault.read(path, home);
      }
      SafeFiles.hasEntries(path); // Fails with the cause, if the folder cannot be read at all.
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readVault", path), e);
    }
    throw new VaultException(Messages.get("vault.none", path));
  }

  /** Refuses a place where a new vault could overwrite or be mixed with anything. */
  public static void checkNewFolder(Path folder, DeviceHome home) throws VaultException {
    Path path = SafeFiles.canonical(folder);
    PrivateFolder.require(home);
    home.requireOutside(path);
    if (exists(path)) {
      throw new VaultException(Messages.get("vault.exists", path));
    }
    try {
      if (Files.exists(path) && holdsMoreThanMarkers(path)) {
        throw new VaultException(Messages.get("vault.notEmpty", path));
      }
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.create", path), e);
    }
  }

  private static boolean holdsMoreThanMarkers(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return !entries.allMatch(entry -> ClientFiles.isMarker(entry.getFileName().toString()));
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /** Whether this device last saw a vault in this folder, which holds none now. */
  public static boolean hasVanishedFrom(Path folder, DeviceHome home) {
    return !exists(folder) && new KnownPlaces(home).contains(SafeFiles.canonical(folder));
  }

  /** Refuses a password that would protect nothing, or that no prompt could take. */
  public static void checkNewPassword(Password password) throws VaultException {
    if (password.isEmpty()) {
      throw new VaultException(Reason.USAGE, Messages.get("password.empty"));
    }
    if (password.hasLineBreak()) {
      throw new VaultException(Reason.USAGE, Messages.get("password.severalLines"));
    }
  }

  /** Absolute, with links resolved. */
  public final Path path() {
    return path;
  }

  public abstract Mode mode();

  /**
   * What was saved into the stored folder itself, and so is not encrypted. Never log the names.
   *
   * @param thorough whether to go on into all the folders of a large or slow vault
   */
  public final List<Health.Item> plainFiles(boolean thorough) {
    return PlainFiles.find(path, keyFile(), thorough).stream().map(Vault::notEncrypted).toList();
  }

  private static Health.Item notEncrypted(String stored) {
    String problem = Messages.get("file.notEncrypted");
    return new Health.Item(
        "not-encrypted",
        Health.Severity.WARNING,
        stored,
        stored,
        problem,
        List.of(),
        null,
        false,
        null,
        null);
  }

  /** The key files that an earlier password may still open, after it was changed. */
  public List<Path> olderKeyFiles() throws VaultException {
    return List.of();
  }

  /** Only a Cryptomator vault has one in its folder. */
  Optional<KeyFileVersions> keyFile() {
    return Optional.empty();
  }

  /** Whether its contents go through the JDK's ciphers, which need the optimizing compiler. */
  public boolean encryptsInJava() {
    return false;
  }

  /** What guards this device's keys; empty if the mode has none or the device is not enrolled. */
  public abstract Optional<Protection> protection();

  /** Fails if no password can open the vault on this device, so that none need be asked for. */
  public final void checkEnrolled() throws VaultException {
    checkEnrolled(false);
  }

  /** A revoked device passes if it only wants to read. */
  public abstract void checkEnrolled(boolean readOnly) throws VaultException;

  /** Whether the vault's board lets this device only read. */
  public boolean isReader() throws VaultException {
    return false;
  }

  /** Fails if it does, so that no password need be asked for. */
  public final void checkWriter() throws VaultException {
    if (isReader()) {
      throw new VaultException(Reason.NOT_ENROLLED, Messages.get("device.reader", path));
    }
  }

  /** Refuses what can be seen not to be this vault's key, before a password is asked for. */
  public abstract void checkRecoveryKey(RecoveryKey key) throws VaultException;

  /** Makes the vault open here with a new password. Only a sealed vault has a protection. */
  public abstract void recover(RecoveryKey key, Protection protection, Password password)
      throws VaultException;

  public abstract void changePassword(Password current, Password next) throws VaultException;

  /**
   * Whether this is a backup, or some other copy of a sealed vault that this device uses elsewhere.
   * It opens read-only, and raises no alarm for being behind.
   */
  public final boolean isSecondCopy() throws VaultException {
    try {
      return mode() == Mode.SEALED && protection().isPresent() && copies().isSecond(path);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.readState", path), e);
    }
  }

  /** Makes a second copy one that this device writes. */
  public final void adoptCopy() throws VaultException {
    try {
      if (isSecondCopy()) {
        copies().toWrite(path).close();
      }
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.takeOver", path), e);
    }
  }

  /** See {@link CryptoFileSystem#open}. A strict vault has to be in step with its witness. */
  public final CryptoFileSystem unlock(
      Password password, boolean readOnly, Consumer<DamageException> report) throws VaultException {
    return unlock(password, readOnly, report, _ -> {});
  }

  /** The same for a long time. {@code inSgx} gets the keys, if an SGX enclave holds them. */
  public final CryptoFileSystem unlock(
      Password password,
      boolean readOnly,
      Consumer<DamageException> report,
      Consumer<SgxKeys> inSgx)
      throws VaultException {
    CryptoFileSystem fs = openInAnyState(password, readOnly, report, inSgx);
    try {
      if (fs.witness().orElse(null) instanceof WitnessState state) {
        Witness.requireInStep(path, state);
      }
      return fs;
    } catch (VaultException refusal) {
      try (fs) {
        throw this instanceof SealedVault sealed && KeyFile.isHome(sealed.home)
            ? KeyFile.outOfStep(refusal, fs.witness())
            : refusal;
      } catch (IOException e) {
        throw VaultException.failed(Messages.get("cannot.close", path), e);
      }
    }
  }

  /** The same in any state, for checking, accepting and syncing, which are the ways out of one. */
  public final CryptoFileSystem unlockToMend(
      Password password, boolean readOnly, Consumer<DamageException> report) throws VaultException {
    return openInAnyState(password, readOnly, report, _ -> {});
  }

  private CryptoFileSystem openInAnyState(
      Password password,
      boolean readOnly,
      Consumer<DamageException> report,
      Consumer<SgxKeys> inSgx)
      throws VaultException {
    if (!readOnly && isSecondCopy()) {
      throw new VaultException(Messages.get("copy.second", path));
    }
    try {
      reportConflicts(report);
      Format format = format(password, readOnly, inSgx);
      LocalState local;
      try {
        local = readOnly ? copies().toRead(path) : copies().toWrite(path);
      } catch (IOException | VaultException e) {
        format.cryptor().destroy();
        throw e;
      }
      return CryptoFileSystem.open(path, format, local, readOnly, report);
    } catch (DamageException e) {
      throw damaged(Messages.get("damaged.topFolder", e.storedPath()));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.open", path), e);
    }
  }

  /** Those outside {@code d/}, where only a Cryptomator vault has files that change. */
  void reportConflicts(Consumer<DamageException> report) throws IOException {}

  /** Whether a crash has left something for the next writable unlock on this device to settle. */
  public final boolean isUnsettled() throws VaultException, IOException {
    return copies().toRead(path).isUnsettled();
  }

  /** Where this device keeps what is its own of this vault. It may not exist yet. */
  public final Path deviceFolder() throws VaultException {
    return WholeFiles.parent(copies().folder());
  }

  abstract CopyStates copies() throws VaultException;

  abstract Format format(Password password, boolean readOnly, Consumer<SgxKeys> inSgx)
      throws VaultException, IOException;

  final VaultException damaged(String what) {
    return damaged(path, what);
  }

  static VaultException damaged(Path vault, String what) {
    return new VaultException(Reason.DAMAGED, Messages.get("damaged", vault, what));
  }

  static VaultException tooNew(Path vault) {
    return new VaultException(Messages.get("vault.tooNew", vault));
  }

  static VaultException outOfMemory() {
    return new VaultException(Messages.get("password.noMemory"));
  }

  static VaultException wrongRecoveryKey() {
    return new VaultException(Reason.WRONG_SECRET, Messages.get("recoveryKey.wrong"));
  }

  static VaultException wrongPassword(Password tried) {
    CharBuffer text = tried.chars();
    String advice;
    if (tried.isEmpty()) {
      advice = Messages.get("password.wrong.empty");
    } else if (tried.hasLineBreak()) {
      advice = Messages.get("password.wrong.severalLines");
    } else if (Character.isWhitespace(text.get(0))
        || Character.isWhitespace(text.get(text.limit() - 1))) {
      advice = Messages.get("password.wrong.space");
    } else {
      advice = Messages.get("password.wrong.advice");
    }
    return new VaultException(Reason.WRONG_SECRET, Messages.get("password.wrong", advice));
  }
}
