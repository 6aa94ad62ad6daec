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
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.cryptomator.cryptolib.api.Masterkey;
import org.jspecify.annotations.Nullable;

/**
 * One device's way into one sealed vault: its private keys, under its secret and its password.
 *
 * <p>Every method fails with an {@link EnclaveException}.
 */
public final class Slot {
  private static final int KIND = 17;
  private static final int SALT_SIZE = 16;
  private static final int CHECKSUM_SIZE = 32;
  private static final int MAX_SIZE = 4096;
  private static final int WITNESSED = 0x80;
  private static final int MAX_DEVICE_SIZE = 1024;
  private static final int CONFINED_DEVICE_SIZE = 600; // As in enclave/sgx/platform_sgx.cpp.
  private static final int CPUSVN_START = 8; // In an sgx_sealed_data_t.
  private static final int CPUSVN_END = 24;
  private static final HexFormat HEX = HexFormat.of();

  /** What a new slot's password is stretched with. Only tests set it, from within this package. */
  static volatile int newMemoryKib = 65_536;

  /** What a new device has to store: the slot at home, the record in the vault. */
  public record Enrolment(String vaultId, Slot slot, RosterRecord record) {}

  /** The same for a device that has yet to be approved. */
  public record Application(Slot slot, Request request) {}

  /** A new recovery key, which takes over once its record is in the vault. */
  public record Replacement(RosterRecord record, RecoveryKey recoveryKey) {}

  /** A vault that has just been made. */
  public record Founding(Enrolment enrolment, RecoveryKey recoveryKey) {}

  /** The way to a witness that keeps a share of a slot. Both calls fail with a {@link Refusal}. */
  public interface Gate {
    byte[] share(byte[] verifier);

    /** For the slot that is to replace this one. */
    byte[] nextShare(byte[] verifier);
  }

  /** Carries a gate's own failure, as its cause, through the enclave's calls. */
  public static final class Refusal extends EnclaveException {
    public Refusal(Exception cause) {
      super(Status.PLATFORM_FAILED);
      initCause(cause);
    }
  }

  /** Argon2id's parameters. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or printed.
  private record Stretching(int memoryKib, int passes, int lanes, byte[] salt) {
    /** RFC 9106's second recommended setting, with a new salt. */
    static Stretching fresh() {
      byte[] salt = new byte[SALT_SIZE];
      new SecureRandom().nextBytes(salt);
      return new Stretching(newMemoryKib, 3, 4, salt);
    }

