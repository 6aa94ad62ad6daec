package coffer.journal;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Changes to a table. They are sorted only once somebody needs that, which as a rule is their
 * writer and not a request. Two threads may read it while none changes it.
 */
final class UnsavedRows<K, R> {
  private final Function<K, byte[]> encoding;
  private final Map<K, R> byKey = new HashMap<>();
  private volatile @Nullable NavigableMap<byte[], R> sorted;

  UnsavedRows(Function<K, byte[]> encoding) {
    this.encoding = encoding;
  }

  int size() {
    return byKey.size();
  }

  @Nullable R get(K key) {
    return byKey.get(key);
  }

  void put(K key, R row) {
    byKey.put(key, row);
    if (sorted instanceof NavigableMap<byte[], R> rows) {
      rows.put(encoding.apply(key), row);
    }
  }

  void putAll(UnsavedRows<K, R> later) {
    later.byKey.forEach(this::put);
  }

  @Nullable R remove(K key) {
    if (sorted instanceof NavigableMap<byte[], R> rows) {
      rows.remove(encoding.apply(key));
    }
    return byKey.remove(key);
  }

  /** By the bytes of their keys. */
  synchronized NavigableMap<byte[], R> sorted() {
    NavigableMap<byte[], R> rows = sorted;
    if (rows == null) {
      rows = new TreeMap<>(Arrays::compareUnsigned);
      for (var row : byKey.entrySet()) {
        rows.put(encoding.apply(row.getKey()), row.getValue());
      }
      sorted = rows;
    }
    return rows;
  }
}
