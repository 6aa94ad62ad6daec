package coffer.core.view;

import coffer.index.Index;
import coffer.sgx.NameBytes;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Text by row and column, which moves to a nameless temporary file once there is much of it. If
 * that cannot be written, it stays in memory. It must never be given a plain name, and one thread
 * at a time may use it.
 */
public final class ScratchTable implements AutoCloseable {
  static final String SCHEMA = "CREATE TABLE cells (r, c, value, PRIMARY KEY (r, c)) WITHOUT ROWID";

  // Enough that most vaults never need the file.
  private static final int IN_MEMORY = 16_384;

  // SQLite holds in memory each page that a transaction changes.
  private static final int PER_TRANSACTION = 1024;

  private final Index file;
  private final int batch;
  // What overrides the file; an empty value is one that was removed.
  private Table<String, String, Optional<String>> recent = HashBasedTable.create();
  private int room;
  private boolean spilled;

  public ScratchTable() {
    this(Integer.getInteger("coffer.cells", IN_MEMORY), Index.temporary(SCHEMA));
  }

  ScratchTable(int inMemory, Index file) {
    room = inMemory;
    batch = Math.min(inMemory, PER_TRANSACTION);
    this.file = file;
  }

  public @Nullable String get(String row, String column) {
    Optional<String> value = recent.get(row, column);
    return value != null ? value.orElse(null) : stored("r = ? AND c = ?", row, column).get(column);
  }

  /** A copy, by column. */
  Map<String, String> row(String row) {
    Map<String, String> cells = stored("r = ?", row);
    recent.row(row).forEach((column, value) -> cells.compute(column, (_, _) -> value.orElse(null)));
    return cells;
  }

  public void put(String row, String column, String value) {
    note(row, column, Optional.of(value));
  }

  public void remove(String row, String column) {
    if (spilled) {
      note(row, column, Optional.empty());
    } else if (recent.remove(row, column) != null) {
      room++;
    }
  }

  @Override
  public void close() {
    file.close();
  }

  private void note(String row, String column, Optional<String> value) {
    if (recent.put(row, column, value) == null && --room <= 0) {
      try {
        file.transaction(this::writeRecent);
        spilled = true;
        recent = HashBasedTable.create();
        room = batch;
      } catch (IOException _) {
        room = recent.size(); // A full disk must not keep anyone from freeing it.
      }
    }
  }

  private void writeRecent() throws IOException {
    for (String row : recent.rowKeySet()) {
      for (Map.Entry<String, Optional<String>> cell : recent.row(row).entrySet()) {
        if (cell.getValue().orElse(null) instanceof String value) {
          file.update("REPLACE INTO cells VALUES (?, ?, ?)", bytes(row, cell.getKey(), value));
        } else {
          file.update("DELETE FROM cells WHERE r = ? AND c = ?", bytes(row, cell.getKey()));
        }
      }
    }
  }

  /** An id or a stored name need not be text that SQLite would give back as it was. */
  private static Object[] bytes(String... texts) {
    return Arrays.stream(texts).map(NameBytes::encode).toArray();
  }

  private Map<String, String> stored(String condition, String... keys) {
    Map<String, String> cells = new HashMap<>();
    if (spilled) {
      try {
        file.query(
                "SELECT c, value FROM cells WHERE " + condition,
                row -> Map.entry(NameBytes.decode(row.bytes(0)), NameBytes.decode(row.bytes(1))),
                bytes(keys))
            .forEach(cell -> cells.put(cell.getKey(), cell.getValue()));
      } catch (IOException e) {
        throw new UncheckedIOException(e); // No answer is safer than a guess.
      }
    }
    return cells;
  }
}
