package coffer.mount.fuse;

import coffer.fs.FileHandle;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Holds a run of small writes to one file for a moment, so that their block is sealed once and the
 * disk is waited for once. Every other request stores them first, so no program can tell.
 *
 * <p>Its monitor guards its fields, and is taken before any lock of the file system.
 */
final class WriteCoalescer {
  private static final int CAPACITY = 256 << 10;
  private static final int LARGEST_WRITE = CAPACITY / 8;
  private static final long HOLD_MILLIS = 50;

  /** Bytes for one place in the file. They follow those of the piece before in the buffer. */
  private record Piece(long offset, int length) {}

  private final Activity activity;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Thread.ofPlatform().name("coalesce").daemon().factory());
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(CAPACITY);
  private final List<Piece> pieces = new ArrayList<>();
  // The handle of the last request, if that was a small write.
  private volatile @Nullable FileHandle writer;
  // Where the last piece ends, and how much more has been promised from there.
  private long end;
  private int promised;
  private boolean timed;

  WriteCoalescer(Activity activity) {
    this.activity = activity;
    timer.setKeepAliveTime(1, TimeUnit.MINUTES);
    timer.allowCoreThreadTimeOut(true);
  }

  /** Returns false if the caller has to write this itself. Nothing is held then. */
  boolean take(FileHandle file, long offset, ByteBuffer data) throws IOException {
    if (data.remaining() > LARGEST_WRITE) {
      flush();
      return false;
    }
    synchronized (this) {
      boolean held = file.equals(writer) && hold(file, offset, data);
      if (!held) {
        store();
        writer = file;
      }
      return held;
    }
  }

  /** Stores what is held. A failure is reported, and fails that file's next write or sync. */
  void flush() {
    if (writer != null) {
      synchronized (this) {
        store();
        writer = null;
      }
    }
  }

  private boolean hold(FileHandle file, long offset, ByteBuffer data) throws IOException {
    int length = data.remaining();
    boolean follows = !pieces.isEmpty() && offset == end;
    if (follows && length <= promised) {
      pieces.add(new Piece(pieces.getLast().offset, pieces.removeLast().length + length));
    } else {
      if (length > buffer.remaining()) {
        store();
      }
      promised = 0; // In case it fails.
      promised = file.promise(offset, length, buffer.remaining());
      if (promised == 0 && follows) { // It may be an append, once those before it are stored.
        store();
        promised = file.promise(offset, length, buffer.remaining());
      }
      if (promised == 0) {
        return false;
      }
      pieces.add(new Piece(offset, length));
    }
    buffer.put(data);
    end = offset + length;
    promised -= length;
    if (!timed) {
      timed = true;
      Future<?> _ = timer.schedule(this::expire, HOLD_MILLIS, TimeUnit.MILLISECONDS);
    }
    return true;
  }

  private synchronized void expire() {
    timed = false;
    flush();
  }

  private void store() {
    FileHandle file = writer;
    try {
      for (int i = 0, at = 0; file != null && i < pieces.size(); at += pieces.get(i++).length) {
        file.writePromised(pieces.get(i).offset, buffer.slice(at, pieces.get(i).length));
      }
    } catch (IOException | RuntimeException e) {
      activity.report(e);
    } finally {
      pieces.clear();
      buffer.clear();
    }
  }
}
