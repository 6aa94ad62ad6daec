package coffer.core.store;

import coffer.fs.Kind;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sorts the names in a stored folder by their shape: ours, copies of ours, or other programs'. */
public final class StoredNames {
  // Only what is hidden needs a list. A temporary file that it misses shows as a conflict copy
  // for a moment, whereas a copy that a list of markers missed would never show.
  private static final Pattern TEMPORARY =
      Pattern.compile(
          "[.~].*|.*\\.(c9u|tmp|temp|part|partial|filepart|download|crdownload|!sync)",
          Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

  private StoredNames() {}

  public static boolean isTemporary(String stored) {
    return TEMPORARY.matcher(stored).matches();
  }

  /** Whether it is one of our files, a copy of one, or one that a client is still fetching. */
  static boolean isRelated(String stored) {
    return stored.contains(Names.SUFFIX) || stored.contains(Names.SHORTENED_SUFFIX);
  }

  /** Whether a name in a directory's folder is an entry's, or that of a copy of one. */
  public static boolean holdsData(String stored) {
    return looksRegular(stored)
        || (isRelated(stored) && !isTemporary(stored) && !isIdBackup(stored));
  }

  /** Whether it has the shape of a short name with no marker. */
  public static boolean looksRegular(String stored) {
    int length = stored.length() - Names.SUFFIX.length();
    return length >= Names.SHORTEST
        && length % 4 == 0
        && stored.endsWith(Names.SUFFIX)
        && stored.indexOf('.') == length
        && stored.indexOf(' ') < 0
        && stored.indexOf('~') < 0;
  }

  public static boolean isIdBackup(String stored) {
    return isOrCopies(stored, Directories.ID_BACKUP) && !looksRegular(stored);
  }

  /** A marker of Base64's own characters gives a copy of that file the shape of an entry. */
  static boolean mayBeIdBackup(String stored) {
    return isOrCopies(stored, Directories.ID_BACKUP);
  }

  public static boolean isLongName(String stored) {
    return isOrCopies(stored, Names.LONG_NAME_FILE);
  }

  /** What the payload is called, where an entry is stored as a folder. */
  public static String payloadName(Kind kind) {
    return switch (kind) {
      case FILE -> "contents.c9r";
      case DIRECTORY -> "dir.c9r";
      case LINK -> "symlink.c9r";
    };
  }

  /** What a file inside an entry's folder is the payload of, if anything. */
  public static @Nullable Kind payloadKind(String stored) {
    for (Kind kind : Kind.values()) {
      if (isOrCopies(stored, payloadName(kind))) {
        return kind;
      }
    }
    return null;
  }

  /** A marker may follow the stem or the extension, or lead as words, as in "Copy of". */
  private static boolean isOrCopies(String stored, String original) {
    if (stored.equals(original)) {
      return true;
    }
    int dot = original.indexOf('.');
    boolean trails =
        stored.startsWith(original.substring(0, dot))
            && stored.indexOf(original.substring(dot), dot) >= 0
            && !Character.isLetterOrDigit(stored.charAt(dot));
    return (trails || stored.endsWith(' ' + original)) && !isTemporary(stored);
  }
}
