package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import coffer.sgx.internal.Messages;
import com.google.common.io.BaseEncoding;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.reflect.TypeToken;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * What a new device has to prove. One that names both a TPM's roots and an enclave takes either.
 * Its changes return a copy.
 */
public final class Policy {
  /** What a policy names, each any number of times unless it says otherwise. */
  public enum Term {
    /** A certificate, in Base64 of DER. */
    TPM_ROOT("tpmRoots", Policy::isCertificate),
    /** Several values for one PCR are alternatives. */
    TPM_PCR("tpmPcrs", value -> value.matches("([0-9]|1[1-5])=" + HASH)),

    SGX_MEASUREMENT("sgxMeasurements", value -> value.matches(HASH)),
    SGX_SIGNER("sgxSigners", value -> value.matches(HASH)),
    /** At most one. */
    SGX_MIN_VERSION("sgxMinVersion", value -> value.matches("0|[1-9][0-9]{0,4}")),

    /** Those that are permitted besides UpToDate. */
    SGX_TCB("sgxTcbStates", value -> tcbStates().contains(value)),

    /** At most one, in place of Intel's. */
    SGX_ROOT("sgxRoot", Policy::isCertificate);

    private final String key;

    @SuppressWarnings("ImmutableEnumChecker") // None has state.
    private final Predicate<String> fits;

    Term(String key, Predicate<String> fits) {
      this.key = key;
      this.fits = fits;
    }

    private String shape() {
      return switch (this) {
        case TPM_ROOT, SGX_ROOT -> Messages.get("shape.certificate");
        case TPM_PCR -> Messages.get("shape.pcr");
        case SGX_MEASUREMENT, SGX_SIGNER -> Messages.get("shape.hash");
        case SGX_MIN_VERSION -> Messages.get("shape.version");
        case SGX_TCB -> Messages.get("shape.oneOf", String.join(", ", tcbStates()));
      };
    }

    private boolean isSingle() {
      return this == SGX_MIN_VERSION || this == SGX_ROOT;
    }

    private boolean holdsCertificates() {
      return this == TPM_ROOT || this == SGX_ROOT;
    }
  }

  public static final Policy NONE = new Policy(new TreeMap<>());

  private static final String HASH = "[0-9a-f]{64}";
  private static final String UP_TO_DATE = "UpToDate";
  private static final int COFFER_PRODUCT = 1; // As in enclave/sgx/config.xml.
  private static final int MAX_SIZE = 32 << 10;
  private static final int SHORTEST_PREFIX = 8;

  private final SortedMap<Term, SortedSet<String>> terms; // None is empty.

  private Policy(SortedMap<Term, SortedSet<String>> terms) {
    this.terms = terms;
  }

  /** Refuses what it does not wholly understand, since that may be a further condition. */
  public static Policy decode(byte[] bytes) throws Refusal {
    if (bytes.length == 0) {
      return NONE;
    }
    try {
      JsonObject object = JsonFormats.PLAIN.fromJson(new String(bytes, UTF_8), JsonObject.class);
      Map<String, List<String>> stored =
          JsonFormats.PLAIN.fromJson(object, new TypeToken<Map<String, List<String>>>() {});
      Policy policy = NONE;
      for (Term term : Term.values()) {
        if (stored != null && stored.get(term.key) instanceof List<String> values) {
          for (String value : values) {
            policy = policy.with(term, String.valueOf(value));
          }
        }
      }
      if (Arrays.equals(policy.checked().encode(), bytes)) {
        return policy;
      }
    } catch (JsonParseException | Refusal _) {
      // The same advice holds.
    }
    throw new Refusal(Messages.get("policy.tooNew"));
  }

  /** No bytes if nothing is required. Equal policies have equal bytes. */
  public byte[] encode() {
    return isEmpty() ? new byte[0] : JsonFormats.PLAIN.toJson(stored()).getBytes(UTF_8);
  }

  /** Its JSON object. */
  public SortedMap<String, List<String>> stored() {
    SortedMap<String, List<String>> stored = new TreeMap<>();
    terms.keySet().forEach(term -> stored.put(term.key, all(term)));
    return stored;
  }

