package coffer.vault;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import coffer.internal.ClientFiles;
import coffer.internal.Walk;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Child;
import coffer.posix.PosixException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds what was saved into a vault's stored folder rather than through its mount, and so is not
 * encrypted. It goes by names and needs no key. What it finds are plain names: never log them.
 */
final class PlainFiles {
  // Searched for, since a conflict copy has a client's marker somewhere in or around the name.
  private static final Pattern OURS =
      Pattern.compile(
          "\\.c9[rsu]|=.*\\.lng|\\p{XDigit}{64}.*\\.(rec|req|seg)|\\p{XDigit}{8}(-\\p{XDigit}+){4}.*\\.seg|vault.*\\.coffer"
              + "|(vault|masterkey).*\\.cryptomator|"
              + NewVault.NOTE_STEM);
  private static final Pattern OUR_FOLDER = Pattern.compile("d|roster|requests|journal|quarantine");
  // Kept for Coffer's own use, so a later version may store names of any shape there.
  private static final Pattern RESERVED =
      Pattern.compile("(history|evidence|sync)( [(\\[].*|\\..*conflict.*)?");
  private static final int MAX_NOTE_SIZE = 16 << 10;
  private static final int TOP_LEVELS = 2;
  // Below those, a quick search ends at either, so that a status costs the same in any vault.
  private static final int QUICK_NAMES = 10_000;
  private static final Duration QUICK_TIME = Duration.ofSeconds(1);
  private static final int FEW_NAMES = 50;

  private final Optional<KeyFileVersions> keyFile;
  private final List<String> found = new ArrayList<>();
  // The names at the top under which something of the vault's lies.
  private final Set<String> inUse = new HashSet<>();
  private long names;

  /**
   * @param keyFile a Cryptomator vault's, whose name its configuration gives
   */
  private PlainFiles(Optional<KeyFileVersions> keyFile) {
    this.keyFile = keyFile;
  }

  /** Paths from the vault's folder, in order. Goes level by level. */
  static List<String> find(Path vault, Optional<KeyFileVersions> keyFile, boolean thorough) {
    PlainFiles search = new PlainFiles(keyFile);
    long start = System.nanoTime();
    try (Descriptor top = Descriptor.openDirectory(vault)) {
      Walk<Place> walk = Walk.breadthFirst(top.place(), Place::path);
      for (Place folder : walk) {
        if (!thorough
            && folder.path().split("/", -1).length >= TOP_LEVELS
            && search.isEnough(Duration.ofNanos(System.nanoTime() - start))) {
          break;
        }
        search.list(folder, walk);
      }
    } catch (PosixException _) {
      // Whoever opens the vault says why its folder cannot be read.
    }
    return search.found.stream().map(search::widened).distinct().sorted().toList();
  }

  /** A small vault is searched whole, however busy the computer is. */
  private boolean isEnough(Duration spent) {
    return names > QUICK_NAMES || (names > FEW_NAMES && spent.compareTo(QUICK_TIME) > 0);
  }

  private void list(Place folder, Walk<Place> walk) {
    List<Child> children;
    try {
      children = folder.children();
    } catch (PosixException _) {
      return; // It has just gone, or is closed to this user and so to their sync client.
    }
    names += children.size();
    for (Child child : children) {
      Place place = folder.resolve(child.name());
      if (child.isFolder() && !folder.path().isEmpty() && isHash(child.name())) {
        walk.add(place); // Nearly all that a quick search meets, and no pattern would match it.
        continue;
      }
      boolean ours = child.name().endsWith(".c9r") || OURS.matcher(child.name()).find();
      if (ours) {
        inUse.add(topOf(place.path()));
      } else if (ClientFiles.isMarker(child.name())
          || ClientFiles.isTemporary(child.name())
          || (folder.path().isEmpty() && belongsAtTop(child, place))) {
        continue;
      }
      // A folder whose name is not UTF-8 cannot be entered, and is none of ours.
      if (child.isFolder() && child.name().indexOf('\uFFFD') < 0) {
        walk.add(place);
      } else if (!ours) {
        found.add(place.path());
      }
    }
  }

  private static boolean isHash(String name) {
    for (byte letter : name.getBytes(ISO_8859_1)) {
      if ((letter < 'A' || letter > 'Z') && (letter < '2' || letter > '7')) {
        return false;
      }
    }
    return true;
  }

  private boolean belongsAtTop(Child child, Place place) {
    String name = child.name();
    if (child.isFolder()) { // Cryptomator tries the disk out in c/.
      return RESERVED.matcher(name).matches() || (keyFile.isPresent() && name.equals("c"));
    }
    return keyFile.isPresent() && (keyFile.get().resembles(name) || isCryptomatorsNote(place));
  }

  /** Its name is in the language of whoever made the vault. */
  private static boolean isCryptomatorsNote(Place file) {
    try {
      return file.name().equals("IMPORTANT.rtf")
          || (file.name().endsWith(".rtf")
              && SafeFiles.readIfPlain(file, MAX_NOTE_SIZE)
                  .filter(bytes -> new String(bytes, ISO_8859_1).contains("cryptomator.org"))
                  .isPresent());
    } catch (IOException _) {
      return false;
    }
  }

  /** A folder that was dropped in whole counts once, however much it holds. */
  private String widened(String path) {
    String top = topOf(path);
    return top.equals(path) || inUse.contains(top) || OUR_FOLDER.matcher(top).matches()
        ? path
        : top + '/';
  }

  private static String topOf(String path) {
    int slash = path.indexOf('/');
    return slash < 0 ? path : path.substring(0, slash);
  }
}
