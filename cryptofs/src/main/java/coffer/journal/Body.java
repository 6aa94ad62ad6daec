package coffer.journal;

import static com.google.common.base.Preconditions.checkArgument;

import coffer.posix.RefusedException;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * What a segment says, once it is decrypted.
 *
 * @param after how far its author had read those other streams that it had read last
 * @param positions in a checkpoint, how far its author had read every other stream
 * @param heads in a checkpoint, the newest changes of every entry, these changes included
 * @param descriptions in a checkpoint, also one of every directory
 */
public record Body(
    List<Position> after,
    List<Change> changes,
    List<Position> positions,
    List<Change> heads,
    List<Description> descriptions,
    List<Statement> statements) {
  private static final int READER_VERSION = 1;
  private static final int AFTER = 2;
  private static final int CHANGE = 3;
  private static final int POSITION = 4;
  private static final int HEAD = 5;
  private static final int FIRST_IGNORABLE = 0x8000;
  private static final int SHIFT = 0x8001;
  private static final int ATTRIBUTES = 0x8002;
  private static final int DESCRIPTION = 0x8003;
  private static final int FIELD_START = 6;

  public Body(
      List<Position> after, List<Change> changes, List<Position> positions, List<Change> heads) {
    this(after, changes, positions, heads, List.of(), List.of());
  }

  /** Its bytes, a field at a time, with these in place of its own heads. */
  Iterable<byte[]> fields(Iterable<Change> newest) {
    return Iterables.concat(
        List.of(field(READER_VERSION, out -> out.u16(1))),
        Iterables.transform(after, position -> field(AFTER, out -> out.position(position))),
        Iterables.transform(changes, change -> field(CHANGE, change)),
        Iterables.transform(positions, position -> field(POSITION, out -> out.position(position))),
        Iterables.transform(newest, head -> field(HEAD, head)),
        Iterables.transform(descriptions, Body::field),
        Iterables.transform(statements, RecordBytes::of));
  }

  /** Of those fields, found without holding them. */
  long size(Iterable<Change> newest) {
    long size = 0;
    for (byte[] field : fields(newest)) {
      size += field.length;
    }
    return size;
  }

  /** In ordinary segments of at most so many bytes each. The last has the statements. */
  List<Body> split(long capacity) throws IOException {
    int count = changes.size() + descriptions.size();
    long room = capacity - part(count, count).size(List.of());
    List<Body> parts = new ArrayList<>();
    for (int first = 0, next = 0; first < count; first = next) {
      for (long used = 0; next < count; next++) {
        used +=
            next < changes.size()
                ? field(CHANGE, changes.get(next)).length
                : field(descriptions.get(next - changes.size())).length;
        if (used > room) {
          break;
        }
      }
      if (next == first) {
        throw new IOException(Messages.get("file.tooManyChanges"));
      }
      parts.add(part(first, next));
    }
    return count == 0 && !statements.isEmpty() ? List.of(this) : parts;
  }

  private Body part(int first, int limit) {
    int border = changes.size();
    return new Body(
        after,
        changes.subList(Math.min(first, border), Math.min(limit, border)),
        List.of(),
        List.of(),
        descriptions.subList(Math.max(0, first - border), Math.max(0, limit - border)),
        limit == border + descriptions.size() ? statements : List.of());
  }

  private static byte[] field(Description description) {
    return field(DESCRIPTION, out -> out.description(description));
  }

  private static byte[] field(int tag, Consumer<Encoder> value) {
    Encoder out = new Encoder();
    out.field(tag, () -> value.accept(out));
    return out.toArray();
  }

  private static byte[] field(int tag, Change change) {
    Encoder out = new Encoder();
    out.field(tag, () -> out.change(change));
    if (change.shift() instanceof ShiftedTime shift) {
      out.field(SHIFT, () -> out.shift(shift));
    }
    if (!change.attributes().isEmpty()) {
      out.field(ATTRIBUTES, () -> out.attributes(change.attributes()));
    }
    return out.toArray();
  }

  /** Its changes and its heads, which may be millions, go to these and not into the result. */
  static Body decode(InputStream bytes, Consumer<Change> changes, Consumer<Change> heads)
      throws IOException {
    Body body =
        new Body(
            new ArrayList<>(),
            List.of(),
            new ArrayList<>(),
            List.of(),
            new ArrayList<>(),
            new ArrayList<>());
    try {
      Change last = null; // Held back, since the next fields may add to it.
      Consumer<Change> taker = changes;
      for (byte[] start = bytes.readNBytes(FIELD_START);
          start.length > 0;
          start = bytes.readNBytes(FIELD_START)) {
        Decoder in = new Decoder(ByteBuffer.wrap(start));
        int tag = in.u16();
        int length = in.u32();
        byte[] read = bytes.readNBytes(length);
        checkArgument(read.length == length);
        Decoder value = new Decoder(ByteBuffer.wrap(read));
        if (last != null && (tag == SHIFT || tag == ATTRIBUTES)) {
          last = tag == SHIFT ? last.with(value.shift()) : last.with(value.attributes());
        } else if (last != null) {
          taker.accept(last);
          last = null;
        }
        switch (tag) {
          case AFTER -> body.after.add(value.position());
          case POSITION -> body.positions.add(value.position());
          case DESCRIPTION -> body.descriptions.add(value.description());
          case CHANGE, HEAD -> {
            last = value.change();
            taker = tag == CHANGE ? changes : heads;
          }
          default -> {
            if (tag == READER_VERSION ? value.u16() > 1 : tag < FIRST_IGNORABLE) {
              throw RefusedException.tooNew(Messages.get("part.journal"));
            }
            if (StatementFields.read(tag, value) instanceof Statement statement) {
              body.statements.add(statement);
            }
          }
        }
      }
      if (last != null) {
        taker.accept(last);
      }
      return body;
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new IOException(Messages.get("segment.malformed"), e);
    }
  }

  public Body with(List<Change> allChanges, List<Change> allHeads) {
    return new Body(after, allChanges, positions, allHeads, descriptions, statements);
  }
}
