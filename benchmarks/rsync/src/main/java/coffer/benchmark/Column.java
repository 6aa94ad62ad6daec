package coffer.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One subject's readings at one size, and why there are none where it failed. */
record Column(Map<String, List<Double>> readings, Map<String, String> failures) {
  Column() {
    this(new LinkedHashMap<>(), new LinkedHashMap<>());
  }

  void add(Measure measure, double value) {
    readings.computeIfAbsent(measure.key(), _ -> new ArrayList<>()).add(value);
  }

  void fail(Measure measure, String reason) {
    failures.putIfAbsent(measure.key(), reason);
  }

  void addAll(Column other) {
    other.readings.forEach(
        (key, values) -> readings.computeIfAbsent(key, _ -> new ArrayList<>()).addAll(values));
    other.failures.forEach(failures::putIfAbsent);
  }

  boolean has(Measure measure) {
    return count(measure) > 0 || failed(measure);
  }

  boolean failed(Measure measure) {
    return failures.containsKey(measure.key());
  }

  Optional<String> failure(Measure measure) {
    return Optional.ofNullable(failures.get(measure.key()));
  }

  int count(Measure measure) {
    return readings.getOrDefault(measure.key(), List.of()).size();
  }

  /** None if any round failed. */
  Optional<Double> median(Measure measure) {
    List<Double> sorted =
        readings.getOrDefault(measure.key(), List.of()).stream().sorted().toList();
    if (sorted.isEmpty() || failed(measure)) {
      return Optional.empty();
    }
    return Optional.of((sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2);
  }

  /** How many times as fast as the other it is, by geometric mean; none unless both did all. */
  Optional<Double> speedAgainst(Column other, List<Row> rows) {
    double logs = 0;
    for (Row row : rows) {
      Optional<Double> ratio = median(row).flatMap(own -> other.median(row).map(its -> its / own));
      if (ratio.isEmpty()) {
        return Optional.empty();
      }
      logs += Math.log(ratio.get());
    }
    return rows.isEmpty() ? Optional.empty() : Optional.of(Math.exp(logs / rows.size()));
  }
}
