package coffer.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The arithmetic between the readings and what is published. */
class ResultsTest {
  @TempDir Path folder;

  @Test
  void aRowIsAMedianAndTheMeanIsGeometric() throws IOException {
    Results results = on("tmpfs");
    Column sealed = subject(results, "sealed", "1", 1);
    subject(results, "gocryptfs", "1", 2);
    sealed.add(Row.TREE_OUT, 4);
    sealed.add(Row.TREE_OUT, 90);

    // Ten rows at 2 and one at a half: 2 to the power of 9/11.
    assertThat(new Report(results).markdown())
        .contains("| rsync tree out | 4.00 | 2.00 | 0.50\u00d7 |")
        .contains("| **speed against gocryptfs**, mean of 11 rows | 1.76\u00d7 | 1.00\u00d7 |")
        .doesNotContain("against securefs");
    assertThat(new Chart(results).svg()).contains(">0.50\u00d7<", ">1.76\u00d7<");
  }

  @Test
  void aFailedRowIsNamedAndLeavesNoMean() throws IOException {
    Results results = on("tmpfs");
    subject(results, "sealed", "1", 1).fail(Row.RM, "cut off");
    subject(results, "gocryptfs", "1", 2);
    results.missing().put("luks", "it needs root");

    assertThat(new Report(results).markdown())
        .contains("| rm -r | none (1) | 2.00 |", "1. Coffer, sealed: cut off")
        .contains("| **speed against gocryptfs**, mean of 11 rows | \u2013 | 1.00\u00d7 |")
        .contains("| LUKS | not run: it needs root |");
    assertThat(new Chart(results).svg()).contains("cut off: rm -r.", "Not run: LUKS.");
  }

  @Test
  void scaleIsPerByteOrFile() {
    Results results = on("tmpfs");
    subject(results, "sealed", "1", 2);
    results.entry("sealed").large().add(Row.LS, 30);

    assertThat(new Report(results).markdown()).contains("| ls -lR | 2.00 | 30.0 | 1.50\u00d7 |");
  }

  @Test
  void mergingPoolsOneVersionAndReplacesAnother() throws IOException {
    Results first = on("tmpfs");
    subject(first, "sealed", "old", 9);
    subject(first, "gocryptfs", "same", 2);
    Results second = on("tmpfs");
    subject(second, "sealed", "new", 1);
    subject(second, "gocryptfs", "same", 4);

    Results merged = Results.merge(saved(first, second));

    assertThat(merged.column("sealed").median(Row.LS)).contains(1.0);
    assertThat(merged.column("gocryptfs").median(Row.LS)).contains(3.0);
  }

  @Test
  void mergingRefusesWhatDoesNotCompare() throws IOException {
    List<Path> media = saved(on("tmpfs"), on("ext4"));
    assertThatThrownBy(() -> Results.merge(media)).hasMessageContaining("another machine, medium");

    for (String text : List.of("", "{}", "[", "{\"subjects\":{\"sealed\":{}}}")) {
      Path file = Files.writeString(folder.resolve("other"), text);
      assertThatThrownBy(() -> Results.merge(List.of(file)))
          .hasMessageContaining("holds no saved results");
    }
  }

  private static Results on(String medium) {
    return new Results(new Results.Setting("2 cores", medium, false, "tree", new Sizes(1, 8, 10)));
  }

  private static Column subject(Results results, String name, String version, double seconds) {
    Results.Entry entry = new Results.Entry(version);
    Row.eleven().forEach(row -> entry.normal().add(row, seconds));
    results.subjects().put(name, entry);
    return entry.normal();
  }

  private List<Path> saved(Results... all) throws IOException {
    List<Path> files = new ArrayList<>();
    for (Results results : all) {
      files.add(folder.resolve(files.size() + ".json"));
      results.save(files.getLast());
    }
    return files;
  }
}
