package coffer.journal;

import coffer.posix.RefusedException;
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

  byte[] encode() {
    Encoder out = new Encoder();
    out.field(READER_VERSION, () -> out.u16(1));
    after.forEach(position -> out.field(AFTER, () -> out.position(position)));
    changes.forEach(change -> out.field(CHANGE, () -> out.change(change)));
    positions.forEach(position -> out.field(POSITION, () -> out.position(position)));
    heads.forEach(head -> out.field(HEAD, () -> out.change(head)));
    return out.toArray();
  }

  static Body decode(byte[] bytes) throws IOException {
    Body body =
        new Body(new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    try {
      for (Decoder in = new Decoder(ByteBuffer.wrap(bytes)); in.hasMore(); ) {
        int tag = in.u16();
        Decoder value = in.part();
        switch (tag) {
          case AFTER -> body.after.add(value.position());
          case CHANGE -> body.changes.add(value.change());
          case POSITION -> body.positions.add(value.position());
          case HEAD -> body.heads.add(value.change());
          default -> {
            if (tag == READER_VERSION ? value.u16() > 1 : tag < FIRST_IGNORABLE) {
              throw RefusedException.tooNew("its journal");
            }
          }
        }
      }
      return body;
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new IOException("a segment's records are malformed", e);
    }
  }
}
