package coffer.sync.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.HistoryFolder;
import coffer.core.store.StoredNames;
import com.google.common.base.CharMatcher;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which stored paths sync carries. No other leaves this computer, since it may be a plain file; and
 * no other is taken from a remote, since it may lead anywhere.
 */
public final class Layout {
  /** What a stored file is for. */
  public enum Kind {
    /** At the top, and never changed or removed. */
    FIXED,
    ROSTER,
    REQUEST,
    /** A piece or a pack. */
    HISTORY,
    SEGMENT,
    /** A Cryptomator vault's key file, or a backup of one. */
    KEY_FILE,
    /** A long name, or the spare copy of a directory's id: needed while its folder holds more. */
    COMPANION,
    PAYLOAD;

    /** Whether its name tells what it holds, so that there are no versions of it. */
    public boolean isRecord() {
      return compareTo(SEGMENT) <= 0;
    }
  }

  public static final String DATA = "d";
  public static final String HISTORY = HistoryFolder.NAME;
  public static final String SEALED_ID = "vault.coffer";
  public static final String CRYPTOMATOR_ID = "vault.cryptomator";
  public static final String MASTER_KEY = "masterkey.cryptomator";
  public static final List<String> RECORD_FOLDERS = List.of("roster", "requests", "journal");

  private static final List<String> FIXED =
      List.of(SEALED_ID, CRYPTOMATOR_ID, "README-Coffer.txt", "IMPORTANT.rtf");
  private static final Pattern KEY_FILE = Pattern.compile("(masterkey|vault).*\\.cryptomator.*");
  private static final Pattern RECORD = Pattern.compile("\\p{XDigit}{64}.*\\.(rec|req|seg).*");
  private static final CharMatcher BASE32 =
      CharMatcher.inRange('A', 'Z').or(CharMatcher.inRange('2', '7'));
  private static final CharMatcher PRINTABLE_ASCII = CharMatcher.inRange(' ', '~');
  private static final Pattern FOLDER = Pattern.compile("(?![.~]).*[A-Z2-7]{30}.*");
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cntrl}\\x{80}-\\x{9f}\\x{fffd}]");
  private static final Pattern OUR_MARKER = Pattern.compile(" \\(\\p{XDigit}{8}\\)");
  private static final int MAX_NAME = 255;

  private Layout() {}

  /** Null if sync leaves it alone. */
  public static @Nullable Kind kindOf(String path) {
    List<String> parts = Arrays.asList(path.split("/", -1));
    String name = parts.getLast();
    if (isTemporary(name) || parts.stream().anyMatch(Layout::isUnsafe)) {
      return null;
    }
    return switch (parts.size()) {
      case 1 ->
          FIXED.contains(name)
              ? Kind.FIXED
              : KEY_FILE.matcher(name).matches() ? Kind.KEY_FILE : null;
      case 2 ->
          parts.getFirst().equals(HISTORY) && HistoryFolder.isFile(name)
              ? Kind.HISTORY
              : RECORD.matcher(name).matches() ? recordKind(parts.getFirst()) : null;
      case 4, 5 -> startsInData(parts) ? dataKind(parts.subList(3, parts.size())) : null;
      default -> null;
    };
  }

  /** Whether a vault of this mode can have it. What only the other has, sync leaves alone. */
  public static boolean isCarried(String path, boolean sealed) {
    return switch (kindOf(path)) {
      case null -> false;
      case FIXED -> !path.equals(sealed ? CRYPTOMATOR_ID : SEALED_ID);
      case ROSTER, REQUEST, HISTORY, SEGMENT -> sealed;
      case KEY_FILE -> !sealed;
      case COMPANION, PAYLOAD -> true;
    };
  }

  /** Whether it is a folder that holds a directory's entries. */
  public static boolean isDataFolder(String path) {
    List<String> parts = Arrays.asList(path.split("/", -1));
    return parts.size() == 3 && startsInData(parts) && parts.stream().noneMatch(Layout::isUnsafe);
  }

  /** Whether a folder of this path is an entry's. */
  public static boolean isEntry(String path) {
    return isDataFolder(parentOf(path)) && kindOf(path) == Kind.PAYLOAD;
  }

  /** The data folder that a path lies in; for any other path, its parent. */
  public static String folderOf(String path) {
    String parent = parentOf(path);
    return CharMatcher.is('/').countIn(parent) > 2 ? parentOf(parent) : parent;
  }

  /** Empty at the top. */
  public static String parentOf(String path) {
    return path.substring(0, Math.max(0, path.lastIndexOf('/')));
  }

  /** Where a second version goes. Every computer that holds those bytes finds the same path. */
  public static String copyOf(String path, long mark) {
    int start = path.lastIndexOf('/') + 1;
    String name = OUR_MARKER.matcher(path.substring(start)).replaceAll("");
    int dot = Math.max(name.indexOf(".c9"), name.indexOf(".cryptomator"));
    if (dot < 0) { // As with a record.
      dot = name.contains(".") ? name.lastIndexOf('.') : name.length();
    }
    String marker = " (%08x)".formatted(mark >>> 32);
    String copy = name.substring(0, dot) + marker + name.substring(dot);
    if (copy.getBytes(UTF_8).length > MAX_NAME) { // Another client's marker gives way.
      copy = name.replaceFirst("[ .].*", "") + marker + ".c9r";
    }
    return path.substring(0, start) + copy;
  }

  // These three run for every file, so they try the usual shape before any pattern.

  private static boolean startsInData(List<String> parts) {
    String prefix = parts.get(1);
    String folder = parts.get(2);
    return parts.getFirst().equals(DATA)
        && prefix.length() >= 2
        && BASE32.matchesAllOf(prefix.substring(0, 2))
        && ((folder.length() == 30 && BASE32.matchesAllOf(folder))
            || FOLDER.matcher(folder).matches());
  }

  private static boolean isTemporary(String name) {
    boolean usual = name.endsWith(".c9r") || name.endsWith(".seg");
    return usual ? name.startsWith(".") || name.startsWith("~") : StoredNames.isTemporary(name);
  }

  private static boolean isUnsafe(String name) {
    return PRINTABLE_ASCII.matchesAllOf(name)
        ? name.length() > MAX_NAME
        : name.getBytes(UTF_8).length > MAX_NAME || UNSAFE.matcher(name).find();
  }

  private static @Nullable Kind recordKind(String folder) {
    if (folder.startsWith("roster")) {
      return Kind.ROSTER;
    }
    return folder.startsWith("requests")
        ? Kind.REQUEST
        : folder.startsWith("journal") ? Kind.SEGMENT : null;
  }

  private static @Nullable Kind dataKind(List<String> names) {
    String entry = names.getFirst();
    if (names.size() == 1) {
      return StoredNames.isIdBackup(entry)
          ? Kind.COMPANION
          : StoredNames.holdsData(entry) ? Kind.PAYLOAD : null;
    }
    if (!StoredNames.holdsData(entry)) {
      return null;
    }
    return StoredNames.isLongName(names.getLast())
        ? Kind.COMPANION
        : StoredNames.payloadKind(names.getLast()) != null ? Kind.PAYLOAD : null;
  }
}
