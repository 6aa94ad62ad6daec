package coffer.vault;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.audit.Auditor;
import coffer.audit.Bundle;
import coffer.fs.CryptoFileSystem;
import coffer.fuzz.Target;
import coffer.sgx.EnclaveException;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import coffer.sgx.Slot;
import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import com.google.common.primitives.Bytes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.cryptomator.cryptolib.api.Masterkey;

/**
 * What is read before a vault is unlocked. The ECALL fuzzer goes behind the roster's signatures.
 */
public final class VaultTargets {
  private static final BaseEncoding BASE64 = BaseEncoding.base64Url().omitPadding();
  private static final Password PASSWORD = new Password("secret");
  private static final Masterkey KEY = new Masterkey(new byte[64]);
  private static final String BETWEEN = "\0next\0";

  // The least that scrypt can be asked for. No password fits it.
  private static final String KEY_FILE =
      """
      {"version":999,"scryptSalt":"AAAAAAAAAAA=","scryptCostParam":2,"scryptBlockSize":8,
      "primaryMasterKey":"%1$s","hmacMasterKey":"%1$s","versionMac":"%1$s"}\
      """
          .formatted(BaseEncoding.base64().encode(new byte[40]));

  private VaultTargets() {}

  public static List<Target> of(Specimen sealed, Path work) throws Exception {
    Path folder = Files.createDirectory(work.resolve("configs"));
    Path other = Files.createDirectory(work.resolve("keys"));
    Files.write(other.resolve(CryptomatorConfig.FILE), CryptomatorConfig.create(KEY));
    Roster roster = sealed.format.notary().roster();
    String id = roster.vaultId();
    byte[] slot = DeviceKeys.of(sealed.home, id).slot().encode();
    byte[] request = Slot.apply(Protection.SOFTWARE, PASSWORD, "new", id).request().bytes();
    byte[] first = roster.records().getFirst().bytes();
    byte[] between = BETWEEN.getBytes(UTF_8);
    return List.of(
        new Target(
            "vault.coffer",
            QUICK,
            List.of(VaultIdFile.encode(id)),
            input -> {
              Files.write(folder.resolve(VaultIdFile.FILE), input);
              return VaultIdFile.read(folder, false).isPresent();
            }),
        new Target("vault.cryptomator", QUICK, List.of(claims()), input -> config(input, folder)),
        new Target(
            "masterkey",
            QUICK,
            List.of(KEY_FILE.getBytes(UTF_8)),
            input -> keyFile(input, other, sealed.home)),
        new Target(
            "slot", QUICK, List.of(Arrays.copyOf(slot, slot.length - 32)), VaultTargets::slot),
        new Target(
            "roster-and-requests",
            QUICK,
            List.of(Bytes.concat(first, between, first, between, request)),
            input -> roster(input, id)),
        new Target(
            "recovery-key",
            QUICK,
            List.of(String.join(" ,1. ", RecoveryKey.of(KEY).words()).getBytes(UTF_8)),
            VaultTargets::words),
        new Target(
            "bundle",
            2 * SLOW,
            List.of(bundle(sealed)),
            input -> Bundle.parse(new String(input, UTF_8)).verify().envelopes() > 0));
  }

  /** A token's parts out of Base64, one on each line. */
  private static byte[] claims() {
    return Splitter.on('.')
        .splitToStream(new String(CryptomatorConfig.create(KEY), UTF_8))
        .map(part -> new String(BASE64.decode(part), ISO_8859_1).replace('\n', ' '))
        .collect(Collectors.joining("\n"))
        .getBytes(ISO_8859_1);
  }

  private static boolean config(byte[] input, Path vault) throws VaultException {
    List<String> parts = Splitter.on('\n').splitToList(new String(input, ISO_8859_1));
    String token =
        parts.stream()
            .map(part -> BASE64.encode(part.getBytes(ISO_8859_1)))
            .collect(Collectors.joining("."));
    CryptomatorConfig config =
        CryptomatorConfig.parse(parts.size() == 1 ? input : token.getBytes(UTF_8), vault);
    var _ = config.isSignedBy(KEY);
    assert vault.equals(vault.resolve(config.keyFile()).normalize().getParent());
    return true;
  }

  /** Accepted once the password has been stretched and tried. */
  private static boolean keyFile(byte[] input, Path vault, DeviceHome home) throws Exception {
    Files.write(vault.resolve(CryptomatorConfig.KEY_FILE), input);
    try {
      ((CryptomatorVault) Vault.at(vault, home)).recoveryKey(PASSWORD).close();
    } catch (VaultException e) {
      return e.reason() == VaultException.Reason.WRONG_SECRET;
    }
    throw new AssertionError("It opened");
  }

  private static boolean slot(byte[] input) {
    byte[] stored = Bytes.concat(input, Hashing.sha256().hashBytes(input).asBytes());
    try {
      assert Arrays.equals(Slot.decode(stored).encode(), stored);
      return true;
    } catch (EnclaveException _) {
      return false;
    }
  }

  private static boolean roster(byte[] input, String id) {
    List<RosterRecord> records = new ArrayList<>();
    for (String part : Splitter.on(BETWEEN).split(new String(input, ISO_8859_1))) {
      Request.of(part.getBytes(ISO_8859_1)).ifPresent(Request::code);
      RosterRecord.of(part.getBytes(ISO_8859_1)).ifPresent(records::add);
    }
    try {
      assert Roster.verify(id, records).members().size() == 2;
      return true;
    } catch (EnclaveException _) {
      return false;
    }
  }

  private static boolean words(byte[] input) {
    try (RecoveryKey key = RecoveryKey.parse(new String(input, UTF_8))) {
      return !key.words().isEmpty();
    } catch (ParseException _) {
      return false;
    }
  }

  private static byte[] bundle(Specimen sealed) throws Exception {
    try (CryptoFileSystem fs = sealed.open(true)) {
      return new Auditor(fs).bundle().toJson().getBytes(UTF_8);
    }
  }
}
