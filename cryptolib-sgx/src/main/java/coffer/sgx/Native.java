package coffer.sgx;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The JNI library in sgxlib-native/. Every method fails with an {@link EnclaveException}. */
final class Native {
  static final int KEY_SIZE = 32;
  static final int NAME_KEY_SIZE = 64;
  static final int VAULT_ID_SIZE = 32;
  static final int SLOT_KEYS_SIZE = 92;

  static {
    System.loadLibrary("coffer_sgx");
  }

  private Native() {}

  /** What opens a slot. Native code reads these fields by name. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  record Factors(byte[] device, byte[] password, byte[] salt, int memoryKib, int passes, int lanes)
      implements AutoCloseable {
    @Override
    public void close() {
      Arrays.fill(password, (byte) 0);
    }
  }

  static native char[] compose(char[] text);

  static native byte[] newDevice();

  /** Fills the three arrays and returns the first record. */
  static native byte[] create(Factors factors, byte[] vaultId, byte[] slotKeys, byte[] recoveryKey);

  /** Fills {@code vaultId} and {@code slotKeys}, and returns the new record. */
  static native byte[] recover(
      Factors factors, byte[] recoveryKey, byte[] roster, byte[] vaultId, byte[] slotKeys);

  static native byte[] resealSlot(Factors oldFactors, byte[] slotKeys, Factors newFactors);

  /** Fills {@code nameKey} and returns a session. */
  static native long unlock(Factors factors, byte[] slotKeys, byte[] roster, byte[] nameKey);

  static native void lock(long session);

  static native byte[] newHeader(long session, byte kind);

  /** Seals or opens a run of blocks between two direct buffers. */
  static native void transform(
      boolean seal,
      long session,
      byte[] header,
      long firstBlock,
      ByteBuffer input,
      int inputOffset,
      int inputSize,
      ByteBuffer output,
      int outputOffset,
      int outputSize);
}
