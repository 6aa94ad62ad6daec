package coffer.posix;

import com.google.common.primitives.Ints;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure that has an errno. */
public final class PosixException extends IOException {
  private final int errno;
  private final boolean located;

  public PosixException(int errno) {
    this(errno, null);
  }

  PosixException(int errno, @Nullable String location) {
    super(location == null ? Errno.describe(errno) : Errno.describe(errno) + " in " + location);
    this.errno = errno;
    this.located = location != null;
  }

  /** Whether the message says where it happened; see {@link Descriptor#locatedIn}. */
  public boolean isLocated() {
    return located;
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
