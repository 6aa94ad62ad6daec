package coffer.attest;

import static coffer.fuzz.Target.QUICK;
import static coffer.fuzz.Target.SLOW;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.attest.Evidence.Kind;
import coffer.attest.Finding.State;
import coffer.attest.Policy.Term;
import coffer.fuzz.Target;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.ECPublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** A board's attestation policy, and what a stranger can put beside a request. */
public final class EvidenceTargets {
  /** What it is given, it holds under every name. */
  private record Planted(List<byte[]> files) implements EvidenceStore {
    Planted() {
      this(new ArrayList<>());
    }

    @Override
    public List<byte[]> read(String prefix) {
      return List.copyOf(files);
    }

    @Override
    public void put(String name, byte[] bytes) {
      files.add(bytes);
    }

    @Override
    public void remove(String prefix) {}
  }

  private static final Path ROOT = Path.of(System.getProperty("coffer.root"));
  private static final Dcap VERIFIER = new Dcap(ROOT.resolve("dcap/target/coffer-dcap"));
  private static final HexFormat HEX = HexFormat.of();
  private static final String REQUEST = "12".repeat(32);
  private static final byte[] SECRET = new byte[32];
  private static final byte[] PCRS = new byte[64];
  private static final byte[] SIZE_32 = {0, 32};
  private static final String MAKE =
      """
      source "$0/tpms.sh"; maker acme
      openssl req -x509 -key acme/root.key -CA acme/issuer.pem -CAkey acme/issuer.key -subj /CN=chip \
        -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=2.23.133.8.1 -outform DER \
        -set_serial "0x$1" -out ek
      openssl pkcs8 -topk8 -nocrypt -in acme/issuer.key -outform DER -out issuer
      /usr/bin/python3 -B "$0/quotes.py" sgx "$1" good
      """;

  private final Path folder;
  private final Policy policy;
  private final KeyPair signer;
  private final Evidence offer;

  private EvidenceTargets(Path folder) throws Exception {
    this.folder = Files.createDirectory(folder);
    String scripts = ROOT + "/cryptofs/src/test/resources/coffer/attest";
    Process made =
        new ProcessBuilder("bash", "-ec", MAKE, scripts, REQUEST)
            .directory(folder.toFile())
            .inheritIO()
            .start();
    int status = made.waitFor();
    assert status == 0;
    policy =
        Policy.NONE
            .withCertificates(Term.TPM_ROOT, read("acme/roots.pem"))
            .withCertificates(Term.SGX_ROOT, read("sgx/root.pem"))
            .with(Term.SGX_MEASUREMENT, "aa".repeat(32));
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    signer = generator.generateKeyPair();
    var point = ((ECPublicKey) signer.getPublic()).getW();
    byte[] key =
        Bytes.concat(
            HEX.parseHex("00580023000b00050472000000100018000b00030010"),
            SIZE_32,
            Credential.padded(point.getAffineX(), 32),
            SIZE_32,
            Credential.padded(point.getAffineY(), 32));
    offer = Evidence.of(Kind.TPM_OFFER, REQUEST, Map.of("certificate", read("ek"), "key", key));
  }

  public static List<Target> of(Path work) throws Exception {
    return new EvidenceTargets(work.resolve("evidence")).all();
  }

  private List<Target> all() throws Exception {
    Policy small =
        Policy.NONE
            .with(Term.SGX_SIGNER, "5".repeat(64))
            .with(Term.SGX_MIN_VERSION, "3")
            .with(Term.SGX_TCB, "OutOfDate");
    List<byte[]> policies =
        List.of(small.encode(), policy.with(Term.TPM_PCR, "7=" + "4".repeat(64)).encode());
    List<Target> targets = new ArrayList<>();
    targets.add(new Target("attestation-policy", QUICK, policies, EvidenceTargets::policy));
    byte[] file = stored(offer.with("aLaterPart", new byte[48]));
    targets.add(new Target("evidence", QUICK, List.of(file), this::evidence));
    byte[] unsigned = Endorsement.in(offer).certificate().getTBSCertificate();
    targets.add(new Target("tpm-certificate", QUICK / 3, List.of(unsigned), this::certificate));
    targets.add(new Target("tpm-key", QUICK / 3, List.of(offer.part("key")), this::key));
    targets.add(new Target("tpm-quote", QUICK, List.of(tpmQuote()), this::tpmQuote));
    if (VERIFIER.isThere()) {
      targets.add(new Target("sgx-quote", SLOW, List.of(read("sgx/good.quote")), this::sgxQuote));
    } else {
      System.out.println("Skipping SGX quotes: needs the verifier that scripts/build-dcap builds");
    }
    return targets;
  }

