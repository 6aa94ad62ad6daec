package coffer.benchmark;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * What each row does to the file system at {@code mnt}, and how the outcome is checked.
 *
 * @param load the program built from {@code load.cpp}
 * @param limit the seconds after which a row is cut off
 */
record Work(Sources sources, Path load, Path out, int limit) {
  /**
   * Returns the row's seconds. A row that only reads is checked too, once the clock has stopped.
   */
  double time(Row row, Shell patient) throws IOException {
    Shell shell = patient.within(limit);
    Sizes sizes = sources.sizes();
    touchMemory(row);
    return switch (row) {
      case FILE_IN, TREE_IN, FOLDER_IN -> shell.time("rsync", "-a", source(row), "mnt/").seconds();
      case FILE_OUT, TREE_OUT, FOLDER_OUT -> copyOut(row, patient);
      case STREAM_WRITE, PARALLEL_WRITE -> load(shell, "write", sizes.fileBytes(), row);
      case STREAM_READ, PARALLEL_READ -> {
        double seconds = load(shell, "read", sizes.fileBytes(), row);
        load(patient, "check", sizes.fileBytes(), row);
        yield seconds;
      }
      case APPEND -> load(shell, "append", sizes.appendedBytes(), row);
      case FSYNC -> load(shell, "sync", sizes.syncedBytes(), row);
      case RANDOM_READ -> load(shell, "pick", sizes.randomBytes(), row);
      case RANDOM_WRITE -> load(shell, "patch", sizes.randomBytes(), row);
      case GIT_CLONE, GIT_STATUS, UNTAR, SQLITE -> new RealWork(sources).time(row, shell);
      case LS -> list(shell, sources.tree(), row);
      case FOLDER_LS -> list(shell, sources.folder(), row);
      case RM, FOLDER_RM -> shell.time("rm", "-r", "mnt/" + name(row)).seconds();
    };
  }

  /** Checks what a row {@linkplain Row#changes changed}, on a later mount. */
  void check(Row row, Shell shell) throws IOException {
    Sizes sizes = sources.sizes();
    switch (row) {
      case FILE_IN, TREE_IN, FOLDER_IN -> compare(shell, row, "mnt/" + name(row));
      case STREAM_WRITE, PARALLEL_WRITE -> load(shell, "check", sizes.fileBytes(), row);
      case APPEND -> load(shell, "check", sizes.appendedBytes(), row);
      case FSYNC -> load(shell, "check", sizes.syncedBytes(), row);
      case GIT_CLONE, UNTAR, SQLITE -> new RealWork(sources).check(row, shell);
      case RANDOM_WRITE -> shell.run(loadCommand("check-patch", sizes.randomBytes(), row));
      case RM, FOLDER_RM -> {
        if (shell.run("ls", "mnt/").lines().anyMatch(name(row)::equals)) {
          throw new IOException("what was removed is back");
        }
      }
      default -> throw new IllegalArgumentException(row + " changes nothing");
    }
  }

  private double copyOut(Row row, Shell patient) throws IOException {
    Path copy = out.resolve(name(row));
    try {
      double seconds =
          patient.within(limit).time("rsync", "-a", "mnt/" + name(row), out + "/").seconds();
      compare(patient, row, copy.toString());
      return seconds;
    } finally {
      patient.run("rm", "-rf", copy);
    }
  }

  private void compare(Shell shell, Row row, String copy) throws IOException {
    shell.run("diff", "--recursive", "--brief", source(row), copy);
  }

  private static double list(Shell shell, Sources.Tree tree, Row row) throws IOException {
    Shell.Ran ran = shell.time("ls", "-lR", "mnt/" + name(row));
    long[] sizes =
        ran.output()
            .lines()
            .filter(line -> line.startsWith("-"))
            .mapToLong(line -> Long.parseLong(line.split(" +", 6)[4]))
            .toArray();
    if (sizes.length != tree.files() || Arrays.stream(sizes).sum() != tree.bytes()) {
      throw new IOException("the listing has the wrong files or sizes");
    }
    return ran.seconds();
  }

  private double load(Shell shell, String verb, long bytes, Row row) throws IOException {
    return Double.parseDouble(shell.run(loadCommand(verb, bytes, row)));
  }

  private Object[] loadCommand(String verb, long bytes, Row row) {
    boolean parallel = row == Row.PARALLEL_WRITE || row == Row.PARALLEL_READ;
    List<String> endings = parallel ? List.of("1", "2", "3", "4") : List.of("");
    return Stream.concat(
            Stream.of(load.toString(), verb, sources.file().toString(), Long.toString(bytes)),
            endings.stream().map(ending -> "mnt/" + name(row) + ending))
        .toArray();
  }

  private Path source(Row row) {
    return sources.file().resolveSibling(name(row));
  }

  /** Of what the row works on, in the mount and among the sources. */
  private static String name(Row row) {
    return switch (row) {
      case FILE_IN, FILE_OUT, RANDOM_WRITE -> "file";
      case STREAM_WRITE, STREAM_READ, RANDOM_READ -> "stream";
      case PARALLEL_WRITE, PARALLEL_READ -> "part";
      case APPEND -> "appended";
      case FSYNC -> "synced";
      case TREE_IN, TREE_OUT, LS, RM -> "tree";
      case FOLDER_IN, FOLDER_OUT, FOLDER_LS, FOLDER_RM -> "folder";
      case GIT_CLONE, GIT_STATUS, UNTAR, SQLITE ->
          throw new IllegalArgumentException(row + " names its own");
    };
  }

  /**
   * A virtual machine hands idle memory back to its host, and whoever touches it next waits for it.
   * That can double a timing at random, so it is paid here, for every subject alike: twice what the
   * row moves, for the page cache and for the copy.
   */
  private void touchMemory(Row row) {
    Sizes sizes = sources.sizes();
    long moved =
        switch (row) {
          case APPEND -> sizes.appendedBytes();
          case RANDOM_READ, RANDOM_WRITE -> sizes.randomBytes();
          case TREE_IN, TREE_OUT, GIT_CLONE, UNTAR -> sources.tree().bytes();
          case FOLDER_IN, FOLDER_OUT -> sources.folder().bytes();
          case FSYNC, GIT_STATUS, SQLITE, LS, RM, FOLDER_LS, FOLDER_RM -> 0;
          default -> sizes.fileBytes();
        };
    try (Arena arena = Arena.ofConfined()) {
      arena.allocate(2 * moved); // Which fills it with zeros.
    }
  }
}
