package coffer.journal;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A table of the ledger that forgets its oldest rows, and knows which it has yet to save. */
final class RecentTable<K, V> {
  private final int most;
  private final LinkedHashMap<K, V> rows = new LinkedHashMap<>();
  private final Set<K> unsaved = new LinkedHashSet<>();

  RecentTable(int most) {
    this.most = most;
  }

  @Nullable V get(K key) {
    return rows.get(key);
  }

  void put(K key, V value) {
    load(key, value);
    unsaved.add(key);
  }

  void load(K key, V value) {
    rows.putLast(key, value);
    if (rows.size() > most) {
      unsaved.remove(rows.pollFirstEntry().getKey());
    }
  }

  /** Oldest first. They count as saved from then on. */
  void save(boolean whole, BiConsumer<K, V> writer) {
    for (K key : whole ? rows.keySet() : unsaved) {
      if (rows.get(key) instanceof V value) {
        writer.accept(key, value);
      }
    }
    unsaved.clear();
  }

  /** After a save has failed. */
  void markUnsaved() {
    unsaved.addAll(rows.keySet());
  }
}
