package coffer.posix;

import java.io.IOException;

/** Stored data that is not read on purpose. The message names the cause and the next step. */
public final class RefusedException extends IOException {
  public RefusedException(String message) {
    super(message);
  }

  /** For example {@code tooNew("its journal")}. */
  public static RefusedException tooNew(String part) {
    return new RefusedException(Messages.get("tooNew", part));
  }

  /** For example {@code overLimit("roster", "4,096 files")}. */
  public static RefusedException overLimit(String folder, String limit) {
    return new RefusedException(Messages.get("overLimit", folder, limit));
  }
}
