package coffer.vault;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One of Cryptomator's two key files, and the conflict copies that sync has put beside it. */
record KeyFileVersions(Path vault, String name) {
  // Trying a password on each takes time and memory.
  private static final int MAX_COPIES = 8;
  private static final Pattern NO_COPY =
      Pattern.compile("[.~].*|.*\\.bkup.*|.*\\.(tmp|part|partial)");

  /** The original first, if it is there. */
  List<Path> all() throws IOException {
    Stream<Path> original =
        Stream.of(vault.resolve(name)).filter(file -> Files.exists(file, NOFOLLOW_LINKS));
    return Stream.concat(original, copies().stream()).toList();
  }

  List<Path> copies() throws IOException {
    return SafeFiles.list(vault).stream()
        .filter(file -> isCopy(file.getFileName().toString()))
        .filter(file -> Files.isRegularFile(file, NOFOLLOW_LINKS))
        .limit(MAX_COPIES)
        .toList();
  }

  /** Whether a name is the original's, or that of any copy, backup or temporary file of it. */
  boolean resembles(String other) {
    int dot = name.contains(".") ? name.lastIndexOf('.') : name.length();
    int stem = other.indexOf(name.substring(0, dot));
    return stem >= 0 && other.indexOf(name.substring(dot), stem + dot) >= 0;
  }

  private boolean isCopy(String other) {
    return resembles(other) && !other.equals(name) && !NO_COPY.matcher(other).matches();
  }
}
