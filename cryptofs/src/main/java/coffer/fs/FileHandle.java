package coffer.fs;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.Lock;

/** An open file. Any number of threads may use it, until one closes it. */
public final class FileHandle implements Closeable {
  /** The most bytes that one read returns. */
  public static final int MAX_READ = Buffers.MAX_REQUEST;

  // Below this, reserving the space costs about as much as writing.
  private static final int EARLY_WRITE = 64 << 10;

  private final Node node;
  private final OpenFile file;
  private final Storage storage;
  private final boolean writable;
  private boolean unchanged;
  private boolean closed;

  FileHandle(Node node, OpenFile file, Storage storage, boolean writable) {
    this.node = node;
    this.file = file;
    this.storage = storage;
    this.writable = writable;
  }

  /** Whether the file is as it was when last opened, so that what was read then still holds. */
  public boolean isUnchanged() {
    return unchanged;
  }

  /**
   * Reads up to {@link #MAX_READ} bytes; fewer than asked only at the end of the file.
   *
   * @return a direct buffer, valid until this thread's next call into the file system
   */
  public ByteBuffer read(long offset, int length) throws IOException {
    Lock lock = file.lock.readLock();
    lock.lock();
    try {
      return file.contents.read(offset, length);
    } finally {
      lock.unlock();
    }
  }

  /** Writes all of {@code data}, which must not be a buffer that {@link #read} returned. */
  public void write(long offset, ByteBuffer data) throws IOException {
    write(offset, data, () -> {});
  }

  /**
   * Writes, and calls {@code accepted} as soon as the writer may go on. For a large append that is
   * once its space is reserved, so that sealing it overlaps with the making of the next. No other
   * call sees the file without it. Should storing it fail even so, every later write and sync
   * fails, as on a disk that could not write its cache back.
   */
  public void write(long offset, ByteBuffer data, Runnable accepted) throws IOException {
    change(
        contents -> {
          if (data.remaining() >= EARLY_WRITE && contents.reserveAppend(offset, data.remaining())) {
            acceptThenStore(offset, data, accepted);
          } else {
            contents.write(offset, data);
            accepted.run();
          }
        });
  }

  public void truncate(long size) throws IOException {
    change(contents -> contents.truncate(size));
  }

  /** Makes the file at least this long. */
  public void allocate(long size) throws IOException {
    change(contents -> contents.extend(size));
  }

  public void sync(boolean dataOnly) throws IOException {
    file.settled().sync(dataOnly);
    requireNoLostWrite();
    storage.syncStructure();
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      node.release(file);
    }
  }

  void load() throws IOException {
    exclusively(
        contents -> {
          Stat seen = node.version;
          Stat now = contents.load();
          unchanged = seen != null && seen.isSameVersion(now);
          node.version = now;
        });
  }

  private void acceptThenStore(long offset, ByteBuffer data, Runnable accepted) throws IOException {
    node.mayLag = true;
    boolean stored = false;
    file.storing.lock();
    try {
      accepted.run();
      file.contents.write(offset, data);
      stored = true;
    } catch (PosixException e) {
      throw new DamageException(node.storedPath(), "a write was lost: " + e.getMessage());
    } finally {
      file.lostWrite = !stored;
      file.storing.unlock();
    }
  }

  private void requireNoLostWrite() throws PosixException {
    if (file.lostWrite) {
      throw new PosixException(Errno.EIO);
    }
  }

  private interface Step {
    void apply(ContentFile contents) throws IOException;
  }

  private void change(Step step) throws IOException {
    if (!writable) {
      throw new PosixException(Errno.EBADF);
    }
    exclusively(
        contents -> {
          requireNoLostWrite();
          step.apply(contents);
        });
  }

  private void exclusively(Step step) throws IOException {
    Lock lock = file.lock.writeLock();
    lock.lock();
    try {
      step.apply(file.contents);
    } finally {
      lock.unlock();
    }
  }
}
