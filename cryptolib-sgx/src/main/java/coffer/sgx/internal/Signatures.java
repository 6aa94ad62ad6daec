package coffer.sgx.internal;

/**
 * OpenSSL's ECDSA over P-256 and SHA-256. The JDK's takes a sixth of a second for its first
 * signature, which every process that reads a record would pay.
 */
public final class Signatures {
  private Signatures() {}

  /** Takes an uncompressed point, and r and s of 32 bytes each. Anything else is false. */
  public static boolean verify(byte[] publicKey, byte[] message, byte[] signature) {
    return NativeSignatures.verify(publicKey, message, signature);
  }
}
