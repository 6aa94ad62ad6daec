package coffer.journal;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Timestamp;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Reads what an {@link Encoder} wrote. It fails with an {@link IllegalArgumentException} or a
 * {@link java.nio.BufferUnderflowException}, and never allocates by an unchecked count.
 */
final class Decoder {
  private static final Change.Action[] ACTIONS = Change.Action.values();

  private final ByteBuffer in;
  // Thousands of entries share each stream and each directory id.
  private final Map<UUID, UUID> streams;
  private final Map<String, String> ids;

  Decoder(ByteBuffer in) {
    this(in, new HashMap<>(), new HashMap<>());
  }

  private Decoder(ByteBuffer in, Map<UUID, UUID> streams, Map<String, String> ids) {
    this.in = in;
    this.streams = streams;
    this.ids = ids;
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
    return new Decoder(in.slice(in.position() - length, length), streams, ids);
  }

  UUID stream() {
    UUID stream = new UUID(u64(), u64());
    UUID shared = streams.putIfAbsent(stream, stream);
    return shared == null ? stream : shared;
  }

  Position position() {
    UUID stream = stream();
    String member = HexFormat.of().formatHex(bytes(32));
    String hash = HexFormat.of().formatHex(bytes(32));
    return new Position(stream, member, u64(), hash, u64());
  }

  Key key() {
    String id = text();
    String shared = ids.putIfAbsent(id, id);
    return new Key(shared == null ? id : shared, text());
  }

  Change change() {
    Dot dot = dot();
    long time = u64();
    int action = u8();
    checkArgument(action < ACTIONS.length);
    Key key = key();
    Dot[] parents = new Dot[u16()];
    for (int i = 0; i < parents.length; i++) {
      parents[i] = dot();
    }
    return new Change(
        dot, time, ACTIONS[action], key, List.of(parents), u64(), version(), flag() ? key() : null);
  }

  ShiftedTime shift() {
    ShiftedTime shift = new ShiftedTime(u64(), new Timestamp(u64(), in.getInt()));
    checkArgument(shift.shown().nanos() >= 0 && shift.shown().nanos() < 1_000_000_000);
    return shift;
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
