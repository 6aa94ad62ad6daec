package coffer.convert;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Meter;
import coffer.posix.Descriptor;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.Vault.RecoveryKeyKeeper;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Copies a vault into a new one, of either mode, and only ever reads the first. The steps are
 * {@link #plan}, {@link #unlock}, {@link #create} unless it {@link #isResumed}, and {@link #run}.
 * Neither vault can be mounted until this is closed.
 */
public final class Conversion implements AutoCloseable {
  private final Vault from;
  private final DeviceHome home;
  private final TargetFolder targetFolder;
  private final Closer held = Closer.create();
  private Mode mode;
  private @Nullable Descriptor targetLock;
  private @Nullable VaultSource source;

  private Conversion(Vault from, TargetFolder targetFolder, Mode mode, DeviceHome home) {
    this.from = from;
    this.targetFolder = targetFolder;
    this.mode = mode;
    this.home = home;
  }

  /**
   * Refuses all that can be refused without a password.
   *
   * @param mode null for that of an earlier run, or else the one that the source does not have
   */
  public static Conversion plan(Path vault, Path newVault, @Nullable Mode mode, DeviceHome home)
      throws VaultException {
    Vault from = Vault.at(vault, home);
    from.checkEnrolled(true);
    home.requireOutside(from.path());
    Path to = SafeFiles.canonical(newVault);
    if (to.startsWith(from.path())) {
      throw new VaultException(Messages.get("target.insideSource", from.path()));
    }
    Mode other = from.mode() == Mode.SEALED ? Mode.CRYPTOMATOR : Mode.SEALED;
    try {
      TargetFolder folder = new TargetFolder(from.path(), to, home);
      Conversion conversion =
          new Conversion(from, folder, Objects.requireNonNullElse(mode, other), home);
      try {
        conversion.begin(mode);
        return conversion;
      } catch (VaultException | IOException | RuntimeException e) {
        conversion.close();
        throw e;
      }
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.convert", to), e);
    }
  }

  /** The new vault's. */
  public Mode mode() {
    return mode;
  }

  public Path newVault() {
    return targetFolder.path;
  }

  /** Whether an earlier run made the new vault, so that it has its password and its key. */
  public boolean isResumed() {
    return targetFolder.isMade();
  }

  /** Whether an earlier run handed over a recovery key, and ended before its vault was made. */
  public boolean hasVoidKey() {
    return targetFolder.hasVoidKey();
  }

  /** Whether this is that key. */
  public boolean isVoid(RecoveryKey key) {
    return targetFolder.isVoid(key);
  }

  /** Takes the source's password. */
  public void unlock(Password password) throws VaultException {
    if (source == null) {
      source = held.register(new VaultSource(from, password));
    }
  }

  /** Makes the new vault. If the keeper fails there is none, and nothing has been copied. */
  public void create(Protection protection, Password password, RecoveryKeyKeeper keeper)
      throws VaultException {
    Vault.checkNewPassword(password);
    boolean isNew = Files.notExists(targetFolder.path);
    try {
      Files.createDirectories(targetFolder.path);
      lockTarget();
      targetFolder.create(source().fs.locator().toStored(""), mode, protection, password, keeper);
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.create", targetFolder.path), e);
    } finally {
      if (isNew && !targetFolder.isMade()) {
        targetLock = null;
        var _ = targetFolder.path.toFile().delete(); // Succeeds only if it is empty.
      }
    }
  }

  /** Copies what the new vault lacks. It is all on the disk when this returns. */
  public Outcome run(Password newPassword, Meter meter) throws VaultException {
    try (CryptoFileSystem fs = targetFolder.vault().unlock(newPassword, false, _ -> {});
        CopyLog copyLog = new CopyLog(Plan.copyLog(home, targetFolder.path), lockTarget())) {
      return copy(Target.ofConversion(fs, targetFolder.path, targetFolder.token(), copyLog), meter);
    } catch (Source.Unreadable e) {
      throw VaultException.failed(Messages.get("cannot.read", from.path()), e);
    } catch (DamageException e) {
      throw new VaultException(
          Reason.DAMAGED,
          Messages.get(
              "target.damaged", targetFolder.path.resolve(e.storedPath()), e.getMessage()));
    } catch (IOException e) {
      throw unfinished(VaultException.failed(Messages.get("cannot.write", targetFolder.path), e));
    }
  }

  @Override
  public void close() {
    try {
      held.close();
    } catch (IOException _) {
      // Nothing was written through any of these.
    }
  }

  private void begin(@Nullable Mode asked) throws VaultException, IOException {
    lock(from.path());
    if (isResumed()) {
      lockTarget();
      mode = targetFolder.vault().mode();
      if (asked != null && asked != mode) {
        throw new VaultException(Messages.get("target.otherMode", targetFolder.path, mode));
      }
    }
  }

  private Outcome copy(Target target, Meter meter) throws VaultException, IOException {
    try {
      return Passes.run(source(), target, meter)
          .orElseThrow(
              () ->
                  new VaultException(
                      Reason.BUSY, Messages.get("conversion.keepsChanging", from.path())));
    } catch (VaultException e) {
      throw unfinished(e);
    }
  }

  private static VaultException unfinished(VaultException why) {
    return new VaultException(why.reason(), Messages.get("conversion.resumes", why.getMessage()));
  }

  private Descriptor lockTarget() throws VaultException, IOException {
    if (targetLock == null) {
      targetLock = lock(targetFolder.path);
    }
    return targetLock;
  }

  /** The same flock that a vault process holds. */
  private Descriptor lock(Path vault) throws VaultException, IOException {
    Descriptor folder = held.register(Descriptor.openDirectory(vault));
    if (!folder.tryLockWherePossible()) { // Without it, a change during the copy is still noticed.
      throw new VaultException(Reason.BUSY, Messages.get("vault.busy", vault));
    }
    return folder;
  }

  private VaultSource source() {
    return Objects.requireNonNull(source, "Not unlocked");
  }
}
