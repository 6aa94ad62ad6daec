package coffer.benchmark;

import static coffer.benchmark.Subjects.GOCRYPTFS;
import static coffer.benchmark.Subjects.SEALED;

import java.io.IOException;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Each row's speed against gocryptfs, as SVG: a bar for the sealed vault and a mark for each other
 * subject. It has its own background, since an image cannot know the page's.
 */
final class Chart {
  private static final int WIDTH = 860;
  private static final int LEFT = 200;
  private static final int RIGHT = WIDTH - 100;
  private static final int LINE = 32;
  private static final String INK = "#1f2328";
  private static final String FAINT = "#59636e";
  private static final String AHEAD = "#0a66c2";
  private static final String BEHIND = "#c9372c";

  /** Marks differ in shape as well as in colour. */
  private static final List<String> SHAPES =
      List.of(
          "m0 -5v10",
          "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
          "m0 -5l5 5l-5 5l-5 -5z",
          "m-4 -4h8v8h-8z",
          "m0 -5l5 9h-10z",
          "m0 5l5 -9h-10z",
          "m-4 -4l8 8m0 -8l-8 8",
          "m-5 0h10m-5 -5v10");

  private static final List<String> COLOURS =
      List.of(
          "#59636e", "#0a66c2", "#0e7c86", "#1a7f37", "#b35900", "#8250df", "#bf3989", "#6b4f1d");

  private record Line(String label, List<Row> rows, boolean mean) {}

  private final Results results;
  private final List<String> marked;
  private final List<Line> lines = new ArrayList<>();
  private final StringBuilder svg = new StringBuilder();
  private final int lowest;
  private final int highest;

  Chart(Results results) throws IOException {
    if (!results.names().containsAll(List.of(SEALED, GOCRYPTFS))) {
      throw new IOException("A chart needs the subjects sealed and gocryptfs.");
    }
    this.results = results;
    marked = new ArrayList<>(results.names());
    // The bare folder is so far ahead on small reads that it would squeeze the rest together.
    marked.removeAll(List.of(SEALED, GOCRYPTFS, Subjects.BARE));
    List<Row> inMean = results.meanRows();
    inMean.forEach(row -> lines.add(new Line(row.label(), List.of(row), false)));
    if (!inMean.isEmpty()) {
      lines.add(new Line("geometric mean", inMean, true));
    }
    results.tried(Row.values()).stream()
        .filter(row -> !inMean.contains(row))
        .forEach(row -> lines.add(new Line(row.label(), List.of(row), false)));
    DoubleSummaryStatistics powers = new DoubleSummaryStatistics();
    for (Line line : lines) {
      speed(SEALED, line).ifPresent(x -> powers.accept(log2(x)));
      marked.forEach(name -> speed(name, line).ifPresent(x -> powers.accept(log2(x))));
    }
    lowest = (int) Math.floor(Math.min(-1, powers.getMin()));
    highest = (int) Math.ceil(Math.max(1, powers.getMax()));
  }

