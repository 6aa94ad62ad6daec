package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Format;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.RosterRecord;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.vault.VaultException.Reason;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A vault that opens with a password and an enrolled device, or with its recovery key. */
public final class SealedVault extends Vault {
  /** Shows or saves a new recovery key. If it fails, no vault is made. */
  public interface RecoveryKeyKeeper {
    void keep(RecoveryKey key) throws VaultException;
  }

  private static final String HINT_FILE = "vault.coffer";
  private static final String SLOT_FILE = "slot";
  private static final int FORMAT = 1;
  private static final int MAX_FILE_SIZE = 4096;
  // Leaves 115 of a name's 255 bytes for the markers that sync clients add.
  private static final int SHORTENING_THRESHOLD = 140;

  private final DeviceHome home;
  private final Set<RosterRecord> records;
  private final @Nullable String hintedId;

  private SealedVault(
      Path path, DeviceHome home, Set<RosterRecord> records, @Nullable String hintedId) {
    super(path);
    this.home = home;
    this.records = records;
    this.hintedId = hintedId;
  }

  public static void checkAvailable(Protection protection) throws VaultException {
    if (!protection.isAvailable()) {
      throw new VaultException(
          "This version of Coffer cannot use "
              + protection
              + " protection. Choose "
              + Protection.best()
              + " protection instead.");
    }
  }

  public static SealedVault create(
      Path folder,
      DeviceHome home,
      Protection protection,
      Password password,
      RecoveryKeyKeeper keeper)
      throws VaultException {
    checkAvailable(protection);
    try (NewVault vault = new NewVault(folder, home, password)) {
      Slot.Founding founding = Slot.found(protection, password);
      Slot.Enrolment device = founding.enrolment();
      Set<RosterRecord> first = Set.of(device.record());
      try (RecoveryKey key = founding.recoveryKey();
          SealedCryptor cryptor = device.slot().unlock(password, first)) {
        vault.claim(home.vault(device.vaultId()));
        store(home, device, first);
        CryptoFileSystem.initialize(vault.path, format(cryptor));
        keeper.keep(key);
        vault.claim(vault.path.resolve(RosterFolder.NAME));
        RosterFolder.in(vault.path).add(first);
        SafeFiles.create(vault.claim(vault.path.resolve(HINT_FILE)), hint(device.vaultId()));
      } catch (IOException e) {
        throw vault.failed(e);
      }
      vault.finish();
      return new SealedVault(vault.path, home, first, device.vaultId());
    } catch (EnclaveException e) {
      throw enclaveFailed(e);
    }
  }

  static boolean isAt(Path folder) {
    return Files.exists(folder.resolve(HINT_FILE))
        || (Files.isDirectory(folder.resolve(RosterFolder.NAME))
            && Files.isDirectory(folder.resolve("d")));
  }

  static SealedVault read(Path path, DeviceHome home) throws VaultException, IOException {
    String id = readHint(path);
    return new SealedVault(path, home, RosterFolder.in(path).read(), id);
  }

  /** Enrols this device under a new password, in place of any slot that it had. */
  public void recover(RecoveryKey key, Protection protection, Password password)
      throws VaultException {
    checkAvailable(protection);
    checkNewPassword(password);
    home.requireOutside(path());
    try {
      Optional<String> known = enrolledId();
      Set<RosterRecord> roster = known.isPresent() ? withCached(known.get()) : records;
      if (roster.isEmpty()) {
        throw rosterDamaged();
      }
      Slot.Enrolment device = Slot.recover(protection, password, key, roster);
      Set<RosterRecord> extended = new LinkedHashSet<>(roster);
      extended.add(device.record());
      // The vault first: if it cannot be written, an old slot is still there.
      RosterFolder.in(path()).add(extended);
      store(home, device, extended);
    } catch (IOException e) {
      throw VaultException.cannot("enrol this device in " + path(), e);
    } catch (EnclaveException e) {
      throw e.status() == EnclaveException.Status.WRONG_SECRET
          ? new VaultException(
              Reason.WRONG_SECRET,
              "That is not this vault's recovery key. Check that you have the right one, and that"
                  + " the vault has finished syncing.")
          : explain(e, password);
    }
  }

  @Override
  public Mode mode() {
    return Mode.SEALED;
  }

  @Override
  public Optional<Protection> protection() {
    try {
      return Optional.of(slot(id()).protection());
    } catch (VaultException _) {
      return Optional.empty();
    }
  }

  @Override
  public void checkEnrolled() throws VaultException {
    slot(id());
  }

  @Override
  public void changePassword(Password current, Password next) throws VaultException {
    checkNewPassword(next);
    String id = id();
    try {
      SafeFiles.replace(slotFile(id), slot(id).withPassword(current, next).encode());
    } catch (IOException e) {
      throw VaultException.cannot("save the new password in " + slotFile(id), e);
    } catch (EnclaveException e) {
      throw explain(e, current);
    }
  }

