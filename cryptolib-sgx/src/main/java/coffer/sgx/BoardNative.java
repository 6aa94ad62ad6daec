package coffer.sgx;

/** board_jni.cpp, which has the layouts. Every method fails with an {@link EnclaveException}. */
final class BoardNative {
  static {
    System.loadLibrary("coffer_sgx");
  }

  private BoardNative() {}

  /** {@code pin} is all zeros for format 1. */
  static native byte[] choose(byte[] vaultId, byte[] roster, byte[] pin);

  static native byte[] read(byte[] vaultId, byte[] roster);

  static native byte[] overrule(
      int protection, byte[] recoveryKey, byte[] roster, byte change, byte[] subject, long time);
}
