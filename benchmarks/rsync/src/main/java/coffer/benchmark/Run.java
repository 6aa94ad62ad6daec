package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** The rounds. Subjects take turns, so that a slow minute does not fall on one of them alone. */
final class Run {
  private final Options options;
  private final Workspace workspace;
  private final Path saved;
  private final Results results;
  private final Map<String, Subject> subjects = new LinkedHashMap<>();

  Run(Options options, Workspace workspace, Path saved) throws IOException {
    this.options = options;
    this.workspace = workspace;
    this.saved = saved;
    boolean privileged = workspace.shell().run("id", "-u").equals("0");
    results =
        new Results(
            new Results.Setting(
                machine(),
                workspace.medium(),
                privileged,
                options.tree.toString(),
                options.sizes()));
    results.runs().add(Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
  }

  Results measure() throws IOException {
    Sizes largest = options.sizes().times(options.scale ? Sizes.SCALE : 1);
    Subjects known = new Subjects(workspace, options.product, largest);
    for (String name : options.chosenSubjects()) {
      enter(name, known.named(name));
    }
    for (Map.Entry<String, Path> added : options.added.entrySet()) {
      enter(added.getKey(), known.coffer(added.getValue(), CofferSubject.SEALED));
    }
    rounds("Round ", plan(1), results::column);
    if (options.scale) {
      rounds("Ten times the size, round ", plan(Sizes.SCALE), name -> results.entry(name).large());
    }
    results.save(saved);
    return results;
  }

  /** Whether a build of Coffer failed anywhere. A peer's failure is only a result. */
  boolean cofferFailed() {
    return subjects.entrySet().stream()
        .filter(subject -> subject.getValue() instanceof CofferSubject)
        .map(subject -> results.entry(subject.getKey()))
        .anyMatch(e -> !e.normal().failures().isEmpty() || !e.large().failures().isEmpty());
  }

  private void enter(String name, Subject subject) {
    try {
      results.subjects().put(name, new Results.Entry(subject.version(workspace.shell())));
      subjects.put(name, subject);
    } catch (IOException e) {
      results.missing().put(name, String.valueOf(e.getMessage()));
      System.err.println(Subjects.label(name) + " is not run: " + e.getMessage());
    }
  }

  private Turn.Plan plan(int factor) throws IOException {
    Path into = workspace.memory().resolve("sources-" + factor);
    Sources sources = Sources.make(into, options.tree.toRealPath(), options.sizes(), factor);
    new RealWork(sources).prepare(workspace.shell().privileged(), options.chosenRows());
    Path load = workspace.share(Options.TARGET.resolve("load"));
    Work work = new Work(sources, load, workspace.out(), options.limit * factor);
    boolean onDisk = !workspace.medium().equals("tmpfs");
    return new Turn.Plan(work, options.chosenRows(), onDisk, options.idle);
  }

  private void rounds(String label, Turn.Plan plan, Function<String, Column> columns)
      throws IOException {
    for (int round = 1; round <= options.rounds; round++) {
      for (Map.Entry<String, Subject> subject : subjects.entrySet()) {
        if (round == 1 || !options.once.contains(subject.getKey())) {
          turn(label + round, subject, plan, columns.apply(subject.getKey()));
        }
      }
    }
  }

  /** Saves after each, so that a run that is stopped keeps what it has. */
  private void turn(String round, Map.Entry<String, Subject> subject, Turn.Plan plan, Column column)
      throws IOException {
    System.err.print(round + ": " + Subjects.label(subject.getKey()));
    long start = System.nanoTime();
    new Turn(subject.getValue(), workspace.shell(), plan, column).take();
    int failed = column.failures().size();
    System.err.printf(
        Locale.ROOT, ", %.0f s%s%n", Shell.since(start), failed == 0 ? "" : ", with failures");
    results.save(saved);
  }

  static String machine() throws IOException {
    String cpu =
        Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
            .filter(line -> line.startsWith("model name"))
            .map(line -> line.replaceFirst(".*?: ", ""))
            .findFirst()
            .orElse(System.getProperty("os.arch"));
    int cores = Runtime.getRuntime().availableProcessors();
    return cores
        + (cores == 1 ? " core of " : " cores of ")
        + cpu
        + ", Linux "
        + System.getProperty("os.version").replaceAll("-.*", "");
  }
}
