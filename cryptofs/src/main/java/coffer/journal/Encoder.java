package coffer.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Timestamp;
import coffer.sgx.FileKind;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Writes the journal's values as docs/journal-format.md defines them. */
final class Encoder {
  /** By their codes, from 1. */
  static final List<FileKind> KINDS =
      List.of(FileKind.CONTENTS, FileKind.DIRECTORY_ID, FileKind.LINK_TARGET);

  // Which of the parts of attributes follow.
  static final int HAS_TIME = 1;
  static final int HAS_TOUCHED = 2;
  static final int HAS_EXTENDED = 4;

  private ByteBuffer out = ByteBuffer.allocate(192);

  void u8(int value) {
    room(1).put((byte) value);
  }

  void u16(int value) {
    room(2).putShort((short) value);
  }

  void u32(int value) {
    room(4).putInt(value);
  }

  void u64(long value) {
    room(8).putLong(value);
  }

  void flag(boolean value) {
    u8(value ? 1 : 0);
  }

  /** Its tag, its length, and whatever {@code value} writes. */
  void field(int tag, Runnable value) {
    u16(tag);
    u32(0);
    int start = out.position();
    value.run();
    out.putInt(start - 4, out.position() - start);
  }

  void stream(UUID stream) {
    u64(stream.getMostSignificantBits());
    u64(stream.getLeastSignificantBits());
  }

  void position(Position position) {
    stream(position.stream());
    room(64).put(HexFormat.of().parseHex(position.member() + position.hash()));
    u64(position.sequence());
    u64(position.lastNumber());
  }

  void key(Key key) {
    text(key.directoryId());
    text(key.name());
  }

  void change(Change change) {
    change(change, true);
  }

  /** With its shifted time and its attributes, for a row of the ledger. */
  void changeWithoutKey(Change change) {
    change(change, false);
    flag(change.shift() != null);
    if (change.shift() instanceof ShiftedTime shift) {
      shift(shift);
    }
    flag(!change.attributes().isEmpty());
    if (!change.attributes().isEmpty()) {
      attributes(change.attributes());
    }
  }

  void attributes(Attributes attributes) {
    u64(attributes.stamp());
    u16(attributes.mode());
    u64(attributes.dated());
    int extended = attributes.extended().remaining();
    u8(
        (attributes.modified() != null ? HAS_TIME : 0)
            | (attributes.mayBeBehind() ? HAS_TOUCHED : 0)
            | (extended > 0 ? HAS_EXTENDED : 0));
    if (attributes.modified() instanceof Timestamp time) {
      time(time);
    }
    if (attributes.mayBeBehind()) {
      u64(attributes.touched());
    }
    if (extended > 0) {
      u32(extended);
      room(extended).put(attributes.extended().duplicate());
    }
  }

  void description(Description description) {
    key(description.key());
    u64(description.fileId());
    u64(description.digest());
    attributes(description.attributes());
  }

  void head(Head head) {
    changeWithoutKey(head.change());
    flag(head.confirmed());
    u64(head.heard());
    u64(head.veto());
    flag(head.contested());
    u32(head.earlier().size());
    head.earlier().forEach(this::version);
  }

  void written(Streams.Written segment) {
    stream(segment.stream());
    u64(segment.sequence());
    u64(segment.size());
    flag(segment.checkpoint());
    flag(segment.covered());
  }

  @SuppressWarnings("EnumOrdinal") // The format defines the order.
  private void change(Change change, boolean withKey) {
    dot(change.dot());
    u64(change.time());
    u8(change.action().ordinal());
    if (withKey) {
      key(change.key());
    }
    u16(change.parents().size());
    for (Dot parent : change.parents()) {
      dot(parent);
    }
    u64(change.base());
    version(change.version());
    Key other = change.other();
    flag(other != null);
    if (other != null) {
      key(other);
    }
  }

  void shift(ShiftedTime shift) {
    u64(shift.stored());
    time(shift.shown());
  }

  private void time(Timestamp time) {
    u64(time.seconds());
    u32((int) time.nanos());
  }

  void version(@Nullable Version version) {
    u8(version == null ? 0 : KINDS.indexOf(version.kind()) + 1);
    if (version != null) {
      u64(version.fileId());
      u64(version.size());
      text(version.directoryId());
      u32(version.runs());
      for (int run = 0; run < version.runs(); run++) {
        u64(version.start(run));
        u64(version.mark(run));
      }
    }
  }

  byte[] toArray() {
    return Arrays.copyOf(out.array(), out.position());
  }

  void dot(Dot dot) {
    stream(dot.stream());
    u64(dot.number());
  }

  void text(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    u16(bytes.length);
    room(bytes.length).put(bytes);
  }

  private ByteBuffer room(int count) {
    if (out.remaining() < count) {
      long wanted = Math.min(2L * out.capacity() + count, Limits.LARGEST_ARRAY);
      if (wanted - out.position() < count) {
        throw new BufferOverflowException();
      }
      out = ByteBuffer.allocate((int) wanted).put(out.flip());
    }
    return out;
  }
}
