package coffer.journal;

import java.util.BitSet;

/**
 * A Bloom filter of a table's stored keys, which spares most misses their queries. Guava's would
 * take all of its memory at once, and nearly as long as a query to hash a key.
 */
final class KeyFilter {
  private static final int BITS = 22; // Half a megabyte. With a million keys it still spares 85%.
  private static final long MIXER = 0x9E3779B97F4A7C15L;

  private final BitSet bits = new BitSet(0);

  synchronized void add(Object key) {
    long hash = key.hashCode() * MIXER;
    bits.set(top(hash));
    bits.set(top(hash << BITS));
  }

  /** True only if it has not been added. */
  synchronized boolean lacks(Object key) {
    long hash = key.hashCode() * MIXER;
    return !bits.get(top(hash)) || !bits.get(top(hash << BITS));
  }

  synchronized void clear() {
    bits.clear();
  }

  private static int top(long hash) {
    return (int) (hash >>> (Long.SIZE - BITS));
  }
}
