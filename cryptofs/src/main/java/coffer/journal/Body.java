package coffer.journal;

import coffer.posix.RefusedException;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * What a segment says, once it is decrypted.
 *
 * @param after how far its author had read those other streams that it had read last
 * @param positions in a checkpoint, how far its author had read every other stream
 * @param heads in a checkpoint, the newest changes of every entry, these changes included
 */
public record Body(
    List<Position> after, List<Change> changes, List<Position> positions, List<Change> heads) {
  private static final int READER_VERSION = 1;
  private static final int AFTER = 2;
  private static final int CHANGE = 3;
  private static final int POSITION = 4;
  private static final int HEAD = 5;
  private static final int FIRST_IGNORABLE = 0x8000;
  private static final int SHIFT = 0x8001;

  byte[] encode() {
    Encoder out = new Encoder();
    out.field(READER_VERSION, () -> out.u16(1));
    after.forEach(position -> out.field(AFTER, () -> out.position(position)));
    changes.forEach(change -> write(CHANGE, change, out));
    positions.forEach(position -> out.field(POSITION, () -> out.position(position)));
    heads.forEach(head -> write(HEAD, head, out));
    return out.toArray();
  }

  static void write(int tag, Change change, Encoder out) {
    out.field(tag, () -> out.change(change));
    if (change.shift() instanceof ShiftedTime shift) {
      out.field(SHIFT, () -> out.shift(shift));
    }
  }

  /** Of what {@link #encode} gives, found without holding all of it. */
  long size() {
    Encoder out = new Encoder();
    long size = new Body(after, List.of(), positions, List.of()).encode().length;
    for (Change change : Iterables.concat(changes, heads)) {
      size += out.sizeOfField(change);
    }
    return size;
  }

  /** Its changes, in order, in ordinary segments of at most so many bytes each. */
  List<Body> split(long capacity) throws IOException {
    Encoder out = new Encoder();
    long room = capacity - part(0, 0).size();
    List<Body> parts = new ArrayList<>();
    for (int first = 0, next = 0; first < changes.size(); first = next) {
      for (long used = 0; next < changes.size(); next++) {
        used += out.sizeOfField(changes.get(next));
        if (used > room) {
          break;
        }
      }
      if (next == first) {
        throw new IOException("one file has more changed places than the journal can record");
      }
      parts.add(part(first, next));
    }
    return parts;
  }

  private Body part(int first, int limit) {
    return new Body(after, changes.subList(first, limit), List.of(), List.of());
  }

  static Body decode(byte[] bytes) throws IOException {
    Body body =
        new Body(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    try {
      List<Change> last = List.of(); // What the field before has added to.
      for (Decoder in = new Decoder(ByteBuffer.wrap(bytes)); in.hasMore(); ) {
        int tag = in.u16();
        Decoder value = in.part();
        switch (tag) {
          case AFTER -> body.after.add(value.position());
          case CHANGE -> body.changes.add(value.change());
          case POSITION -> body.positions.add(value.position());
          case HEAD -> body.heads.add(value.change());
          case SHIFT -> {
            if (!last.isEmpty()) {
              last.add(last.removeLast().with(value.shift()));
            }
          }
          default -> {
            if (tag == READER_VERSION ? value.u16() > 1 : tag < FIRST_IGNORABLE) {
              throw RefusedException.tooNew("its journal");
            }
          }
        }
        last = tag == CHANGE ? body.changes : tag == HEAD ? body.heads : List.of();
      }
      return body;
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new IOException("a segment's records are malformed", e);
    }
  }
}
