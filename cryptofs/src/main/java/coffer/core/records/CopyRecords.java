package coffer.core.records;

import coffer.index.ReopenedIndex;
import coffer.journal.Dot;
import coffer.journal.Statement.CopyName;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The encrypted names under which changes have shown as conflict copies: as a segment tells, or as
 * this device has seen. A change does not say, since sync decides that.
 */
public record CopyRecords(ReopenedIndex tables) {
  private record Told(String name, String teller, long sequence) {}

  /** A snapshot goes only by its own segments, and so is the same on every device. */
  public @Nullable String nameOf(Dot dot, Cut cut) throws IOException {
    for (Told told :
        tables.query(
            "SELECT name, teller, sequence FROM copies WHERE number = ? AND stream = ? ORDER BY"
                + " name",
            row -> new Told(row.text(0), row.text(1), row.number(2)),
            dot.number(),
            dot.stream().toString())) {
      if (!(cut instanceof Cut.ByReach reach)
          || (!told.teller.isEmpty() && reach.has(UUID.fromString(told.teller), told.sequence))) {
        return told.name;
      }
    }
    return null;
  }

  public Map<Dot, String> all() throws IOException {
    Map<Dot, String> all = new HashMap<>();
    tables
        .query(
            "SELECT stream, number, name FROM copies ORDER BY name",
            row -> new CopyName(new Dot(UUID.fromString(row.text(0)), row.number(1)), row.text(2)))
        .forEach(copy -> all.putIfAbsent(copy.dot(), copy.name()));
    return all;
  }

  public void seen(CopyName copy) throws IOException {
    tables.transaction(() -> add(copy, "", 0));
  }

  /** {@code teller} is the stream that has the statement. */
  void add(CopyName copy, String teller, long sequence) throws IOException {
    tables.update(
        "REPLACE INTO copies VALUES (?, ?, ?, ?, ?)",
        copy.dot().number(),
        copy.dot().stream().toString(),
        copy.name(),
        teller,
        sequence);
  }
}
