package coffer.sgx;

import static coffer.sgx.RosterFields.take;

import coffer.sgx.EnclaveException.Status;
import com.google.common.hash.Hashing;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Instant;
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
  private static final int MAX_DEVICE_SIZE = 1024;
  private static final HexFormat HEX = HexFormat.of();

  /** What a new device has to store: the slot at home, the record in the vault. */
  public record Enrolment(String vaultId, Slot slot, RosterRecord record) {}

  /** The same for a device that has yet to be approved. */
  public record Application(Slot slot, Request request) {}

  /** A new recovery key, which takes over once its record is in the vault. */
  public record Replacement(RosterRecord record, RecoveryKey recoveryKey) {}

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

    /** The checksum holds, so only a later Coffer can have asked for more than this one allows. */
    void check() {
      if (passes < 1 || lanes < 1 || memoryKib < 8L * lanes) {
        throw new EnclaveException(Status.DAMAGED);
      }
      if (memoryKib > 1 << 20 || passes > 32 || lanes > 16) {
        throw new EnclaveException(Status.TOO_NEW);
      }
    }
  }

  private final Protection protection;
  private final Stretching stretching;
  private final byte[] device;
  private final byte[] member;
  private final byte[] keys;

  private Slot(
      Protection protection, Stretching stretching, byte[] device, byte[] member, byte[] keys) {
    this.protection = protection;
    this.stretching = stretching;
    this.device = device;
    this.member = member;
    this.keys = keys;
  }

  /** Makes a new vault's keys in the enclave, with this device as its first. */
  public static Founding found(Protection protection, Password password, String name) {
    Slot slot = blank(protection);
    RecoveryKey key = new RecoveryKey(new byte[Native.KEY_SIZE]);
    try (Native.Factors factors = slot.factors(password)) {
      byte[] made = Native.create(factors, Member.encodeName(name), now(), key.bytes);
      return new Founding(slot.enrolment(made), key);
    }
  }

  /** Enrols this device in the vault whose roster this is. */
  public static Enrolment recover(
      Protection protection,
      Password password,
      String name,
      RecoveryKey key,
      Collection<RosterRecord> roster) {
    Slot slot = blank(protection);
    try (Native.Factors factors = slot.factors(password)) {
      byte[] records = RosterRecord.join(roster);
      return slot.enrolment(
          Native.recover(factors, Member.encodeName(name), now(), key.bytes, records));
    }
  }

  /** Makes this device's keys, which open nothing until another device approves them. */
  public static Application apply(
      Protection protection, Password password, String name, String vaultId) {
    Slot slot = blank(protection);
    try (Native.Factors factors = slot.factors(password)) {
      byte[] made = Native.request(factors, Member.encodeName(name), now(), HEX.parseHex(vaultId));
      return new Application(slot, Request.of(slot.fill(made)).orElseThrow());
    }
  }

  public SealedCryptor unlock(Password password, Collection<RosterRecord> roster) {
    byte[] nameKey = new byte[Native.NAME_KEY_SIZE];
    SealedCryptor cryptor;
    try (Native.Factors factors = factors(password)) {
      long session = Native.unlock(factors, keys, RosterRecord.join(roster), nameKey);
      cryptor = new SealedCryptor(session, new Masterkey(nameKey));
    } finally {
      Arrays.fill(nameKey, (byte) 0);
    }
    try {
      cryptor.update(roster);
      return cryptor;
    } catch (EnclaveException e) {
      cryptor.destroy();
      throw e;
    }
  }

  public RosterRecord approve(Password password, Collection<RosterRecord> roster, Request request) {
    return amend(password, roster, Native.APPROVE, request.bytes()).record();
  }

  /** {@code pinned} has the hashes of that member's journal segments which are still to count. */
  public RosterRecord revoke(
      Password password,
      Collection<RosterRecord> roster,
      String memberId,
      Collection<String> pinned) {
    return amend(password, roster, Native.REVOKE, HEX.parseHex(memberId + String.join("", pinned)))
        .record();
  }

  public Replacement replaceRecoveryKey(Password password, Collection<RosterRecord> roster) {
    return amend(password, roster, Native.REPLACE_RECOVERY_KEY, new byte[0]);
  }

  /** The same keys under another password. */
  public Slot withPassword(Password current, Password next) {
    return reseal(current, protection, device, next);
  }

  /** The same keys under a new device secret. */
  public Slot withProtection(Password password, Protection next) {
    // Two SGX enclaves cannot unseal each other's secrets, so the keys pass through the library's.
    boolean detour = protection != next && protection.isSgxEnclave() && next.isSgxEnclave();
    Slot from = detour ? withProtection(password, Protection.SOFTWARE) : this;
    return from.reseal(password, next, Native.newDevice(next.code), password);
  }

  /** This device's id in the roster, in hex. */
  public String memberId() {
    return HEX.formatHex(member);
  }

  public Protection protection() {
    return protection;
  }

  public byte[] encode() {
    ByteBuffer out = ByteBuffer.allocate(MAX_SIZE);
    out.put(Preamble.of(KIND)).put((byte) protection.code);
    out.putInt(stretching.memoryKib).putInt(stretching.passes).putInt(stretching.lanes);
    out.put(stretching.salt).putShort((short) device.length).put(device).put(member).put(keys);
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
      byte[] member = take(in, Native.ID_SIZE);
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
      if (device.length > MAX_DEVICE_SIZE) {
        throw new EnclaveException(Status.DAMAGED);
      }
      stretching.check();
      return new Slot(protection, stretching, device, member, keys);
    } catch (BufferUnderflowException _) {
      throw new EnclaveException(Status.DAMAGED);
    }
  }

  private static Slot blank(Protection protection) {
    return new Slot(
        protection,
        Stretching.fresh(),
        Native.newDevice(protection.code),
        new byte[Native.ID_SIZE],
        new byte[Native.SLOT_KEYS_SIZE]);
  }

  private Slot reseal(Password current, Protection guard, byte[] secret, Password next) {
    Slot fresh = new Slot(guard, Stretching.fresh(), secret, member, keys);
    try (Native.Factors from = factors(current);
        Native.Factors to = fresh.factors(next)) {
      return new Slot(guard, fresh.stretching, secret, member, Native.resealSlot(from, keys, to));
    }
  }

  private Enrolment enrolment(byte[] made) {
    return new Enrolment(
        HEX.formatHex(made, 0, Native.ID_SIZE), this, new RosterRecord(fill(made)));
  }

  /** Completes a blank slot from what the enclave made, and returns the record that follows. */
  private byte[] fill(byte[] made) {
    ByteBuffer in = ByteBuffer.wrap(made).position(Native.ID_SIZE).get(member).get(keys);
    return take(in, in.remaining());
  }

  private Replacement amend(
      Password password, Collection<RosterRecord> roster, byte change, byte[] subject) {
    RecoveryKey key = new RecoveryKey(new byte[Native.KEY_SIZE]);
    try (Native.Factors factors = factors(password)) {
      byte[] record =
          Native.amend(factors, keys, RosterRecord.join(roster), change, subject, now(), key.bytes);
      return new Replacement(new RosterRecord(record), key);
    }
  }

  private static long now() {
    return Instant.now().getEpochSecond();
  }

  private Native.Factors factors(Password password) {
    return new Native.Factors(
        protection.code,
        device,
        password.toDirectUtf8(),
        stretching.salt,
        stretching.memoryKib,
        stretching.passes,
        stretching.lanes);
  }

  private static byte[] checksum(byte[] bytes, int length) {
    return Hashing.sha256().hashBytes(bytes, 0, length).asBytes();
  }
}
