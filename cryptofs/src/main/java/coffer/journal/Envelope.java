package coffer.journal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.sgx.internal.Signatures;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;

/**
 * The clear, signed start of a segment, which anyone can verify. Ids and hashes are in hex.
 *
 * @param sequence from 1 in its stream
 * @param previous the hash of the envelope before it, or zeros
 * @param checkpoint whether its body also holds every head, so that earlier segments may go
 */
public record Envelope(
    String vaultId,
    String member,
    UUID stream,
    long sequence,
    String previous,
    String bodyHash,
    boolean checkpoint,
    String signature) {
  public static final int SIZE = 225;

  private static final int SIGNED = SIZE - 64;
  private static final byte[] PREAMBLE = "COFFER\1\24".getBytes(US_ASCII);
  private static final byte[] DOMAIN = "coffer/1 journal envelope".getBytes(US_ASCII);
  private static final HexFormat HEX = HexFormat.of();

  /** Empty unless the bytes start with an envelope of this version. */
  public static Optional<Envelope> parse(byte[] bytes) {
    if (bytes.length < SIZE
        || !Arrays.equals(bytes, 0, PREAMBLE.length, PREAMBLE, 0, PREAMBLE.length)
        || (bytes[SIGNED - 1] & ~1) != 0) {
      return Optional.empty();
    }
    ByteBuffer in = ByteBuffer.wrap(bytes).position(PREAMBLE.length);
    return Optional.of(
        new Envelope(
            take(in, 32),
            take(in, 32),
            new UUID(in.getLong(), in.getLong()),
            in.getLong(),
            take(in, 32),
            take(in, 32),
            in.get() == 1,
            take(in, 64)));
  }

  static Envelope after(Position last, String bodyHash, boolean checkpoint, Notary notary) {
    Envelope blank =
        new Envelope(
            notary.roster().vaultId(),
            last.member(),
            last.stream(),
            last.sequence() + 1,
            last.hash(),
            bodyHash,
            checkpoint,
            "");
    byte[] bytes = blank.encode();
    ByteBuffer.wrap(bytes).put(SIGNED, notary.sign(HEX.parseHex(blank.hash())));
    return parse(bytes).orElseThrow();
  }

  public byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(SIZE).put(PREAMBLE).put(HEX.parseHex(vaultId + member));
    out.putLong(stream.getMostSignificantBits()).putLong(stream.getLeastSignificantBits());
    out.putLong(sequence).put(HEX.parseHex(previous + bodyHash)).put((byte) (checkpoint ? 1 : 0));
    return out.put(HEX.parseHex(signature)).array();
  }

  /** Of all but the signature. */
  public String hash() {
    return Hashing.sha256().hashBytes(encode(), 0, SIGNED).toString();
  }

  public String fileName() {
    return hash() + ".seg";
  }

  /** Takes an uncompressed P-256 point, in hex. */
  public boolean isSignedBy(String publicKey) {
    return Signatures.verify(
        HEX.parseHex(publicKey),
        Bytes.concat(DOMAIN, HEX.parseHex(hash())),
        HEX.parseHex(signature));
  }

  private static String take(ByteBuffer in, int count) {
    byte[] bytes = new byte[count];
    in.get(bytes);
    return HEX.formatHex(bytes);
  }
}