  private static boolean policy(byte[] input) {
    try {
      Policy found = Policy.decode(input);
      assert Arrays.equals(found.encode(), input) && found.describe().isEmpty() == found.isEmpty();
      return !found.isEmpty();
    } catch (Refusal _) {
      return false;
    }
  }

  /** Taken means challenged. No file alone proves a TPM. */
  private boolean evidence(byte[] file) throws Exception {
    EvidenceStore shared = new Planted();
    shared.put("", file);
    Finding finding = examiner(shared).demand(REQUEST, REQUEST);
    assert finding.proved() == null && finding.line().matches("[ -~]+") : finding;
    return finding.state() == State.CHALLENGED;
  }

  private boolean key(byte[] input) throws Exception {
    return evidence(stored(offer.with("key", input)));
  }

  /** The maker signs whatever it is given. */
  private boolean certificate(byte[] unsigned) throws Exception {
    Signature signing = Signature.getInstance("SHA256withECDSA");
    signing.initSign(
        KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(read("issuer"))));
    signing.update(unsigned);
    byte[] signature = signing.sign();
    byte[] body =
        Bytes.concat(
            unsigned,
            HEX.parseHex("300a06082a8648ce3d04030203"), // ECDSA with SHA-256, then a bit string.
            new byte[] {(byte) (signature.length + 1), 0},
            signature);
    byte[] whole = Bytes.concat(HEX.parseHex("3082%04x".formatted(body.length & 0xffff)), body);
    return evidence(stored(offer.with("certificate", whole)));
  }

  /** Over the PCRs 0 and 1. */
  private static byte[] tpmQuote() {
    byte[] bound =
        Bytes.concat("coffer/1 tpm quote".getBytes(UTF_8), HEX.parseHex(REQUEST), SECRET);
    return Bytes.concat(
        HEX.parseHex("ff54434780180022"),
        new byte[0x22], // The signer's name.
        SIZE_32,
        Hashing.sha256().hashBytes(bound).asBytes(),
        new byte[25],
        HEX.parseHex("00000001000b03030000"),
        SIZE_32,
        Hashing.sha256().hashBytes(PCRS).asBytes());
  }

  private boolean tpmQuote(byte[] quote) throws Exception {
    Signature signing = Signature.getInstance("SHA256withECDSAinP1363Format");
    signing.initSign(signer.getPrivate());
    signing.update(quote);
    byte[] pair = signing.sign();
    byte[] signature =
        Bytes.concat(
            HEX.parseHex("0018000b"),
            SIZE_32,
            Arrays.copyOf(pair, 32),
            SIZE_32,
            Arrays.copyOfRange(pair, 32, 64));
    var parts = Map.of("quote", quote, "signature", signature, "pcrs", PCRS);
    try {
      var pcrs =
          AttestationKey.in(offer)
              .verify(Evidence.of(Kind.TPM_ANSWER, REQUEST, parts), REQUEST, SECRET);
      assert pcrs.size() == 2;
      return true;
    } catch (Refusal _) {
      return false;
    }
  }

  /** Taken means decoded, since nothing signs a changed quote again. */
  private boolean sgxQuote(byte[] quote) throws Exception {
    EvidenceStore shared = new Planted();
    Applicant applicant = new Applicant(REQUEST, shared, new Planted());
    applicant.offerQuote(quote);
    applicant.offerCollateral(read("sgx/good.json"));
    Finding finding = examiner(shared).look(REQUEST);
    assert !finding.detail().contains("The verifier failed on its SGX quote") : finding;
    if (finding.proved() != null) {
      int signed = 48 + 384; // The header and the report.
      assert Arrays.equals(quote, 0, signed, read("sgx/good.quote"), 0, signed);
    }
    return !finding.detail().contains("decode quote");
  }

  private Examiner examiner(EvidenceStore shared) {
    return new Examiner(policy, shared, new Planted(), VERIFIER, Instant.now());
  }

  private static byte[] stored(Evidence evidence) throws Exception {
    Planted store = new Planted();
    evidence.putOn(store);
    return store.files.getFirst();
  }

  private byte[] read(String file) throws Exception {
    return Files.readAllBytes(folder.resolve(file));
  }
}
