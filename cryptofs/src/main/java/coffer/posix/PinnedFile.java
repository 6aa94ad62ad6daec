package coffer.posix;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A file of any kind, held to be read. Unlike a {@link Place}, it takes and gives names as bytes.
 * It stays the same file whatever takes its name, and a link is never followed.
 */
public final class PinnedFile implements AutoCloseable {
  private final Descriptor pin;

  private PinnedFile(Descriptor pin) {
    this.pin = pin;
  }

  /** Follows the links in this path, which is the user's. */
  public static PinnedFile ofDirectory(Path directory) throws PosixException {
    return new PinnedFile(Descriptor.openDirectory(directory));
  }

  public PinnedFile child(byte[] name) throws PosixException {
    int opened = Syscalls.open(fd(), name, Place.Access.PIN.code, 0);
    return new PinnedFile(new Descriptor(Locations.check(fd(), opened)));
  }

  public Stat stat() throws PosixException {
    return pin.place().stat();
  }

  /** The number of its file system. */
  public long device() throws PosixException {
    long[] out = new long[1];
    Locations.check(fd(), Syscalls.device(fd(), out));
    return out[0];
  }

  public List<byte[]> list() throws PosixException {
    return split(fetch(error -> Syscalls.list(fd(), new byte[0], Integer.MAX_VALUE, error)))
        .stream()
        .map(name -> name[name.length - 1] == '/' ? Arrays.copyOf(name, name.length - 1) : name)
        .toList();
  }

  /** Opens no FIFO, socket or device: that fails with ENXIO. */
  public Descriptor open() throws PosixException {
    return pin.place().open(Place.Access.READ);
  }

  public byte[] readLink() throws PosixException {
    return fetch(error -> Syscalls.readLink(fd(), error));
  }

  /** Of its extended attributes. None on a file system that has none. */
  public List<byte[]> attributeNames() throws PosixException {
    try {
      return split(fetch(error -> Syscalls.attributeNames(fd(), error)));
    } catch (PosixException e) {
      e.throwUnless(Errno.EOPNOTSUPP, Errno.ENOSYS);
      return List.of();
    }
  }

  public byte[] attribute(byte[] name) throws PosixException {
    return fetch(error -> Syscalls.attribute(fd(), name, error));
  }

  @Override
  public void close() {
    try {
      pin.close();
    } catch (PosixException _) {
      // Nothing was written through it.
    }
  }

  private int fd() {
    return pin.place().fd();
  }

  private static byte[] fetch(Function<int[], byte @Nullable []> call) throws PosixException {
    int[] error = new int[1];
    byte[] bytes = call.apply(error);
    if (bytes == null) {
      throw new PosixException(error[0]);
    }
    return bytes;
  }

  private static List<byte[]> split(byte[] ended) {
    List<byte[]> names = new ArrayList<>();
    for (int start = 0, end = 0; end < ended.length; end++) {
      if (ended[end] == 0) {
        names.add(Arrays.copyOfRange(ended, start, end));
        start = end + 1;
      }
    }
    return names;
  }
}
