package coffer.journal;

import coffer.index.Index;
import coffer.journal.Table.Shape;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The newest changes that a checkpoint lists, by directory. They wait here until all of it has been
 * verified: in a temporary file, if they are many.
 */
final class Checkpoint implements AutoCloseable {
  private record Listed(String directoryId, long number) {}

  private static final Shape<Listed, Change> SHAPE =
      Shape.of(
          "listed",
          (out, listed) -> {
            out.text(listed.directoryId);
            out.u64(listed.number);
          },
          in -> new Listed(in.text(), in.u64()),
          (out, change) -> {
            out.key(change.key());
            out.changeWithoutKey(change);
          },
          in -> in.changeOf(in.key()));

  final Set<String> directoryIds = new HashSet<>();

  private final Index index = Index.temporary(SHAPE.definition());
  private final Table<Listed, Change> table = new Table<>(index, SHAPE);
  private long count;

  void add(Change change) {
    if (change.version() == null) {
      return;
    }
    directoryIds.add(change.key().directoryId());
    table.put(new Listed(change.key().directoryId(), count++), change);
    if (count % Limits.current.rows() == 0) {
      try {
        table.freeze();
        index.transaction(table::writeFrozen);
        table.dropFrozen();
      } catch (IOException _) {
        // With no room for temporary files, they stay in memory.
      }
    }
  }

  boolean isLarge() {
    return count >= Limits.current.rows();
  }

  Map<Key, List<Change>> in(String directoryId) {
    Map<Key, List<Change>> found = new LinkedHashMap<>();
    for (var row : table.startingWith(out -> out.text(directoryId))) {
      found.computeIfAbsent(row.getValue().key(), _ -> new ArrayList<>(1)).add(row.getValue());
    }
    return found;
  }

  @Override
  public void close() {
    index.close();
  }
}
