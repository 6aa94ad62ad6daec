package coffer.posix;

/**
 * What {@code stat} reports.
 *
 * @param inode tells files apart while they are in use, on any file system
 * @param lastingInode the number to store. It is the same, except on a FUSE store such as rclone's,
 *     where it outlasts a remount but perhaps not a rename
 * @param isOnFuseStore whether a FUSE server with no disk of its own holds it
 */
public record Stat(
    long inode,
    int mode,
    long links,
    int uid,
    int gid,
    long size,
    long blocks,
    Timestamp accessed,
    Timestamp modified,
    Timestamp changed,
    long lastingInode,
    boolean isOnFuseStore) {
  public static final int TYPE_MASK = 0170000;
  public static final int DIRECTORY = 0040000;
  public static final int REGULAR = 0100000;
  public static final int LINK = 0120000;
  public static final int FIFO = 0010000;
  public static final int SOCKET = 0140000;
  public static final int PERMISSION_MASK = 07777;
  public static final int SET_GROUP_ID = 02000;

  public static final int SET_USER_ID = 04000;
  static final int FIELDS = 15;

  static Stat of(long[] f) {
    return new Stat(
        f[0],
        (int) f[1],
        f[2],
        (int) f[3],
        (int) f[4],
        f[5],
        f[6],
        new Timestamp(f[7], f[8]),
        new Timestamp(f[9], f[10]),
        new Timestamp(f[11], f[12]),
        f[13],
        f[14] != 0);
  }

  public boolean isDirectory() {
    return (mode & TYPE_MASK) == DIRECTORY;
  }

  public boolean isRegular() {
    return (mode & TYPE_MASK) == REGULAR;
  }

  /** Whether it is a FIFO or a socket. */
  public boolean isSpecial() {
    return (mode & TYPE_MASK) == FIFO || (mode & TYPE_MASK) == SOCKET;
  }

  public Owner owner() {
    return new Owner(uid, gid);
  }

  public int permissions() {
    return mode & PERMISSION_MASK;
  }

  public Stat with(long newInode, int newMode, long newLinks, long newSize) {
    return new Stat(
        newInode,
        newMode,
        newLinks,
        uid,
        gid,
        newSize,
        blocks,
        accessed,
        modified,
        changed,
        lastingInode,
        isOnFuseStore);
  }

  public Stat modifiedAt(Timestamp time) {
    return time.seconds() == modified.seconds() && time.nanos() == modified.nanos()
        ? this
        : new Stat(
            inode,
            mode,
            links,
            uid,
            gid,
            size,
            blocks,
            accessed,
            time,
            changed,
            lastingInode,
            isOnFuseStore);
  }

  /** Whether nothing has written or replaced the file between the two readings. */
  public boolean isSameVersion(Stat other) {
    return inode == other.inode
        && size == other.size
        && changed.seconds() == other.changed.seconds()
        && changed.nanos() == other.changed.nanos()
        && modified.seconds() == other.modified.seconds()
        && modified.nanos() == other.modified.nanos();
  }
}
