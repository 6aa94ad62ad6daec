package coffer.sgx;

import coffer.sgx.EnclaveException.Status;
import com.google.common.hash.Hashing;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import org.cryptomator.cryptolib.api.Masterkey;

/**
 * One device's way into one sealed vault: its private keys, under its secret and its password.
 *
 * <p>Every method fails with an {@link EnclaveException}.
 */
public final class Slot {
  private static final int KIND = 17;
  private static final int SALT_SIZE = 16;
  private static final int CHECKSUM_SIZE = 32;
  private static final int MAX_SIZE = 2048;

  /** What a new device has to store: the slot at home, the record in the vault. */
  public record Enrolment(String vaultId, Slot slot, RosterRecord record) {}

  /** A vault that has just been made. */
  public record Founding(Enrolment enrolment, RecoveryKey recoveryKey) {}

  /** Argon2id's parameters. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  private record Stretching(int memoryKib, int passes, int lanes, byte[] salt) {
    /** RFC 9106's second recommended setting, with a new salt. */
    static Stretching fresh() {
      byte[] salt = new byte[SALT_SIZE];
      new SecureRandom().nextBytes(salt);
      return new Stretching(65_536, 3, 4, salt);
    }
  }

  private final Protection protection;
  private final Stretching stretching;
  private final byte[] device;
  private final byte[] keys;

  private Slot(Protection protection, Stretching stretching, byte[] device, byte[] keys) {
    this.protection = protection;
    this.stretching = stretching;
    this.device = device;
    this.keys = keys;
  }

  /** Makes a new vault's keys in the enclave, with this device as its first. */
  public static Founding found(Protection protection, Password password) {
    Slot slot = blank(protection);
    byte[] vaultId = new byte[Native.VAULT_ID_SIZE];
    RecoveryKey recoveryKey = new RecoveryKey(new byte[Native.KEY_SIZE]);
    try (Native.Factors factors = slot.factors(password)) {
      byte[] record = Native.create(factors, vaultId, slot.keys, recoveryKey.bytes);
      return new Founding(slot.enrolment(vaultId, record), recoveryKey);
    }
  }

  /** Enrols this device in the vault whose roster this is. */
  public static Enrolment recover(
      Protection protection, Password password, RecoveryKey key, Collection<RosterRecord> roster) {
    Slot slot = blank(protection);
    byte[] vaultId = new byte[Native.VAULT_ID_SIZE];
    try (Native.Factors factors = slot.factors(password)) {
      byte[] record =
          Native.recover(factors, key.bytes, RosterRecord.join(roster), vaultId, slot.keys);
      return slot.enrolment(vaultId, record);
    }
  }

  public SealedCryptor unlock(Password password, Collection<RosterRecord> roster) {
    byte[] nameKey = new byte[Native.NAME_KEY_SIZE];
    try (Native.Factors factors = factors(password)) {
      long session = Native.unlock(factors, keys, RosterRecord.join(roster), nameKey);
      return new SealedCryptor(session, new Masterkey(nameKey));
    } finally {
      Arrays.fill(nameKey, (byte) 0);
    }
  }

  /** The same keys under another password. */
  public Slot withPassword(Password current, Password next) {
    Slot fresh = new Slot(protection, Stretching.fresh(), device, keys);
    try (Native.Factors from = factors(current);
        Native.Factors to = fresh.factors(next)) {
      return new Slot(protection, fresh.stretching, device, Native.resealSlot(from, keys, to));
    }
  }

  public Protection protection() {
    return protection;
  }

  public byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(MAX_SIZE);
    out.put(Preamble.of(KIND)).put((byte) protection.code);
    out.putInt(stretching.memoryKib).putInt(stretching.passes).putInt(stretching.lanes);
    out.put(stretching.salt).putShort((short) device.length).put(device).put(keys);
    out.put(checksum(out.array(), out.position()));
    return Arrays.copyOf(out.array(), out.position());
  }

  /** The checksum keeps a damaged slot from passing for a wrong password. */
  public static Slot decode(byte[] bytes) {
    if (Preamble.isNewer(bytes)) {
      throw new EnclaveException(Status.TOO_NEW);
    }
    try {
      ByteBuffer in = ByteBuffer.wrap(bytes);
      boolean isSlot = Preamble.starts(take(in, Preamble.SIZE), KIND);
      int code = in.get();
      var stretching = new Stretching(in.getInt(), in.getInt(), in.getInt(), take(in, SALT_SIZE));
      byte[] device = take(in, Short.toUnsignedInt(in.getShort()));
      byte[] keys = take(in, Native.SLOT_KEYS_SIZE);
      byte[] expected = checksum(bytes, in.position());
      if (!isSlot || !Arrays.equals(take(in, CHECKSUM_SIZE), expected) || in.hasRemaining()) {
        throw new EnclaveException(Status.DAMAGED);
      }
      Protection protection =
          Arrays.stream(Protection.values())
              .filter(known -> known.code == code)
              .findFirst()
              .orElseThrow(() -> new EnclaveException(Status.TOO_NEW));
      return new Slot(protection, stretching, device, keys);
    } catch (BufferUnderflowException _) {
      throw new EnclaveException(Status.DAMAGED);
    }
  }

  private static Slot blank(Protection protection) {
    return new Slot(
        protection, Stretching.fresh(), Native.newDevice(), new byte[Native.SLOT_KEYS_SIZE]);
  }

  private Enrolment enrolment(byte[] vaultId, byte[] record) {
    return new Enrolment(HexFormat.of().formatHex(vaultId), this, new RosterRecord(record));
  }

  private Native.Factors factors(Password password) {
    if (!protection.isAvailable()) {
      throw new EnclaveException(Status.NOT_ENROLLED);
    }
    return new Native.Factors(
        device,
        password.toUtf8(),
        stretching.salt,
        stretching.memoryKib,
        stretching.passes,
        stretching.lanes);
  }

  private static byte[] checksum(byte[] bytes, int length) {
    return Hashing.sha256().hashBytes(bytes, 0, length).asBytes();
  }

  private static byte[] take(ByteBuffer in, int count) {
    byte[] bytes = new byte[count];
    in.get(bytes);
    return bytes;
  }
}