  @Override
  Format format(Password password, boolean readOnly) throws VaultException, IOException {
    String id = id();
    SealedCryptor cryptor;
    try {
      cryptor = slot(id).unlock(password, withCached(id));
    } catch (EnclaveException e) {
      throw explain(e, password);
    }
    if (!readOnly) {
      putBackLostRecords(id);
    }
    return format(cryptor);
  }

  /** Without the first record, the recovery key would open nothing. */
  private void putBackLostRecords(String id) {
    try {
      RosterFolder.in(path()).add(RosterFolder.in(home.vault(id)).read());
    } catch (IOException _) {
      // A full or read-only disk must not keep anyone from their files; the next unlock retries.
    }
  }

  private static Format format(SealedCryptor cryptor) {
    return new Format(
        cryptor, SHORTENING_THRESHOLD, /* sealsDirectoryIds= */ true, /* composesNames= */ false);
  }

  private static void store(DeviceHome home, Slot.Enrolment device, Set<RosterRecord> roster)
      throws VaultException {
    Path folder = home.vault(device.vaultId());
    try {
      RosterFolder.in(SafeFiles.createPrivateDirectories(folder)).add(roster);
      SafeFiles.replace(folder.resolve(SLOT_FILE), device.slot().encode());
    } catch (IOException e) {
      throw VaultException.cannot("save this device's keys in " + folder, e);
    }
  }

  private Set<RosterRecord> withCached(String id) throws IOException {
    Set<RosterRecord> all = new LinkedHashSet<>(records);
    all.addAll(RosterFolder.in(home.vault(id)).read());
    return all;
  }

  /** The hint only says which slot to try first; the slot itself pins the vault's id. */
  private Optional<String> enrolledId() {
    List<String> recorded = records.stream().map(RosterRecord::id).toList();
    Stream<String> hinted = Stream.ofNullable(hintedId).filter(recorded::contains);
    return Stream.of(hinted, recorded.stream(), Stream.ofNullable(hintedId))
        .flatMap(ids -> ids)
        .filter(id -> !Files.notExists(slotFile(id)))
        .findFirst();
  }

  private String id() throws VaultException {
    return enrolledId().orElseThrow(() -> notEnrolled("it has no keys for it in " + home.data()));
  }

  private Path slotFile(String id) {
    return home.vault(id).resolve(SLOT_FILE);
  }

  private Slot slot(String id) throws VaultException {
    try {
      return Slot.decode(SafeFiles.read(slotFile(id), MAX_FILE_SIZE));
    } catch (IOException e) {
      throw VaultException.cannot("read this device's keys in " + slotFile(id), e);
    } catch (EnclaveException e) {
      throw e.status() == EnclaveException.Status.TOO_NEW
          ? tooNew(path())
          : notEnrolled("its keys in " + slotFile(id) + " are damaged");
    }
  }

  private VaultException explain(EnclaveException e, Password tried) {
    return switch (e.status()) {
      case WRONG_SECRET -> wrongPassword(tried);
      case NOT_ENROLLED -> notEnrolled("the vault does not know its keys");
      case DAMAGED -> rosterDamaged();
      case TOO_NEW -> tooNew(path());
      default -> enclaveFailed(e);
    };
  }

  private VaultException rosterDamaged() {
    return damaged("a key record in its " + RosterFolder.NAME + " folder is missing or altered");
  }

  private VaultException notEnrolled(String why) {
    return new VaultException(
        Reason.NOT_ENROLLED,
        "This device is not enrolled in "
            + path()
            + ": "
            + why
            + ". A password alone does not open a sealed vault. Enrol this device with the"
            + " recovery key: `coffer recover`.");
  }

  private static VaultException enclaveFailed(EnclaveException e) {
    return new VaultException(
        e.status() == EnclaveException.Status.OUT_OF_MEMORY
            ? "There is not enough memory to check the password. Close some programs and try again."
            : "The enclave failed (" + e.status() + "). Run `coffer doctor`.");
  }

  private static byte[] hint(String id) {
    return ("{\"format\": " + FORMAT + ", \"id\": \"" + id + "\"}\n").getBytes(UTF_8);
  }

  /** Returns null for a hint that is missing or unreadable: the roster tells the same. */
  private static @Nullable String readHint(Path vault) throws VaultException {
    try {
      byte[] bytes = SafeFiles.read(vault.resolve(HINT_FILE), MAX_FILE_SIZE);
      JsonObject hint = JsonParser.parseString(new String(bytes, UTF_8)).getAsJsonObject();
      if (hint.has("format") && hint.get("format").getAsLong() > FORMAT) {
        throw tooNew(vault);
      }
      String id = hint.has("id") ? hint.get("id").getAsString() : "";
      return id.matches("[0-9a-f]{64}") ? id : null;
    } catch (IOException | RuntimeException _) {
      return null;
    }
  }
}
