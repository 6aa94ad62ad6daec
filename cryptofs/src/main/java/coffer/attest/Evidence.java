package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.internal.JsonFormats;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** One message about one request. Anyone who can write the vault's folder can make any. */
final class Evidence {
  enum Kind {
    TPM_OFFER("tpm-offer"),
    TPM_CHALLENGE("tpm-challenge"),
    TPM_ANSWER("tpm-answer"),
    /** What a challenge hides. It never leaves the examiner. */
    TPM_SECRET("tpm-secret"),
    SGX_QUOTE("sgx-quote"),
    SGX_COLLATERAL("sgx-collateral");

    private final String stored;

    Kind(String stored) {
      this.stored = stored;
    }
  }

  /** Each costs the TPM or the verifier some time, and an honest folder has a few. */
  private static final int MOST_OF_A_KIND = 32;

  private static final BaseEncoding BASE64 = BaseEncoding.base64();

  private final SortedMap<String, String> fields;

  private Evidence(Map<String, String> fields) {
    this.fields = new TreeMap<>(fields);
  }

  static Evidence of(Kind kind, String request, Map<String, byte[]> parts) {
    Evidence made =
        new Evidence(Map.of("cofferEvidence", "1", "kind", kind.stored, "request", request));
    parts.forEach((name, bytes) -> made.fields.put(name, BASE64.encode(bytes)));
    return made;
  }

  /** Leaves out what is half written, of a later version, or a copy. */
  static List<Evidence> on(EvidenceStore store, String request, Kind kind) throws IOException {
    Evidence sought = of(kind, request, Map.of());
    SortedMap<String, Evidence> byName = new TreeMap<>();
    for (byte[] bytes : store.read(request)) {
      parse(bytes)
          .filter(found -> found.fields.entrySet().containsAll(sought.fields.entrySet()))
          .ifPresent(found -> byName.put(found.fileName(), found));
    }
    return byName.values().stream().limit(MOST_OF_A_KIND).toList();
  }

  private static Optional<Evidence> parse(byte[] bytes) {
    try {
      JsonObject object = JsonFormats.PLAIN.fromJson(new String(bytes, UTF_8), JsonObject.class);
      Map<String, String> fields =
          JsonFormats.PLAIN.fromJson(object, new TypeToken<Map<String, String>>() {});
      return fields == null || fields.containsValue(null)
          ? Optional.empty()
          : Optional.of(new Evidence(fields));
    } catch (JsonParseException _) {
      return Optional.empty();
    }
  }

  /** Empty if it is missing or garbled, which whoever reads it then refuses. */
  byte[] part(String name) {
    String encoded = fields.getOrDefault(name, "");
    return BASE64.canDecode(encoded) ? BASE64.decode(encoded) : new byte[0];
  }

  Evidence with(String name, byte[] bytes) {
    Evidence copy = new Evidence(fields);
    copy.fields.put(name, BASE64.encode(bytes));
    return copy;
  }

  /** Whether the part of that name holds the other's hash. */
  boolean names(String part, Evidence other) {
    return Arrays.equals(part(part), other.hash());
  }

  byte[] hash() {
    return Hashing.sha256().hashBytes(encode()).asBytes();
  }

  boolean fits() {
    return encode().length <= EvidenceStore.MAX_SIZE;
  }

  void putOn(EvidenceStore store) throws IOException {
    store.put(fileName(), encode());
  }

  void takeOff(EvidenceStore store) throws IOException {
    store.remove(stem());
  }

  private byte[] encode() {
    return JsonFormats.PLAIN.toJson(fields).getBytes(UTF_8);
  }

  private String stem() {
    return fields.get("request") + "-" + BaseEncoding.base16().lowerCase().encode(hash(), 0, 16);
  }

  /** Built-in sync carries it as it does a request. */
  private String fileName() {
    return stem() + ".req.evidence";
  }
}
