package coffer.witness;

/**
 * What admits a vault's members at one witness. Each step is a hash of the last: the token to write
 * gives the one to read, and that gives the address under which the witness files the vault. So
 * nothing is registered ahead, and someone who knows a vault's id cannot take its place.
 */
public final class Tokens {
  private Tokens() {}

  public static String toWrite(byte[] vaultSecret, String witnessKey) {
    return Hex.of(Crypto.hmac(vaultSecret, Crypto.message("token", Hex.bytes(witnessKey))));
  }

  public static String toRead(String writeToken) {
    return hash("read", writeToken);
  }

  public static String address(String readToken) {
    return hash("vault", readToken);
  }

  /** What shuts the lock of the member with this signing key. {@code value} is from its box. */
  public static String toShut(byte[] vaultSecret, String witnessKey, String member, String value) {
    return Hex.of(
        Crypto.hmac(vaultSecret, Crypto.message("shut", Hex.bytes(witnessKey + member + value))));
  }

  /** What a lock holds of that. */
  public static String shutBy(String shutToken) {
    return hash("shut by", shutToken);
  }

  private static String hash(String purpose, String token) {
    return Hex.of(Crypto.sha256(Crypto.message(purpose, Hex.bytes(token))));
  }
}
