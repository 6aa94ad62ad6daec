package coffer.posix;

import com.google.common.primitives.Ints;
import java.io.IOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A failure that has an errno. */
public final class PosixException extends IOException {
  private final int errno;
  private final transient @Nullable Supplier<String> location;

  public PosixException(int errno) {
    this(errno, null);
  }

  PosixException(int errno, @Nullable Supplier<String> location) {
    this.errno = errno;
    this.location = location;
  }

  /** Worded only now, since most are ordinary answers that nobody reads. */
  @Override
  public String getMessage() {
    return location == null
        ? Errno.describe(errno)
        : Messages.get("located", Errno.describe(errno), location.get());
  }

  /** Whether the message says where it happened; see {@link Descriptor#locatedIn}. */
  public boolean isLocated() {
    return location != null;
  }

  public int errno() {
    return errno;
  }

  /** For a handler that expects only these, and passes any other failure on. */
  public void throwUnless(int... expected) throws PosixException {
    if (!Ints.contains(expected, errno)) {
      throw this;
    }
  }

  /** These are ordinary answers, frequent enough that a stack trace would cost time. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
