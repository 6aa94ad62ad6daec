package coffer.mount;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.sgx.internal.Messages;
import coffer.vault.SafeFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the programs that keep a mount busy, as far as /proc shows them to this user. */
public final class BusyPrograms {
  /** A program, and the files and folders that it uses, relative to the mount. Never log those. */
  public record Holder(String program, long pid, List<Path> files) {}

  private BusyPrograms() {}

  /** Each as {@code name (pid N)}. */
  static List<String> of(Path mountPoint) {
    return holders(mountPoint).stream()
        .map(one -> Messages.get("busy.program", one.program, one.pid))
        .toList();
  }

  /** Takes a path with its links resolved. */
  public static List<Holder> holders(Path mountPoint) {
    List<Holder> holders = new ArrayList<>();
    for (ProcessHandle handle : ProcessHandle.allProcesses().toList()) {
      Path process = Path.of("/proc/" + handle.pid());
      List<Path> files = used(process, mountPoint).map(mountPoint::relativize).distinct().toList();
      if (!files.isEmpty()) {
        holders.add(new Holder(read(process.resolve("comm")).strip(), handle.pid(), files));
      }
    }
    return holders;
  }

  private static Stream<Path> used(Path process, Path mountPoint) {
    List<Path> links = new ArrayList<>();
    try {
      links.addAll(SafeFiles.list(process.resolve("fd")));
    } catch (IOException | UncheckedIOException _) {
      return Stream.empty(); // Another user's, or gone.
    }
    for (String name : List.of("exe", "cwd", "root")) {
      links.add(process.resolve(name));
    }
    String inside = " " + mountPoint + "/";
    Stream<Path> mapped =
        read(process.resolve("maps"))
            .lines()
            .filter(line -> line.contains(inside))
            .map(line -> Path.of(line.substring(line.indexOf(inside) + 1)));
    return Stream.concat(links.stream().flatMap(BusyPrograms::target), mapped)
        .filter(file -> file.startsWith(mountPoint));
  }

  private static Stream<Path> target(Path link) {
    try {
      return Stream.of(Files.readSymbolicLink(link));
    } catch (IOException _) {
      return Stream.empty();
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
