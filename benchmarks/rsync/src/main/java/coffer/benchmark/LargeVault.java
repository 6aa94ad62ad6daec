package coffer.benchmark;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a sealed vault of very many files costs, beside the same on a small one. */
final class LargeVault {
  static final int SMALL = 1000;
  static final int FEW_UNLOCKS = 10;

  private static final int LIMIT_SECONDS = 3600;
  private static final int REPEATS = 3;
  private static final double IDLE_SHARE = 0.05;
  private static final String EDITED = "tree/note-0.txt";
  private static final String PASSWORD = "--password-file=pw";

  private interface Reading {
    double take() throws IOException;
  }

  private final Options options;
  private final Workspace workspace;
  private final CofferSubject coffer;
  private final Path load;
  private final Map<String, List<String>> rows = new LinkedHashMap<>();

  LargeVault(Options options, Workspace workspace) throws IOException {
    this.options = options;
    this.workspace = workspace;
    coffer = new CofferSubject(workspace.share(options.product.toRealPath()), CofferSubject.SEALED);
    load = workspace.share(Options.TARGET.resolve("load"));
  }

  String measure(int files) throws IOException {
    String version = coffer.version(workspace.shell());
    column("small", SMALL);
    column("large", files);
    manyUnlocks();
    StringBuilder table =
        new StringBuilder(
            Markdown.heading(
                List.of("Coffer, sealed", text("%,d files", SMALL), text("%,d files", files))));
    for (List<String> cells : rows.values()) {
      table.append(Markdown.row(cells));
    }
    return table + text("%n%s, on %s. %s.%n", version, workspace.medium(), Run.machine());
  }

  private void column(String name, int files) throws IOException {
    Shell shell = device(name);
    coffer.create(shell);
    try (JournalTraffic journal = new JournalTraffic(shell.folder().resolve("vault"))) {
      try (Subject.Mounted mounted = coffer.mount(shell)) {
        work(shell, mounted, "importing", "plant", files);
      }
      add(
          "journal written by the import, per file (bytes)",
          "%,.0f",
          (double) journal.take() / files);
      add("unlock (s)", "%.2f", median(() -> unlock(shell)));
      try (Subject.Mounted mounted = coffer.mount(shell)) {
        work(shell, mounted, "reading all", "visit", files);
      }
      try (Subject.Mounted _ = coffer.mount(shell)) {
        shell.run("sh", "-c", "printf x 1<>mnt/" + EDITED);
      }
      add("journal written by the next one-byte edit (bytes)", "%,.0f", (double) journal.take());
      repeat(shell, "edit", 0, options.edits);
      add(
          text("journal written by each of %,d more (bytes)", options.edits),
          "%,.0f",
          (double) journal.take() / options.edits);
    }
    try (Subject.Mounted mounted = coffer.mount(shell)) {
      questions(shell, "just mounted");
      awaitIdle(shell, mounted.server().orElseThrow());
      questions(shell, "mounted");
    }
    questions(shell, "locked");
    secondDevice(shell, device(name + "-second"));
  }

  private void work(Shell shell, Subject.Mounted mounted, String doing, String verb, int files)
      throws IOException {
    try (Footprint footprint = new Footprint(mounted.server().orElseThrow())) {
      add(doing + " (s)", "%,.1f", shell.time(load, verb, "mnt/tree", files).seconds());
      add("resident at the peak of " + doing + " (MB)", "%,.0f", footprint.peakMegabytes());
      add("resident after " + doing + " (MB)", "%,.0f", footprint.residentMegabytes());
    }
  }

  private void questions(Shell shell, String state) throws IOException {
    Reading history =
        () -> {
          Shell.Ran ran =
              shell.time(coffer.command(), "history", "vault", EDITED, "--json", PASSWORD);
          var answer = JsonParser.parseString(ran.output()).getAsJsonObject();
          if (answer.getAsJsonArray("versions").isEmpty()) {
            throw new IOException("the history has no version of the file that was edited");
          }
          return ran.seconds();
        };
    add("`history` of one file, " + state + " (s)", "%.2f", median(history));
    Reading status = () -> shell.time(coffer.command(), "status", "vault").seconds();
    add("`status`, " + state + " (s)", "%.2f", median(status));
  }

