package coffer.sync.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.StoredNames;
import com.google.common.base.Splitter;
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
  public static final String SEALED_ID = "vault.coffer";
  public static final String CRYPTOMATOR_ID = "vault.cryptomator";
  public static final String MASTER_KEY = "masterkey.cryptomator";
  public static final List<String> RECORD_FOLDERS = List.of("roster", "requests", "journal");

  private static final List<String> FIXED =
      List.of(SEALED_ID, CRYPTOMATOR_ID, "README-Coffer.txt", "IMPORTANT.rtf");
  private static final Pattern KEY_FILE = Pattern.compile("(masterkey|vault).*\\.cryptomator.*");
  private static final Pattern RECORD = Pattern.compile("\\p{XDigit}{64}.*\\.(rec|req|seg).*");
  private static final Pattern PREFIX = Pattern.compile("[A-Z2-7]{2}.*");
  private static final Pattern FOLDER = Pattern.compile("(?![.~]).*[A-Z2-7]{30}.*");
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cntrl}\\x{80}-\\x{9f}\\x{fffd}]");
  private static final Pattern OUR_MARKER = Pattern.compile(" \\(\\p{XDigit}{8}\\)");
  private static final int MAX_NAME = 255;

  private Layout() {}

  /** Null if sync leaves it alone. */
  public static @Nullable Kind kindOf(String path) {
    List<String> parts = Splitter.on('/').splitToList(path);
    String name = parts.getLast();
    if (UNSAFE.matcher(path).find()
        || StoredNames.isTemporary(name)
        || parts.stream().anyMatch(part -> part.getBytes(UTF_8).length > MAX_NAME)) {
      return null;
    }
    return switch (parts.size()) {
      case 1 ->
          FIXED.contains(name)
              ? Kind.FIXED
              : KEY_FILE.matcher(name).matches() ? Kind.KEY_FILE : null;
      case 2 -> RECORD.matcher(name).matches() ? recordKind(parts.getFirst()) : null;
      case 4, 5 -> isDataFolder(folderOf(path)) ? dataKind(parts.subList(3, parts.size())) : null;
      default -> null;
    };
  }

  /** Whether it is a folder that holds a directory's entries. */
  public static boolean isDataFolder(String path) {
    List<String> parts = Splitter.on('/').splitToList(path);
    return parts.size() == 3
        && parts.get(0).equals(DATA)
        && PREFIX.matcher(parts.get(1)).matches()
        && FOLDER.matcher(parts.get(2)).matches()
        && !UNSAFE.matcher(path).find();
  }

  /** Whether a folder of this path is an entry's. */
  public static boolean isEntry(String path) {
    return isDataFolder(parentOf(path)) && kindOf(path) == Kind.PAYLOAD;
  }

  /** The data folder that a path lies in; for any other path, its parent. */
  public static String folderOf(String path) {
    String parent = parentOf(path);
    return parent.chars().filter(c -> c == '/').count() > 2 ? parentOf(parent) : parent;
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
    String marker = " (%08x)".formatted(mark >>> 32);
    String copy = name.substring(0, dot) + marker + name.substring(dot);
    if (copy.getBytes(UTF_8).length > MAX_NAME) { // Another client's marker gives way.
      copy = name.replaceFirst("[ .].*", "") + marker + ".c9r";
    }
    return path.substring(0, start) + copy;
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
