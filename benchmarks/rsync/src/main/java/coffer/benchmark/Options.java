package coffer.benchmark;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

@Command(
    name = "benchmarks/rsync/run",
    description =
        "Times Coffer and its peers, checks every byte, prints the results as Markdown and draws"
            + " them. docs/performance.md gives the method.",
    showDefaultValues = true,
    sortOptions = false)
final class Options {
  static final Path ROOT = Path.of(System.getProperty("coffer.root", "."));
  static final Path TARGET = ROOT.resolve("benchmarks/rsync/target");

  @Option(names = "--dir", description = "Keep the vaults and their local state under this folder.")
  Path dir = Path.of("/dev/shm");

  @Option(
      names = "--subjects",
      split = ",",
      paramLabel = "NAME",
      showDefaultValue = Visibility.NEVER,
      description =
          "Of bare, sealed, compatible, sgx-simulated, gocryptfs, securefs, cryptomator, cryfs,"
              + " rclone and luks. All by default; sealed with --scale.")
  List<String> subjects = new ArrayList<>();

  @Option(
      names = "--add",
      paramLabel = "NAME=FOLDER",
      showDefaultValue = Visibility.NEVER,
      description = "Also measure a sealed vault of the build in that folder.")
  Map<String, Path> added = new LinkedHashMap<>();

  @Option(
      names = "--rows",
      split = ",",
      paramLabel = "ROW",
      showDefaultValue = Visibility.NEVER,
      description =
          "Of file-in, file-out, stream-write, stream-read, append, random-read, random-write,"
              + " tree-in, tree-out, ls, rm (together: eleven), parallel-write, parallel-read,"
              + " fsync, git-clone, git-status, untar, sqlite, folder-in, folder-out, folder-ls and"
              + " folder-rm.")
  List<String> rows = new ArrayList<>();

  @Option(names = "--rounds", description = "How many runs each median is taken over.")
  int rounds = 3;

  @Option(
      names = "--once",
      split = ",",
      paramLabel = "NAME",
      showDefaultValue = Visibility.NEVER,
      description = "Subjects that take part in the first round only.")
  List<String> once = new ArrayList<>();

  @Option(names = "--scale", description = "Then run the rounds again at ten times the size.")
  boolean scale;

  @Option(
      names = "--large",
      arity = "0..1",
      fallbackValue = "1000000",
      paramLabel = "FILES",
      showDefaultValue = Visibility.NEVER,
      description = "Instead, measure what a sealed vault of 1,000,000 files, or FILES, costs.")
  @Nullable Integer large;

  @Option(
      names = "--history",
      arity = "0..1",
      fallbackValue = "100000",
      paramLabel = "FILES",
      showDefaultValue = Visibility.NEVER,
      description = "Instead, time snapshots and an audit with 100,000 files, or FILES.")
  @Nullable Integer history;

  @Option(
      names = "--per-file",
      description =
          "Instead, count what a server spends on each file that is made, read and deleted.")
  boolean perFile;

  @Option(names = "--one-core", description = "Pin the subjects and their loads to one core.")
  boolean oneCore; // The script acts on it.

  @Option(names = "--edits", description = "With --large: how many one-byte edits there are.")
  int edits = 300;

  @Option(names = "--unlocks", description = "With --large: how many writing unlocks there are.")
  int unlocks = 1000;

  @Option(names = "--limit", description = "Cut a row off after so many seconds, times the scale.")
  int limit = 60;

  @Option(names = "--idle", description = "Seconds to watch an idle mount for; 0 not to.")
  int idle = 2;

  @Option(names = "--mib", description = "The large file's size.")
  int mebibytes = 256;

  @Option(names = "--files", description = "How many files the tree has.")
  int files = 8000;

  @Option(names = "--operations", description = "How many random reads and writes there are.")
  int operations = 5000;

  @Option(names = "--tree", description = "Where the tree's files come from.")
  Path tree = Path.of("/usr/include");

  @Option(names = "--user", description = "Who runs the subjects, if root starts this.")
  String user = "nobody";

  @Option(names = "--product", description = "The build of Coffer to measure.")
  Path product = ROOT.resolve("packaging/target/coffer");

  @Option(names = "--no-build", description = "Measure Coffer as it was last built.")
  boolean noBuild; // The script acts on it.

