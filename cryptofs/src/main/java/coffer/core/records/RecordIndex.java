package coffer.core.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.records.Recorded.Basis;
import coffer.core.records.Recorded.Changed;
import coffer.core.records.Recorded.Described;
import coffer.core.store.HistoryFolder;
import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.index.ReopenedIndex;
import coffer.index.Row;
import coffer.journal.Change;
import coffer.journal.Description;
import coffer.journal.Key;
import coffer.journal.RecordBytes;
import coffer.journal.Statement;
import coffer.journal.Statement.Reach;
import coffer.journal.Version;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multimaps;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Every record that the vault's segments hold, by entry and by file. It is derived from those, and
 * has no plain name. One thread at a time may use it.
 */
public final class RecordIndex {
  /** A statement, and who signed it. */
  public record Stated(String member, UUID stream, long sequence, Statement statement) {}

  /** Returns whether to go on. */
  public interface Visitor<T> {
    boolean visit(T next) throws IOException;
  }

  private record Author(long id, UUID stream, String member) {}

  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          false,
          """
          CREATE TABLE streams(id INTEGER PRIMARY KEY, uuid TEXT UNIQUE, member TEXT, reached INTEGER);
          CREATE TABLE segments(id INTEGER PRIMARY KEY, stream INTEGER, sequence INTEGER,
            hash TEXT UNIQUE, number INTEGER, time INTEGER, first INTEGER, last INTEGER,
            flags INTEGER, displacing INTEGER, entries INTEGER, latest INTEGER, arrived INTEGER,
            UNIQUE(stream, sequence));
          CREATE TABLE records(id INTEGER PRIMARY KEY, directory INTEGER, name INTEGER,
            file INTEGER, leads INTEGER, stream INTEGER, sequence INTEGER, kind INTEGER, bytes BLOB);
          CREATE INDEX misdated ON segments(arrived) WHERE flags & 16;
          CREATE INDEX by_entry ON records(directory, name);
          CREATE INDEX by_file ON records(file) WHERE file != 0;
          CREATE INDEX by_leads ON records(leads) WHERE leads != 0;
          CREATE TABLE statements(id INTEGER PRIMARY KEY, stream INTEGER, sequence INTEGER, bytes BLOB);
          CREATE TABLE copies(number INTEGER, stream TEXT, name TEXT, teller TEXT, sequence INTEGER,
            PRIMARY KEY(number, stream, name, teller, sequence));
          CREATE TABLE gaps(bridge INTEGER, stream INTEGER, sequence INTEGER);
          CREATE TABLE packed(hash TEXT, pack TEXT, start INTEGER, length INTEGER, PRIMARY KEY(hash, pack));
          CREATE INDEX by_pack ON packed(pack);
          CREATE TABLE packs(name TEXT PRIMARY KEY);
          CREATE TABLE notes(name TEXT PRIMARY KEY, value TEXT)
          """);

  private static final String RECORDS = "SELECT id, stream, sequence, kind, bytes FROM records ";
  private static final String SEGMENTS =
      "SELECT id, stream, sequence, hash, number, time, first, last, flags, displacing, entries"
          + " FROM segments ";
  private static final List<Basis> BASES = List.of(Basis.SIGNED, Basis.LISTED, Basis.INFERRED);
  private static final int DESCRIBED = 3;
  private static final int PAGE = 4096;

  final ReopenedIndex tables;
  private final Map<Long, Author> byId = new HashMap<>();
  private final Map<UUID, Author> byStream = new HashMap<>();

  public RecordIndex(HistoryFolder folder, boolean writable) {
    tables = new ReopenedIndex(folder.localPath("records.db"), writable, SCHEMA);
  }

  public List<Recorded> of(Key key) throws IOException {
    List<Recorded> found =
        records("WHERE directory = ? AND name = ?", hash(key.directoryId()), hash(key.name()));
    found.removeIf(record -> !record.key().equals(key));
    return found;
  }

  /** By encrypted name. The directory's own descriptions have the empty one. */
  public Map<String, List<Recorded>> in(String directoryId) throws IOException {
    Map<String, List<Recorded>> byName = new HashMap<>();
    for (Recorded record : records("WHERE directory = ?", hash(directoryId))) {
      if (record.key().directoryId().equals(directoryId)) {
        byName.computeIfAbsent(record.key().name(), _ -> new ArrayList<>(2)).add(record);
      }
    }
    return byName;
  }

  /** The entries that have ever had a version of a file. */
  public Set<Key> keysOf(long fileId) throws IOException {
    String firsts =
        "SELECT min(id) FROM records WHERE file = ? AND file != 0 GROUP BY directory, name";
    return records("WHERE id IN (" + firsts + ")", fileId).stream()
        .map(Recorded::key)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  /** The same entries, each with all of its records. */
  public Map<Key, List<Recorded>> entriesOf(long fileId) throws IOException {
    String entries = "SELECT directory, name FROM records WHERE file = ? AND file != 0";
    Map<Key, List<Recorded>> byKey = new LinkedHashMap<>();
    for (Recorded record : records("WHERE (directory, name) IN (" + entries + ")", fileId)) {
      byKey.computeIfAbsent(record.key(), _ -> new ArrayList<>(2)).add(record);
    }
    return byKey;
  }

  /** The id of a file's last record before another, or zero. */
  long lastOf(long fileId, long before) throws IOException {
    return tables.number(
        "SELECT coalesce(max(id), 0) FROM records WHERE file = ? AND file != 0 AND id < ?",
        fileId,
        before);
  }

  /** The entries that have ever led to a directory. */
  public List<Key> folderEntries() throws IOException {
    return records("WHERE leads != 0").stream().map(Recorded::key).distinct().toList();
  }

  /** The changes that have put a directory somewhere. */
  List<Recorded> leadingTo(String directoryId) throws IOException {
    return records("WHERE leads = ? AND leads != 0", hash(directoryId));
  }

  public List<Recorded> in(IndexedSegment segment) throws IOException {
    return records("WHERE id >= ? AND id < ?", segment.first(), segment.limit());
  }

  public @Nullable IndexedSegment segment(UUID stream, long sequence) throws IOException {
    return author(stream) instanceof Author author
        ? Iterables.getFirst(
            segments("WHERE stream = ? AND sequence = ?", author.id, sequence), null)
        : null;
  }

  public @Nullable IndexedSegment segment(String hash) throws IOException {
    return Iterables.getFirst(segments("WHERE hash = ?", hash), null);
  }

  /** In the order of their ids, from just after one. */
  public void eachSegment(long after, Visitor<IndexedSegment> visitor) throws IOException {
    String next = "WHERE id > ? ORDER BY id LIMIT " + PAGE;
    for (List<IndexedSegment> page = segments(next, after);
        !page.isEmpty();
        page = segments(next, page.getLast().id())) {
      for (IndexedSegment segment : page) {
        if (!visitor.visit(segment)) {
          return;
        }
      }
    }
  }

  /** How far each stream had been taken in before a segment. */
  List<Reach> reachesBefore(long segmentId) throws IOException {
    String last = "SELECT max(id) FROM segments WHERE id < ? GROUP BY stream";
    return segments("WHERE id IN (" + last + ")", segmentId).stream()
        .map(IndexedSegment::reach)
        .toList();
  }

  /** The time of the last checkpoint that stands for segments which are gone; or zero. */
  public long lastGap() throws IOException {
    return tables.number(
        "SELECT coalesce(max(s.time), 0) FROM gaps JOIN segments s ON s.id = bridge");
  }

  /** The earliest time at which every record is known; with none at all, the latest there is. */
  public long begins() throws IOException {
    long bridged = lastGap();
    List<Recorded> first = records("WHERE id = 1");
    return bridged > 0 ? bridged : first.isEmpty() ? Long.MAX_VALUE : first.getFirst().time();
  }

  /**
   * The records up to a time. If this device had the vault then, a segment that is dated before its
   * own cause counts from when it arrived here.
   */
  public Cut until(long time) throws IOException {
    Map<UUID, Long> later = new HashMap<>();
    for (IndexedSegment segment : segments("WHERE flags & 16 AND arrived > ?", time)) {
      later.merge(segment.stream(), segment.sequence(), Math::min);
    }
    boolean wasHere =
        !later.isEmpty() && !segments("WHERE arrived BETWEEN 1 AND ? LIMIT 1", time).isEmpty();
    return new Cut.ByTime(time, wasHere ? later : Map.of());
  }

  /** Whether any member but this one has made a change that is dated, or arrived, after a time. */
  public boolean hasChangesAfter(long time, String member) throws IOException {
    return !segments(
            "WHERE max(time, arrived) > ? AND stream IN (SELECT id FROM streams WHERE member != ?)"
                + " LIMIT 1",
            time,
            member)
        .isEmpty();
  }

  /** Whether it has all of a cut's records, or a checkpoint in the cut that stands for the rest. */
  public boolean hasAllOf(Cut.ByReach cut) throws IOException {
    return !tables
        .query(
            "SELECT b.stream, b.sequence, g.stream, g.sequence FROM gaps g JOIN segments b ON b.id"
                + " = g.bridge",
            row ->
                cut.has(author(row.number(0)).stream, row.number(1))
                    || !cut.has(author(row.number(2)).stream, row.number(3)))
        .contains(false);
  }

  public List<Stated> statements(long after) throws IOException {
    return tables.query(
        "SELECT stream, sequence, bytes FROM statements WHERE id > ? ORDER BY id",
        row -> {
          Author author = author(row.number(0));
          return new Stated(
              author.member,
              author.stream,
              row.number(1),
              decode(row.bytes(2), RecordBytes::statement));
        },
        after);
  }

  public RunRecords runs() {
    return new RunRecords(tables);
  }

  public CopyRecords copies() {
    return new CopyRecords(tables);
  }

  /** The id of the member that writes a stream; empty if no record says. */
  public String memberOf(UUID stream) throws IOException {
    return author(stream) instanceof Author author ? author.member : "";
  }

  /** What has been derived from the records, and goes with them. Empty if there is none. */
  public String note(String name) throws IOException {
    return String.join(
        "", tables.query("SELECT value FROM notes WHERE name = ?", row -> row.text(0), name));
  }

  public void note(String name, String value) throws IOException {
    if (tables.writable) {
      tables.transaction(() -> tables.update("REPLACE INTO notes VALUES (?, ?)", name, value));
    }
  }

  /** It opens again when it is next used. */
  public void close() {
    tables.close();
    forgetAuthors();
  }

  public void discard() throws IOException {
    tables.discard();
    forgetAuthors();
  }

  // For the intake.

  void forgetAuthors() {
    byId.clear();
    byStream.clear();
  }

  long streamId(UUID stream, String member) throws IOException {
    if (author(stream) == null) {
      tables.update("INSERT INTO streams VALUES (NULL, ?, ?, 0)", stream.toString(), member);
    }
    return Objects.requireNonNull(author(stream)).id;
  }

  /** The last segment that has been taken in, or that a checkpoint stands for. */
  long reached(UUID stream) throws IOException {
    return tables.number("SELECT reached FROM streams WHERE uuid = ?", stream.toString());
  }

  long nextId() throws IOException {
    return tables.number("SELECT coalesce(max(id), 0) FROM records") + 1;
  }

  void add(long stream, long sequence, Basis basis, Change change) throws IOException {
    Version version = change.version();
    String leads = version == null ? "" : version.directoryId();
    add(
        change.key(),
        version == null ? 0 : version.fileId(),
        leads.isEmpty() ? 0 : hash(leads),
        stream,
        sequence,
        BASES.indexOf(basis),
        RecordBytes.of(change));
  }

  void add(long stream, long sequence, Description told) throws IOException {
    add(told.key(), 0, 0, stream, sequence, DESCRIBED, RecordBytes.of(told));
  }

  void add(long stream, long sequence, Statement statement) throws IOException {
    switch (statement) {
      case Statement.CheckpointFollows _ -> {}
      case Statement.Ran ran -> runs().add(author(stream).stream, sequence, ran);
      case Statement.CopyName copy ->
          copies().add(copy, author(stream).stream.toString(), sequence);
      default ->
          tables.update(
              "INSERT INTO statements VALUES (NULL, ?, ?, ?)",
              stream,
              sequence,
              ReopenedIndex.withChecksum(RecordBytes.of(statement)));
    }
  }

  /** The packs that are whole, and hold only segments that count. */
  Set<String> packs() throws IOException {
    return new TreeSet<>(tables.query("SELECT name FROM packs", row -> row.text(0)));
  }

  /** Tells of every entry's records, a directory at a time. */
  void eachEntry(Visitor<List<Recorded>> visitor) throws IOException {
    for (long directory :
        tables.query("SELECT DISTINCT directory FROM records", row -> row.number(0))) {
      for (var entry :
          Multimaps.index(records("WHERE directory = ?", directory), Recorded::key)
              .asMap()
              .values()) {
        visitor.visit(List.copyOf(entry));
      }
    }
  }

  List<IndexedSegment> segments(String where, Object... arguments) throws IOException {
    return tables.query(
        SEGMENTS + where,
        row ->
            new IndexedSegment(
                row.number(0),
                author(row.number(1)).stream,
                row.number(2),
                row.text(3),
                row.number(4),
                row.number(5),
                row.number(6),
                row.number(7),
                row.number(8),
                row.number(9),
                row.number(10)),
        arguments);
  }

  private void add(
      Key key, long file, long leads, long stream, long sequence, int kind, byte[] bytes)
      throws IOException {
    tables.update(
        "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        hash(key.directoryId()),
        hash(key.name()),
        file,
        leads,
        stream,
        sequence,
        kind,
        ReopenedIndex.withChecksum(bytes));
  }

  private List<Recorded> records(String where, Object... arguments) throws IOException {
    List<Recorded> found = tables.query(RECORDS + where, this::record, arguments);
    found.sort(Comparator.comparingLong(Recorded::id));
    return found;
  }

  private Recorded record(Row row) throws IOException {
    UUID stream = author(row.number(1)).stream;
    int kind = (int) row.number(3);
    return kind >= 0 && kind < DESCRIBED
        ? new Changed(
            row.number(0),
            stream,
            row.number(2),
            BASES.get(kind),
            decode(row.bytes(4), RecordBytes::change))
        : new Described(
            row.number(0), stream, row.number(2), decode(row.bytes(4), RecordBytes::description));
  }

  private Author author(long id) throws IOException {
    if (!byId.containsKey(id)) {
      loadAuthors("id = ?", id);
    }
    if (byId.get(id) instanceof Author author) {
      return author;
    }
    throw new DamagedIndex(null);
  }

  private @Nullable Author author(UUID stream) throws IOException {
    if (!byStream.containsKey(stream)) {
      loadAuthors("uuid = ?", stream.toString());
    }
    return byStream.get(stream);
  }

  private void loadAuthors(String where, Object argument) throws IOException {
    try {
      for (Author author :
          tables.query(
              "SELECT id, uuid, member FROM streams WHERE " + where,
              row -> new Author(row.number(0), UUID.fromString(row.text(1)), row.text(2)),
              argument)) {
        byId.put(author.id, author);
        byStream.put(author.stream, author);
      }
    } catch (IllegalArgumentException e) {
      throw new DamagedIndex(e);
    }
  }

  private static <T> T decode(byte[] stored, Function<ByteBuffer, T> reader) throws DamagedIndex {
    return reader.apply(ReopenedIndex.verified(stored));
  }

  private static long hash(String text) {
    return Hashing.farmHashFingerprint64().hashBytes(text.getBytes(UTF_8)).asLong();
  }
}
