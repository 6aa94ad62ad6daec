package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.vault.SafeFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Finds the programs that keep a mount busy, as far as /proc shows them to this user. */
final class BusyPrograms {
  private BusyPrograms() {}

  /** Each as {@code name (pid N)}. */
  static List<String> of(Path mountPoint) {
    return ProcessHandle.allProcesses()
        .map(process -> Path.of("/proc/" + process.pid()))
        .filter(process -> holds(process, mountPoint))
        .map(
            process ->
                read(process.resolve("comm")).strip() + " (pid " + process.getFileName() + ")")
        .toList();
  }

  private static boolean holds(Path process, Path mountPoint) {
    List<Path> links = new ArrayList<>();
    for (String name : List.of("cwd", "root", "exe")) {
      links.add(process.resolve(name));
    }
    try {
      links.addAll(SafeFiles.list(process.resolve("fd")));
    } catch (IOException | UncheckedIOException _) {
      return false; // Another user's, or gone.
    }
    return links.stream().anyMatch(link -> leadsInto(link, mountPoint))
        || read(process.resolve("maps")).contains(" " + mountPoint + "/");
  }

  private static boolean leadsInto(Path link, Path mountPoint) {
    try {
      return Files.readSymbolicLink(link).startsWith(mountPoint);
    } catch (IOException _) {
      return false;
    }
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException _) {
      return "";
    }
  }
}
