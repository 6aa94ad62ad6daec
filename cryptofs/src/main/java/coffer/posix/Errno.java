package coffer.posix;

/** Linux's error numbers, which x86-64 and AArch64 share. */
public final class Errno {
  public static final int EPERM = 1;
  public static final int ENOENT = 2;
  public static final int EIO = 5;
  public static final int ENXIO = 6;
  private static final int E2BIG = 7;
  public static final int ENOEXEC = 8;
  public static final int EBADF = 9;
  public static final int EAGAIN = 11;
  public static final int EACCES = 13;
  public static final int EEXIST = 17;
  public static final int ENOTDIR = 20;
  public static final int EISDIR = 21;
  public static final int EINVAL = 22;
  static final int ENFILE = 23;
  public static final int EMFILE = 24;
  private static final int ETXTBSY = 26;
  public static final int EFBIG = 27;
  public static final int ENOSPC = 28;
  public static final int EROFS = 30;
  public static final int EMLINK = 31;
  public static final int ERANGE = 34;
  public static final int ENAMETOOLONG = 36;
  public static final int ENOSYS = 38;
  public static final int ENOTEMPTY = 39;
  public static final int ELOOP = 40;
  public static final int ENODATA = 61;
  public static final int EOVERFLOW = 75;
  public static final int EILSEQ = 84;
  public static final int EOPNOTSUPP = 95;
  public static final int ECONNABORTED = 103;
  public static final int ENOTCONN = 107;
  public static final int ESTALE = 116;
  public static final int EDQUOT = 122;
  public static final int ENOKEY = 126;

  private Errno() {}

  /** Whether it says that no descriptor is free, and so nothing about the file. */
  public static boolean isShortOfDescriptors(int errno) {
    return errno == EMFILE || errno == ENFILE;
  }

  static String describe(int errno) {
    return switch (errno) {
      case EPERM, EACCES -> "Permission denied";
      case ENOENT -> "No such file or directory";
      case EIO -> "Input/output error";
      case ENXIO, ELOOP -> "Not a regular file";
      case EOVERFLOW -> "Too many files in one folder";
      case EEXIST -> "File exists";
      case ENOTDIR -> "Not a directory";
      case EISDIR -> "Is a directory";
      case EINVAL -> "Invalid argument";
      case ENFILE -> "Too many files are open on this computer";
      case EMFILE -> "Too many files are open (see `ulimit -n`)";
      case E2BIG -> "Its arguments and environment are too large";
      case ENOEXEC -> "Not a program for this computer";
      case ETXTBSY -> "It is being written";
      case EFBIG -> "File too large";
      case ENOTEMPTY -> "Directory not empty";
      case ESTALE -> "It was changed from outside just then";
      case ENOSPC -> "No space left on device";
      case EROFS -> "Read-only file system";
      case EMLINK -> "Too many links";
      case EOPNOTSUPP -> "Operation not supported";
      case ENAMETOOLONG -> "File name too long";
      case ENOTCONN -> "The file system there has stopped answering";
      case EDQUOT -> "Disk quota exceeded";
      default -> "System error " + errno;
    };
  }
}
