package coffer.core.history;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.core.content.Buffers;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.store.Storage;
import coffer.fs.History;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * The history's events, in sealed frames. A file is only ever added to, by the mount that made it,
 * so a crash can cost its last frame and nothing else. Its monitor guards all of its fields.
 */
final class EventLog implements Closeable {
  private static final ByteBuffer PREAMBLE = US_ASCII.encode("COFFER\1\26").asReadOnlyBuffer();
  private static final int MOST_PENDING = 256;
  private static final int FULL_FRAME = 20_000; // With any one event more, still under a block.
  private static final int ROOM = 72 << 10;
  private static final long FILE_MICROS = TimeUnit.HOURS.toMicros(24);

  private record Open(Descriptor file, FileHeader header, long since) {}

  private final HistoryStore store;
  private final String folder;
  private final BatchCryptor cryptor;
  private final int headerSize;
  private final ByteBuffer plain = ByteBuffer.allocateDirect(ROOM);
  private final ByteBuffer stored = ByteBuffer.allocateDirect(ROOM);
  private final List<Event> pending = new ArrayList<>();
  private @Nullable Open open;
  private long end;
  private long frames;
  private long lastTime;

  EventLog(HistoryStore store, String folder, Storage storage) {
    this.store = store;
    this.folder = folder;
    this.cryptor = storage.format.cryptor();
    this.headerSize = storage.geometry.header;
  }

  /** Never the same twice. */
  synchronized long now() {
    lastTime = Math.max(lastTime + 1, History.micros(Instant.now()));
    return lastTime;
  }

  /** Returns whether it is the only event that waits for {@link #flush}. */
  synchronized boolean add(Event event) throws IOException {
    if (event instanceof Moved moved
        && !pending.isEmpty()
        && pending.getLast() instanceof Made made
        && made.at().equals(moved.from())) { // As each file of a copy or a download is.
      pending.set(pending.size() - 1, new Made(moved.time(), moved.to()));
      return false;
    }
    pending.add(event);
    if (pending.size() >= MOST_PENDING) {
      flush();
    }
    return pending.size() == 1;
  }

  /** If it fails, the events wait for the next time, until there are too many. */
  synchronized void flush() throws IOException {
    try {
      while (!pending.isEmpty()) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        int count = 0;
        for (plain.clear(); count < pending.size() && plain.position() < FULL_FRAME; count++) {
          pending.get(count).writeTo(out);
          plain.put(out.toByteArray());
          out = ByteStreams.newDataOutput();
        }
        append(plain.flip());
        pending.subList(0, count).clear();
      }
    } finally {
      if (pending.size() >= MOST_PENDING) {
        pending.clear();
        pending.add(new Gap(now()));
      }
    }
  }

  /** In the order in which they happened. A file that cannot be read to its end leaves a gap. */
  void read(Consumer<Event> reader) throws IOException {
    List<Event> waiting;
    List<Place> files;
    long limit;
    synchronized (this) {
      waiting = List.copyOf(pending);
      files = store.list(folder);
      limit = open == null ? Long.MAX_VALUE : end;
    }
    for (Place place : files) {
      try (Descriptor file = place.open(Access.READ)) {
        Stat stat = file.place().stat();
        if (!read(
            file,
            Math.min(stat.size(), place.equals(files.getLast()) ? limit : Long.MAX_VALUE),
            reader)) {
          reader.accept(new Gap(History.micros(stat.modified())));
        }
      }
    }
    waiting.forEach(reader);
  }

  /** Deletes the files that were last written before a time. Returns the latest such time. */
  synchronized long dropBefore(long time) throws IOException {
    long dropped = 0;
    for (Place place : store.list(folder)) {
      long written = History.micros(place.stat().modified());
      if (written < time) {
        endFile();
        place.unlink();
        dropped = Math.max(dropped, written);
      }
    }
    return dropped;
  }

  synchronized void clear() throws IOException {
    pending.clear();
    var _ = dropBefore(Long.MAX_VALUE);
  }

  @Override
  public synchronized void close() throws IOException {
    try {
      flush();
    } finally {
      endFile();
    }
  }

  private void append(ByteBuffer events) throws IOException {
    Open to = open;
    if (to == null || !cryptor.isCurrent(to.header) || now() - to.since > FILE_MICROS) {
      to = beginFile();
    }
    cryptor.seal(to.header, frames, events, true, stored.clear().position(Long.BYTES));
    stored.putLong(0, stored.position() - Long.BYTES).flip();
    to.file.write(stored, end); // If it fails, the next frame takes its place.
    end += stored.limit();
    frames++;
  }

  private Open beginFile() throws IOException {
    endFile();
    if (!cryptor.canWrite()) {
      throw new PosixException(Errno.EROFS);
    }
    List<Place> others = store.list(folder);
    long number = others.isEmpty() ? 0 : Long.parseLong(others.getLast().name(), 16) + 1;
    Place place = store.toWrite(folder).resolve(HistoryStore.name(number));
    FileHeader header = cryptor.newHeader(FileKind.CONTENTS);
    stored.clear().put(PREAMBLE.duplicate()).put(cryptor.fileHeaderCryptor().encryptHeader(header));
    Open made =
        new Open(
            WholeFiles.begin(place, 0600, file -> file.write(stored.flip(), 0)), header, now());
    end = stored.limit();
    frames = 0;
    open = made;
    return made;
  }

  private void endFile() throws IOException {
    Open ending = open;
    open = null;
    if (ending != null) {
      ending.file.close();
    }
  }

  private boolean read(Descriptor file, long size, Consumer<Event> reader) throws IOException {
    int start = PREAMBLE.limit() + headerSize;
    ByteBuffer bytes = Buffers.stored().limit(start);
    file.read(bytes, 0);
    if (bytes.hasRemaining() || !bytes.slice(0, PREAMBLE.limit()).equals(PREAMBLE)) {
      return false;
    }
    try {
      FileHeader header =
          cryptor.readHeader(bytes.slice(PREAMBLE.limit(), headerSize), FileKind.CONTENTS);
      for (long at = start, index = 0; at < size; index++) {
        file.read(bytes.clear().limit(Long.BYTES), at);
        long length = bytes.getLong(0);
        at += Long.BYTES;
        if (length <= 0 || length > Math.min(ROOM, size - at)) {
          return false;
        }
        file.read(bytes.clear().limit((int) length), at);
        at += length;
        ByteBuffer opened = Buffers.plain();
        cryptor.open(header, index, bytes.flip(), opened);
        byte[] events = new byte[opened.position()];
        opened.get(0, events);
        for (var in = new DataInputStream(new ByteArrayInputStream(events)); in.available() > 0; ) {
          reader.accept(Event.readFrom(in));
        }
      }
      return true;
    } catch (AuthenticationFailedException _) {
      return false;
    }
  }
}
