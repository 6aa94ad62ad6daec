package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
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
   */
  record Shape<K, V>(
      String name,
      int most,
      BiConsumer<Encoder, K> writeKey,
      Function<Decoder, K> readKey,
      BiConsumer<Encoder, V> writeValue,
      BiFunction<Decoder, K, V> readValue) {
    /** For a table that keeps every row. */
    static <K, V> Shape<K, V> of(
        String name,
        BiConsumer<Encoder, K> writeKey,
        Function<Decoder, K> readKey,
        BiConsumer<Encoder, V> writeValue,
        Function<Decoder, V> readValue) {
      return new Shape<>(name, 0, writeKey, readKey, writeValue, (in, _) -> readValue.apply(in));
    }

    /** For a table of keys alone. */
    static <K> Shape<K, Boolean> set(
        String name, BiConsumer<Encoder, K> writeKey, Function<Decoder, K> readKey) {
      return of(name, writeKey, readKey, (_, _) -> {}, _ -> true);
    }

    Shape<K, V> keepingLast(int rows) {
      return new Shape<>(name, rows, writeKey, readKey, writeValue, readValue);
    }

    String definition() {
      return most == 0
          ? "CREATE TABLE " + name + " (k BLOB PRIMARY KEY, v BLOB) WITHOUT ROWID"
          : "CREATE TABLE " + name + " (k BLOB UNIQUE, v BLOB)";
    }
  }

  /** A key, with its value or with none. Listing keys decodes no value. */
  final class Slot {
    private final K key;
    private final int bytes; // Roughly, in memory.
    private final int checksum; // Of the row that it was read from.
    private byte @Nullable [] stored;
    private @Nullable V value;

    private Slot(K key, @Nullable V value) {
      this.key = key;
      this.value = value;
      bytes = ROW_BYTES;
      checksum = 0;
    }

    private Slot(StoredRow row) {
      key = keyOf(row);
      stored = row.value;
      bytes = ROW_BYTES + row.value.length;
      checksum = Ints.fromByteArray(row.value);
    }

    K getKey() {
      return key;
    }

    V getValue() {
      return Objects.requireNonNull(value());
    }

    private boolean isFrom(StoredRow row) {
      return checksum == Ints.fromByteArray(row.value) && bytes == ROW_BYTES + row.value.length;
    }

    private boolean exists() {
      return stored != null || value != null;
    }

    private @Nullable V value() {
      if (stored != null) {
        value = decode(stored, Integer.BYTES, in -> shape.readValue.apply(in, key));
        stored = null;
      }
      return value;
    }
  }

  private static final int ROW_BYTES = 400;
  private static final int PAGE = 256;
  // Reading a page of keys into the filter costs about as much as so many misses.
  private static final int MISSES_PER_PAGE = 32;
  // The cache stretches so far for one listing, whose rows would else push each other out.
  private static final int STRETCH = 8;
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

  // Has no key that is changed or frozen. The oldest first.
  private final LinkedHashMap<K, Slot> cache = new LinkedHashMap<>();
  private long cachedBytes;
  private UnsavedRows<K, Slot> changed = layer();
  private volatile UnsavedRows<K, Slot> frozen = layer();

  // Has each key that is written, and the older ones up to `filtered`; once that is null, all.
  private final KeyFilter filter = new KeyFilter();
  private byte @Nullable [] filtered = {};
  private int misses;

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
    Slot slot = unsaved(key);
    slot = slot != null ? slot : cache.get(key);
    if (slot == null) {
      if (filtered == null && filter.lacks(key)) {
        return null;
      }
      slot = read(key);
      remember(slot, 0);
    }
    return slot.value();
  }

  /** Null removes the row. */
  void put(K key, @Nullable V value) {
    changed.put(key, new Slot(key, value));
    cachedBytes -= bytes(cache.remove(key));
  }

  /**
   * In the order of their keys' bytes, a page at a time. The table may change meanwhile. They are
   * cached, since what is listed is about to be used.
   */
  Iterable<Slot> startingWith(Consumer<Encoder> prefix) {
    Encoder out = new Encoder();
    prefix.accept(out);
    return () -> new Scan(out.toArray(), true);
  }

  Iterable<Slot> all() {
    return () -> new Scan(new byte[0], true);
  }

  /** As they were at the last {@link #freeze}. */
  Iterable<V> frozenValues() {
    return () -> Iterators.transform(new Scan(new byte[0], false), Slot::getValue);
  }

  int changed() {
    return changed.size();
  }

  int unsaved() {
    return changed.size() + frozen.size();
  }

  /** Sets all changes so far apart, together with any that could not be written. */
  void freeze() {
    if (frozen.size() == 0) {
      frozen = changed;
    } else {
      frozen.putAll(changed);
    }
    changed = layer();
  }

  /** The same for one row. */
  void freeze(K key) {
    Slot slot = changed.remove(key);
    if (slot != null) {
      frozen.put(key, slot);
    }
  }

  /** Within a transaction. */
  void writeFrozen() throws IOException {
    for (var row : frozen.sorted().entrySet()) {
      write(row.getKey(), row.getValue());
    }
    if (shape.most > 0 && frozen.size() > 0) {
      index.update(
          "DELETE FROM %1$s WHERE rowid <= (SELECT max(rowid) FROM %1$s) - ?".formatted(shape.name),
          shape.most);
    }
  }

  /** One row, ahead of the others. Within a transaction. */
  void write(K key, V value) throws IOException {
    write(encode(key), new Slot(key, value));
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
    filter.clear();
    filtered = new byte[0];
    misses = 0;
  }

  private @Nullable Slot unsaved(K key) {
    Slot slot = changed.get(key);
    return slot != null ? slot : frozen.get(key);
  }

  /** A damaged key misleads a search, which then ends beside it. So a miss checks both sides. */
  private Slot read(K key) {
    byte[] bytes = encode(key);
    byte[] from = filtered;
    if (from != null && Arrays.compareUnsigned(bytes, from) < 0 && filter.lacks(key)) {
      return new Slot(key, null);
    }
    for (StoredRow row : query(next, bytes)) {
      if (Arrays.equals(row.key, bytes)) {
        return new Slot(row);
      }
    }
    var _ = query(previous, bytes);
    if (from != null && misses++ % MISSES_PER_PAGE == 0) {
      List<StoredRow> rows = page(from, HIGHEST);
      rows.forEach(row -> filter.add(keyOf(row)));
      filtered = rows.size() < PAGE ? null : rows.getLast().successor();
    }
    return new Slot(key, null);
  }

  /** As for a miss, it checks the rows on both sides. */
  private List<StoredRow> page(byte[] from, byte[] limit) {
    List<StoredRow> rows = query(range, from, limit);
    var _ = query(previous, from);
    var _ = query(next, rows.isEmpty() ? from : rows.getLast().successor());
    return rows;
  }

  private void write(byte[] key, Slot slot) throws IOException {
    if (!slot.exists()) {
      index.update(delete, key);
      return;
    }
    Encoder out = new Encoder();
    out.u32(0);
    shape.writeValue.accept(out, slot.getValue());
    byte[] bytes = out.toArray();
    ByteBuffer.wrap(bytes).putInt(StoredRow.checksum(key, bytes));
    filter.add(slot.key);
    index.update(insert, key, bytes);
  }

  private final class Scan extends AbstractIterator<Slot> {
    private final byte[] limit;
    private final boolean latest;
    private final boolean caches;
    private byte[] from;
    private Iterator<Slot> page = Collections.emptyIterator();
    private long listedBytes;

    Scan(byte[] prefix, boolean latest) {
      this.latest = latest;
      from = prefix;
      limit = Bytes.concat(prefix, HIGHEST);
      caches = prefix.length > 0;
    }

    @Override
    protected @Nullable Slot computeNext() {
      while (page.hasNext() || !Arrays.equals(from, limit)) {
        if (!page.hasNext()) {
          page = turnPage().iterator();
        } else if (page.next() instanceof Slot slot && slot.exists()) {
          return slot;
        }
      }
      return endOfData();
    }

    private Collection<Slot> turnPage() {
      List<StoredRow> stored = page(from, limit);
      byte[] to = stored.size() < PAGE ? limit : stored.getLast().successor();
      NavigableMap<byte[], Slot> merged = new TreeMap<>(frozen.sorted().subMap(from, to));
      if (latest) {
        merged.putAll(changed.sorted().subMap(from, to));
      }
      from = to;
      boolean merges = !merged.isEmpty();
      List<Slot> slots = new ArrayList<>(stored.size());
      for (StoredRow row : stored) {
        Slot slot = new Slot(row);
        // A folder is often listed twice, and its rows need not be decoded again.
        if (caches && cache.get(slot.key) instanceof Slot known && known.isFrom(row)) {
          slot = known;
        }
        if (!merges || merged.putIfAbsent(row.key, slot) == null) {
          slots.add(slot);
        }
      }
      for (Slot slot : caches ? slots : List.<Slot>of()) {
        listedBytes += slot.bytes;
        remember(slot, listedBytes);
      }
      return merges ? merged.values() : slots;
    }
  }

  private List<StoredRow> query(String sql, byte[]... arguments) {
    try {
      return index.query(sql, StoredRow::new, (Object[]) arguments);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private K keyOf(StoredRow row) {
    return decode(row.key, 0, shape.readKey);
  }

  private static <T> T decode(byte[] bytes, int start, Function<Decoder, T> read) {
    try {
      return read.apply(new Decoder(ByteBuffer.wrap(bytes).position(start)));
    } catch (BufferUnderflowException | IllegalArgumentException e) {
      throw new UncheckedIOException(new DamagedIndex(e));
    }
  }

  private byte[] encode(K key) {
    Encoder out = new Encoder();
    shape.writeKey.accept(out, key);
    return out.toArray();
  }

  /** A cache that a listing has stretched shrinks by twice as much as it takes in. */
  private void remember(Slot slot, long listedBytes) {
    long usual = (long) Limits.current.rows() * ROW_BYTES;
    long room = Math.clamp(listedBytes, usual, STRETCH * usual);
    int gained = slot.bytes - bytes(cache.putLast(slot.key, slot));
    cachedBytes += gained;
    long least = cachedBytes - 2L * Math.max(0, gained);
    while (cachedBytes > Math.max(room, least) && cache.size() > 1) {
      cachedBytes -= cache.pollFirstEntry().getValue().bytes;
    }
  }

  private int bytes(@Nullable Slot slot) {
    return slot == null ? 0 : slot.bytes;
  }

  private UnsavedRows<K, Slot> layer() {
    return new UnsavedRows<>(this::encode);
  }
}
