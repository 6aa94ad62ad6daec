package coffer.posix;

import java.io.IOException;

/** A failure that has an errno. */
public final class PosixException extends IOException {
  private final int errno;

  public PosixException(int errno) {
    super(Errno.describe(errno));
    this.errno = errno;
  }

  public int errno() {
    return errno;
  }

  /** These are ordinary answers, frequent enough that a stack trace would cost time. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
