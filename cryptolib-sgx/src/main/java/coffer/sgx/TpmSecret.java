package coffer.sgx;

import java.nio.ByteBuffer;

/** A device secret in the TPM, which takes the password as well where the chip can count tries. */
final class TpmSecret {
  /** A slot's protection if its secret has a counter, which older versions refuse as too new. */
  static final int COUNTED_PROTECTION = 5;

  private static final byte COUNTED = (byte) 0xff; // As in tpm.cpp.

  static {
    System.loadLibrary("coffer_sgx");
  }

  private TpmSecret() {}

  static boolean isCounted(byte[] stored) {
    return stored.length > 0 && stored[0] == COUNTED;
  }

  static void release(byte[] stored) {
    try {
      free(stored);
    } catch (ProtectionException _) {
      // The chip is gone or out of reach, which may be why its slot is being replaced.
    }
  }

  static native byte[] seal(ByteBuffer password, byte[] salt, int memoryKib, int passes, int lanes);

  private static native void free(byte[] stored);
}
