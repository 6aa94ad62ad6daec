package coffer.core.shared;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.shared.Blocks.Extent;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.sgx.FileKind;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/** Reads and authenticates single blocks, and keeps the last few files open for that. */
final class BlockOpener implements Closeable {
  private record HeaderAt(Place file, long offset) {}

  private static final int MOST_OPEN = 8;

  private final Storage storage;
  private final SequencedMap<Place, Descriptor> open = new LinkedHashMap<>();
  private final SequencedMap<HeaderAt, FileHeader> headers = new LinkedHashMap<>();

  BlockOpener(Storage storage) {
    this.storage = storage;
  }

  /** The first eight bytes of its nonce; zero if it is not there. */
  long markOf(Extent block) throws IOException {
    ByteBuffer start = read(block.file(), block.offset(), Long.BYTES, Buffers.old());
    return start.limit() < Long.BYTES ? 0 : start.getLong(0);
  }

  /** In this thread's buffer; shorter if its file is, and empty if that cannot be read. */
  ByteBuffer stored(Extent block) throws IOException {
    return read(block.file(), block.offset(), block.size(), Buffers.stored());
  }

  /** Its plain bytes, in this thread's buffer. Null unless it is that block of that file. */
  @Nullable ByteBuffer open(Blocks of, long fileId, FileKind kind, long index, ByteBuffer stored)
      throws IOException {
    try {
      HeaderAt at = new HeaderAt(of.file(), of.header());
      FileHeader header = headers.get(at);
      if (header == null) {
        ByteBuffer bytes = read(of.file(), of.header(), storage.geometry.header, Buffers.old());
        if (bytes.limit() < storage.geometry.header || bytes.getLong(Geometry.FILE_ID) != fileId) {
          return null;
        }
        header = storage.format.cryptor().readHeader(bytes, kind);
        headers.put(at, header);
        if (headers.size() > MOST_OPEN) {
          headers.pollFirstEntry();
        }
      }
      ByteBuffer plain = Buffers.plain();
      storage.format.cryptor().open(header, index, stored.duplicate(), plain);
      return stored.hasRemaining() ? plain.flip() : null;
    } catch (AuthenticationFailedException | IllegalArgumentException _) {
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    headers.clear();
    while (!open.isEmpty()) {
      open.pollFirstEntry().getValue().close();
    }
  }

  private ByteBuffer read(Place place, long offset, int size, ByteBuffer room) throws IOException {
    try {
      Descriptor file = open.get(place);
      if (file == null) {
        file = Permissions.despiteMode(place, 0400, () -> place.open(Access.READ));
        open.put(place, file);
        if (open.size() > MOST_OPEN) {
          open.pollFirstEntry().getValue().close();
        }
      }
      return file.readAt(offset, size, room);
    } catch (PosixException e) {
      if (Errno.isShortOfDescriptors(e.errno())) {
        throw e;
      }
      return room.clear().limit(0);
    }
  }
}
