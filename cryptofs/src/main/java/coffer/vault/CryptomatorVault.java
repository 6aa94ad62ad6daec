package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.fs.CryptoFileSystem;
import coffer.fs.DamageException;
import coffer.fs.Format;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.internal.Messages;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.cryptomator.cryptolib.api.Cryptor;
import org.cryptomator.cryptolib.api.CryptorProvider;
import org.cryptomator.cryptolib.api.InvalidPassphraseException;
import org.cryptomator.cryptolib.api.Masterkey;
import org.cryptomator.cryptolib.common.DestroyableSecretKey;
import org.cryptomator.cryptolib.common.MasterkeyFile;
import org.cryptomator.cryptolib.common.MasterkeyFileAccess;

/** A vault in Cryptomator's format 8, which its password alone opens anywhere. */
public final class CryptomatorVault extends Vault {
  private static final String BACKUP_SUFFIX = ".bkup";
  static final int MAX_FILE_SIZE = 64 << 10;
  private static final int KEY_FILE_VERSION = 999;
  // scrypt takes 128 * N * r bytes. This allows 256 MiB, eight times what Cryptomator asks.
  private static final long MAX_SCRYPT_COST = 1 << 21;
  // It also takes 384 * r bytes, whatever N is. Cryptomator asks for 8.
  private static final int MAX_SCRYPT_BLOCK_SIZE = 64;
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final MasterkeyFileAccess KEY_FILES = new MasterkeyFileAccess(new byte[0], RANDOM);

  private final DeviceHome home;
  private final CryptomatorConfig config;

  private CryptomatorVault(Path path, DeviceHome home, CryptomatorConfig config) {
    super(path);
    this.home = home;
    this.config = config;
  }

  public static CryptomatorVault create(
      Path folder, DeviceHome home, Password password, RecoveryKeyKeeper keeper)
      throws VaultException {
    try (NewVault vault = new NewVault(folder, home, password)) {
      try (Masterkey key = Masterkey.generate(RANDOM)) {
        byte[] keyFile = keyFile(key, password);
        byte[] token = CryptomatorConfig.create(key);
        var created =
            new CryptomatorVault(vault.path, home, CryptomatorConfig.parse(token, vault.path));
        CryptoFileSystem.initialize(vault.path, created.format(key));
        try (RecoveryKey words = RecoveryKey.of(key)) {
          keeper.keep(words);
        }
        createWithBackup(vault, CryptomatorConfig.KEY_FILE, keyFile);
        createWithBackup(vault, CryptomatorConfig.FILE, token);
        vault.finish();
        return created;
      } catch (IOException e) {
        throw vault.failed(e);
      }
    }
  }

  static boolean isAt(Path folder) {
    try {
      return Files.exists(folder.resolve(CryptomatorConfig.FILE), NOFOLLOW_LINKS)
          || Files.exists(folder.resolve(CryptomatorConfig.KEY_FILE), NOFOLLOW_LINKS)
          || (Files.isDirectory(folder.resolve("d"), NOFOLLOW_LINKS) && hasConfig(folder));
    } catch (IOException _) {
      return false;
    }
  }

  static CryptomatorVault read(Path path, DeviceHome home) throws VaultException, IOException {
    if (!hasConfig(path)
        && parseKeyFile(readFile(path, CryptomatorConfig.KEY_FILE), path).version < 8) {
      throw CryptomatorConfig.tooOld(path);
    }
    return new CryptomatorVault(
        path, home, CryptomatorConfig.parse(readFile(path, CryptomatorConfig.FILE), path));
  }

  @Override
  public Mode mode() {
    return Mode.CRYPTOMATOR;
  }

  @Override
  public Optional<Protection> protection() {
    return Optional.empty();
  }

  @Override
  public void checkEnrolled(boolean readOnly) {
    // Any device will do.
  }

  @Override
  public void changePassword(Password current, Password next) throws VaultException {
    checkNewPassword(next);
    try (Masterkey key = loadKey(current)) {
      replaceKeyFile(key, next);
    }
  }

  /** The master key itself, which is why it can be shown again and never replaced. */
  public RecoveryKey recoveryKey(Password password) throws VaultException {
    try (Masterkey key = loadKey(password)) {
      return RecoveryKey.of(key);
    }
  }

  @Override
  public void checkRecoveryKey(RecoveryKey words) throws VaultException {
    if (!words.isMasterkey()) {
      throw new VaultException(
          VaultException.Reason.WRONG_SECRET, Messages.get("recoveryKey.half"));
    }
    try (Masterkey key = words.toMasterkey()) {
      if (!config.isSignedBy(key)) {
        throw wrongRecoveryKey();
      }
    }
  }

  /** Resets the password for every device. It works even if the key file is lost. */
  @Override
  public void recover(RecoveryKey words, Protection protection, Password password)
      throws VaultException {
    checkRecoveryKey(words);
    checkNewPassword(password);
    try (Masterkey key = words.toMasterkey()) {
      replaceKeyFile(key, password);
    }
  }

  private void replaceKeyFile(Masterkey key, Password password) throws VaultException {
    Path file = path().resolve(config.keyFile());
    try {
      byte[] changed = keyFile(key, password);
      SafeFiles.replace(file, changed);
      SafeFiles.replace(backupOf(file, changed), changed);
      new OlderKeyFiles(keyFiles()).remove(changed, bytes -> holds(bytes, key));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.savePassword", file), e);
    }
  }

  @Override
  public List<Path> olderKeyFiles() throws VaultException {
    try {
      return new OlderKeyFiles(keyFiles()).list(readFile(path(), config.keyFile()));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.findKeyFiles", path()), e);
    }
  }

  @Override
  Optional<KeyFileVersions> keyFile() {
    return Optional.of(keyFiles());
  }