  @Option(
      names = "--from",
      split = ",",
      paramLabel = "FILE",
      showDefaultValue = Visibility.NEVER,
      description = "Measure nothing: merge, print and draw these saved results.")
  List<Path> from = new ArrayList<>();

  @Option(
      names = "--save",
      paramLabel = "FILE",
      showDefaultValue = Visibility.NEVER,
      description = "Where the readings go. By default a new file in benchmarks/rsync/target.")
  @Nullable Path save;

  @Option(
      names = "--chart",
      paramLabel = "FILE",
      showDefaultValue = Visibility.NEVER,
      description = "Where the SVG goes. By default benchmarks/rsync/target/chart.svg.")
  @Nullable Path chart;

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  Sizes sizes() {
    return new Sizes(mebibytes, files, operations);
  }

  List<String> chosenSubjects() {
    if (subjects.isEmpty()) {
      return perFile
          ? List.of(Subjects.SEALED, Subjects.GOCRYPTFS, Subjects.SECUREFS)
          : scale ? List.of(Subjects.SEALED) : Subjects.NAMES;
    }
    return subjects;
  }

  /** With the rows that write what they work on. */
  List<Row> chosenRows() {
    Set<Row> chosen = EnumSet.noneOf(Row.class);
    if (rows.isEmpty()) {
      chosen.addAll(Row.eleven());
      chosen.addAll(
          scale
              ? Row.between(Row.FOLDER_IN, Row.FOLDER_RM)
              : Row.between(Row.PARALLEL_WRITE, Row.SQLITE));
    }
    rows.forEach(key -> chosen.addAll(rowsCalled(key)));
    for (Row row : List.copyOf(chosen)) {
      if (row.needs != null) {
        chosen.add(row.needs);
      }
    }
    return List.copyOf(chosen);
  }

  private static List<Row> rowsCalled(String key) {
    return key.equals("eleven")
        ? Row.eleven()
        : Arrays.stream(Row.values()).filter(row -> row.key().equals(key)).toList();
  }

  /** Found before anything is measured, so that no run is lost to it. */
  Optional<String> mistake() {
    List<String> mistakes = new ArrayList<>();
    if (rounds < 1 || limit < 1 || mebibytes < 1 || idle < 0 || files < 8 || operations < 10) {
      mistakes.add(
          "--rounds, --limit and --mib start at 1, --idle at 0, --files at 8, --operations at 10");
    } else if (sizes().syncedBytes() > sizes().fileBytes()) {
      mistakes.add("--mib is too small for so many --operations");
    }
    if (large != null && (large < 2 || edits < 1 || unlocks <= LargeVault.FEW_UNLOCKS)) {
      mistakes.add("--large starts at 2, --edits at 1, and --unlocks at 11");
    }
    if (history != null && history < 2) {
      mistakes.add("--history starts at 2");
    }
    long tables = Stream.of(large != null, history != null, perFile).filter(given -> given).count();
    if (tables > 1 || (tables > 0 && (scale || !from.isEmpty() || save != null || chart != null))) {
      mistakes.add(
          "--large, --history and --per-file each print one table. Give one, with no --scale,"
              + " --from, --save or --chart");
    }
    List<Path> folders = new ArrayList<>(List.of(dir, tree));
    folders.addAll(added.values());
    for (Path file : Arrays.asList(save, chart)) {
      if (file != null) {
        folders.add(file.toAbsolutePath().resolve("..").normalize());
      }
    }
    folders.stream()
        .filter(folder -> !Files.isDirectory(folder))
        .forEach(folder -> mistakes.add(folder + " is not a folder"));
    rows.stream()
        .filter(key -> rowsCalled(key).isEmpty())
        .forEach(key -> mistakes.add("There is no row " + key));
    Stream.concat(subjects.stream(), once.stream().filter(name -> !added.containsKey(name)))
        .filter(name -> !Subjects.NAMES.contains(name))
        .forEach(name -> mistakes.add("There is no subject " + name));
    added.keySet().stream()
        .filter(Subjects.NAMES::contains)
        .forEach(name -> mistakes.add("--add needs a name other than " + name));
    return mistakes.stream().findFirst();
  }
}
