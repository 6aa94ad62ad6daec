package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.attest.Evidence.Kind;
import coffer.attest.Finding.State;
import coffer.attest.Policy.Term;
import coffer.sgx.internal.TpmChip;
import com.google.common.collect.Iterables;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The whole exchange, against swtpm. */
class TpmEvidenceTest {
  private static final String REQUEST = "12".repeat(32);
  private static final String MEMBER = "34".repeat(32);
  private static final String ZEROS = "00".repeat(32);

  private static Workshop workshop;
  private static TpmChip chip;
  private static TpmChip sibling;

  private final MemoryStore shared = new MemoryStore();
  private final MemoryStore approver = new MemoryStore();
  private final Applicant applicant = new Applicant(REQUEST, shared, new MemoryStore());
  private Policy policy;
  private Instant now = Instant.now();

  @BeforeAll
  static void manufacture(@TempDir Path folder) throws Exception {
    workshop = new Workshop(folder);
    workshop.sh("maker acme; maker other; manufacture a acme; manufacture b acme; cp -r b c");
    chip = workshop.powerOn("a");
    sibling = workshop.powerOn("b");
  }

  @AfterAll
  static void powerOff() {
    workshop.close();
  }

  @BeforeEach
  void trust() throws Exception {
    policy = trusting("acme/roots.pem");
  }

  @Test
  void aChipIsOnlyClaimedUntilItHasAnswered() throws Exception {
    assertThat(demand().state()).isEqualTo(State.NONE);
    String name = applicant.offerTpm(chip);
    assertThat(examiner().look(REQUEST).line()).startsWith("Claimed, NOT proved").contains(name);
    assertThat(applicant.answer(chip)).isZero();

    assertThat(demand().state()).isEqualTo(State.CHALLENGED);
    assertThat(demand().proved()).isNull();
    assertThat(examiner().recall(MEMBER)).isEmpty();
    assertThat(applicant.answer(chip)).isOne();
    assertThat(applicant.answer(chip)).isZero();

    Finding finding = demand();
    assertThat(finding.line()).startsWith("Proved: TPM " + name).contains("CN=acme");
    assertThat(finding.proved().tpm().pcrs()).hasSize(15).containsEntry(7, ZEROS);
    assertThat(examiner().recall(MEMBER)).contains(finding.adding("That was when it joined."));
    policy = trusting("other/roots.pem");
    assertThat(examiner().recall(MEMBER).orElseThrow().line()).startsWith("Proved, but REFUSED");
    workshop.sh(
        "use_tpm a; [[ -z $(tpm2_getcap handles-transient; tpm2_getcap handles-loaded-session) ]]");
  }

  @Test
  void eachExaminerNeedsAnAnswerOfItsOwn() throws Exception {
    exchange(chip);
    var second = new Examiner(policy, shared, new MemoryStore(), Dcap.installed(), now);
    assertThat(second.demand(REQUEST, MEMBER).state()).isEqualTo(State.CHALLENGED);
    applicant.answer(chip);
    assertThat(second.demand(REQUEST, MEMBER).state()).isEqualTo(State.PROVED);
  }

  @Test
  void anUnknownRootGetsNoChallenge() throws Exception {
    applicant.offerTpm(chip);
    for (String roots : List.of("other/roots.pem", "acme/root.pem")) { // The chip lacks the issuer.
      policy = trusting(roots);
      refused("no trusted root", "CN=acme issuer");
    }
    assertThat(Evidence.on(shared, REQUEST, Kind.TPM_CHALLENGE)).isEmpty();
  }

  @Test
  void aCertificateOfAnythingElseIsRefused() throws Exception {
    applicant.offerTpm(chip);
    workshop.sh(
        "openssl req -x509 -key other/root.key -CA acme/issuer.pem -CAkey acme/issuer.key -subj"
            + " /CN=server -addext basicConstraints=CA:FALSE -outform DER -out server.der");
    replace(Kind.TPM_OFFER, "certificate", workshop.read("server.der"));
    refused("not that of a TPM");
  }

  @Test
  void anotherChipCannotAnswer() throws Exception {
    applicant.offerTpm(chip);
    demand();
    assertThatThrownBy(() -> applicant.answer(sibling)).hasMessageContaining("not the chip");
    assertThat(demand().state()).isEqualTo(State.CHALLENGED);
  }

  @Test
  void aDamagedChallengeIsNoFailureOnceAnotherHasBeenAnswered() throws Exception {
    String name = applicant.offerTpm(chip);
    demand();
    Evidence challenge = only(Kind.TPM_CHALLENGE);
    byte[] damaged = challenge.part("credential").clone();
    damaged[9] ^= 1;
    challenge.with("credential", damaged).putOn(shared);

    assertThat(applicant.answer(chip)).isOne();
    assertThat(applicant.answer(chip)).isZero();
    assertThat(demand().state()).isEqualTo(State.PROVED);
    assertThat(applicant.chip()).hasValue(name);
  }