  private static byte[] keyFile(Masterkey key, Password password) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    KEY_FILES.persist(key, bytes, password.chars(), KEY_FILE_VERSION);
    return bytes.toByteArray();
  }

  /** Tells without its password, by the MAC that a key file has over its version. */
  private boolean holds(byte[] keyFile, Masterkey key) {
    try (DestroyableSecretKey macKey = key.getMacKey()) {
      MasterkeyFile parsed = parseKeyFile(keyFile, path());
      byte[] mac = Hashing.hmacSha256(macKey).hashBytes(Ints.toByteArray(parsed.version)).asBytes();
      return MessageDigest.isEqual(mac, parsed.versionMac);
    } catch (VaultException _) {
      return false;
    }
  }

  /** After two devices have each changed the password, either of the new ones opens the vault. */
  private Masterkey loadKey(Password password) throws VaultException {
    try {
      VaultException refusal = null;
      for (Path file : keyFiles().all()) {
        try {
          return loadKey(SafeFiles.read(file, MAX_FILE_SIZE), password);
        } catch (VaultException e) {
          refusal = refusal == null ? e : refusal;
        }
      }
      throw refusal == null ? missing(path(), config.keyFile()) : refusal;
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", path().resolve(config.keyFile())), e);
    }
  }

  @Override
  void reportConflicts(Consumer<DamageException> report) throws IOException {
    for (Path copy : keyFiles().copies()) {
      report.accept(
          DamageException.conflict(
              copy.getFileName().toString(), Messages.get("conflict.keyFile")));
    }
    for (Path copy : new KeyFileVersions(path(), CryptomatorConfig.FILE).copies()) {
      report.accept(
          DamageException.conflict(
              copy.getFileName().toString(),
              Messages.get("conflict.configuration", CryptomatorConfig.FILE)));
    }
  }

  private KeyFileVersions keyFiles() {
    return new KeyFileVersions(path(), config.keyFile());
  }

  /** Such a vault has no id, but its configuration is unique and never changes. */
  @Override
  CopyStates copies() {
    return CopyStates.of(
        home, Hashing.sha256().hashString(config.token().serialize(), UTF_8).toString());
  }

  @Override
  public boolean encryptsInJava() {
    return config.scheme() != CryptorProvider.Scheme.SIV_GCM;
  }

  @Override
  Format format(Password password, boolean readOnly, Consumer<SgxKeys> inSgx)
      throws VaultException {
    return format(loadKey(password));
  }

  private Format format(Masterkey key) {
    Cryptor cryptor = CryptorProvider.forScheme(config.scheme()).provide(key, RANDOM);
    return new Format(
        encryptsInJava() ? new ChunkCryptor(cryptor) : new GcmCryptor(cryptor, key, RANDOM),
        config.shorteningThreshold(),
        /* sealsDirectoryIds= */ false,
        /* composesNames= */ true);
  }

  private Masterkey loadKey(byte[] keyFile, Password password) throws VaultException {
    MasterkeyFile alleged = parseKeyFile(keyFile, path());
    if ((long) alleged.scryptCostParam * alleged.scryptBlockSize > MAX_SCRYPT_COST
        || alleged.scryptBlockSize > MAX_SCRYPT_BLOCK_SIZE) {
      throw damaged(Messages.get("damaged.tooCostly", config.keyFile()));
    }
    Masterkey key;
    try {
      key = KEY_FILES.load(new ByteArrayInputStream(keyFile), password.chars());
    } catch (InvalidPassphraseException _) {
      throw wrongPassword(password);
    } catch (OutOfMemoryError _) { // From one large array, so nothing else is short.
      throw outOfMemory();
    } catch (IOException | RuntimeException _) {
      throw damaged(Messages.get("damaged.unreadable", config.keyFile()));
    }
    if (!config.isSignedBy(key)) {
      key.destroy();
      throw damaged(Messages.get("damaged.altered", CryptomatorConfig.FILE));
    }
    return key;
  }

  private static MasterkeyFile parseKeyFile(byte[] bytes, Path vault) throws VaultException {
    try {
      MasterkeyFile parsed = MasterkeyFile.read(new StringReader(new String(bytes, UTF_8)));
      if (parsed != null) { // It is for an empty file.
        return parsed;
      }
    } catch (IOException _) {
      // Refused below.
    }
    throw damaged(vault, Messages.get("damaged.masterKey"));
  }

  private static boolean hasConfig(Path vault) throws IOException {
    return !new KeyFileVersions(vault, CryptomatorConfig.FILE).all().isEmpty();
  }

  /** Some clients rename both sides of a conflict, so a copy stands in for a missing original. */
  private static byte[] readFile(Path vault, String name) throws VaultException, IOException {
    List<Path> versions = new KeyFileVersions(vault, name).all();
    if (versions.isEmpty()) {
      throw missing(vault, name);
    }
    return SafeFiles.read(versions.getFirst(), MAX_FILE_SIZE);
  }

  private static VaultException missing(Path vault, String name) {
    return damaged(vault, Messages.get("damaged.missing", name));
  }

  private static void createWithBackup(NewVault vault, String name, byte[] bytes)
      throws IOException {
    Path file = vault.path.resolve(name);
    SafeFiles.create(vault.claim(backupOf(file, bytes)), bytes);
    SafeFiles.create(vault.claim(file), bytes);
  }

  /** The name that Cryptomator gives its own copies, so that it makes no second one. */
  private static Path backupOf(Path file, byte[] bytes) {
    byte[] hash = Hashing.sha256().hashBytes(bytes).asBytes();
    return file.resolveSibling(
        file.getFileName()
            + "."
            + HexFormat.of().withUpperCase().formatHex(hash, 0, 4)
            + BACKUP_SUFFIX);
  }
}
