package coffer.benchmark;

import coffer.benchmark.Row.Stage;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One subject's round: a new vault, taken through every stage. */
final class Turn {
  private static final int SETTLE_MILLIS = 1000;

  /**
   * What every subject is put through.
   *
   * @param idleSeconds how long to watch an idle mount; 0 for not at all
   */
  record Plan(Work work, List<Row> rows, boolean onDisk, int idleSeconds) {}

  private interface Reading {
    double take() throws IOException;
  }

  private final Subject subject;
  private final Shell shell;
  private final Plan plan;
  private final Column column;

  /** A time counts only once a later mount has shown that the row's changes are there. */
  private final Map<Row, Double> unchecked = new EnumMap<>(Row.class);

  private final Map<Gauge, Double> peaks = new EnumMap<>(Gauge.class);

  Turn(Subject subject, Shell outside, Plan plan, Column column) {
    this.subject = subject;
    this.shell = outside.in(outside.folder().resolve("turn-" + System.nanoTime() % 1_000_000));
    this.plan = plan;
    this.column = column;
  }

  void take() throws IOException {
    Shell outside = shell.in(shell.folder().resolve("..").normalize());
    outside.run("mkdir", shell.folder());
    shell.run("sh", "-c", "mkdir vault mnt home && printf %s " + Subject.PASSWORD + " >pw");
    try {
      subject.create(shell);
      for (Stage stage : Stage.values()) {
        if (stage == Stage.WRITE || !unchecked.isEmpty() || !rowsOf(stage).isEmpty()) {
          mountFor(stage);
        }
        if (stage == Stage.WRITE) {
          weigh(Gauge.VAULT_SIZE, "vault");
          weigh(Gauge.STATE_SIZE, "home");
        }
      }
      weigh(Gauge.FINAL_STATE_SIZE, "home");
      peaks.forEach(column::add);
    } catch (IOException e) {
      plan.rows().forEach(row -> column.fail(row, reason(e)));
    }
    // A mount that could not be removed is not this turn's to empty, and spoils no other.
    outside.succeeds("rm", "-rf", "--one-file-system", shell.folder());
  }

  private void mountFor(Stage stage) throws IOException {
    if (plan.onDisk()) {
      shell.run(plan.work().load(), "evict", shell.folder());
    }
    long start = System.nanoTime();
    try (Subject.Mounted mounted = subject.mount(shell)) {
      shell.run("stat", "mnt/");
      double seconds = Shell.since(start);
      if (stage == Stage.WRITE || stage == Stage.READ) {
        column.add(stage == Stage.WRITE ? Gauge.MOUNT_EMPTY : Gauge.MOUNT_FILLED, seconds);
      }
      Optional<ProcessHandle> server = mounted.server();
      if (server.isPresent()) {
        watch(stage, server.get());
      } else {
        work(stage);
      }
      start = System.nanoTime();
    }
    if (stage == Stage.WRITE) {
      column.add(Gauge.UNMOUNT, Shell.since(start));
    }
  }

  private void watch(Stage stage, ProcessHandle server) throws IOException {
    try (Footprint footprint = new Footprint(server)) {
      if (stage == Stage.WRITE || stage == Stage.READ) {
        Gauge gauge = stage == Stage.WRITE ? Gauge.RESIDENT_EMPTY : Gauge.RESIDENT_FILLED;
        take(gauge, footprint::residentMegabytes).ifPresent(value -> column.add(gauge, value));
      }
      work(stage);
      raise(Gauge.RESIDENT_PEAK, footprint::peakMegabytes);
      raise(Gauge.DESCRIPTORS, footprint::peakDescriptors);
    }
    if (stage == Stage.READ && plan.idleSeconds() > 0 && !column.has(Gauge.IDLE)) {
      take(Gauge.IDLE, () -> idle(server)).ifPresent(value -> column.add(Gauge.IDLE, value));
    }
  }

  private void work(Stage stage) throws IOException {
    for (Row row : rowsOf(stage)) {
      if (row.needs != null && column.failed(row.needs)) {
        column.fail(row, "it needs \"" + row.needs.label() + "\"");
        continue;
      }
      if (plan.onDisk()) {
        shell.run("sync", "--file-system", ".");
      }
      take(row, () -> plan.work().time(row, shell)).ifPresent(seconds -> record(row, seconds));
    }
    for (Row row : List.copyOf(unchecked.keySet())) {
      if (row.stage != stage) {
        try {
          plan.work().check(row, shell);
          confirm(row);
        } catch (IOException e) {
          unchecked.remove(row);
          column.fail(row, "checking it after a remount: " + reason(e));
        }
      }
    }
  }

  private void record(Row row, double seconds) {
    if (row.changes()) {
      unchecked.put(row, seconds);
      return;
    }
    column.add(row, seconds);
    if (row.stage == Stage.READ && row.needs != null && row != Row.GIT_STATUS) {
      confirm(row.needs); // It has just read and compared all that the other wrote.
    }
  }

  private void confirm(Row row) {
    Double seconds = unchecked.remove(row);
    if (seconds != null) {
      column.add(row, seconds);
    }
  }

  /** A row that failed in one round is not tried in the next. */
  private List<Row> rowsOf(Stage stage) {
    return plan.rows().stream().filter(row -> row.stage == stage && !column.failed(row)).toList();
  }

  private double idle(ProcessHandle server) throws IOException {
    Shell.pause(SETTLE_MILLIS);
    double before = cpuSeconds(server);
    long start = System.nanoTime();
    Shell.pause(plan.idleSeconds() * 1000L);
    return 100 * (cpuSeconds(server) - before) / Shell.since(start);
  }

  private double cpuSeconds(ProcessHandle server) throws IOException {
    return Double.parseDouble(shell.run(plan.work().load(), "cpu", server.pid()));
  }

  /** The sum of the files' lengths, which is what a sync client uploads. */
  private void weigh(Gauge gauge, String folder) throws IOException {
    if (plan.rows().stream().anyMatch(row -> row.stage == Stage.WRITE && column.failed(row))) {
      column.fail(gauge, "not everything was written");
      return;
    }
    String lengths = shell.run("find", folder, "-type", "f", "-printf", "%s\\n");
    column.add(gauge, lengths.lines().mapToLong(Long::parseLong).sum() / 1e6);
  }

  private void raise(Gauge gauge, Reading reading) {
    take(gauge, reading).ifPresent(value -> peaks.merge(gauge, value, Math::max));
  }

  private Optional<Double> take(Measure measure, Reading reading) {
    try {
      return Optional.of(reading.take());
    } catch (IOException e) {
      column.fail(measure, reason(e));
      return Optional.empty();
    }
  }

  private String reason(IOException failure) {
    return String.valueOf(failure.getMessage()).replace(shell.folder() + "/", "");
  }
}
