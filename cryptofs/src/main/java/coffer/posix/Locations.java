package coffer.posix;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The descriptors whose failures say where they happened. A {@link Place} has only the number. */
final class Locations {
  private static final Map<Integer, Supplier<String>> BY_DESCRIPTOR = new ConcurrentHashMap<>();

  private Locations() {}

  static @Nullable Supplier<String> of(int fd) {
    return BY_DESCRIPTOR.get(fd);
  }

  static void set(int fd, @Nullable Supplier<String> location) {
    if (location == null) {
      BY_DESCRIPTOR.remove(fd);
    } else {
      BY_DESCRIPTOR.put(fd, location);
    }
  }

  /** Takes the result of a system call on that descriptor, or below it. */
  static int check(int fd, int result) throws PosixException {
    if (result < 0) {
      throw new PosixException(-result, of(fd));
    }
    return result;
  }
}
