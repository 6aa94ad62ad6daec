package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.attest.Policy.Term;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {
  private static final String HASH = "ab".repeat(32);

  @Test
  void itsBytesAreFixed() throws Exception {
    Policy policy =
        Policy.NONE
            .with(Term.SGX_TCB, "swhardeningneeded")
            .with(Term.SGX_MIN_VERSION, "2")
            .with(Term.SGX_MIN_VERSION, "3")
            .with(Term.SGX_SIGNER, "0x" + "AB:".repeat(31) + "AB");
    String stored =
        "{\"sgxMinVersion\":[\"3\"],\"sgxSigners\":[\""
            + HASH
            + "\"],\"sgxTcbStates\":[\"SWHardeningNeeded\"]}";
    assertThat(new String(policy.encode(), UTF_8)).isEqualTo(stored);
    assertThat(Policy.decode(stored.getBytes(UTF_8)).describe())
        .isEqualTo(policy.describe())
        .hasSize(3);
    assertThat(Policy.decode(Policy.NONE.encode()).isEmpty()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{}",
        "null",
        "[",
        "[[null,[]]]",
        "{\"later\":[\"1\"]}",
        "{\"tpmRoots\":[]}",
        "{\"tpmRoots\":[null]}",
        "{\"tpmRoots\":[\"AAAA\"]}",
        "{\"sgxMinVersion\":[\"3\"]}"
      })
  void whatItDoesNotUnderstandIsNeverTakenForNoPolicy(String stored) {
    assertThatThrownBy(() -> Policy.decode(stored.getBytes(UTF_8))).hasMessageContaining("Update");
  }

  @ParameterizedTest
  @CsvSource({
    "SGX_TCB, Revoked",
    "SGX_SIGNER, abab",
    "SGX_MIN_VERSION, -1",
    "TPM_PCR, 7",
    "TPM_PCR, 10=HASH"
  })
  void aValueOfAnotherShapeIsNamed(Term term, String value) {
    assertThatThrownBy(() -> Policy.NONE.with(term, value.replace("HASH", HASH)))
        .hasMessageStartingWith("Expected");
  }

  @Test
  void aConditionThatCouldNotApplyIsRefused() {
    assertThatThrownBy(() -> Policy.NONE.with(Term.TPM_PCR, "7=" + HASH).checked())
        .hasMessageContaining("--tpm-root");
  }

  @Test
  void rootsAreReadAsPeopleSaveThemAndRetiredByTheirHash(@TempDir Path folder) throws Exception {
    Workshop workshop = new Workshop(folder);
    workshop.sh("maker acme; openssl x509 -in acme/root.pem -outform DER -out root.der");
    String pem = new String(workshop.read("acme/roots.pem"), UTF_8);
    Policy both = roots(pem.getBytes(UTF_8));
    assertThat(both.describe()).hasSize(2);
    for (String saved :
        List.of(pem.replace("\n", "\r\n"), pem.strip(), "Our roots\n\n" + pem + "\n\n")) {
      assertThat(roots(saved.getBytes(UTF_8)).encode()).isEqualTo(both.encode());
    }
    for (byte[] wrong : List.of(new byte[0], workshop.read("acme/root.key"))) {
      assertThatThrownBy(() -> roots(wrong)).hasMessageContaining("not a file of certificates");
    }
    byte[] cut = pem.substring(0, pem.length() - 200).getBytes(UTF_8);
    assertThatThrownBy(() -> roots(cut)).hasMessageContaining("cut short");
    assertThat(roots(pem.getBytes(UTF_16)).encode()).isEqualTo(both.encode());
    assertThat(roots(("\uFEFF" + pem).getBytes(UTF_8)).encode()).isEqualTo(both.encode());

    String root =
        Certificates.fingerprint(Certificates.leading(workshop.read("root.der")).getFirst());
    assertThat(both.without(root.substring(0, 8)).encode())
        .isEqualTo(roots(workshop.read("acme/issuer.pem")).encode());
    assertThatThrownBy(() -> both.without(root.substring(0, 7))).hasMessageContaining("Nothing");
  }

  private static Policy roots(byte[] file) throws Refusal {
    return Policy.NONE.withCertificates(Term.TPM_ROOT, file);
  }
}
