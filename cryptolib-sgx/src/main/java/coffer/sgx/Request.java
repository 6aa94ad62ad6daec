package coffer.sgx;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;

/**
 * A device's request to be enrolled. Anyone who can write the vault's folder can make one, under
 * any name: only its {@link #code} says which device it is from.
 */
public final class Request {
  private static final int CODE_LETTERS = 20; // 100 bits
  private static final int GROUP = 4;

  private final byte[] bytes;
  private final String id;
  private final String vaultId;
  private final Instant time;
  private final String memberId;
  private final String name;

  private Request(byte[] bytes) {
    this.bytes = bytes;
    RosterFields read = new RosterFields(Native.readRequest(bytes));
    id = read.id();
    vaultId = read.id();
    time = read.time();
    memberId = read.id();
    read.role();
    name = read.name();
  }

  /** Empty unless the bytes are a request that this version reads, signed by its own key. */
  public static Optional<Request> of(byte[] bytes) {
    try {
      return Optional.of(new Request(bytes.clone()));
    } catch (EnclaveException _) {
      return Optional.empty();
    }
  }

  /** The start of the request's hash, which covers the vault's id and the device's keys. */
  public String code() {
    return String.join("-", Splitter.fixedLength(GROUP).split(letters()));
  }

  /** Whatever its case and punctuation, and with digits for the letters that they resemble. */
  public boolean hasCode(String typed) {
    String plain = typed.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]", "");
    return plain.replace('0', 'O').replace('1', 'I').replace('8', 'B').equals(letters());
  }

  /** The whole of that hash, in hex. */
  public String id() {
    return id;
  }

  public String vaultId() {
    return vaultId;
  }

  public String memberId() {
    return memberId;
  }

  public String name() {
    return name;
  }

  public Instant time() {
    return time;
  }

  public String fileName() {
    return Hashing.sha256().hashBytes(bytes) + ".req";
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  private String letters() {
    return BaseEncoding.base32().encode(HexFormat.of().parseHex(id)).substring(0, CODE_LETTERS);
  }
}
