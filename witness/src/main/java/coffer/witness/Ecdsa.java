package coffer.witness;

/** Verifies ECDSA over P-256 and SHA-256. Most of a call's work is this, so callers choose how. */
public interface Ecdsa {
  /** Needs no native library. */
  Ecdsa JDK = Crypto::verify;

  /** Takes an uncompressed point, and r and s of 32 bytes each. */
  boolean verify(byte[] key, byte[] message, byte[] signature);

  /** Takes both in hex, and any other text as false. */
  default boolean holds(String key, byte[] message, String signature) {
    return Hex.is(key, Crypto.KEY_SIZE)
        && key.startsWith("04")
        && Hex.is(signature, Crypto.SIGNATURE_SIZE)
        && verify(Hex.bytes(key), message, Hex.bytes(signature));
  }
}