  public boolean isEmpty() {
    return terms.isEmpty();
  }

  /** Takes hashes and states in either case, and hashes as tpm2-tools and OpenSSL print them. */
  public Policy with(Term term, String typed) throws Refusal {
    String value =
        term.holdsCertificates()
            ? typed
            : tcbStates().stream().filter(typed::equalsIgnoreCase).findFirst().orElse(plain(typed));
    if (!term.fits.test(value)) {
      throw new Refusal(Messages.get("policy.badValue", term.shape(), Refusal.quoted(typed)));
    }
    SortedSet<String> values = new TreeSet<>(term.isSingle() ? List.of() : all(term));
    values.add(value);
    SortedMap<Term, SortedSet<String>> more = new TreeMap<>(terms);
    more.put(term, values);
    return new Policy(more);
  }

  /** Adds each certificate of a file in PEM or DER. */
  public Policy withCertificates(Term term, byte[] file) throws Refusal {
    List<X509Certificate> found = Certificates.inFile(file);
    if (term.isSingle() && found.size() > 1) {
      throw new Refusal(Messages.get("policy.severalRoots"));
    }
    Policy more = this;
    for (X509Certificate certificate : found) {
      more = more.with(term, BaseEncoding.base64().encode(Certificates.der(certificate)));
    }
    return more;
  }

  /** Drops the one value that {@link #describe} shows so, or that starts so. */
  public Policy without(String typed) throws Refusal {
    String start = plain(typed);
    SortedMap<Term, SortedSet<String>> kept = new TreeMap<>();
    int dropped = 0;
    for (Term term : terms.keySet()) {
      for (String value : all(term)) {
        String shown =
            plain(term.holdsCertificates() ? Certificates.fingerprint(certificate(value)) : value);
        if (shown.equals(start)
            || (start.length() >= SHORTEST_PREFIX
                && term != Term.SGX_TCB
                && shown.startsWith(start))) {
          dropped++;
        } else {
          kept.computeIfAbsent(term, _ -> new TreeSet<>()).add(value);
        }
      }
    }
    if (dropped != 1) {
      throw new Refusal(
          Messages.get(
              dropped == 0 ? "policy.noSuchValue" : "policy.ambiguousValue",
              Refusal.quoted(typed)));
    }
    return new Policy(kept);
  }

  /** Refuses conditions that would apply to no device, and so seem to require what they do not. */
  public Policy checked() throws Refusal {
    if (has(Term.TPM_PCR) && !takesTpm()) {
      throw new Refusal(Messages.get("policy.pcrsWithoutRoot"));
    }
    if ((has(Term.SGX_MIN_VERSION) || has(Term.SGX_TCB) || has(Term.SGX_ROOT)) && !takesSgx()) {
      throw new Refusal(Messages.get("policy.noEnclave"));
    }
    if (encode().length > MAX_SIZE) {
      throw new Refusal(Messages.get("policy.tooLarge"));
    }
    return this;
  }

  /** All of it, for a voter. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>();
    for (Term term : terms.keySet()) {
      all(term).forEach(value -> lines.add(describe(term, value)));
    }
    return lines;
  }

  private static String describe(Term term, String value) {
    return switch (term) {
      case TPM_ROOT -> Messages.get("term.tpmRoot", named(certificate(value)));
      case TPM_PCR -> Messages.get("term.tpmPcr", value);
      case SGX_MEASUREMENT -> Messages.get("term.sgxMeasurement", value);
      case SGX_SIGNER -> Messages.get("term.sgxSigner", value);
      case SGX_MIN_VERSION -> Messages.get("term.sgxVersion", value);
      case SGX_TCB -> Messages.get("term.sgxPlatform", value);
      case SGX_ROOT -> Messages.get("term.sgxRoot", named(certificate(value)));
    };
  }

  /** Such as "a TPM or SGX". */
  public String hardware() {
    return !takesSgx()
        ? Messages.get("hardware.tpm")
        : takesTpm() ? Messages.get("hardware.either") : "SGX";
  }

