package coffer.core.history;

import coffer.core.content.Buffers;
import coffer.core.store.Storage;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import com.google.common.hash.Hashing;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/** Reads one file of an {@link EventLog}. */
final class LogFile implements Closeable {
  /** {@code end} is where the next begins. */
  record Frame(List<Event> events, long end) {}

  final long number;
  final Stat stat;

  /** Where its first frame begins. */
  final int start;

  /** Tells it from another file that has had its name. */
  final long mark;

  private final BatchCryptor cryptor;
  private final Descriptor file;
  private final @Nullable FileHeader header;

  LogFile(long number, Place place, Storage storage) throws IOException {
    this.number = number;
    cryptor = storage.format.cryptor();
    start = EventLog.PREAMBLE.limit() + storage.geometry.header;
    file = place.open(Access.READ);
    try {
      stat = file.place().stat();
      ByteBuffer bytes = file.readAt(0, start, Buffers.stored());
      mark = Hashing.farmHashFingerprint64().hashBytes(bytes.duplicate()).asLong();
      header = header(bytes);
    } catch (IOException e) {
      file.close();
      throw e;
    }
  }

  boolean hasHeader() {
    return header != null;
  }

  /** Null if it is torn or damaged. */
  @Nullable Frame read(long frame, long offset) throws IOException {
    ByteBuffer bytes = Buffers.stored().limit(Long.BYTES);
    file.read(bytes, offset);
    long length = bytes.getLong(0);
    long at = offset + Long.BYTES;
    if (header == null || length <= 0 || length > Math.min(EventLog.ROOM, stat.size() - at)) {
      return null;
    }
    file.read(bytes.clear().limit((int) length), at);
    ByteBuffer opened = Buffers.plain();
    try {
      cryptor.open(header, frame, bytes.flip(), opened);
    } catch (AuthenticationFailedException _) {
      return null;
    }
    byte[] plain = new byte[opened.position()];
    opened.get(0, plain);
    List<Event> events = new ArrayList<>();
    for (var in = new DataInputStream(new ByteArrayInputStream(plain)); in.available() > 0; ) {
      events.add(Event.readFrom(in));
    }
    return new Frame(events, at + length);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private @Nullable FileHeader header(ByteBuffer bytes) {
    int preamble = EventLog.PREAMBLE.limit();
    try {
      return bytes.limit() == start && bytes.slice(0, preamble).equals(EventLog.PREAMBLE)
          ? cryptor.readHeader(bytes.slice(preamble, start - preamble), FileKind.CONTENTS)
          : null;
    } catch (AuthenticationFailedException _) {
      return null;
    }
  }
}
