package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.index.Row;
import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A map in an {@link Index}, behind a bounded cache. A change stays in memory until it is frozen
 * and then written. The {@link Journal}'s monitor guards all but the frozen rows, which are their
 * writer's. A failure to read is an {@link UncheckedIOException}.
 */
final class Table<K, V> {
  /**
   * How its rows are stored.
   *
   * @param most if not zero, it forgets all but the last so many rows that were written
   * @param bytes roughly what a value takes in memory, beyond what every row does
   */
  record Shape<K, V>(
      String name,
      int most,
      BiConsumer<Encoder, K> writeKey,
      Function<Decoder, K> readKey,
      BiConsumer<Encoder, V> writeValue,
      BiFunction<Decoder, K, V> readValue,
      ToIntFunction<V> bytes) {

    /** For a table of small values, which keeps every row. */
    static <K, V> Shape<K, V> of(
        String name,
        BiConsumer<Encoder, K> writeKey,
        Function<Decoder, K> readKey,
        BiConsumer<Encoder, V> writeValue,
        Function<Decoder, V> readValue) {
      return new Shape<>(
          name, 0, writeKey, readKey, writeValue, (in, _) -> readValue.apply(in), _ -> 0);
    }

    /** For a table of keys alone. */
    static <K> Shape<K, Boolean> set(
        String name, BiConsumer<Encoder, K> writeKey, Function<Decoder, K> readKey) {
      return of(name, writeKey, readKey, (_, _) -> {}, _ -> true);
    }

    Shape<K, V> keepingLast(int rows) {
      return new Shape<>(name, rows, writeKey, readKey, writeValue, readValue, bytes);
    }

    String definition() {
      return most == 0
          ? "CREATE TABLE " + name + " (k BLOB PRIMARY KEY, v BLOB) WITHOUT ROWID"
          : "CREATE TABLE " + name + " (k BLOB UNIQUE, v BLOB)";
    }
  }

  /** A key, with its value or with none. */
  private record Slot<K, V>(K key, @Nullable V value) {}

  /** A row whose checksum holds. SQLite has none, and a wrong row would pass for tampering. */
  private static final class Stored {
    final byte[] key;
    final byte[] value;

    private Stored(Row row) throws DamagedIndex {
      value = row.bytes(0);
      key = row.bytes(1);
      if (value.length < Integer.BYTES || ByteBuffer.wrap(value).getInt() != checksum(key, value)) {
        throw new DamagedIndex(null);
      }
    }
  }

  private static final int ROW_BYTES = 500;
  private static final int PAGE = 256;
  // Above every key that shares a prefix with it: no key has so many such bytes in a row.
  private static final byte[] HIGHEST = new byte[24];

  static {
    Arrays.fill(HIGHEST, (byte) -1);
  }

  private final Index index;
  private final Shape<K, V> shape;
  private final String next;
  private final String previous;
  private final String range;
  private final String insert;
  private final String delete;

  private final LinkedHashMap<K, Slot<K, V>> cache = new LinkedHashMap<>(16, 0.75f, true);
  private long cachedBytes;
  private NavigableMap<byte[], Slot<K, V>> changed = layer();
  private volatile NavigableMap<byte[], Slot<K, V>> frozen = layer();

  Table(Index index, Shape<K, V> shape) {
    this.index = index;
    this.shape = shape;
    next = "SELECT v, k FROM " + shape.name + " WHERE k >= ? ORDER BY k LIMIT 1";
    previous = "SELECT v, k FROM " + shape.name + " WHERE k < ? ORDER BY k DESC LIMIT 1";
    range = "SELECT v, k FROM " + shape.name + " WHERE k >= ? AND k < ? ORDER BY k LIMIT " + PAGE;
    insert = "INSERT OR REPLACE INTO " + shape.name + " VALUES (?, ?)";
    delete = "DELETE FROM " + shape.name + " WHERE k = ?";
  }

  @Nullable V get(K key) {
    Slot<K, V> slot = cache.get(key);
    if (slot == null) {
      byte[] bytes = encode(key);
      slot = changed.get(bytes);
      slot = slot != null ? slot : frozen.get(bytes);
      slot = slot != null ? slot : read(key, bytes);
      remember(slot);
    }
    return slot.value;
  }

  /** Null removes the row. */
  void put(K key, @Nullable V value) {
    Slot<K, V> slot = new Slot<>(key, value);
    changed.put(encode(key), slot);
    if (cache.containsKey(key)) {
      remember(slot);
    }
  }

  /** In the order of their keys' bytes, a page at a time. The table may change meanwhile. */
  Iterable<Map.Entry<K, V>> startingWith(Consumer<Encoder> prefix) {
    Encoder out = new Encoder();
    prefix.accept(out);
    return rows(out.toArray(), true);
  }

  Iterable<Map.Entry<K, V>> all() {
    return rows(new byte[0], true);
  }

  /** As they were at the last {@link #freeze}. */
  Iterable<V> frozenValues() {
    return Iterables.transform(rows(new byte[0], false), Map.Entry::getValue);
  }

  int changed() {
    return changed.size();
  }

