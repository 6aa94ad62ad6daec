package coffer.benchmark;

import static coffer.benchmark.Subjects.COMPATIBLE;
import static coffer.benchmark.Subjects.CRYPTOMATOR;
import static coffer.benchmark.Subjects.GOCRYPTFS;
import static coffer.benchmark.Subjects.SEALED;
import static coffer.benchmark.Subjects.SECUREFS;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.DoublePredicate;
import java.util.function.Function;

/** What Coffer aims at, and whether these results reach it. */
record Targets(Results results) {
  private record Figure(double value, String text) {}

  private static final Comparator<Figure> HIGHEST = Comparator.comparingDouble(Figure::value);

  String table() {
    List<Row> rsync = List.of(Row.FILE_IN, Row.FILE_OUT, Row.TREE_IN, Row.TREE_OUT);
    return Markdown.heading(List.of("target", "measured", "verdict"))
        + line("at least 1.3 times gocryptfs", mean(SEALED, GOCRYPTFS), x -> x >= 1.3)
        + line("at least 5 times Cryptomator", mean(SEALED, CRYPTOMATOR), x -> x >= 5)
        + line("ahead of securefs", mean(SEALED, SECUREFS), x -> x > 1)
        + line("ahead of gocryptfs on all four rsync rows", slowest(rsync), x -> x > 1)
        + line("no row below 0.85 times gocryptfs", slowest(Row.eleven()), x -> x >= 0.85)
        + line(
            "Cryptomator mode at least 3 times Cryptomator",
            mean(COMPATIBLE, CRYPTOMATOR),
            x -> x >= 3)
        + line("mounted in under 1 s", most(Gauge.MOUNT_EMPTY, Gauge.MOUNT_FILLED), x -> x < 1)
        + line(
            "under 150 MB resident after the mount",
            most(Gauge.RESIDENT_EMPTY, Gauge.RESIDENT_FILLED),
            x -> x < 150)
        + line("no CPU when idle (under 0.5% of a core)", most(Gauge.IDLE), x -> x < 0.5)
        + line("ten times the size: at most 1.3 times per byte or file", growth(), x -> x <= 1.3)
        + line(
            "ten times the size: at most twice the peak memory and descriptors",
            peakGrowth(),
            x -> x <= 2);
  }

  private static String line(String target, Optional<Figure> figure, DoublePredicate met) {
    return Markdown.row(
        List.of(
            target,
            figure.map(Figure::text).orElse(Markdown.NONE),
            figure.map(f -> met.test(f.value) ? "met" : "**missed**").orElse("not measured")));
  }

  private Optional<Figure> mean(String name, String peer) {
    return results
        .column(name)
        .speedAgainst(results.column(peer), Row.eleven())
        .map(ratio -> new Figure(ratio, Markdown.times(ratio)));
  }

  private Optional<Figure> slowest(List<Row> rows) {
    Column peer = results.column(GOCRYPTFS);
    return worst(
        rows,
        row -> results.column(SEALED).speedAgainst(peer, List.of(row)).map(x -> ratio(x, row)),
        HIGHEST.reversed());
  }

  private Optional<Figure> most(Gauge... gauges) {
    return worst(
        List.of(gauges),
        gauge ->
            results
                .column(SEALED)
                .median(gauge)
                .map(x -> new Figure(x, Markdown.figure(gauge, x) + ": " + gauge.label())),
        HIGHEST);
  }

  private Optional<Figure> growth() {
    List<Row> rows = new ArrayList<>(Row.eleven());
    rows.addAll(Row.between(Row.FOLDER_IN, Row.FOLDER_RM));
    return worst(rows, row -> results.entry(SEALED).growth(row).map(x -> ratio(x, row)), HIGHEST);
  }

  private Optional<Figure> peakGrowth() {
    Results.Entry sealed = results.entry(SEALED);
    return worst(
        List.of(Gauge.RESIDENT_PEAK, Gauge.DESCRIPTORS),
        gauge ->
            sealed
                .normal()
                .median(gauge)
                .flatMap(normal -> sealed.large().median(gauge).map(x -> ratio(x / normal, gauge))),
        HIGHEST);
  }

  private static Figure ratio(double value, Measure measure) {
    return new Figure(value, Markdown.times(value) + ": " + measure.label());
  }

  /** None unless every one of them was measured. */
  private static <M> Optional<Figure> worst(
      List<M> measures, Function<M, Optional<Figure>> figure, Comparator<Figure> worse) {
    List<Figure> figures = measures.stream().map(figure).flatMap(Optional::stream).toList();
    return figures.size() == measures.size() ? figures.stream().max(worse) : Optional.empty();
  }
}
