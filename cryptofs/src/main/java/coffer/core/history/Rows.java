package coffer.core.history;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map on disk from lists of numbers to lists of numbers, for one thread at a time. The
 * first number of a key is its kind, from 1 to 255. Changes wait in memory until they can be saved,
 * so it works on a full or read-only disk too.
 *
 * <p>SQLite does not notice a changed byte, and a row whose key has changed would just be missing.
 * So each row has a checksum, and a search also checks the rows on either side of what it finds.
 */
final class Rows implements AutoCloseable {
  /** Returns whether to go on. */
  interface Visitor {
    boolean visit(long[] key, long[] value) throws IOException;
  }

  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1, false, "CREATE TABLE rows(key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID");
  private static final String FROM =
      "SELECT key, value FROM rows WHERE key >= ? ORDER BY key LIMIT ?";
  private static final String BEFORE =
      "SELECT key, value FROM rows WHERE key < ? ORDER BY key DESC LIMIT ?";
  private static final int BATCH = 30_000;
  private static final int LARGEST_PAGE = 512;
  private static final long[] REMOVED = {Long.MIN_VALUE}; // No row holds this.

  private final Path file;
  private final boolean writable;
  private final NavigableMap<byte[], long[]> unsaved = new TreeMap<>(Arrays::compareUnsigned);
  private final RowCache cache = new RowCache(this::stored);
  private @Nullable Index index;
  private long saveAt = BATCH;

  Rows(Path file, boolean writable) {
    this.file = file;
    this.writable = writable;
  }

  void put(long[] key, long... value) {
    unsaved.put(encode(key), value);
  }

  void remove(long... key) {
    put(key, REMOVED);
  }

  long @Nullable [] get(long... key) throws IOException {
    byte[] wanted = encode(key);
    long[] value = unsaved.get(wanted);
    value = value != null ? value : cache.rows(wanted, false, 1).get(wanted);
    return Arrays.equals(value, REMOVED) ? null : value;
  }

  /** The number under a key of its own, which is zero at first. */
  long number(long key) throws IOException {
    return get(key) instanceof long[] value ? value[0] : 0;
  }

  void add(long key, long amount) throws IOException {
    if (amount != 0) {
      put(new long[] {key}, number(key) + amount);
    }
  }

  /** The rows whose keys begin so, in order. Numbers compare as unsigned. */
  void each(Visitor visitor, long... prefix) throws IOException {
    scan(prefix, prefix.length, false, visitor);
  }

  /**
   * The rows from a key on or else before it, while they share so many numbers with it. The visitor
   * may change the row that it is given.
   */
  void scan(long[] start, int shared, boolean backwards, Visitor visitor) throws IOException {
    byte[] cut = encode(start);
    for (int limit = 2; ; limit = Math.min(4 * limit, LARGEST_PAGE)) {
      NavigableMap<byte[], long[]> page = page(cut, backwards, limit);
      for (Map.Entry<byte[], long[]> row : page.entrySet()) {
        long[] key = decode(row.getKey(), row.getKey().length);
        if (key.length < shared
            || !Arrays.equals(key, 0, shared, start, 0, shared)
            || (!Arrays.equals(row.getValue(), REMOVED) && !visitor.visit(key, row.getValue()))) {
          return;
        }
      }
      if (page.size() < limit) {
        return;
      }
      cut = backwards ? page.lastKey() : Arrays.copyOf(page.lastKey(), page.lastKey().length + 1);
    }
  }

  /** To be called where the rows agree with each other, often enough to bound what waits. */
  void saveIfMany() throws IOException {
    if (unsaved.size() >= saveAt) {
      save();
    }
  }

  /** Returns false if the changes have to go on waiting. */
  boolean save() throws IOException {
    try {
      if (!unsaved.isEmpty()) {
        index().transaction(this::write);
      }
      revert();
    } catch (DamagedIndex e) {
      throw e;
    } catch (IOException _) {
      saveAt = 2L * unsaved.size() + BATCH;
    }
    return unsaved.isEmpty();
  }

  /** Forgets the changes that wait. */
  void revert() {
    unsaved.clear();
    cache.clear();
    saveAt = BATCH;
  }

  void discard() {
    close();
    index = new Index(file, writable, SCHEMA);
    try {
      index.discard();
    } catch (IOException _) {
      index = new Index(file, false, SCHEMA); // The file is in the way, so a private one will do.
    }
  }

  /** Saves nothing. The next use opens it again. */
  @Override
  public void close() {
    revert();
    if (index != null) {
      index.close();
      index = null;
    }
  }

  private void write() throws IOException {
    for (Map.Entry<byte[], long[]> row : unsaved.entrySet()) {
      byte[] key = row.getKey();
      if (Arrays.equals(row.getValue(), REMOVED)) {
        index().update("DELETE FROM rows WHERE key = ?", key);
      } else {
        byte[] numbers = encode(row.getValue());
        ByteBuffer value = ByteBuffer.allocate(numbers.length + Integer.BYTES).put(numbers);
        value.putInt(checksum(key, numbers, numbers.length));
        index().update("REPLACE INTO rows VALUES (?, ?)", key, value.array());
      }
    }
  }

  /** In the order of the scan, with the removals that wait. */
  private NavigableMap<byte[], long[]> page(byte[] cut, boolean backwards, int limit)
      throws DamagedIndex {
    NavigableMap<byte[], long[]> waiting = RowCache.side(unsaved, cut, backwards);
    NavigableMap<byte[], long[]> page = new TreeMap<>(waiting.comparator());
    for (var rows : List.of(cache.rows(cut, backwards, limit), waiting)) {
      for (var row : Iterables.limit(rows.entrySet(), limit)) {
        page.put(row.getKey(), row.getValue());
      }
    }
    while (page.size() > limit) {
      page.pollLastEntry();
    }
    return page;
  }

  /** Whatever keeps it from being read, building it again loses nothing. */
  private List<Map.Entry<byte[], long[]>> stored(byte[] cut, boolean backwards, int limit)
      throws DamagedIndex {
    List<byte[]> keys = new ArrayList<>();
    try {
      return index()
          .query(
              backwards ? BEFORE : FROM,
              row -> {
                byte[] key = row.bytes(0);
                byte[] value = row.bytes(1);
                int length = value.length - Integer.BYTES;
                int order =
                    Arrays.compareUnsigned(key, keys.isEmpty() ? cut : keys.getLast())
                        * (backwards ? -1 : 1);
                if (length < 0
                    || ByteBuffer.wrap(value).getInt(length) != checksum(key, value, length)
                    || order < (keys.isEmpty() ? 0 : 1)) {
                  throw new DamagedIndex(null);
                }
                keys.add(key);
                return Map.entry(key, decode(value, length));
              },
              cut,
              limit);
    } catch (IOException e) {
      throw new DamagedIndex(e);
    }
  }

  private Index index() throws IOException {
    if (index == null) {
      index = new Index(file, writable, SCHEMA);
      index.open();
    }
    return index;
  }

  private static int checksum(byte[] key, byte[] value, int length) {
    CRC32C sum = new CRC32C();
    sum.update(key.length);
    sum.update(key);
    sum.update(value, 0, length);
    return (int) sum.getValue();
  }

  /** Each number is its length and then its bytes, so that bytes sort as the numbers do. */
  private static byte[] encode(long[] numbers) {
    byte[] bytes = new byte[numbers.length * (1 + Long.BYTES)];
    int at = 0;
    for (long number : numbers) {
      int length = Long.BYTES - Long.numberOfLeadingZeros(number) / Byte.SIZE;
      bytes[at++] = (byte) length;
      while (length > 0) {
        bytes[at++] = (byte) (number >>> (Byte.SIZE * --length));
      }
    }
    return Arrays.copyOf(bytes, at);
  }

  private static long[] decode(byte[] bytes, int end) {
    long[] numbers = new long[end];
    int count = 0;
    for (int at = 0; at < end; count++) {
      for (int length = bytes[at++]; length > 0; length--) {
        numbers[count] = (numbers[count] << Byte.SIZE) | Byte.toUnsignedLong(bytes[at++]);
      }
    }
    return Arrays.copyOf(numbers, count);
  }
}