    /** A new device secret, as a slot stores it. */
    byte[] inTpm(Password password) {
      ByteBuffer utf8 = password.toDirectUtf8();
      try {
        return TpmSecret.seal(utf8, salt, memoryKib, passes, lanes);
      } finally {
        Password.wipe(utf8);
      }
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
  private final byte[] lock;
  private final @Nullable Gate gate;

  private Slot(
      Protection protection,
      Stretching stretching,
      byte[] device,
      byte[] member,
      byte[] keys,
      byte[] lock,
      @Nullable Gate gate) {
    this.lock = lock;
    this.gate = gate;
    this.protection = protection;
    this.stretching = stretching;
    this.device = device;
    this.member = member;
    this.keys = keys;
  }

  /** Makes a new vault's keys in the enclave, with this device as its first. */
  public static Founding found(Protection protection, Password password, String name) {
    RecoveryKey key = new RecoveryKey(new byte[Native.KEY_SIZE]);
    return withBlank(
        protection,
        password,
        (slot, factors) -> {
          byte[] made = Native.create(factors, Member.encodeName(name), now(), key.bytes);
          return new Founding(slot.enrolment(made), key);
        });
  }

  /** Enrols this device in the vault whose roster this is. */
  public static Enrolment recover(
      Protection protection,
      Password password,
      String name,
      RecoveryKey key,
      Collection<RosterRecord> roster) {
    byte[] records = RosterRecord.join(roster);
    return withBlank(
        protection,
        password,
        (slot, factors) ->
            slot.enrolment(
                Native.recover(factors, Member.encodeName(name), now(), key.bytes, records)));
  }

  /** Makes this device's keys, which open nothing until another device approves them. */
  public static Application apply(
      Protection protection, Password password, String name, String vaultId) {
    return withBlank(protection, password, (slot, factors) -> slot.request(factors, name, vaultId));
  }

  /** The same for keys that take the place of these, and are no freer to leave their enclave. */
  public Application applyAnew(Password password, String name, String vaultId) {
    if (!isAttested()) {
      return apply(protection, password, name, vaultId);
    }
    Slot slot = blank(protection, Stretching.fresh(), newSecret(protection));
    try (Native.Factors factors = slot.factors(password)) {
      return slot.request(factors, name, vaultId);
    }
  }

  /**
   * The same under SGX, with keys that can never leave the enclave. {@code quoted} gets the quote
   * that proves it; the simulator has only a bare report to give.
   */
  public static Application applyAttested(
      Protection protection,
      Password password,
      String name,
      String vaultId,
      Consumer<byte[]> quoted) {
    Slot slot = blank(protection, Stretching.fresh(), Native.newConfinedDevice(protection.code));
    try (Native.Factors factors = slot.factors(password)) {
      ByteBuffer in =
          ByteBuffer.wrap(
              Native.attestedRequest(
                  factors, Member.encodeName(name), now(), HEX.parseHex(vaultId)));
      quoted.accept(take(in, in.getInt()));
      return new Application(slot, Request.of(slot.fill(take(in, in.remaining()))).orElseThrow());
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

  /** Gives the keys back to a cryptor that this device unlocked, and that SGX has since lost. */
  public void resume(Password password, SealedCryptor lost) {
    byte[] nameKey = new byte[Native.NAME_KEY_SIZE];
    try (Native.Factors factors = factors(password)) {
      lost.resume(roster -> Native.unlock(factors, keys, roster, nameKey));
    } finally {
      Arrays.fill(nameKey, (byte) 0);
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

  /** The enclave does not read {@code setting}. */
  public RosterRecord setWitness(
      Password password, Collection<RosterRecord> roster, byte[] setting) {
    return amend(password, roster, Native.SET_WITNESS, setting).record();
  }

  /** Where its witness keeps a share of it, in the caller's encoding. Empty if it needs none. */
  public Optional<byte[]> lock() {
    return lock.length == 0 ? Optional.empty() : Optional.of(lock.clone());
  }

  /** A slot with a lock opens only once it has been given the way to its witness. */
  public Slot through(Gate witness) {
    return new Slot(protection, stretching, device, member, keys, lock, witness);
  }

  /** The same keys with a share of this gate's, or with an empty {@code newLock}, with none. */
  public Slot withLock(Password password, byte[] newLock, Gate witness) {
    return through(witness).reseal(password, protection, device, password, newLock.clone());
  }

  /** The same keys under another password. */
  public Slot withPassword(Password current, Password next) {
    return reseal(current, protection, device, next, lock);
  }

  /** The same keys under a new device secret. */
  public Slot withProtection(Password password, Protection next) {
    // Two SGX enclaves cannot unseal each other's secrets, so the keys pass through the library's.
    boolean detour = protection != next && protection.isSgxEnclave() && next.isSgxEnclave();
    Slot from = detour ? withProtection(password, Protection.SOFTWARE) : this;
    return from.reseal(password, next, newSecret(next), password, lock);
  }

  /**
   * Whether SGX would now seal under another CPUSVN. For a slot that opens, the microcode is then
   * newer, and a flaw of the old one may still give away the key that the secret is under.
   */
  public boolean predatesMicrocode() {
    return protection.isSgxEnclave()
        && device.length >= CPUSVN_END
        && !Arrays.equals(
            device,
            CPUSVN_START,
            CPUSVN_END,
            Native.newDevice(protection.code),
            CPUSVN_START,
            CPUSVN_END);
  }

  /** Whether the enclave refuses to move its keys to another protection. */
  public boolean isAttested() {
    return protection.isSgxEnclave() && device.length == CONFINED_DEVICE_SIZE;
  }

  /** Whether a TPM counts wrong passwords for it, and stops at a limit. */
  public boolean limitsGuesses() {
    return protection == Protection.TPM && TpmSecret.isCounted(device);
  }

  /**
   * Frees the room that it takes in a TPM, if any, after which no copy of it opens. For a slot that
   * has been replaced, or will never be stored.
   */
  public void discard() {
    if (limitsGuesses()) {
      TpmSecret.release(device);
    }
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
    int code = limitsGuesses() ? TpmSecret.COUNTED_PROTECTION : protection.code;
    out.put(Preamble.of(KIND)).put((byte) (code | (lock.length > 0 ? WITNESSED : 0)));
    out.putInt(stretching.memoryKib).putInt(stretching.passes).putInt(stretching.lanes);
    out.put(stretching.salt);
    if (lock.length > 0) { // Within one field, so that an older Coffer finds it whole and too new.
      out.putShort((short) (Short.BYTES + device.length + lock.length));
    }
    out.putShort((short) device.length).put(device).put(lock).put(member).put(keys);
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
      int flagged = Byte.toUnsignedInt(in.get());
      int stored = flagged & ~WITNESSED;
      int code = stored == TpmSecret.COUNTED_PROTECTION ? Protection.TPM.code : stored;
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
      byte[] lock = {};
      if (flagged != stored) {
        ByteBuffer both = ByteBuffer.wrap(device);
        device = take(both, Short.toUnsignedInt(both.getShort()));
        lock = take(both, both.remaining());
      }
      if (device.length > MAX_DEVICE_SIZE || (flagged != stored && lock.length == 0)) {
        throw new EnclaveException(Status.DAMAGED);
      }
      stretching.check();
      return new Slot(protection, stretching, device, member, keys, lock, null);
    } catch (BufferUnderflowException _) {
      throw new EnclaveException(Status.DAMAGED);
    }
  }

  /** Makes a slot with a new device secret and no keys yet, which is discarded if that fails. */
  private static <T> T withBlank(
      Protection protection, Password password, BiFunction<Slot, Native.Factors, T> use) {
    Stretching stretching = Stretching.fresh();
    byte[] secret =
        protection == Protection.TPM
            ? stretching.inTpm(password)
            : Native.newDevice(protection.code);
    Slot slot = blank(protection, stretching, secret);
    try (Native.Factors factors = slot.factors(password)) {
      return use.apply(slot, factors);
    } catch (EnclaveException e) {
      slot.discard();
      throw e;
    }
  }

  private static Slot blank(Protection protection, Stretching stretching, byte[] secret) {
    return new Slot(
        protection,
        stretching,
        secret,
        new byte[Native.ID_SIZE],
        new byte[Native.SLOT_KEYS_SIZE],
        new byte[0],
        null);
  }

  /** A TPM's is left to {@link #reseal}. */
  private byte[] newSecret(Protection next) {
    if (isAttested() && next == protection) {
      return Native.newConfinedDevice(next.code);
    }
    return next == Protection.TPM ? new byte[0] : Native.newDevice(next.code);
  }

  /** A TPM's counter knows one stretched password only, so there the secret is always a new one. */
  private Slot reseal(
      Password current, Protection guard, byte[] given, Password next, byte[] nextLock) {
    Stretching salted = Stretching.fresh();
    byte[] secret = guard == Protection.TPM ? salted.inTpm(next) : given;
    Slot fresh = new Slot(guard, salted, secret, member, keys, nextLock, gate);
    try (Native.Factors from = factors(current);
        Native.Factors to = fresh.factors(next, Gate::nextShare)) {
      byte[] resealed = Native.resealSlot(from, keys, to);
      return new Slot(guard, salted, secret, member, resealed, nextLock, gate);
    } catch (EnclaveException e) {
      fresh.discard();
      throw e;
    }
  }

  private Application request(Native.Factors factors, String name, String vaultId) {
    byte[] made = Native.request(factors, Member.encodeName(name), now(), HEX.parseHex(vaultId));
    return new Application(this, Request.of(fill(made)).orElseThrow());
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

  Replacement amend(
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
    return factors(password, Gate::share);
  }

  private Native.Factors factors(Password password, BiFunction<Gate, byte[], byte[]> ask) {
    return new Native.Factors(
        protection.code,
        device,
        password.toDirectUtf8(),
        stretching.salt,
        stretching.memoryKib,
        stretching.passes,
        stretching.lanes,
        lock.length == 0 ? null : verifier -> ask.apply(Objects.requireNonNull(gate), verifier));
  }

  private static byte[] checksum(byte[] bytes, int length) {
    return Hashing.sha256().hashBytes(bytes, 0, length).asBytes();
  }
}
