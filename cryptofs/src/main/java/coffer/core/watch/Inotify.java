package coffer.core.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Place;
import coffer.posix.PosixException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The kernel's events. The JDK's {@code WatchService} cannot do without one for each write, or wake
 * only once for many, and so would slow every write of the vault's own.
 */
final class Inotify implements AutoCloseable {
  static final int ATTRIBUTES = 0x4;
  static final int WRITTEN = 0x8;
  static final int GONE = 0x40 | 0x200; // Moved away, or deleted.
  static final int CAME = 0x80 | 0x100;
  static final int ENDED = 0x8000;
  static final int IS_FOLDER = 0x40000000;

  private static final int ONLY_FOLDERS_NO_LINKS_NONE_DELETED = 0x07000000;

  /** Takes one event. Its name is empty if it is about the watched folder itself. */
  interface Sink {
    void take(int watch, int mask, String name);
  }

  static {
    System.loadLibrary("coffer_posix");
  }

  private final int fd;
  private final ByteBuffer events =
      ByteBuffer.allocateDirect(64 << 10).order(ByteOrder.nativeOrder());

  Inotify() throws PosixException {
    fd = open();
    if (fd < 0) {
      throw new PosixException(-fd);
    }
  }

  /** Returns the watch's number, which is negative if there is none to be had. */
  int add(Place folder, int mask) {
    String path = "/proc/self/fd/" + folder.fd() + '/' + folder.path();
    return add(fd, path.getBytes(UTF_8), mask | ONLY_FOLDERS_NO_LINKS_NONE_DELETED);
  }

  void remove(int watch) {
    remove(fd, watch);
  }

  /** Returns whether there are events, within so many milliseconds or with -1 whenever. */
  boolean await(int millis) {
    return await(fd, millis);
  }

  /** Does not wait. */
  void read(Sink sink) {
    for (int size; (size = read(fd, events)) > 0; ) {
      for (events.clear().limit(size); events.hasRemaining(); ) {
        int watch = events.getInt();
        int mask = events.getInt();
        byte[] name = new byte[events.position(events.position() + Integer.BYTES).getInt()];
        events.get(name);
        int length = name.length;
        while (length > 0 && name[length - 1] == 0) {
          length--;
        }
        sink.take(watch, mask, new String(name, 0, length, UTF_8));
      }
      if (size < events.capacity() / 2) {
        return;
      }
    }
  }

  @Override
  public void close() {
    close(fd);
  }

  private static native int open();

  private static native int add(int fd, byte[] path, int mask);

  private static native void remove(int fd, int watch);

  private static native boolean await(int fd, int millis);

  private static native int read(int fd, ByteBuffer into);

  private static native void close(int fd);
}
