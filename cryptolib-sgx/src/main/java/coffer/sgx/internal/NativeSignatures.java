package coffer.sgx.internal;

/** The call behind {@link Signatures}. */
final class NativeSignatures {
  static {
    System.loadLibrary("coffer_sgx");
  }

  private NativeSignatures() {}

  static native boolean verify(byte[] publicKey, byte[] message, byte[] signature);
}
