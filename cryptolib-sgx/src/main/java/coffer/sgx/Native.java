package coffer.sgx;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.EnclaveException.Status;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The JNI library in sgxlib-native/. Every method fails with an {@link EnclaveException}. */
final class Native {
  static final int KEY_SIZE = 32;
  static final int NAME_KEY_SIZE = 64;
  static final int ID_SIZE = 32;
  static final int EPOCH_SIZE = 16;
  static final int SLOT_KEYS_SIZE = 92;

  static final byte APPROVE = 1;
  static final byte REVOKE = 2;
  static final byte REPLACE_RECOVERY_KEY = 3;
  static final byte SET_WITNESS = 4;

  static final CompletableFuture<@Nullable Void> ENCLAVE_LOST = new CompletableFuture<>();

  static {
    System.loadLibrary("coffer_sgx");
  }

  private Native() {}

  /**
   * What opens a slot. Native code reads these fields by name, and all of the direct buffer.
   *
   * @param witness turns a verifier into a share; null unless the slot needs one
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  record Factors(
      int protection,
      byte[] device,
      ByteBuffer password,
      byte[] salt,
      int memoryKib,
      int passes,
      int lanes,
      @Nullable UnaryOperator<byte[]> witness)
      implements AutoCloseable {
    @Override
    public void close() {
      Password.wipe(password);
    }
  }

  /** Makes what native code throws. */
  @SuppressWarnings("EnumOrdinal") // The C++ enums have the same order.
  static EnclaveException failure(int code) {
    Status status = Status.values()[code];
    if (status == Status.ENCLAVE_LOST) {
      ENCLAVE_LOST.complete(null);
    }
    return new EnclaveException(status);
  }

  /** The same for a {@code Problem}. */
  @SuppressWarnings("EnumOrdinal")
  static EnclaveException failure(int kind, byte[] cause, byte[] advice) {
    return new ProtectionException(
        ProtectionException.Kind.values()[kind],
        new String(cause, UTF_8),
        new String(advice, UTF_8));
  }

  /** Both buffers are direct, and in UTF-16 of this machine's order. Returns the bytes written. */
  static native int compose(ByteBuffer text, ByteBuffer room);

  static native int keyMemory();

  /** Fails with a {@link ProtectionException} unless the protection works here. */
  static native void probe(int protection);

  /** A new device secret, as a slot stores it. */
  static native byte[] newDevice(int protection);

  /**
   * Fills {@code recoveryKey}. Returns the vault's id, the member's id, the slot's keys and the
   * record, as the next two do.
   */
  static native byte[] create(Factors factors, byte[] name, long time, byte[] recoveryKey);

  static native byte[] recover(
      Factors factors, byte[] name, long time, byte[] recoveryKey, byte[] roster);

  static native byte[] request(Factors factors, byte[] name, long time, byte[] vaultId);

  /** Only for SGX, as the next is. */
  static native byte[] newConfinedDevice(int protection);

  /** Returns the length of a quote in four bytes, the quote, and what {@link #request} does. */
  static native byte[] attestedRequest(Factors factors, byte[] name, long time, byte[] vaultId);

  /** Fills {@code recoveryKey} and returns the new record. */
  static native byte[] amend(
      Factors factors,
      byte[] slotKeys,
      byte[] roster,
      byte change,
      byte[] subject,
      long time,
      byte[] recoveryKey);

  static native byte[] resealSlot(Factors oldFactors, byte[] slotKeys, Factors newFactors);

  /** Fills {@code nameKey} and returns a session. */
  static native long unlock(Factors factors, byte[] slotKeys, byte[] roster, byte[] nameKey);

  /** Returns the count of current epochs in one byte, those epochs, and any proposed record. */
  static native byte[] update(long session, byte[] roster, long time);

  static native void lock(long session);

  static native byte[] sign(long session, byte[] hash);

  static native byte[] signHead(long session, byte[] hash);

  static native byte[] signRecoveryHead(byte[] recoveryKey, byte[] hash);

  static native byte[] signStatement(long session, byte[] statement);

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

  /** Needs no key and no enclave; roster_jni.cpp has the layout of this and the next. */
  static native byte[] readRoster(byte[] vaultId, byte[] roster);

  static native byte[] readRequest(byte[] request);

  /** Returns false if a tag does not hold. {@code size} is that of the plain bytes. */
  static native boolean gcm(
      boolean seal,
      byte[] key,
      byte[] associated,
      ByteBuffer plain,
      int plainOffset,
      int size,
      ByteBuffer sealed,
      int sealedOffset);
}
