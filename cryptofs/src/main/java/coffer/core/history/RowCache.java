package coffer.core.history;

import coffer.index.DamagedIndex;
import com.google.common.collect.Iterators;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The stored rows around the last that was asked for, of each kind. Most work goes through rows in
 * order, and a query costs as much as ten of them.
 */
final class RowCache {
  /** Gives the rows from a key on, or else before it. */
  interface Source {
    List<Map.Entry<byte[], long[]>> read(byte[] cut, boolean backwards, int limit)
        throws DamagedIndex;
  }

  private static final int FARTHEST = 128;

  /** Rows with none missing between them. */
  private static final class Window {
    final NavigableMap<byte[], long[]> rows = new TreeMap<>(Arrays::compareUnsigned);
    boolean hasFirst;
    boolean hasLast;
    int uses;

    boolean covers(byte[] cut, boolean backwards, int limit) {
      return (hasFirst || holds(cut, true, backwards ? limit : 1))
          && (hasLast || holds(cut, false, backwards ? 1 : limit));
    }

    boolean holds(byte[] cut, boolean backwards, int count) {
      return Iterators.advance(side(cut, backwards).keySet().iterator(), count) == count;
    }

    NavigableMap<byte[], long[]> side(byte[] cut, boolean backwards) {
      return RowCache.side(rows, cut, backwards);
    }
  }

  private final Source source;
  private final Map<Byte, Window> windows = new HashMap<>();

  RowCache(Source source) {
    this.source = source;
  }

  /** The rows from a key on, or else those before it, nearest first. */
  static NavigableMap<byte[], long[]> side(
      NavigableMap<byte[], long[]> rows, byte[] cut, boolean backwards) {
    return backwards ? rows.headMap(cut, false).descendingMap() : rows.tailMap(cut, true);
  }

  /** At least so many, if there are. It has always read a row on the other side too. */
  NavigableMap<byte[], long[]> rows(byte[] cut, boolean backwards, int limit) throws DamagedIndex {
    byte kind = cut[1];
    Window window = windows.get(kind);
    if (window == null || !window.covers(cut, backwards, limit)) {
      int reach = window == null ? 2 : Math.min(2 * window.uses, FARTHEST);
      window = new Window();
      window.hasFirst = fill(window, cut, true, Math.max(reach, backwards ? limit : 0));
      window.hasLast = fill(window, cut, false, Math.max(reach, backwards ? 0 : limit));
      windows.put(kind, window);
    }
    window.uses = Math.min(window.uses + 1, FARTHEST);
    return window.side(cut, backwards);
  }

  void clear() {
    windows.clear();
  }

  /** Returns whether it has reached the end. */
  private boolean fill(Window window, byte[] cut, boolean backwards, int limit)
      throws DamagedIndex {
    List<Map.Entry<byte[], long[]>> rows = source.read(cut, backwards, limit);
    rows.forEach(row -> window.rows.put(row.getKey(), row.getValue()));
    return rows.size() < limit;
  }
}
