package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.attest.Finding.State;
import coffer.attest.Policy.Term;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real verifier and the policy, on quotes that quotes.py signs under a root of its own. */
class SgxEvidenceTest {
  private static final String REQUEST = "12".repeat(32);
  private static final String MEASUREMENT = "aa".repeat(32);
  private static final String SIGNER = "bb".repeat(32);

  private static Workshop workshop;

  private final MemoryStore shared = new MemoryStore();
  private Dcap verifier = new Dcap(Workshop.CHECKOUT.resolve("dcap/target/coffer-dcap"));
  private Instant now = Instant.now();
  private Policy rooted;
  private Policy measured;

  @BeforeAll
  static void make(@TempDir Path folder) throws Exception {
    workshop = new Workshop(folder);
    workshop.sh(
        """
        quotes ours REQUEST good debug,flags=7 old,version=2 next,measurement=NEXT \
          other,measurement=NEXT,product=2 stranger,measurement=NEXT,signer=NEXT stale,tcb=OutOfDate \
          broken,tcb=Revoked stolen,revoked=yes unlabelled,label=
        quotes ours NEXT replayed
        quotes theirs REQUEST good
        """
            .replace("REQUEST", REQUEST)
            .replace("NEXT", "dd".repeat(32)));
  }

  @BeforeEach
  void trust() throws Exception {
    assumeTrue(verifier.isThere(), "needs the verifier that scripts/build-dcap builds");
    rooted = Policy.NONE.withCertificates(Term.SGX_ROOT, workshop.read("ours/root.pem"));
    measured = rooted.with(Term.SGX_MEASUREMENT, MEASUREMENT);
  }

  @Test
  void aPermittedEnclaveIsProved() throws Exception {
    Finding finding = examine("ours/good", measured);
    assertThat(finding.line()).startsWith("Proved: SGX enclave aaaa").contains("NOT Intel's");
    assertThat(finding.proved().sgx())
        .usingRecursiveComparison()
        .ignoringFields("root")
        .isEqualTo(new Proof.Sgx(MEASUREMENT, SIGNER, 1, 3, "UpToDate", List.of(), null));
  }

  @ParameterizedTest
  @CsvSource({
    "ours/debug, Debug mode",
    "ours/broken, Revoked",
    "ours/stolen, Revoked",
    "ours/replayed, not made for this request",
    "ours/unlabelled, not made for this request",
    "theirs/good, does not verify"
  })
  void noPolicyTakesThese(String name, String words) throws Exception {
    Policy widest = measured.with(Term.SGX_SIGNER, SIGNER).with(Term.SGX_TCB, "OutOfDate");
    assertThat(examine(name, widest).line()).startsWith("REFUSED").contains(words);
  }

  @Test
  void intelsRootIsTheOnlyOneUnlessThePolicyNamesAnother() throws Exception {
    for (Policy policy : List.of(Policy.NONE, Policy.NONE.with(Term.SGX_SIGNER, SIGNER))) {
      assertThat(examine("ours/good", policy).line()).startsWith("REFUSED").contains("not verify");
    }
  }

  @Test
  void anEnclaveThatNobodyHasPermittedIsOnlyAClaim() throws Exception {
    Finding finding = examine("ours/stranger", rooted);
    assertThat(finding.line()).startsWith("Claimed, NOT proved").contains("signer dddd");
    assertThat(finding.proved()).isNull();
  }

  @Test
  void aVersionIsPermittedAndRetiredByItsMeasurement() throws Exception {
    refusedByPolicy("ours/next", measured, "neither its measurement");
    Policy both = measured.with(Term.SGX_MEASUREMENT, "dd".repeat(32));
    assertThat(examine("ours/next", both).state()).isEqualTo(State.PROVED);
    refusedByPolicy("ours/good", both.without("aaaaaaaa"), "neither its measurement");
  }

  @Test
  void aSignerCountsForCoffersProductFromTheLowestVersion() throws Exception {
    Policy signed = rooted.with(Term.SGX_SIGNER, SIGNER).with(Term.SGX_MIN_VERSION, "3");
    assertThat(examine("ours/next", signed).state()).isEqualTo(State.PROVED);
    refusedByPolicy("ours/other", signed, "product 2");
    refusedByPolicy("ours/stranger", signed, "of its signer, dddd");
    refusedByPolicy("ours/old", signed, "version 3 or later");
  }

  @Test
  void aPlatformThatIsBehindHasToBePermitted() throws Exception {
    refusedByPolicy("ours/stale", measured, "platform OutOfDate");
    Finding finding = examine("ours/stale", measured.with(Term.SGX_TCB, "outofdate"));
    assertThat(finding.state()).isEqualTo(State.PROVED);
    assertThat(finding.proved().sgx().advisories()).containsExactly("TEST-SA-1");
  }

  @Test
  void collateralExpires() throws Exception {
    now = now.plus(Duration.ofDays(31));
    assertThat(examine("ours/good", measured).line())
        .startsWith("REFUSED")
        .containsIgnoringCase("expired");
  }

  @Test
  void anAlteredQuoteOrStatementIsRefused() throws Exception {
    byte[] quote = workshop.read("ours/good.quote");
    byte[] collateral = workshop.read("ours/good.json");
    // In the header, the report, its signature, the key, and the quoting enclave's report.
    for (int at : new int[] {0, 112, 306, 440, 510, 700, 960}) {
      byte[] changed = quote.clone();
      changed[at] ^= 1;
      for (byte[] damaged : List.of(changed, Arrays.copyOf(quote, at))) {
        assertThat(examine(damaged, collateral, measured).line()).startsWith("REFUSED");
      }
    }
    String flattered =
        new String(workshop.read("ours/stale.json"), UTF_8).replace("OutOfDate", "UpToDate");
    assertThat(
            examine(workshop.read("ours/stale.quote"), flattered.getBytes(UTF_8), measured).line())
        .contains("Signature is invalid");
  }

  @Test
  void withoutCollateralOrTheVerifierItIsOnlyAClaim() throws Exception {
    Applicant applicant = new Applicant(REQUEST, shared, new MemoryStore());
    assertThatThrownBy(() -> applicant.offerCollateral(workshop.read("ours/good.json")))
        .hasMessageContaining("no SGX quote");
    applicant.offerQuote(workshop.read("ours/good.quote"));
    assertThatThrownBy(() -> applicant.offerCollateral(workshop.read("ours/root.pem")))
        .hasMessageContaining("not SGX collateral");
    assertThat(look(measured).line()).startsWith("Claimed").contains("--sgx-collateral");

    verifier = new Dcap(Path.of("/nonexistent"));
    assertThat(examine("ours/good", measured).line()).startsWith("Claimed").contains("build-dcap");
  }

  private void refusedByPolicy(String name, Policy policy, String words) throws Exception {
    assertThat(examine(name, policy).line()).startsWith("Proved, but REFUSED").contains(words);
  }

  private Finding examine(String name, Policy policy) throws Exception {
    return examine(workshop.read(name + ".quote"), workshop.read(name + ".json"), policy);
  }

  private Finding examine(byte[] quote, byte[] collateral, Policy policy) throws Exception {
    shared.files.clear();
    Applicant applicant = new Applicant(REQUEST, shared, new MemoryStore());
    applicant.offerQuote(quote);
    applicant.offerCollateral(collateral);
    return look(policy);
  }

  private Finding look(Policy policy) throws Exception {
    return new Examiner(policy, shared, new MemoryStore(), verifier, now).look(REQUEST);
  }
}
