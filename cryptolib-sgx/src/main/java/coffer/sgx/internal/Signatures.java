package coffer.sgx.internal;

/**
 * OpenSSL's ECDSA over P-256 and SHA-256. The JDK's takes a sixth of a second for its first
 * signature, which every process that reads a record would pay.
 */
public final class Signatures {
  static {
    System.loadLibrary("coffer_sgx");
  }

  private Signatures() {}

  /** Takes an uncompressed point, and r and s of 32 bytes each. Anything else is false. */
  public static native boolean verify(byte[] publicKey, byte[] message, byte[] signature);
}