  public boolean takesTpm() {
    return has(Term.TPM_ROOT);
  }

  public boolean takesSgx() {
    return has(Term.SGX_MEASUREMENT) || has(Term.SGX_SIGNER);
  }

  List<X509Certificate> certificates(Term term) {
    return all(term).stream().map(Policy::certificate).toList();
  }

  /** A sentence, unless the proof is enough. */
  Optional<String> objectionTo(Proof proof) {
    if (isEmpty()) {
      return Optional.empty();
    }
    if (proof.tpm() instanceof Proof.Tpm tpm && takesTpm()) {
      return objectionTo(tpm);
    }
    return proof.sgx() instanceof Proof.Sgx sgx && takesSgx()
        ? objectionTo(sgx)
        : Optional.of(Messages.get("refused.hardware"));
  }

  private Optional<String> objectionTo(Proof.Tpm tpm) {
    if (!fingerprints(Term.TPM_ROOT).contains(tpm.root())) {
      return Optional.of(Messages.get("refused.root"));
    }
    return all(Term.TPM_PCR).stream()
        .map(value -> Integer.valueOf(value.substring(0, value.indexOf('='))))
        .filter(pcr -> !all(Term.TPM_PCR).contains(pcr + "=" + tpm.pcrs().get(pcr)))
        .findFirst()
        .map(
            pcr ->
                tpm.pcrs().get(pcr) instanceof String value
                    ? Messages.get("refused.pcr", pcr, value)
                    : Messages.get("refused.pcrMissing", pcr));
  }

  private Optional<String> objectionTo(Proof.Sgx sgx) {
    int lowest = all(Term.SGX_MIN_VERSION).stream().mapToInt(Integer::parseInt).max().orElse(0);
    if (!fingerprints(Term.SGX_ROOT).equals(Optional.ofNullable(sgx.root()).stream().toList())) {
      return Optional.of(Messages.get("refused.root"));
    }
    if (!all(Term.SGX_MEASUREMENT).contains(sgx.measurement())
        && !(all(Term.SGX_SIGNER).contains(sgx.signer()) && sgx.product() == COFFER_PRODUCT)) {
      return Optional.of(
          Messages.get("refused.measurement", sgx.measurement(), sgx.product(), sgx.signer()));
    }
    if (sgx.version() < lowest) {
      return Optional.of(Messages.get("refused.version", lowest));
    }
    return sgx.tcbState().equals(UP_TO_DATE) || all(Term.SGX_TCB).contains(sgx.tcbState())
        ? Optional.empty()
        : Optional.of(Messages.get("refused.platform"));
  }

  private boolean has(Term term) {
    return terms.containsKey(term);
  }

  private List<String> all(Term term) {
    return List.copyOf(terms.getOrDefault(term, new TreeSet<>()));
  }

  private List<String> fingerprints(Term term) {
    return certificates(term).stream().map(Certificates::fingerprint).toList();
  }

  /** All that Intel gives a platform, but Revoked. */
  private static List<String> tcbStates() {
    return List.of(
        UP_TO_DATE,
        "SWHardeningNeeded",
        "ConfigurationNeeded",
        "ConfigurationAndSWHardeningNeeded",
        "OutOfDate",
        "OutOfDateConfigurationNeeded");
  }

  private static String plain(String typed) {
    return typed.toLowerCase(Locale.ROOT).replaceAll("(?<=^|=)0x|[:\\s]", "");
  }

  private static boolean isCertificate(String value) {
    return BaseEncoding.base64().canDecode(value)
        && Certificates.leading(BaseEncoding.base64().decode(value)).size() == 1;
  }

  private static X509Certificate certificate(String value) {
    return Certificates.leading(BaseEncoding.base64().decode(value)).getFirst();
  }

  private static String named(X509Certificate certificate) {
    return Certificates.fingerprint(certificate) + " (" + Certificates.subject(certificate) + ")";
  }
}
