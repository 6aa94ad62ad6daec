package coffer.mount;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import coffer.fs.Locator;
import coffer.mount.MountStatus.Warning;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the plain paths of the files that warnings name. One thread at a time may use it. */
final class WarnedPaths {
  // Finding one walks the vault's folders, so the rest are left to the next status.
  private static final long PATIENCE = Duration.ofSeconds(1).toNanos();
  private static final long RETRY = Duration.ofMinutes(1).toNanos();

  private final Path vault;
  private final Locator locator;
  private Map<String, String> known = Map.of();
  private final Map<String, Long> nextTry = new HashMap<>();

  WarnedPaths(Path vault, Locator locator) {
    this.vault = vault;
    this.locator = locator;
  }

  /** Whether it tells of a second version that has since been deleted or renamed. */
  boolean isResolved(Warning warning) {
    return warning.conflict()
        && Files.notExists(vault.resolve(warning.storedPath()), NOFOLLOW_LINKS)
        && Files.isDirectory(vault.resolve("d"))
        && !isInRenamedFolder(Path.of(warning.storedPath()));
  }

  /** A sync client may have put a marker in the name of the folder under {@code d/}. */
  private boolean isInRenamedFolder(Path stored) {
    if (stored.getNameCount() < 4) {
      return false;
    }
    String folder = stored.getName(2).toString();
    Path inside = stored.subpath(3, stored.getNameCount());
    try (Stream<Path> siblings = Files.list(vault.resolve(stored.subpath(0, 2)))) {
      return siblings.anyMatch(
          sibling ->
              String.valueOf(sibling.getFileName()).contains(folder)
                  && Files.exists(sibling.resolve(inside), NOFOLLOW_LINKS));
    } catch (IOException | UncheckedIOException _) {
      return false;
    }
  }

  /** By stored path. */
  Map<String, String> find(List<Warning> warnings) {
    long deadline = System.nanoTime() + PATIENCE;
    List<String> wanted =
        warnings.stream()
            .map(Warning::storedPath)
            .filter(stored -> stored.startsWith("d/"))
            .distinct()
            .toList();
    nextTry.keySet().retainAll(wanted);
    Map<String, String> found = new HashMap<>();
    for (String stored : wanted) {
      long now = System.nanoTime();
      try {
        if (known.get(stored) instanceof String plain && stillLeads(plain, stored)) {
          found.put(stored, plain);
        } else if (now - deadline < 0 && now - nextTry.getOrDefault(stored, now) >= 0) {
          found.put(stored, locator.toPlain(stored));
        }
      } catch (IOException _) {
        nextTry.put(stored, now + RETRY); // Its name may be what is damaged.
      }
    }
    known = found;
    return found;
  }

  private boolean stillLeads(String plain, String stored) {
    try {
      return locator.toStored(plain).equals(stored);
    } catch (IOException _) {
      return false;
    }
  }
}
