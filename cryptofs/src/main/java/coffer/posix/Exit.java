package coffer.posix;

/** Ends a process that leaves a child running, which the JVM's own exit waits 0.3 s for. */
public final class Exit {
  private Exit() {}

  /** Runs no shutdown hook. */
  public static void atOnce(int status) {
    System.out.flush();
    System.err.flush();
    Syscalls.exit(status);
  }
}
