package coffer.posix;

/** A user and a group. In {@link Place#chown}, {@link #KEEP} leaves either as it is. */
public record Owner(int uid, int gid) {
  public static final int KEEP = -1;

  /** The effective user of this process. */
  public static int processUser() {
    return Syscalls.userId();
  }
}
