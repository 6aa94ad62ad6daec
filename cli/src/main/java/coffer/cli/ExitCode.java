package coffer.cli;

import coffer.vault.VaultException.Reason;

/** The command's exit codes. Programs depend on them. */
final class ExitCode {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int USAGE = 2;

  private ExitCode() {}

  static int of(Reason reason) {
    return switch (reason) {
      case FAILED -> FAILED;
      case USAGE -> USAGE;
      case WRONG_SECRET -> 3;
      case NOT_ENROLLED -> 4;
      case DAMAGED -> 5;
      case BUSY -> 6;
      case WAITING -> 7;
    };
  }
}
