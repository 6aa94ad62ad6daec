package coffer.posix;

import java.io.Closeable;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.Supplier;

/** An open file descriptor. Its owner makes sure that closing does not race with use. */
public final class Descriptor implements Closeable {
  private static final int AT_FDCWD = -100;

  private int fd;

  Descriptor(int fd) {
    this.fd = fd;
  }

  public static Descriptor openDirectory(Path directory) throws PosixException {
    return new Place(AT_FDCWD, directory + "/.").open(Place.Access.DIRECTORY);
  }

  /** Has every failure on this descriptor, or on what is opened below it, name this location. */
  public Descriptor locatedIn(Supplier<String> location) {
    Locations.set(fd, location);
    return this;
  }

  public Place place() {
    return new Place(fd, "");
  }

  /** A short path to the same file, for calls that take no descriptor. */
  public Path procPath() {
    return Path.of("/proc/self/fd/" + fd);
  }

  /** Fills a direct buffer, unless the file ends first. */
  public void read(ByteBuffer buffer, long offset) throws PosixException {
    int count = check(Syscalls.read(fd, buffer, buffer.position(), buffer.remaining(), offset));
    buffer.position(buffer.position() + count);
  }

  /** Returns {@code room}, holding up to {@code size} bytes and ready to be read. */
  public ByteBuffer readAt(long offset, int size, ByteBuffer room) throws PosixException {
    read(room.clear().limit(size), offset);
    return room.flip();
  }

  /** Writes all of a direct buffer. A failure may leave a part of it written. */
  public void write(ByteBuffer buffer, long offset) throws PosixException {
    int count = check(Syscalls.write(fd, buffer, buffer.position(), buffer.remaining(), offset));
    if (count < buffer.remaining()) {
      throw new PosixException(Errno.EIO);
    }
    buffer.position(buffer.limit());
  }

  public void truncate(long size) throws PosixException {
    check(Syscalls.truncate(fd, size));
  }

  /**
   * Sets disk space aside without changing the size. Returns false if it cannot, for any reason.
   */
  public boolean reserve(long offset, long size) {
    return Syscalls.reserve(fd, offset, size) == 0;
  }

  /** The same, failing with the reason. */
  public void requireReserved(long offset, long size) throws PosixException {
    check(Syscalls.reserve(fd, offset, size));
  }

  public void sync(boolean dataOnly) throws PosixException {
    check(Syscalls.sync(fd, dataOnly));
  }

  /** Makes everything on this descriptor's file system durable. */
  public void syncFileSystem() throws PosixException {
    check(Syscalls.syncFileSystem(fd));
  }

  public Space space() throws PosixException {
    long[] f = new long[6];
    check(Syscalls.space(fd, f));
    return new Space(f[0], f[1], f[2], f[3], f[4], f[5]);
  }

  /** Takes an exclusive flock until closed. Returns false if another descriptor has it. */
  public boolean tryLock() throws PosixException {
    int result = Syscalls.tryLock(fd);
    return result != -Errno.EAGAIN && check(result) == 0;
  }

  /** The same for a vault's folder. Network file systems may lock none, and then nobody has it. */
  public boolean tryLockWherePossible() {
    return Syscalls.tryLock(fd) != -Errno.EAGAIN;
  }

  /**
   * Lets each thread reuse, for a millisecond, the folders that it has opened below this one. They
   * stay open longer than that, so this is for two folders, in a process that ends with them.
   */
  public void keepRecentFolders() {
    Syscalls.keepRecentFolders(fd);
  }

  /** Atomically makes this descriptor refer to what {@code other} does. */
  public void become(Descriptor other) throws PosixException {
    check(Syscalls.replace(fd, other.fd));
  }

  @Override
  public void close() throws PosixException {
    int closing = fd;
    fd = -1;
    if (closing >= 0) {
      Locations.set(closing, null); // First: closing frees the number for any thread.
      check(Syscalls.close(closing));
    }
  }

  private int check(int result) throws PosixException {
    return Locations.check(fd, result);
  }
}
