package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import picocli.CommandLine;

/** The command: measures or reads saved results, then prints and draws them. */
final class Benchmark {
  private Benchmark() {}

  public static void main(String[] arguments) {
    System.exit(execute(arguments));
  }

  private static int execute(String[] arguments) {
    Options options = new Options();
    Optional<String> mistake;
    try {
      new CommandLine(options).parseArgs(arguments);
      mistake = options.mistake();
    } catch (CommandLine.ParameterException e) {
      mistake = Optional.of(String.valueOf(e.getMessage()));
    }
    if (mistake.isPresent()) {
      System.err.println(mistake.get() + ". See --help.");
      return 2;
    }
    if (options.help) {
      CommandLine.usage(new Options(), System.out);
      return 0;
    }
    try {
      if (options.large instanceof Integer files) {
        return print(options, workspace -> new LargeVault(options, workspace).measure(files));
      }
      if (options.history instanceof Integer files) {
        return print(options, workspace -> new LongHistory(options, workspace).measure(files));
      }
      if (options.perFile) {
        return print(options, workspace -> new PerFile(options, workspace).measure());
      }
      return options.from.isEmpty() ? measure(options) : redraw(options);
    } catch (IOException e) {
      System.err.println("The benchmark failed: " + e.getMessage());
      return 1;
    } catch (CancellationException _) {
      System.err.println("\nStopped.");
      return 1;
    }
  }

  private static int measure(Options options) throws IOException {
    Path fresh = Options.TARGET.resolve("results-" + Instant.now().getEpochSecond() + ".json");
    Path saved = Objects.requireNonNullElse(options.save, fresh);
    System.err.println("Saving the readings in " + saved);
    Semaphore tidied = tidyOnSignal();
    try (Workspace workspace = new Workspace(options.dir, options.user)) {
      Run run = new Run(options, workspace, saved);
      show(run.measure(), options);
      return run.cofferFailed() ? 1 : 0;
    } finally {
      tidied.release();
    }
  }

  private interface Table {
    String measure(Workspace workspace) throws IOException;
  }

  private static int print(Options options, Table table) throws IOException {
    Semaphore tidied = tidyOnSignal();
    try (Workspace workspace = new Workspace(options.dir, options.user)) {
      System.out.print(table.measure(workspace));
      return 0;
    } finally {
      tidied.release();
    }
  }

  /** Ctrl-C unwinds this thread, which unmounts and removes everything on its way out. */
  private static Semaphore tidyOnSignal() {
    Thread worker = Thread.currentThread();
    Semaphore tidied = new Semaphore(0);
    Runnable hook =
        () -> {
          worker.interrupt();
          tidied.acquireUninterruptibly();
        };
    Runtime.getRuntime().addShutdownHook(new Thread(hook));
    return tidied;
  }

  private static int redraw(Options options) throws IOException {
    Results results = Results.merge(options.from);
    if (options.save != null) {
      results.save(options.save);
    }
    show(results, options);
    return 0;
  }

  private static void show(Results results, Options options) throws IOException {
    System.out.print(new Report(results).markdown());
    if (options.chart != null
        || results.names().containsAll(List.of(Subjects.SEALED, Subjects.GOCRYPTFS))) {
      Path chart = Objects.requireNonNullElse(options.chart, Options.TARGET.resolve("chart.svg"));
      Files.writeString(chart, new Chart(results).svg());
      System.err.println("The chart is " + chart);
    }
  }
}
