package coffer.journal;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads what an {@link Encoder} wrote. It fails with an {@link IllegalArgumentException} or a
 * {@link java.nio.BufferUnderflowException}, and never allocates by an unchecked count.
 */
final class Decoder {
  private static final Change.Action[] ACTIONS = Change.Action.values();

  private static final int MAX_EXTENDED = Version.BLOCK;

  private final ByteBuffer in;

  Decoder(ByteBuffer in) {
    this.in = in;
  }

  boolean hasMore() {
    return in.hasRemaining();
  }

  int u8() {
    return Byte.toUnsignedInt(in.get());
  }

  int u16() {
    return Short.toUnsignedInt(in.getShort());
  }

  int u32() {
    return in.getInt();
  }

  long u64() {
    return in.getLong();
  }

  boolean flag() {
    return u8() != 0;
  }

  /** A count of things that each take at least this many bytes. */
  int count(int least) {
    int count = in.getInt();
    checkArgument(count >= 0 && count <= in.remaining() / least);
    return count;
  }

  /** A field's value. Whatever follows what this version reads of it is ignored. */
  Decoder part() {
    int length = count(1);
    in.position(in.position() + length);
    return new Decoder(in.slice(in.position() - length, length));
  }

  UUID stream() {
    return new UUID(u64(), u64());
  }

  Position position() {
    UUID stream = stream();
    String member = HexFormat.of().formatHex(bytes(32));
    String hash = HexFormat.of().formatHex(bytes(32));
    return new Position(stream, member, u64(), hash, u64());
  }

  Key key() {
    return new Key(text(), text());
  }

  Change change() {
    return change(null);
  }

  Change changeOf(Key key) {
    Change change = change(key);
    Change shifted = flag() ? change.with(shift()) : change;
    return flag() ? shifted.with(attributes()) : shifted;
  }

  Attributes attributes() {
    long stamp = stamp();
    int mode = u16();
    long dated = stamp();
    int parts = u8();
    checkArgument(mode == Attributes.NO_MODE || mode <= Stat.PERMISSION_MASK);
    Timestamp modified = (parts & Encoder.HAS_TIME) != 0 ? time() : null;
    long touched = (parts & Encoder.HAS_TOUCHED) != 0 ? stamp() : 0;
    ByteBuffer extended = Attributes.NONE.extended();
    if ((parts & Encoder.HAS_EXTENDED) != 0) {
      int length = count(1);
      checkArgument(length <= MAX_EXTENDED);
      extended = ByteBuffer.wrap(bytes(length)).asReadOnlyBuffer();
    }
    return new Attributes(stamp, mode, extended, touched, dated, modified);
  }

  Description description() {
    return new Description(key(), u64(), u64(), attributes());
  }

  /** With room above it, for the settings that follow. */
  private long stamp() {
    return Math.clamp(u64(), 0, Long.MAX_VALUE / 2);
  }

  Head head(Key key) {
    return headOf(changeOf(key));
  }

  /** What follows its change. */
  Head headOf(Change change) {
    boolean confirmed = flag();
    long heard = u64();
    long veto = u64();
    boolean contested = flag();
    List<Version> earlier = new ArrayList<>();
    for (int left = count(1); left > 0; left--) {
      if (!(version() instanceof Version version)) {
        throw new IllegalArgumentException();
      }
      earlier.add(version);
    }
    return new Head(change, confirmed, heard, List.copyOf(earlier), veto, contested);
  }

  Streams.Written written() {
    return new Streams.Written(stream(), u64(), u64(), flag(), flag());
  }

  private Change change(@Nullable Key known) {
    Dot dot = dot();
    long time = u64();
    int action = u8();
    checkArgument(action < ACTIONS.length);
    Key key = known != null ? known : key();
    Dot[] parents = new Dot[u16()];
    for (int i = 0; i < parents.length; i++) {
      parents[i] = dot();
    }
    return new Change(
        dot, time, ACTIONS[action], key, List.of(parents), u64(), version(), flag() ? key() : null);
  }

  ShiftedTime shift() {
    return new ShiftedTime(u64(), time());
  }

  private Timestamp time() {
    Timestamp time = new Timestamp(u64(), in.getInt());
    checkArgument(time.nanos() >= 0 && time.nanos() < 1_000_000_000);
    return time;
  }

  @Nullable Version version() {
    int kind = u8();
    if (kind == 0) {
      return null;
    }
    long fileId = u64();
    long size = u64();
    String directoryId = text();
    long[] starts = new long[count(2 * Long.BYTES)];
    long[] marks = new long[starts.length];
    checkArgument(kind <= Encoder.KINDS.size() && size >= 0 && starts.length > 0);
    for (int run = 0; run < starts.length; run++) {
      starts[run] = u64();
      marks[run] = u64();
      checkArgument(run == 0 ? starts[run] == 0 : starts[run] > starts[run - 1]);
    }
    return new Version(Encoder.KINDS.get(kind - 1), fileId, size, starts, marks, directoryId);
  }

  Dot dot() {
    return new Dot(stream(), u64());
  }

  String text() {
    int length = u16();
    return length == 0 ? "" : new String(bytes(length), UTF_8);
  }

  private byte[] bytes(int count) {
    byte[] bytes = new byte[count];
    in.get(bytes);
    return bytes;
  }
}