  @Test
  void aChipCannotVouchForAnothersKey() throws Exception {
    applicant.offerTpm(chip);
    replace(Kind.TPM_OFFER, "key", sibling.offer(REQUEST).get("key"));
    demand();
    byte[] credential = only(Kind.TPM_CHALLENGE).part("credential");
    assertThat(chip.answer(REQUEST, credential)).isEmpty();
    assertThat(sibling.answer(REQUEST, credential)).isEmpty();
  }

  @Test
  void anotherChipsQuoteIsRefusedEvenOverTheRightSecret() throws Exception {
    applicant.offerTpm(chip);
    demand();
    byte[] secret = Evidence.on(approver, REQUEST, Kind.TPM_SECRET).getFirst().part("secret");
    Evidence offer = Evidence.of(Kind.TPM_OFFER, REQUEST, sibling.offer(REQUEST));
    var key = Endorsement.in(offer).certificate().getPublicKey();
    answerWith(
        sibling.answer(REQUEST, Credential.make(key, AttestationKey.in(offer).name(), secret)));
    refused("no quote by the TPM that it offered");
  }

  @Test
  void aKeyThatCouldSignAnythingIsRefused() throws Exception {
    applicant.offerTpm(chip);
    workshop.sh(
        "use_tpm a; tpm2_createprimary -C e -G ecc256:ecdsa-sha256:null -o loose.pub -a"
            + " 'fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|sign';"
            + " tpm2_flushcontext -t");
    replace(Kind.TPM_OFFER, "key", workshop.read("loose.pub"));
    refused("sign anything");
  }

  @Test
  void aReplayedQuoteIsRefusedAndTheNextTryGetsAFreshOne() throws Exception {
    exchange(chip);
    Evidence old = only(Kind.TPM_ANSWER);
    Evidence first = only(Kind.TPM_CHALLENGE);
    now = now.plus(Duration.ofDays(8));
    assertThat(demand().state()).isEqualTo(State.CHALLENGED);
    first.takeOff(shared);
    old.with("challenge", only(Kind.TPM_CHALLENGE).hash()).putOn(shared);
    refused("not made for this request and this challenge");

    assertThat(demand().state()).isEqualTo(State.CHALLENGED);
    applicant.answer(chip);
    assertThat(demand().state()).isEqualTo(State.PROVED);
  }

  @Test
  void anOfferForAnotherRequestCannotBeAnswered() throws Exception {
    String another = "56".repeat(32);
    Evidence.of(Kind.TPM_OFFER, REQUEST, chip.offer(another)).putOn(shared);
    demand();
    answerWith(chip.answer(another, only(Kind.TPM_CHALLENGE).part("credential")));
    refused("not made for this request");
  }

  @Test
  void thePolicysPcrsHaveToBeTheQuotedOnes() throws Exception {
    workshop.sh("use_tpm b; tpm2_pcrextend 7:sha256=" + ZEROS);
    policy = policy.with(Term.TPM_PCR, "7=" + ZEROS).with(Term.TPM_PCR, "0=" + ZEROS);
    Finding finding = exchange(sibling);
    assertThat(finding.line()).startsWith("Proved, but REFUSED").contains("Its PCR 7 is f5a5fd42");
    assertThat(examiner().recall(MEMBER)).isEmpty();

    shared.files.clear();
    applicant.answer(sibling); // It puts its offer back.
    policy = policy.with(Term.TPM_PCR, "7=" + finding.proved().tpm().pcrs().get(7));
    demand();
    applicant.answer(sibling);
    assertThat(demand().state()).isEqualTo(State.PROVED);

    for (Evidence answer : Evidence.on(shared, REQUEST, Kind.TPM_ANSWER)) {
      answer.takeOff(shared);
      answer.with("pcrs", new byte[15 * 32]).putOn(shared);
    }
    refused("not those that it quoted");
  }

  @Test
  void noDamageToAnAnswerOrAnOfferPassesOrThrows() throws Exception {
    exchange(chip);
    var parts =
        Map.of(
            Kind.TPM_ANSWER,
            List.of("quote", "signature", "pcrs"),
            Kind.TPM_OFFER,
            List.of("certificate", "key"));
    for (var each : parts.entrySet()) {
      for (String part : each.getValue()) {
        byte[] whole = only(each.getKey()).part(part);
        for (int at = 0; at < whole.length; at += 1 + at / 8) {
          byte[] changed = whole.clone();
          changed[at] ^= (byte) 0x80;
          for (byte[] damaged : List.of(changed, Arrays.copyOf(whole, at))) {
            replace(each.getKey(), part, damaged);
            assertThat(examiner().look(REQUEST).proved()).as("%s %d", part, at).isNull();
          }
        }
        replace(each.getKey(), part, whole);
      }
    }
    for (String junk :
        List.of("", "null", "[1]", "{\"kind\":null}", "{\"a\":{}}", "[[null,1]]", "{")) {
      shared.put(REQUEST + junk, junk.getBytes(UTF_8));
    }
    assertThat(demand().state()).isEqualTo(State.PROVED);
  }

