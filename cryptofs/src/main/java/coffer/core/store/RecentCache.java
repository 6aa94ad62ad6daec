package coffer.core.store;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers recent results that cannot go stale, in two generations. Guava's cache takes a lock and
 * reorders a queue on each use, which a lookup would do several times.
 */
public final class RecentCache<K, V> {
  private static final int STRETCH = 10;

  private final int usual;
  private volatile int generation;
  // Threads that race to start a generation only make it forget early.
  private volatile Map<K, V> young = new ConcurrentHashMap<>();
  private volatile Map<K, V> old = Map.of();

  /** It holds at least this many, and twice as many at most, unless it is stretched. */
  public RecentCache(int generation) {
    this.usual = generation;
    this.generation = generation;
  }

  /** Lets this one generation hold a batch whose values would else push each other out. */
  public void stretchFor(int count) {
    if (count > usual) {
      generation = Math.min(young.size() + count + 1, STRETCH * usual);
    }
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
      generation = usual;
      young = new ConcurrentHashMap<>();
    }
  }
}
