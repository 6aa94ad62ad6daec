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
      case EPERM, EACCES -> Messages.get("EACCES");
      case ENOENT -> Messages.get("ENOENT");
      case EIO -> Messages.get("EIO");
      case ENXIO, ELOOP -> Messages.get("notRegular");
      case EOVERFLOW -> Messages.get("EOVERFLOW");
      case EEXIST -> Messages.get("EEXIST");
      case ENOTDIR -> Messages.get("ENOTDIR");
      case EISDIR -> Messages.get("EISDIR");
      case EINVAL -> Messages.get("EINVAL");
      case ENFILE -> Messages.get("ENFILE");
      case EMFILE -> Messages.get("EMFILE");
      case E2BIG -> Messages.get("E2BIG");
      case ENOEXEC -> Messages.get("ENOEXEC");
      case ETXTBSY -> Messages.get("ETXTBSY");
      case EFBIG -> Messages.get("EFBIG");
      case ENOTEMPTY -> Messages.get("ENOTEMPTY");
      case ESTALE -> Messages.get("ESTALE");
      case ENOSPC -> Messages.get("ENOSPC");
      case EROFS -> Messages.get("EROFS");
      case EMLINK -> Messages.get("EMLINK");
      case EOPNOTSUPP -> Messages.get("EOPNOTSUPP");
      case ENAMETOOLONG -> Messages.get("ENAMETOOLONG");
      case ENOTCONN -> Messages.get("ENOTCONN");
      case EDQUOT -> Messages.get("EDQUOT");
      default -> Messages.get("unknown", errno);
    };
  }
}
