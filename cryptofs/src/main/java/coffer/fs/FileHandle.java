package coffer.fs;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An open file. Any number of threads may use it, until one closes it. */
public abstract class FileHandle implements Closeable {
  /** The most bytes that one read returns. */
  public static final int MAX_READ = 1 << 20;

  protected FileHandle() {}

  /** Whether the file is as it was when last opened, so that what was read then still holds. */
  public abstract boolean isUnchanged();

  /** No program gets this handle, so opening it has not made a cache drop what was read before. */
  public void markNotHandedOut() {}

  /**
   * Reads up to {@link #MAX_READ} bytes; fewer than asked only at the end of the file. Fails with
   * ESTALE once sync has written another version over the one that was opened.
   *
   * @return a direct buffer, valid until this thread's next call into the file system
   */
  public abstract ByteBuffer read(long offset, int length) throws IOException;

  /** Writes all of {@code data}, which must not be a buffer that {@link #read} returned. */
  public abstract void write(long offset, ByteBuffer data) throws IOException;

  /**
   * Writes, and calls {@code accepted} as soon as the writer may go on. For a large append that is
   * once its space is reserved, so that sealing it overlaps with the making of the next. No other
   * call sees the file without it. Should storing it fail even so, every later write and sync
   * fails, as on a disk that could not write its cache back.
   */
  public abstract void write(long offset, ByteBuffer data, Runnable accepted) throws IOException;

  /**
   * Readies the file for a small write that {@link #writePromised} will bring a moment later: if
   * the disk is full or a block is damaged, that shows now.
   *
   * @return how many bytes from {@code offset} may follow, between {@code length} and {@code most};
   *     or zero if there is nothing to gain by waiting, or no promise to be had
   */
  public abstract int promise(long offset, int length, int most) throws IOException;

  /** The writer has gone on. So if this fails, every later write and sync does. */
  public abstract void writePromised(long offset, ByteBuffer data) throws IOException;

  public abstract void truncate(long size) throws IOException;

  /** Makes the file at least this long. */
  public abstract void allocate(long size) throws IOException;

  /** Sets disk space aside for the file to grow to this size, and leaves it as it is. */
  public abstract void reserve(long size) throws IOException;

  /** Writes zeros over the part of this range that is within the file. */
  public abstract void zero(long offset, long length) throws IOException;

  public abstract void sync(boolean dataOnly) throws IOException;

  @Override
  public abstract void close() throws IOException;
}