  String svg() {
    String title = "Speed against " + results.entry(GOCRYPTFS).version();
    String medium = results.setting().medium();
    text(
        20,
        30,
        "start",
        INK,
        true,
        title + (medium.equals("tmpfs") ? ", in memory" : ", on " + medium));
    text(WIDTH - 20, 30, "end", FAINT, false, "further right is faster");
    int top = legend() + 18;
    int bottom = top + lines.size() * LINE;
    for (int i = 0; i < lines.size(); i++) {
      String shade = lines.get(i).mean ? "#fff3c4" : i % 2 == 0 ? "#f3f5f7" : "#ffffff";
      rectangle(10, top + i * LINE, WIDTH - 20, LINE, shade);
    }
    axis(top, bottom);
    for (int i = 0; i < lines.size(); i++) {
      draw(lines.get(i), top + i * LINE);
    }
    int height = gaps(bottom + 20) + 14;
    return String.format(
        Locale.ROOT,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
        font-family="Helvetica, Arial, sans-serif" font-size="13" role="img">
        <title>%3$s</title>
        <rect x="0.5" y="0.5" width="%4$d" height="%5$d" rx="8" fill="#ffffff" stroke="#d1d9e0"/>
        %6$s</svg>
        """,
        WIDTH,
        height,
        escape(title),
        WIDTH - 1,
        height - 1,
        svg);
  }

  /** Returns where it ends. */
  private int legend() {
    rectangle(20, 47, 18, 10, AHEAD);
    text(44, 57, "start", INK, false, "Coffer, sealed: ahead");
    rectangle(225, 47, 18, 10, BEHIND);
    text(249, 57, "start", INK, false, "Coffer, sealed: behind");
    int y = 57;
    for (int i = 0; i < marked.size(); i++) {
      int x = 20 + (i + 2) % 4 * 205;
      y = 57 + (i + 2) / 4 * 20;
      mark(i, x + 9, y - 5);
      text(x + 24, y, "start", INK, false, Subjects.label(marked.get(i)));
    }
    return y;
  }

  private void axis(int top, int bottom) {
    for (int power = lowest; power <= highest; power++) {
      double x = x(Math.pow(2, power));
      rectangle(x - 0.5, top, 1, bottom - top, power == 0 ? INK : "#d1d9e0");
      String label = power < 0 ? "1/" + (1 << -power) : (1 << power) + "\u00d7";
      text(x, bottom + 17, "middle", power == 0 ? INK : FAINT, power == 0, label);
    }
  }

  private void draw(Line line, int top) {
    text(LEFT - 16, top + 21, "end", INK, line.mean, line.label);
    Optional<Double> sealed = speed(SEALED, line);
    String colour = sealed.orElse(0.0) >= 1 ? AHEAD : BEHIND;
    sealed.ifPresent(
        speed ->
            rectangle(Math.min(x(1), x(speed)), top + 4, Math.abs(x(speed) - x(1)), 11, colour));
    text(WIDTH - 24, top + 21, "end", colour, true, sealed.map(Markdown::times).orElse("none"));
    for (int i = 0; i < marked.size(); i++) {
      Optional<Double> speed = speed(marked.get(i), line);
      if (speed.isPresent()) {
        mark(i, x(speed.get()), top + 23);
      }
    }
  }

  /** Says why a mark is not there, and returns where that ends. */
  private int gaps(int top) {
    List<String> notes = new ArrayList<>();
    for (String name : results.names()) {
      List<String> failed =
          results.tried(Row.values()).stream()
              .filter(results.column(name)::failed)
              .map(Row::label)
              .toList();
      if (!failed.isEmpty()) {
        String rows = failed.size() > 4 ? failed.size() + " rows" : String.join("; ", failed);
        notes.add(Subjects.label(name) + " failed or was cut off: " + rows + ".");
      }
    }
    if (!results.missing().isEmpty()) {
      List<String> labels = results.missing().keySet().stream().map(Subjects::label).toList();
      notes.add("Not run: " + String.join("; ", labels) + ".");
    }
    for (int i = 0; i < notes.size(); i++) {
      text(20, top + 20 + i * 18, "start", FAINT, false, notes.get(i));
    }
    return top + notes.size() * 18;
  }

  private Optional<Double> speed(String name, Line line) {
    return results.column(name).speedAgainst(results.column(GOCRYPTFS), line.rows);
  }

  private double x(double speed) {
    return LEFT + (log2(speed) - lowest) / (highest - lowest) * (RIGHT - LEFT);
  }

  private static double log2(double value) {
    return Math.log(value) / Math.log(2);
  }

  /** A usual subject keeps its mark from chart to chart. */
  private void mark(int index, double x, double y) {
    List<String> all = new ArrayList<>(Subjects.NAMES);
    all.removeAll(List.of(SEALED, GOCRYPTFS));
    marked.stream().filter(name -> !Subjects.NAMES.contains(name)).forEach(all::add);
    int style = all.indexOf(marked.get(index));
    svg.append(
        String.format(
            Locale.ROOT,
            "<path d=\"M%.1f %.1f%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\"/>\n",
            x,
            y,
            SHAPES.get(style % SHAPES.size()),
            COLOURS.get((style + style / SHAPES.size() * 3) % COLOURS.size())));
  }

  private void rectangle(double x, double y, double width, double height, String colour) {
    svg.append(
        String.format(
            Locale.ROOT,
            "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n",
            x,
            y,
            width,
            height,
            colour));
  }

  private void text(double x, int y, String anchor, String colour, boolean bold, String words) {
    svg.append(
        String.format(
            Locale.ROOT,
            "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\" fill=\"%s\"%s>%s</text>\n",
            x,
            y,
            anchor,
            colour,
            bold ? " font-weight=\"bold\"" : "",
            escape(words)));
  }

  private static String escape(String words) {
    return words.replace("&", "&amp;").replace("<", "&lt;");
  }
}