  @Test
  void eachKindOfEndorsementKeyServesAndTheChipMayHoldItsIssuer() throws Exception {
    TpmChip changing = workshop.powerOn("c");
    workshop.sh("use_tpm c; tpm2_nvundefine -C p 0x01c00002");
    assertThat(exchange(changing).state()).as("P-384").isEqualTo(State.PROVED);

    workshop.sh(
        """
        use_tpm c
        tpm2_createek -G ecc -c ek -f pem -u ek.pem; tpm2_flushcontext -t
        openssl x509 -new -force_pubkey ek.pem -subj /CN=c -CA acme/issuer.pem -CAkey acme/issuer.key \
          -extfile <(echo extendedKeyUsage=2.23.133.8.1) -outform DER -out ek.der
        openssl x509 -in acme/issuer.pem -outform DER -out issuer.der
        store() { truncate -s 700 $2; tpm2_nvdefine -s 700 $1; tpm2_nvwrite -C o -i $2 $1; }
        store 0x01c0000a ek.der; store 0x01c00100 issuer.der
        """);
    shared.files.clear();
    now = Instant.now(); // Or the certificate would be from the future.
    policy = trusting("acme/root.pem");
    var anew = new Applicant(REQUEST, shared, new MemoryStore());
    anew.offerTpm(changing);
    demand();
    anew.answer(changing);
    assertThat(demand().line()).as("P-256").startsWith("Proved:").contains("CN=acme root");

    workshop.sh("use_tpm c; tpm2_changeauth -c endorsement secret");
    assertThatThrownBy(() -> anew.offerTpm(changing)).hasMessageContaining("endorsement password");
    workshop.sh("use_tpm c; tpm2_nvundefine 0x01c0000a; tpm2_nvundefine -C p 0x01c00016");
    assertThatThrownBy(() -> anew.offerTpm(changing))
        .hasMessageContaining("no endorsement certificate");
  }

  @Test
  void aChipWithoutTheCurveQuotesWithRsa() throws Exception {
    workshop.sh(
        """
        cat >wire.py <<'END'
        import socket, sys
        while c := sys.stdin.buffer.read(10):
            c += sys.stdin.buffer.read(int.from_bytes(c[2:6], "big") - 10)
            with socket.socket(socket.AF_UNIX) as chip:
                chip.connect(sys.argv[1])
                chip.sendall(c.replace(bytes.fromhex("0018000b0003"), bytes.fromhex("0018000b007f")))
                sys.stdout.buffer.write(chip.recv(4096))
                sys.stdout.buffer.flush()
        END
        """);
    Path socket = Path.of(chip.tcti().substring("swtpm:path=".length()));
    Path wire = socket.getParent().resolveSibling("wire.py");
    Finding finding = exchange(new TpmChip("cmd:exec /usr/bin/python3 -IS " + wire + " " + socket));
    assertThat(finding.state()).isEqualTo(State.PROVED);
    assertThat(only(Kind.TPM_ANSWER).part("signature")).hasSizeGreaterThan(256);
  }

  private Finding exchange(TpmChip with) throws Exception {
    applicant.offerTpm(with);
    demand();
    applicant.answer(with);
    return demand();
  }

  private void refused(String... words) throws Exception {
    assertThat(demand().line()).startsWith("REFUSED").contains(words);
  }

  private Finding demand() throws Exception {
    return examiner().demand(REQUEST, MEMBER);
  }

  private Examiner examiner() {
    return new Examiner(policy, shared, approver, Dcap.installed(), now);
  }

  private Evidence only(Kind kind) throws Exception {
    return Iterables.getOnlyElement(Evidence.on(shared, REQUEST, kind));
  }

  private void replace(Kind kind, String part, byte[] bytes) throws Exception {
    Evidence before = only(kind);
    before.takeOff(shared);
    before.with(part, bytes).putOn(shared);
  }

  private void answerWith(Map<String, byte[]> parts) throws Exception {
    assertThat(parts).isNotEmpty();
    Evidence.of(Kind.TPM_ANSWER, REQUEST, parts)
        .with("challenge", only(Kind.TPM_CHALLENGE).hash())
        .putOn(shared);
  }

  private static Policy trusting(String roots) throws Exception {
    return Policy.NONE.withCertificates(Term.TPM_ROOT, workshop.read(roots));
  }
}
