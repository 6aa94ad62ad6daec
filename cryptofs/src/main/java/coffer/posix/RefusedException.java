package coffer.posix;

import java.io.IOException;

/** Stored data that is not read on purpose. The message names the cause and the next step. */
public final class RefusedException extends IOException {
  public RefusedException(String message) {
    super(message);
  }

  /** For example {@code tooNew("its journal")}. */
  public static RefusedException tooNew(String part) {
    return new RefusedException(
        part + " has a newer format than this Coffer reads. Upgrade Coffer");
  }

  /** For example {@code overLimit("roster", "4,096 files")}. */
  public static RefusedException overLimit(String folder, String limit) {
    return new RefusedException(
        folder
            + "/ holds more than "
            + limit
            + ", far more than Coffer writes. Move out what does not belong there, or restore it"
            + " from your provider's version history");
  }
}
