package coffer.vault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.Tree;
import coffer.sgx.Password;
import coffer.vault.VaultException.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.cryptomator.cryptolib.api.CryptorProvider.Scheme;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CryptomatorRefusalsTest {
  private static final String KEY_ID = "masterkeyfile:masterkey.cryptomator";

  @TempDir private Path scratch;
  private Oracle oracle;
  private Path config;

  @BeforeEach
  void create() throws Exception {
    oracle = new Oracle(scratch.resolve("vault"), "secret");
    oracle.create(Scheme.SIV_GCM, 220);
    config = oracle.vault().resolve("vault.cryptomator");
  }

  @ParameterizedTest
  @ValueSource(ints = {256, 384, 512})
  void everyHmacIsAcceptedAlsoWithPadding(int bits) throws Exception {
    sign(bits, KEY_ID, 8, "SIV_GCM");
    try (Tree tree = unlock()) {
      assertThat(tree.list("")).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "hub+https://hub.example.org/api/vaults/1, 8, SIV_GCM, FAILED, Open it in Cryptomator",
    "masterkeyfile:../masterkey.cryptomator, 8, SIV_GCM, DAMAGED, not a file in the vault",
    "masterkeyfile:/etc/passwd, 8, SIV_GCM, DAMAGED, not a file in the vault",
    "masterkeyfile:masterkey.cryptomator, 9, SIV_GCM, FAILED, Upgrade Coffer",
    "masterkeyfile:masterkey.cryptomator, 8, SIV_NEXT, FAILED, Upgrade Coffer"
  })
  void otherConfigsSayWhatToDo(String keyId, int format, String combo, Reason reason, String advice)
      throws Exception {
    sign(256, keyId, format, combo);
    assertRefused(reason, advice);
  }

  @Test
  void anOlderFormatSaysHowToUpgrade() throws Exception {
    Files.delete(config);
    assertRefused(Reason.DAMAGED, "vault.cryptomator is missing");
    edit(oracle.keyFile(), "\"version\": 999", "\"version\": 7");
    assertRefused(Reason.FAILED, "Unlock it once in a current Cryptomator");
  }

  @Test
  void anAlteredConfigIsDamageAndNotAWrongPassword() throws Exception {
    sign(256, KEY_ID, 8, "SIV_GCM");
    edit(config, base64(claims(8, "SIV_GCM")), base64(claims(8, "SIV_CTRMAC")));
    assertRefused(Reason.DAMAGED, "was altered");
    Files.writeString(config, "nonsense");
    assertRefused(Reason.DAMAGED, "unreadable");
  }

  @Test
  void aKeyFileCannotAskForAnyAmountOfMemory() throws Exception {
    edit(oracle.keyFile(), ": " + Oracle.SCRYPT_COST, ": 1073741824");
    assertRefused(Reason.DAMAGED, "256 MiB");
    edit(oracle.keyFile(), ": 1073741824", ": 1000");
    assertRefused(Reason.DAMAGED, "unreadable");
  }

  private void assertRefused(Reason reason, String advice) {
    assertThatThrownBy(this::unlock)
        .hasMessageContaining(advice)
        .hasFieldOrPropertyWithValue("reason", reason);
  }

  private Tree unlock() throws VaultException {
    Vault vault = Vault.at(oracle.vault(), DeviceHome.under(scratch.resolve("home")));
    return new Tree(vault.unlock(new Password("secret"), true, _ -> {}));
  }

  private void sign(int bits, String keyId, int format, String combo) throws Exception {
    String header = "{\"kid\":\"%s\",\"alg\":\"HS%d\"}".formatted(keyId, bits);
    String signed = base64(header) + "." + base64(claims(format, combo));
    Mac mac = Mac.getInstance("HmacSHA" + bits);
    mac.init(new SecretKeySpec(oracle.key().getEncoded(), mac.getAlgorithm()));
    byte[] signature = mac.doFinal(signed.getBytes(UTF_8));
    Files.writeString(config, signed + "." + Base64.getUrlEncoder().encodeToString(signature));
  }

  private static String claims(int format, String combo) {
    return "{\"format\":%d,\"cipherCombo\":\"%s\",\"shorteningThreshold\":220}"
        .formatted(format, combo);
  }

  private static String base64(String text) {
    return Base64.getUrlEncoder().encodeToString(text.getBytes(UTF_8));
  }

  private static void edit(Path file, String from, String to) throws Exception {
    assertThat(Files.readString(file)).contains(from);
    Files.writeString(file, Files.readString(file).replace(from, to));
  }
}
