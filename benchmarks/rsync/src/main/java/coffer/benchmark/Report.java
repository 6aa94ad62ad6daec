package coffer.benchmark;

import static coffer.benchmark.Markdown.NONE;
import static coffer.benchmark.Subjects.GOCRYPTFS;
import static coffer.benchmark.Subjects.SEALED;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** The results as Markdown. */
final class Report {
  private final Results results;
  private final List<String> failures = new ArrayList<>();

  Report(Results results) {
    this.results = results;
  }

  String markdown() {
    List<String> parts = new ArrayList<>(List.of(timings(), gauges()));
    results.names().stream().filter(this::scaled).map(this::scale).forEach(parts::add);
    StringBuilder notes = new StringBuilder();
    for (int i = 0; i < failures.size(); i++) {
      notes.append(i + 1).append(". ").append(failures.get(i)).append('\n');
    }
    parts.addAll(List.of(notes.toString(), subjects(), setting()));
    parts.removeIf(String::isEmpty);
    return String.join("\n", parts);
  }

  private String timings() {
    boolean compared = results.names().containsAll(List.of(SEALED, GOCRYPTFS));
    List<String> heading = line("seconds", Subjects::label);
    if (compared) {
      heading.add("sealed against gocryptfs");
    }
    StringBuilder table = new StringBuilder(Markdown.heading(heading));
    for (Row row : results.tried(Row.values())) {
      List<String> cells = line(row.label(), name -> cell(name, results.column(name), row));
      if (compared) {
        cells.add(speed(SEALED, GOCRYPTFS, List.of(row)));
      }
      table.append(Markdown.row(cells));
    }
    List<Row> rows = results.meanRows();
    for (String peer : List.of(GOCRYPTFS, Subjects.CRYPTOMATOR, Subjects.SECUREFS, SEALED)) {
      boolean wanted = !peer.equals(SEALED) || !Subjects.NAMES.containsAll(results.names());
      if (wanted && results.names().contains(peer) && !rows.isEmpty()) {
        String label =
            "**speed against " + Subjects.label(peer) + "**, mean of " + rows.size() + " rows";
        List<String> cells = line(label, name -> speed(name, peer, rows));
        if (compared) {
          cells.add("");
        }
        table.append(Markdown.row(cells));
      }
    }
    return table.toString();
  }

  private String gauges() {
    StringBuilder table = new StringBuilder(Markdown.heading(line("cost", Subjects::label)));
    for (Gauge gauge : results.tried(Gauge.values())) {
      table.append(Markdown.row(line(gauge.label(), n -> cell(n, results.column(n), gauge))));
    }
    return table.toString();
  }

  private boolean scaled(String name) {
    return Arrays.stream(Row.values()).anyMatch(results.entry(name).large()::has);
  }

  private String scale(String name) {
    Results.Entry entry = results.entry(name);
    List<String> heading =
        List.of(Subjects.label(name), "normal size", "ten times the size", "per byte or file");
    StringBuilder table = new StringBuilder(Markdown.heading(heading));
    List<Measure> measures = new ArrayList<>(results.tried(Row.values()));
    measures.addAll(results.tried(Gauge.values()));
    for (Measure measure : measures) {
      if (entry.large().has(measure)) {
        table.append(
            Markdown.row(
                List.of(
                    measure.label(),
                    cell(name, entry.normal(), measure),
                    cell(name, entry.large(), measure),
                    measure instanceof Row row ? times(entry.growth(row)) : "")));
      }
    }
    return table.toString();
  }

  private String subjects() {
    StringBuilder table =
        new StringBuilder(Markdown.heading(List.of("subject", "version", "rounds")));
    for (String name : results.names()) {
      Results.Entry entry = results.entry(name);
      String rounds = rounds(entry.normal());
      if (scaled(name)) {
        rounds += "; " + rounds(entry.large()) + " at ten times the size";
      }
      table.append(Markdown.row(List.of(Subjects.label(name), entry.version(), rounds)));
    }
    results
        .missing()
        .forEach(
            (name, why) ->
                table.append(Markdown.row(List.of(Subjects.label(name), "not run: " + why, "0"))));
    return table.toString();
  }

  private static String rounds(Column column) {
    IntSummaryStatistics counts =
        Arrays.stream(Row.values())
            .filter(row -> column.median(row).isPresent())
            .mapToInt(column::count)
            .summaryStatistics();
    if (counts.getCount() == 0) {
      return "0";
    }
    return counts.getMin() + (counts.getMin() == counts.getMax() ? "" : " to " + counts.getMax());
  }

  private String setting() {
    Results.Setting setting = results.setting();
    return String.format(
        Locale.ROOT,
        "Medians of %s, on %s, %s. A file of %,d MiB, a tree of %,d files from %s, and %,d random"
            + " operations. %s.\n",
        results.runs().size() == 1 ? "one run" : results.runs().size() + " runs merged",
        setting.medium(),
        setting.privileged() ? "as root" : "unprivileged",
        setting.sizes().mebibytes(),
        setting.sizes().files(),
        setting.tree(),
        setting.sizes().operations(),
        setting.machine());
  }

  private List<String> line(String first, Function<String, String> cell) {
    List<String> cells = new ArrayList<>(List.of(first));
    results.names().stream().map(cell).forEach(cells::add);
    return cells;
  }

  private String cell(String name, Column column, Measure measure) {
    Optional<String> failure = column.failure(measure);
    if (failure.isEmpty()) {
      return column.median(measure).map(value -> Markdown.figure(measure, value)).orElse(NONE);
    }
    String note = Subjects.label(name) + ": " + failure.get();
    if (!failures.contains(note)) {
      failures.add(note);
    }
    return "none (" + (failures.indexOf(note) + 1) + ")";
  }

  private String speed(String name, String peer, List<Row> rows) {
    return times(results.column(name).speedAgainst(results.column(peer), rows));
  }

  private static String times(Optional<Double> ratio) {
    return ratio.map(Markdown::times).orElse(NONE);
  }
}
