package coffer.app.core;

import coffer.vault.VaultException;

/**
 * Turns any failure into words for the user. A bug's own message is dropped: it may quote a name.
 */
public final class Problems {
  private Problems() {}

  public static VaultException of(Throwable failure) {
    if (failure instanceof VaultException known) {
      return known;
    }
    log(failure);
    return new VaultException(Strings.get("problem.bug", failure.getClass().getSimpleName()));
  }

  public static void log(Throwable bug) {
    StackTraceElement[] trace = bug.getStackTrace();
    String place = trace.length > 0 ? " in " + trace[0] : "";
    System.err.println("coffer: internal error: " + bug.getClass().getName() + place);
  }
}
