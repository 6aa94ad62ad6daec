package coffer.core.history;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.store.Storage;
import coffer.fs.History;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * The history's events, in sealed frames. A file is only ever added to, by the mount that made it,
 * so a crash can cost its last frame and nothing else. Its monitor guards all of its fields.
 */
final class EventLog implements Closeable {
  static final ByteBuffer PREAMBLE = US_ASCII.encode("COFFER\1\26").asReadOnlyBuffer();
  static final int ROOM = 72 << 10;

  private static final int MOST_PENDING = 256;
  private static final int FULL_FRAME = 12_000; // With any one event more, still under a block.

  private static final long FILE_MICROS = TimeUnit.HOURS.toMicros(24);

  /**
   * What there is to read at one moment.
   *
   * @param files their numbers in order, or none if nothing has changed
   * @param open the file that is being written, which counts only up to {@code end}; else -1
   */
  record State(long changes, List<Event> waiting, List<Long> files, long open, long end) {}

  private record Open(long number, Descriptor file, FileHeader header, long since) {}

  private final HistoryStore store;
  private final String folder;
  private final BatchCryptor cryptor;
  private final Storage storage;
  private final ByteBuffer plain = ByteBuffer.allocateDirect(ROOM);
  private final ByteBuffer stored = ByteBuffer.allocateDirect(ROOM);
  private final List<Event> pending = new ArrayList<>();
  private @Nullable Open open;
  private long end;
  private long frames;
  private long lastTime;
  private long changes;

  EventLog(HistoryStore store, String folder, Storage storage) {
    this.store = store;
    this.folder = folder;
    this.cryptor = storage.format.cryptor();
    this.storage = storage;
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
        changes += count;
      }
    } finally {
      if (pending.size() >= MOST_PENDING) {
        pending.clear();
        pending.add(new Gap(now()));
      }
    }
  }

  /** Grows by one for each event that is written. */
  synchronized long changes() {
    return changes;
  }

  /** For a reader that has seen so many {@link #changes}. */
  synchronized State state(long seen) throws IOException {
    List<Long> files = seen == changes ? List.of() : store.numbers(folder);
    return new State(changes, List.copyOf(pending), files, open == null ? -1 : open.number, end);
  }

  /** Null if there is no such file. */
  @Nullable LogFile read(long number) throws IOException {
    try {
      return new LogFile(number, place(number), storage);
    } catch (PosixException e) {
      if (place(number).statIfExists() == null) {
        return null;
      }
      throw e;
    }
  }

  /** Deletes a file, unless it has grown past a size. */
  synchronized boolean drop(long number, long size) throws IOException {
    if (open != null && open.number == number) {
      if (end > size) {
        return false;
      }
      endFile();
    }
    return place(number).unlink();
  }

  synchronized void clear() throws IOException {
    pending.clear();
    for (long number : store.numbers(folder)) {
      drop(number, Long.MAX_VALUE);
    }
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
    List<Long> others = store.numbers(folder);
    long number = others.isEmpty() ? 0 : others.getLast() + 1;
    Place place = store.toWrite(folder).resolve(HistoryStore.name(number));
    FileHeader header = cryptor.newHeader(FileKind.CONTENTS);
    stored.clear().put(PREAMBLE.duplicate()).put(cryptor.fileHeaderCryptor().encryptHeader(header));
    Open made =
        new Open(
            number,
            WholeFiles.begin(place, 0600, file -> file.write(stored.flip(), 0)),
            header,
            now());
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

  private Place place(long number) throws IOException {
    return store.place(folder, HistoryStore.name(number));
  }
}
