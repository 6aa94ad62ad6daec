package coffer.core.store;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers recent results that cannot go stale, in two generations. Guava's cache takes a lock and
 * reorders a queue on each use, which a lookup would do several times.
 */
public final class RecentCache<K, V> {
  private final int generation;
  // Threads that race to start a generation only make it forget early.
  private volatile Map<K, V> young = new ConcurrentHashMap<>();
  private volatile Map<K, V> old = Map.of();

  /** It holds at least this many, and at most twice as many. */
  public RecentCache(int generation) {
    this.generation = generation;
  }

  public @Nullable V get(K key) {
    V value = young.get(key);
    return value != null ? value : old.get(key);
  }

  public void put(K key, V value) {
    Map<K, V> current = young;
    current.put(key, value);
    if (current.size() >= generation) {
      old = current;
      young = new ConcurrentHashMap<>();
    }
  }
}
