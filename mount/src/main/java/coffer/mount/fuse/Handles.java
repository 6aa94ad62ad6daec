package coffer.mount.fuse;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Numbers what the kernel has open. */
final class Handles<T> {
  private final Map<Long, T> open = new ConcurrentHashMap<>();
  private final AtomicLong last = new AtomicLong();

  long add(T value) {
    long handle = last.incrementAndGet();
    open.put(handle, value);
    return handle;
  }

  T get(long handle) throws PosixException {
    return present(open.get(handle));
  }

  T remove(long handle) throws PosixException {
    return present(open.remove(handle));
  }

  List<T> removeAll() {
    List<T> all = List.copyOf(open.values());
    open.clear();
    return all;
  }

  private T present(@Nullable T value) throws PosixException {
    if (value == null) {
      throw new PosixException(Errno.EBADF);
    }
    return value;
  }
}
