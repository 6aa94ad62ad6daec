package coffer.journal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The cache, the filter and the unsaved rows must never change an answer. */
class TableTest {
  private static final Table.Shape<Integer, Integer> SHAPE =
      Table.Shape.of("numbers", Encoder::u32, Decoder::u32, Encoder::u32, Decoder::u32);
  private static final int KEYS = 4096;
  private static final int GROUP = 256;

  @TempDir Path folder;
  private Index index;
  private Table<Integer, Integer> table;

  @BeforeEach
  void open() {
    index = new Index(folder.resolve("t.db"), true, new Index.Schema(1, false, SHAPE.definition()));
    table = new Table<>(index, SHAPE);
  }

  @AfterEach
  void close() {
    index.close();
  }

  @ParameterizedTest(name = "room for {0} rows")
  @ValueSource(ints = {8, 16_384})
  void itAnswersAsAMapWould(int rows) throws IOException {
    Random random = new Random(rows);
    NavigableMap<Integer, Integer> model = new TreeMap<>();
    try (var _ = SmallLimits.of(1 << 24, 20_000, rows)) {
      for (int step = 1; step <= 30_000; step++) {
        int key = random.nextInt(KEYS);
        assertThat(table.get(key)).as("step %d", step).isEqualTo(model.get(key));
        int chance = random.nextInt(1000);
        if (chance < 300) {
          table.put(key, step);
          model.put(key, step);
        } else if (chance < 450) {
          table.put(key, null);
          model.remove(key);
        } else if (chance < 460) {
          int first = key - key % GROUP;
          assertThat(group(key / GROUP)).isEqualTo(copy(model.subMap(first, first + GROUP)));
        } else if (chance < 463) {
          table.freeze(); // As for a group that cannot be written.
        } else if (chance < 466) {
          save();
        }
        if (step % 10_000 == 5000) { // As at the next unlocking, with an empty filter.
          save();
          table = new Table<>(index, SHAPE);
        }
      }
    }
  }

  @Test
  void afterManyMissesOneNeedsNoQuery() throws IOException {
    fillEvenKeys();
    for (int key = 2 * KEYS; key < 3 * KEYS; key++) {
      assertThat(table.get(key)).isNull();
    }
    index.close();

    assertThat(table.get(1)).isNull();
    assertThatThrownBy(() -> table.get(2)).hasMessageContaining("locked");
  }

  @Test
  void aListingLargerThanTheCacheIsStillReadOnlyOnce() throws IOException {
    fillEvenKeys();
    try (var _ = SmallLimits.of(1 << 24, 20_000, GROUP / 8)) {
      assertThat(group(1)).hasSize(GROUP / 2);
      index.close();

      for (int key = GROUP; key < 2 * GROUP; key += 2) {
        assertThat(table.get(key)).isEqualTo(key);
      }
    }
  }

  @Test
  void theFilterTakesNoDamagedKeyForAMissingOne() throws IOException {
    fillEvenKeys();
    index.transaction(() -> index.update("UPDATE numbers SET k = x'000003' WHERE k = x'00000300'"));

    assertThatThrownBy(
            () -> {
              for (int key = KEYS; key < 2 * KEYS; key++) {
                table.get(key);
              }
            })
        .hasCauseInstanceOf(DamagedIndex.class);
    assertThatThrownBy(() -> table.get(0x300)).hasCauseInstanceOf(DamagedIndex.class);
  }

  private void fillEvenKeys() throws IOException {
    for (int key = 0; key < KEYS; key += 2) {
      table.put(key, key);
    }
    save();
    table = new Table<>(index, SHAPE);
  }

  private void save() throws IOException {
    table.freeze();
    index.transaction(table::writeFrozen);
    table.dropFrozen();
  }

  private List<Map.Entry<Integer, Integer>> group(int number) {
    List<Map.Entry<Integer, Integer>> rows = new ArrayList<>();
    for (var row :
        table.startingWith(
            out -> {
              out.u16(0);
              out.u8(number);
            })) {
      rows.add(Map.entry(row.getKey(), row.getValue()));
    }
    return rows;
  }

  private static List<Map.Entry<Integer, Integer>> copy(Map<Integer, Integer> rows) {
    return List.copyOf(rows.entrySet());
  }
}
