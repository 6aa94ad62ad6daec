package coffer.heads;

import coffer.sgx.Member;
import coffer.sgx.SealedCryptor;
import coffer.witness.Guard;
import coffer.witness.Order;
import coffer.witness.Tokens;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A member that can post, with the unlocked vault that its tokens come from. */
public record Signer(Member member, UnaryOperator<byte[]> sign, SealedCryptor vault) {
  public static Signer device(Member self, SealedCryptor vault) {
    return new Signer(self, vault::signHead, vault);
  }

  String writeToken(Setting at) {
    return Tokens.toWrite(vault.witnessSecret(), at.key());
  }

  String readToken(Setting at) {
    return Tokens.toRead(writeToken(at));
  }

  String address(Setting at) {
    return Tokens.address(readToken(at));
  }

  Order.Signed order(
      String action, String vault, String memberKey, long time, @Nullable Guard guard) {
    return new Order(action, vault, memberKey, member.signingKey(), time, guard).sign(sign);
  }

  String shutToken(Setting at, String memberKey, String value) {
    return Tokens.toShut(vault.witnessSecret(), at.key(), memberKey, value);
  }
}
