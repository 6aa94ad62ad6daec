package coffer.witness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * A member's word on how far a vault has come.
 *
 * @param vault its address at this witness
 * @param member the key that signs it
 * @param previous the counter of the head that it replaces, or zero
 * @param state for the other members: the witness does not look inside
 */
public record Head(String vault, String member, long previous, long counter, JsonObject state) {
  /** Any JSON reader can count so far. */
  private static final long MAX_COUNTER = (1L << 53) - 1;

  public Head {
    Hex.require(vault, Crypto.HASH_SIZE);
    Hex.require(member, Crypto.KEY_SIZE);
    Objects.requireNonNull(state);
    if (previous < 0 || counter <= previous || counter > MAX_COUNTER) {
      throw new IllegalArgumentException("the counter does not ascend");
    }
  }

  /** {@code signer} is given a hash, and signs {@link #message} of it. */
  public Signed sign(UnaryOperator<byte[]> signer) {
    String text = Wire.JSON.toJson(this);
    return new Signed(text, Hex.of(signer.apply(Crypto.sha256(text.getBytes(UTF_8)))));
  }

  public static byte[] message(byte[] hash) {
    return Crypto.message("head", hash);
  }

  /** A head in the very words that were signed. */
  public record Signed(String text, String signature) {
    public Signed {
      Objects.requireNonNull(text);
      Hex.require(signature, Crypto.SIGNATURE_SIZE);
    }

    /** Verifies nothing. Fails with an {@link IllegalArgumentException} if it is no head. */
    public Head read() {
      return Wire.parse(text, Head.class);
    }

    public String hash() {
      return Hex.of(Crypto.sha256(text.getBytes(UTF_8)));
    }

    public boolean isBy(String member, Ecdsa ecdsa) {
      return ecdsa.holds(member, message(Hex.bytes(hash())), signature);
    }
  }
}
