package coffer.sgx;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** The bytes of a roster record. A {@link Roster} says what they come to. */
public final class RosterRecord {
  public static final int MAX_SIZE = 65_536;
  public static final int MAX_ROSTER_SIZE = 4 << 20;
  static final String SUFFIX = ".rec";
  private static final int KIND = 16;
  private static final int PARENT = 5;
  private static final int REVOKED = 7;
  private static final int WITNESS = 0x8002;
  private static final int FIELD_HEAD = Short.BYTES + Integer.BYTES;
  private static final int BODY_OFFSET = Preamble.SIZE + Integer.BYTES;

  private final byte[] bytes;

  RosterRecord(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Empty unless the bytes have a record's outline. */
  public static Optional<RosterRecord> of(byte[] bytes) {
    if (bytes.length < BODY_OFFSET || bytes.length > MAX_SIZE || !Preamble.starts(bytes, KIND)) {
      return Optional.empty();
    }
    RosterRecord record = new RosterRecord(bytes.clone());
    return record.bodySize() <= bytes.length - BODY_OFFSET ? Optional.of(record) : Optional.empty();
  }

  static byte[] join(Collection<RosterRecord> records) {
    ByteBuffer joined =
        ByteBuffer.allocate(records.stream().mapToInt(RosterRecord::sizeInRoster).sum());
    records.forEach(record -> joined.putInt(record.bytes.length).put(record.bytes));
    return joined.array();
  }

  /** What this record counts towards {@link #MAX_ROSTER_SIZE}. */
  public int sizeInRoster() {
    return Integer.BYTES + bytes.length;
  }

  /** The hash of all but the signatures, in hex. The first record's is the vault's id. */
  public String id() {
    return Hashing.sha256().hashBytes(bytes, 0, BODY_OFFSET + (int) bodySize()).toString();
  }

  /** The ids that it names as its parents. Nothing is verified. */
  public List<String> parents() {
    return values(PARENT);
  }

  /** The ids of the members that it claims to revoke. */
  public List<String> revoked() {
    return values(REVOKED);
  }

  /** Whether it claims to. */
  public boolean revokes() {
    return !revoked().isEmpty();
  }

  /** Whether it claims to be of format 2. */
  public boolean isOfBoard() {
    return BoardFields.claimsFormat(this);
  }

  /** The setting of the vault's witness that it claims to make. */
  public Optional<byte[]> witnessSetting() {
    return values(WITNESS).stream().findFirst().map(HexFormat.of()::parseHex);
  }

  /** The hash of the whole file, so that two files under one name never differ. */
  public String fileName() {
    return Hashing.sha256().hashBytes(bytes) + SUFFIX;
  }

  public byte[] bytes() {
    return bytes.clone();
  }

  /** In hex. Nothing is verified. */
  List<String> values(int wanted) {
    List<String> values = new ArrayList<>();
    for (ByteBuffer in = ByteBuffer.wrap(bytes, BODY_OFFSET, (int) bodySize());
        in.remaining() >= FIELD_HEAD; ) {
      int tag = Short.toUnsignedInt(in.getShort());
      int start = in.position() + Integer.BYTES;
      int end = start + (int) Math.min(Integer.toUnsignedLong(in.getInt()), in.remaining());
      if (tag == wanted) {
        values.add(HexFormat.of().formatHex(bytes, start, end));
      }
      in.position(end);
    }
    return values;
  }

  private long bodySize() {
    return Integer.toUnsignedLong(ByteBuffer.wrap(bytes).getInt(Preamble.SIZE));
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof RosterRecord record && Arrays.equals(bytes, record.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }
}