  /** A new mount reads every folder in the background, which takes a core from the commands. */
  private void awaitIdle(Shell shell, ProcessHandle server) throws IOException {
    double before = -1;
    for (int waited = 0; waited < LIMIT_SECONDS; waited++) {
      double now = Double.parseDouble(shell.run(load, "cpu", server.pid()));
      if (now - before < IDLE_SHARE) {
        return;
      }
      before = now;
      Shell.pause(1000);
    }
    throw new IOException("the mount never became idle");
  }

  private void secondDevice(Shell first, Shell second) throws IOException {
    second.run("ln", "-s", first.folder().resolve("vault"), "vault");
    String request = "\"$0\" device request vault \"$@\" >code";
    second.run("sh", "-c", request, coffer.command(), PASSWORD, CofferSubject.SEALED);
    first.run(coffer.command(), "device", "approve", "vault", second.run("cat", "code"), PASSWORD);
    long start = System.nanoTime();
    try (Subject.Mounted mounted = coffer.mount(second)) {
      second.run("cat", "mnt/" + EDITED);
      add("a second device's first unlock and read (s)", "%.2f", Shell.since(start));
      try (Footprint footprint = new Footprint(mounted.server().orElseThrow())) {
        add("resident at the peak of that (MB)", "%,.0f", footprint.peakMegabytes());
      }
    }
  }

  private void manyUnlocks() throws IOException {
    Shell shell = device("unlocks");
    coffer.create(shell);
    try (Subject.Mounted _ = coffer.mount(shell)) {
      shell.run(load, "plant", "mnt/tree", SMALL);
    }
    int done = 1;
    for (int unlocks : List.of(FEW_UNLOCKS, options.unlocks)) {
      repeat(shell, "unlock", done, unlocks);
      done = unlocks;
      String after = text(" after %,d writing unlocks", unlocks);
      add("unlock" + after + " (s)", "%.2f", median(() -> unlock(shell)));
      try (Subject.Mounted mounted = coffer.mount(shell);
          Footprint footprint = new Footprint(mounted.server().orElseThrow())) {
        shell.run(load, "visit", "mnt/tree", SMALL);
        shell.run("test", "-f", "mnt/unlock-" + (unlocks - 1));
        add("resident" + after + " (MB)", "%,.0f", footprint.residentMegabytes());
      }
    }
    for (List<String> cells : rows.values()) {
      if (cells.size() == 2) {
        cells.add(Markdown.NONE);
      }
    }
  }

  /** Through the library, since a command for each would take most of an hour. */
  private void repeat(Shell shell, String what, int from, int to) throws IOException {
    Path lib = coffer.product().resolve("lib");
    shell.run(
        coffer.product().resolve("runtime/bin/java"),
        "--enable-native-access=ALL-UNNAMED",
        "-Djava.library.path=" + lib,
        "-cp",
        lib + "/*",
        workspace.share(Options.ROOT.resolve("benchmarks/rsync/src/Repeat.java")),
        Subject.PASSWORD,
        what,
        from,
        to);
  }

  private double unlock(Shell shell) throws IOException {
    long start = System.nanoTime();
    try (Subject.Mounted _ = coffer.mount(shell)) {
      shell.run("stat", "mnt/");
      return Shell.since(start);
    }
  }

  private Shell device(String name) throws IOException {
    Shell outside = workspace.shell().within(LIMIT_SECONDS);
    outside.run("mkdir", name);
    Shell shell = outside.in(outside.folder().resolve(name));
    shell.run("sh", "-c", "mkdir mnt home && printf %s " + Subject.PASSWORD + " >pw");
    return shell;
  }

  /** Shown at once as well, so that a run which fails later keeps what it has. */
  private void add(String label, String format, double value) {
    String figure = text(format, value);
    rows.computeIfAbsent(label, _ -> new ArrayList<>(List.of(label))).add(figure);
    System.err.println(label + ": " + figure);
  }

  private static double median(Reading reading) throws IOException {
    List<Double> readings = new ArrayList<>();
    for (int i = 0; i < REPEATS; i++) {
      readings.add(reading.take());
    }
    return readings.stream().sorted().toList().get(REPEATS / 2);
  }

  @SuppressWarnings("AnnotateFormatMethod") // That annotation is not on the class path.
  private static String text(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
