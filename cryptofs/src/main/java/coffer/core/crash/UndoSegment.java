package coffer.core.crash;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/** One file of the undo log; docs/crashes.md has its layout. It holds only ciphertext. */
public final class UndoSegment implements Closeable {
  /** What a record says of the file with its header. Stored as its ordinal. */
  enum Type {
    /** Blocks from {@code index} on may be torn or missing. With no header, it is only a claim. */
    OPEN_END,
    /** Block {@code index} may be torn, and can be put back as these bytes. */
    BLOCK,
    /** The file is about to be emptied under the header in the bytes. */
    EMPTIED,
    /** The file is whole and durable, whatever earlier records say. */
    SETTLED,
    /** Of no one file: the bytes are the marks of headers that new files will get. */
    NEW_HEADERS
  }

  /** A record that was read back. Its bytes are {@code size} from {@code offset} in the segment. */
  record Saved(
      UndoSegment segment,
      Type type,
      long inode,
      ByteBuffer header,
      long index,
      long offset,
      int size) {
    ByteBuffer read(ByteBuffer into) throws IOException {
      return segment.file.readAt(offset, size, into);
    }

    boolean isWellFormed() {
      return switch (type) {
        case OPEN_END, BLOCK -> index >= 0 && index < MAX_BLOCKS;
        case EMPTIED -> size >= Long.BYTES;
        case SETTLED -> header.limit() >= Long.BYTES;
        case NEW_HEADERS -> size % Long.BYTES == 0;
      };
    }
  }

  private static final ByteBuffer PREAMBLE = US_ASCII.encode("COFFER\1\23").asReadOnlyBuffer();
  private static final int LEASE_OFFSET = 16;
  private static final int FIRST_RECORD = 24;
  private static final int FIXED = 1 + 1 + Long.BYTES + Long.BYTES + Integer.BYTES;
  private static final int MAX_RECORD = 40 << 10;
  private static final long MAX_BLOCKS = 1L << 46;
  // Written as zeros at first: syncing a file that has not grown commits nobody else's changes.
  private static final int ROOM = 3 * MAX_RECORD;

  final Place place;

  /** In milliseconds since 1970, as the lease is. Nothing was written under it before. */
  final long start;

  private final Descriptor file;
  // All guarded by this.
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(MAX_RECORD);
  private volatile long lease;
  private volatile long end = FIRST_RECORD;

  private UndoSegment(Place place, Descriptor file, long start, long lease) {
    this.place = place;
    this.file = file;
    this.start = start;
    this.lease = lease;
  }

  public static boolean isName(String name) {
    return name.matches("0[0-9a-f]{15}");
  }

  /** Durable when it returns. */
  static UndoSegment create(Place place, long start, long lease) throws IOException {
    WholeFiles.Filler head =
        file -> {
          ByteBuffer bytes = ByteBuffer.allocateDirect(MAX_RECORD);
          for (int at = 0; at < ROOM; at += MAX_RECORD) {
            file.write(bytes.duplicate(), at);
          }
          file.write(bytes.put(PREAMBLE.duplicate()).putLong(start).putLong(lease).flip(), 0);
          file.sync(false);
          place.parent().syncFolder();
        };
    return new UndoSegment(place, WholeFiles.begin(place, 0600, head), start, lease);
  }

  /** One that was cut off while it was being made covers no time. */
  static UndoSegment open(Place place) throws IOException {
    Descriptor file = place.open(Access.READ);
    ByteBuffer head = ByteBuffer.allocateDirect(FIRST_RECORD);
    file.read(head, 0);
    return head.hasRemaining() || !head.slice(0, PREAMBLE.limit()).equals(PREAMBLE)
        ? new UndoSegment(place, file, Long.MAX_VALUE, Long.MIN_VALUE)
        : new UndoSegment(place, file, head.getLong(PREAMBLE.limit()), head.getLong(LEASE_OFFSET));
  }

  /** Nothing was written under it after this time. */
  long lease() {
    return lease;
  }

  long size() {
    return end;
  }

  /** In place, so that making it durable costs no commit of the file system's own journal. */
  synchronized void extendLease(long until) throws IOException {
    if (until > lease) {
      file.write(buffer.clear().putLong(until).flip(), LEASE_OFFSET);
      file.sync(true);
      lease = until;
    }
  }

  /** If it fails, the next record takes its place. */
  @SuppressWarnings("EnumOrdinal") // As Type says.
  synchronized void append(Type type, long inode, ByteBuffer header, long index, ByteBuffer bytes)
      throws IOException {
    buffer.clear().put((byte) type.ordinal()).put((byte) header.remaining());
    buffer.putLong(inode).putLong(index).putInt(bytes.remaining());
    buffer.put(header.duplicate()).put(bytes.duplicate());
    buffer.putInt(checksum(buffer.position())).flip();
    file.write(buffer, end);
    end += buffer.limit();
  }

  void sync() throws IOException {
    file.sync(true);
  }

  /** Up to the first that is torn: nothing relied on that one, or on any after it. */
  synchronized List<Saved> read() throws IOException {
    List<Saved> records = new ArrayList<>();
    for (long at = FIRST_RECORD; ; ) {
      file.read(buffer.clear(), at);
      if (buffer.flip().limit() < FIXED) {
        return records;
      }
      int type = Byte.toUnsignedInt(buffer.get());
      int headerSize = Byte.toUnsignedInt(buffer.get());
      long inode = buffer.getLong();
      long index = buffer.getLong();
      int size = buffer.getInt();
      long length = FIXED + headerSize + Integer.toUnsignedLong(size);
      if (type >= Type.values().length
          || length + Integer.BYTES > buffer.limit()
          || buffer.getInt((int) length) != checksum((int) length)) {
        return records;
      }
      ByteBuffer header = ByteBuffer.allocate(headerSize).put(0, buffer, FIXED, headerSize);
      Saved record =
          new Saved(this, Type.values()[type], inode, header, index, at + FIXED + headerSize, size);
      if (record.isWellFormed()) {
        records.add(record);
      }
      at += length + Integer.BYTES;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private int checksum(int length) {
    CRC32C crc = new CRC32C();
    crc.update(buffer.slice(0, length));
    return (int) crc.getValue();
  }
}
