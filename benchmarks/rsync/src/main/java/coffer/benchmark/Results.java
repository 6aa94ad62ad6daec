package coffer.benchmark;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Every timing of a run, and the table of their medians. */
final class Results {
  private final Map<String, Map<Subject, List<Double>>> seconds = new LinkedHashMap<>();

  void add(String work, Subject subject, double taken) {
    seconds
        .computeIfAbsent(work, _ -> new EnumMap<>(Subject.class))
        .computeIfAbsent(subject, _ -> new ArrayList<>())
        .add(taken);
  }

  /** In Markdown. */
  String table() {
    List<String> heading = new ArrayList<>(List.of("seconds"));
    for (Subject subject : Subject.values()) {
      heading.add(subject.label);
    }
    heading.addAll(List.of("sealed against gocryptfs", "sealed against Cryptomator"));
    StringBuilder table = new StringBuilder(row(heading));
    table.append(row(heading.stream().map(_ -> "---").toList()));
    seconds.forEach(
        (work, timings) -> {
          List<String> cells = new ArrayList<>(List.of(work));
          for (Subject subject : Subject.values()) {
            cells.add(number(median(timings, subject)));
          }
          for (Subject peer : List.of(Subject.GOCRYPTFS, Subject.CRYPTOMATOR)) {
            cells.add(number(median(timings, peer) / median(timings, Subject.SEALED)) + "\u00d7");
          }
          table.append(row(cells));
        });
    return table.toString();
  }

  private static double median(Map<Subject, List<Double>> timings, Subject subject) {
    List<Double> sorted = timings.getOrDefault(subject, List.of()).stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  private static String number(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  private static String row(List<String> cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }
}
