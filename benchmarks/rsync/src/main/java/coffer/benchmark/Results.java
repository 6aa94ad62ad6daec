package coffer.benchmark;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Every reading of a run, as it is saved.
 *
 * @param runs when each of the runs merged into this began
 * @param missing why each subject that was asked for could not be run
 */
record Results(
    Setting setting, List<String> runs, Map<String, Entry> subjects, Map<String, String> missing) {
  private static final Gson JSON =
      new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();

  /** What must be equal for readings to compare. */
  record Setting(String machine, String medium, boolean privileged, String tree, Sizes sizes) {}

  /** A subject, at the normal size and at the scale mode's. */
  record Entry(String version, Column normal, Column large) {
    Entry(String version) {
      this(version, new Column(), new Column());
    }

    /** The cost of a byte, a file or an operation at the large size, against the normal one. */
    Optional<Double> growth(Row row) {
      return normal.speedAgainst(large, List.of(row)).map(ratio -> ratio / Sizes.SCALE);
    }
  }

  Results(Setting setting) {
    this(setting, new ArrayList<>(), new LinkedHashMap<>(), new LinkedHashMap<>());
  }

  /** Rounds of one version of a subject are pooled; another version replaces the earlier one. */
  static Results merge(List<Path> files) throws IOException {
    Results merged = new Results(read(files.getFirst()).setting);
    for (Path file : files) {
      Results next = read(file);
      if (!next.setting.equals(merged.setting)) {
        throw new IOException(
            file + " is of another machine, medium or size than the first. Draw it on its own.");
      }
      merged.runs.addAll(next.runs);
      merged.missing.putAll(next.missing);
      next.subjects.forEach((name, entry) -> merged.subjects.merge(name, entry, Results::pool));
    }
    merged.missing.keySet().removeAll(merged.subjects.keySet());
    return merged;
  }

  private static Entry pool(Entry earlier, Entry later) {
    if (!earlier.version.equals(later.version)) {
      return later;
    }
    earlier.normal.addAll(later.normal);
    earlier.large.addAll(later.large);
    return earlier;
  }

  private static Results read(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new IOException(file + " is not a file. Give --from what --save wrote.");
    }
    try {
      Results results = JSON.fromJson(Files.readString(file), Results.class);
      var _ = new Report(results).markdown(); // Gson leaves null whatever the file lacks.
      return results;
    } catch (RuntimeException e) {
      throw new IOException(file + " holds no saved results. Give --from what --save wrote.", e);
    }
  }

  void save(Path file) throws IOException {
    Files.writeString(file, JSON.toJson(this) + "\n");
  }

  /** The subjects that ran, in the usual order, and then the added ones. */
  List<String> names() {
    List<String> names = new ArrayList<>(Subjects.NAMES);
    names.retainAll(subjects.keySet());
    subjects.keySet().stream().filter(name -> !Subjects.NAMES.contains(name)).forEach(names::add);
    return names;
  }

  /** An empty one for a subject that did not run. */
  Entry entry(String name) {
    return subjects.getOrDefault(name, new Entry(""));
  }

  Column column(String name) {
    return entry(name).normal;
  }

  /** Those that any subject tried. */
  <M extends Measure> List<M> tried(M[] measures) {
    return Arrays.stream(measures)
        .filter(measure -> subjects.values().stream().anyMatch(e -> e.normal.has(measure)))
        .toList();
  }

  /** Those of the eleven that were tried. */
  List<Row> meanRows() {
    return tried(Row.values()).stream().filter(Row.eleven()::contains).toList();
  }
}
