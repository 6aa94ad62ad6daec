package coffer.witness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One member's word on a lock. Every member has a vault's tokens for good, so under a board only
 * signatures count.
 *
 * @param member whose lock it is
 * @param time the witness's, so that nobody can use it again on a later lock or guard
 * @param guard the new one; or for {@link #SHUT}, the only one under which it is to count
 */
public record Order(
    String action, String vault, String member, String by, long time, @Nullable Guard guard) {
  public static final String LOCK = "lock";
  public static final String SHUT = "shut";
  public static final String GUARD = "guard";

  public Order {
    Objects.requireNonNull(action);
    Hex.require(vault, Crypto.HASH_SIZE);
    Hex.require(member, Crypto.KEY_SIZE);
    Hex.require(by, Crypto.KEY_SIZE);
  }

  /** {@code signer} is as for {@link Head#sign}. */
  public Signed sign(UnaryOperator<byte[]> signer) {
    String text = Wire.JSON.toJson(this);
    return new Signed(text, Hex.of(signer.apply(hash(text))));
  }

  /** No head's text starts so. */
  private static byte[] hash(String text) {
    return Crypto.sha256(Crypto.message("order", text.getBytes(UTF_8)));
  }

  /** An order in the very words that were signed. */
  public record Signed(String text, String signature) {
    public Signed {
      Objects.requireNonNull(text);
      Hex.require(signature, Crypto.SIGNATURE_SIZE);
    }

    /** Fails unless its author has signed it for that lock. */
    public Order verify(String vault, String member) throws WitnessException {
      Order order = Wire.parse(text, Order.class);
      if (!order.vault.equals(vault)
          || !order.member.equals(member)
          || !Ecdsa.JDK.holds(order.by, Head.message(hash(text)), signature)) {
        throw new WitnessException(WitnessException.Kind.BAD_SIGNATURE);
      }
      return order;
    }
  }
}