  int unsaved() {
    return changed.size() + frozen.size();
  }

  /** Sets all changes so far apart, together with any that could not be written. */
  void freeze() {
    if (frozen.isEmpty()) {
      frozen = changed;
    } else {
      frozen.putAll(changed);
    }
    changed = layer();
  }

  /** The same for one row. */
  void freeze(K key) {
    byte[] bytes = encode(key);
    if (changed.remove(bytes) instanceof Slot<K, V> slot) {
      frozen.put(bytes, slot);
    }
  }

  /** Within a transaction. */
  void writeFrozen() throws IOException {
    for (var row : frozen.entrySet()) {
      write(row.getKey(), row.getValue().value);
    }
    if (shape.most > 0 && !frozen.isEmpty()) {
      index.update(
          "DELETE FROM %1$s WHERE rowid <= (SELECT max(rowid) FROM %1$s) - ?".formatted(shape.name),
          shape.most);
    }
  }

  /** One row, ahead of the others. Within a transaction. */
  void write(K key, V value) throws IOException {
    write(encode(key), value);
  }

  /** Once they are written. */
  void dropFrozen() {
    frozen = layer();
  }

  /** Forgets all that is not in the index. */
  void reset() {
    changed = layer();
    frozen = layer();
    cache.clear();
    cachedBytes = 0;
  }

  /** A damaged key misleads a search, which then ends beside it. So a miss checks both sides. */
  private Slot<K, V> read(K key, byte[] bytes) {
    for (Stored row : query(next, Stored::new, bytes)) {
      if (Arrays.equals(row.key, bytes)) {
        return decode(row);
      }
    }
    var _ = query(previous, Stored::new, bytes);
    return new Slot<>(key, null);
  }

  private void write(byte[] key, @Nullable V value) throws IOException {
    if (value == null) {
      index.update(delete, key);
      return;
    }
    Encoder out = new Encoder();
    out.u32(0);
    shape.writeValue.accept(out, value);
    byte[] bytes = out.toArray();
    ByteBuffer.wrap(bytes).putInt(checksum(key, bytes));
    index.update(insert, key, bytes);
  }

  private Iterable<Map.Entry<K, V>> rows(byte[] prefix, boolean latest) {
    byte[] limit = Bytes.concat(prefix, HIGHEST);
    return () ->
        new AbstractIterator<>() {
          private byte[] from = prefix;
          private Iterator<Slot<K, V>> page = Collections.emptyIterator();

          @Override
          protected Map.@Nullable Entry<K, V> computeNext() {
            while (page.hasNext() || !Arrays.equals(from, limit)) {
              if (!page.hasNext()) {
                turnPage();
              } else if (page.next() instanceof Slot<K, V> slot && slot.value != null) {
                return Map.entry(slot.key, slot.value);
              }
            }
            return endOfData();
          }

          private void turnPage() {
            NavigableMap<byte[], Slot<K, V>> rows = layer();
            query(range, Stored::new, from, limit).forEach(row -> rows.put(row.key, decode(row)));
            byte[] after = rows.isEmpty() ? from : Bytes.concat(rows.lastKey(), new byte[1]);
            var _ = query(previous, Stored::new, from); // As for a miss.
            var _ = query(next, Stored::new, after);
            byte[] to = rows.size() < PAGE ? limit : after;
            rows.putAll(frozen.subMap(from, to));
            if (latest) {
              rows.putAll(changed.subMap(from, to));
            }
            from = to;
            page = rows.values().iterator();
          }
        };
  }

  private <T> List<T> query(String sql, Row.Reader<T> reader, byte[]... arguments) {
    try {
      return index.query(sql, reader, (Object[]) arguments);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Slot<K, V> decode(Stored row) {
    try {
      K key = shape.readKey.apply(new Decoder(ByteBuffer.wrap(row.key)));
      Decoder value = new Decoder(ByteBuffer.wrap(row.value).position(Integer.BYTES));
      return new Slot<>(key, shape.readValue.apply(value, key));
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new UncheckedIOException(new DamagedIndex(e));
    }
  }

  private static int checksum(byte[] key, byte[] value) {
    CRC32C crc = new CRC32C();
    crc.update(key);
    crc.update(value, Integer.BYTES, value.length - Integer.BYTES);
    return (int) crc.getValue();
  }

  private byte[] encode(K key) {
    Encoder out = new Encoder();
    shape.writeKey.accept(out, key);
    return out.toArray();
  }

  private void remember(Slot<K, V> slot) {
    cachedBytes += bytes(slot) - bytes(cache.put(slot.key, slot));
    while (cachedBytes > (long) Limits.current.rows() * ROW_BYTES / 2 && cache.size() > 1) {
      cachedBytes -= bytes(cache.pollFirstEntry().getValue());
    }
  }

  private int bytes(@Nullable Slot<K, V> slot) {
    return slot == null
        ? 0
        : ROW_BYTES + (slot.value == null ? 0 : shape.bytes.applyAsInt(slot.value));
  }

  private static <T> NavigableMap<byte[], T> layer() {
    return new TreeMap<>(Arrays::compareUnsigned);
  }
}
