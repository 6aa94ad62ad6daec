package coffer.core.shared;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.core.content.Buffers;
import coffer.core.shared.Blocks.Span;
import coffer.core.store.Storage;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.io.ByteArrayInputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * What a piece's sealed index says; docs/history-format.md has the stored form.
 *
 * @param time when the last of its blocks was replaced, in microseconds since 1970
 */
record Piece(long time, List<Part> parts) {
  /** What it holds of one file. {@code header} is that one's offset, if it has any spans. */
  record Part(long fileId, long header, List<Span> spans, List<Tail> tails) {
    static Part readFrom(DataInput in) throws IOException {
      long fileId = in.readLong();
      long header = in.readLong();
      List<Span> spans = new ArrayList<>();
      for (int left = in.readUnsignedShort(); left > 0; left--) {
        Span span =
            new Span(
                in.readLong(), in.readUnsignedShort(), in.readLong(), in.readInt(), in.readInt());
        if (header < 0 || span.first() < 0 || span.first() > MOST_BLOCKS || span.offset() < 0) {
          throw new IOException(Messages.get("piece.malformed"));
        }
        spans.add(span);
      }
      List<Tail> tails = new ArrayList<>();
      for (int left = in.readUnsignedShort(); left > 0; left--) {
        tails.add(Tail.readFrom(in));
      }
      return new Part(fileId, header, spans, tails);
    }

    byte[] toBytes() throws IOException {
      ByteArrayDataOutput out = ByteStreams.newDataOutput();
      out.writeLong(fileId);
      out.writeLong(header);
      out.writeShort(spans.size());
      for (Span span : spans) {
        out.writeLong(span.first());
        out.writeShort((int) span.count());
        out.writeLong(span.mark());
        out.writeInt((int) span.offset());
        out.writeInt((int) span.length());
      }
      out.writeShort(tails.size());
      for (Tail tail : tails) {
        tail.writeTo(out);
      }
      return out.toByteArray();
    }

    /** Whether a version may need any of it. */
    boolean serves(Version version) {
      long last = version.size() / Version.BLOCK;
      for (Span span : spans) {
        for (long block = span.first(); block < span.first() + span.count(); block++) {
          if (version.has(block, span.mark())
              || (block == last && version.size() % Version.BLOCK > 0)) {
            return true;
          }
        }
      }
      return tails.stream().anyMatch(tail -> tail.isOf(version));
    }
  }

  static final ByteBuffer PREAMBLE = US_ASCII.encode("COFFER\1\30").asReadOnlyBuffer();

  /** Of the sealed index. */
  static final int MOST_INDEX_BYTES = 1 << 20;

  private static final long MOST_BLOCKS = 1L << 45;

  /** Null unless its index authenticates, and so also while it has not fully arrived. */
  static @Nullable Piece read(Storage storage, Place place) {
    try (Descriptor file = place.open(Access.READ)) {
      long end = file.place().stat().size() - Integer.BYTES;
      if (end < PREAMBLE.limit()
          || !file.readAt(0, PREAMBLE.limit(), Buffers.old()).equals(PREAMBLE)) {
        return null;
      }
      int length = file.readAt(end, Integer.BYTES, Buffers.old()).getInt();
      int header = storage.geometry.header;
      if (length <= header || length > Math.min(end, MOST_INDEX_BYTES)) {
        return null;
      }
      ByteBuffer stored = file.readAt(end - length, length, Buffers.stored());
      BatchCryptor cryptor = storage.format.cryptor();
      ByteBuffer plain = Buffers.plain();
      cryptor.open(
          cryptor.readHeader(stored.slice(0, header), FileKind.JOURNAL),
          0,
          stored.position(header),
          plain);
      byte[] bytes = new byte[plain.flip().remaining()];
      plain.get(bytes);
      return parse(bytes);
    } catch (IOException
        | AuthenticationFailedException
        | IllegalArgumentException
        | IndexOutOfBoundsException
        | BufferUnderflowException _) {
      return null;
    }
  }

  static Piece parse(byte[] index) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(index));
    if (!Arrays.equals(in.readNBytes(PREAMBLE.limit()), preamble())) {
      throw new IOException(Messages.get("piece.noIndex"));
    }
    long time = in.readLong();
    List<Part> parts = new ArrayList<>();
    for (int left = in.readUnsignedShort(); left > 0; left--) {
      parts.add(Part.readFrom(in));
    }
    return new Piece(time, parts);
  }

  byte[] toBytes() throws IOException {
    ByteArrayDataOutput out = ByteStreams.newDataOutput();
    out.write(preamble());
    out.writeLong(time);
    out.writeShort(parts.size());
    for (Part part : parts) {
      out.write(part.toBytes());
    }
    return out.toByteArray();
  }

  /** Ends a piece whose blocks take it up to {@code at}. */
  void writeIndex(BatchCryptor cryptor, Descriptor file, long at) throws IOException {
    FileHeader header = cryptor.newHeader(FileKind.JOURNAL);
    ByteBuffer stored = Buffers.stored().put(cryptor.fileHeaderCryptor().encryptHeader(header));
    cryptor.seal(header, 0, Buffers.plain().put(toBytes()).flip(), true, stored);
    file.write(stored.putInt(stored.position()).flip(), at);
  }

  private static byte[] preamble() {
    byte[] bytes = new byte[PREAMBLE.limit()];
    PREAMBLE.get(0, bytes);
    return bytes;
  }
}
