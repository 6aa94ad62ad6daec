package coffer.core.view;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.index.Index;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScratchTableTest {
  // What a hostile id or a sync client's marker may hold, which SQLite's text would not keep apart.
  private static final List<String> ODD = List.of("", "\0", "\0a", "\udcfe", "\udcff", "?", "1.0");

  @ParameterizedTest(name = "{0} cells in memory, and a disk of {1} pages")
  @CsvSource({"1, 1000", "500, 1000", "10000, 1000", "50, 4"})
  void itAnswersAsATableInMemoryWould(int inMemory, int pages) {
    Index file = Index.temporary(ScratchTable.SCHEMA + "; PRAGMA max_page_count = " + pages);
    Random random = new Random(inMemory);
    Table<String, String, String> model = HashBasedTable.create();
    try (ScratchTable table = new ScratchTable(inMemory, file)) {
      for (int step = 0; step < 8000; step++) {
        String row = text(random);
        String column = text(random);
        assertThat(table.get(row, column)).isEqualTo(model.get(row, column));
        if (random.nextInt(3) == 0) {
          table.remove(row, column);
          model.remove(row, column);
        } else {
          String value = text(random);
          table.put(row, column, value);
          model.put(row, column, value);
        }
        assertThat(table.row(row)).isEqualTo(model.row(row));
      }
    }
  }

  private static String text(Random random) {
    int pick = random.nextInt(60);
    return pick < ODD.size() ? ODD.get(pick) : Integer.toString(pick - ODD.size());
  }
}
