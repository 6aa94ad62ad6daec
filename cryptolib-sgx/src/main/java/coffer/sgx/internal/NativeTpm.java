package coffer.sgx.internal;

/** The calls behind {@link TpmChip}; tpm_evidence.h says what each returns. */
final class NativeTpm {
  static {
    System.loadLibrary("coffer_sgx");
  }

  private NativeTpm() {}

  static native byte[][] offer(byte[] tcti, byte[] request);

  static native byte[][] answer(byte[] tcti, byte[] request, byte[] credential);
}
