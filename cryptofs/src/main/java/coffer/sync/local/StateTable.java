package coffer.sync.local;

import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.index.Row;
import coffer.internal.JsonFormats;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * Every {@link FileState} of one link, on this device's disk. It holds stored paths, and no plain
 * name. A power cut may undo its last changes, which only makes sync compare those files again.
 */
public final class StateTable implements AutoCloseable {
  /** An amount of stored files. */
  public record Amount(long files, long bytes) {
    public static final Amount NOTHING = new Amount(0, 0);

    public Amount plus(long moreFiles, long moreBytes) {
      return new Amount(files + moreFiles, bytes + moreBytes);
    }
  }

  /** Takes one state. It may store it. */
  public interface Visitor {
    void visit(FileState file) throws IOException;
  }

  /** From this size on, a file is worth finding under another name rather than transferring. */
  public static final long LARGE = 1 << 20;

  private static final int DUE = 1;
  private static final int UNSENT = 2;
  private static final int UNSENT_PAYLOAD = 3;
  private static final int PAGE = 2000;
  private static final int FIELDS = 14;
  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          false,
          """
          CREATE TABLE files (
            path TEXT PRIMARY KEY, kind TEXT, due INTEGER, bytes INTEGER, large INTEGER, state BLOB
          ) WITHOUT ROWID;
          CREATE INDEX files_due ON files (path, due, bytes) WHERE due > 0;
          CREATE INDEX files_large ON files (large) WHERE large != 0;
          CREATE TABLE notes (
            device TEXT, number INTEGER, heard INTEGER, path TEXT, mark INTEGER, size INTEGER,
            replaced INTEGER
          );
          CREATE INDEX notes_path ON notes (path);
          CREATE TABLE memory (json TEXT)\
          """);

  public final Index index;

  public StateTable(Path file, boolean writable) {
    index = new Index(file, writable, SCHEMA);
  }

  /** An empty one, if nothing is known. The path must be one that {@link Layout} takes. */
  public FileState get(String path) throws IOException {
    List<FileState> found = select("path = ?", path);
    return found.isEmpty() ? new FileState(path) : found.getFirst();
  }

  public void put(FileState file) throws IOException {
    if (file.isEmpty()) {
      update("DELETE FROM files WHERE path = ?", file.path);
      return;
    }
    int unsent = file.kind == Layout.Kind.PAYLOAD ? UNSENT_PAYLOAD : UNSENT;
    update(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
        file.path,
        file.kind.name(),
        file.isUnsent() ? unsent : file.isDue() ? DUE : 0,
        file.isUnsent() || file.remoteStamp == FileState.NONE ? file.localSize : file.remoteSize,
        Math.max(file.localSize, file.remoteSize) >= LARGE ? file.base : 0,
        encode(file));
  }

  public void update(String sql, Object... arguments) throws IOException {
    index.transaction(() -> index.update(sql, arguments));
  }

  /** All below a folder, in order. */
  public List<FileState> below(String folder) throws IOException {
    return select("path > ? AND path < ? ORDER BY path", folder + '/', folder + '0');
  }

  /** The same a page at a time, for a folder of any size. */
  public void forEachBelow(String folder, Visitor visitor) throws IOException {
    forEach("path < ?", folder + '/', visitor, folder + '0');
  }

  /** All that is not below {@code d/}. */
  public List<FileState> outsideData() throws IOException {
    List<FileState> all = select("path < ?", Layout.DATA + '/');
    all.addAll(select("path >= ?", Layout.DATA + '0'));
    return all;
  }

  public void forEachUnsent(Visitor visitor) throws IOException {
    forEach("due > 0 AND due >= ?", "", visitor, UNSENT);
  }

  /** The next page of those that something has to be decided for, in order. */
  public List<FileState> dueAfter(String path) throws IOException {
    return select("due > 0 AND path > ? ORDER BY path LIMIT " + PAGE, path);
  }

  /** The large files whose base has this mark. */
  public List<FileState> withBase(long mark) throws IOException {
    return select("large != 0 AND large = ? LIMIT 4", mark);
  }

  /** The data folders that anything is known of. */
  public List<String> folders() throws IOException {
    List<String> folders = new ArrayList<>();
    for (String after = Layout.DATA + '/'; ; after = folders.getLast() + '0') {
      List<String> next =
          index.query(
              "SELECT path FROM files WHERE path > ? AND path < ? ORDER BY path LIMIT 1",
              row -> row.text(0),
              after,
              Layout.DATA + '0');
      if (next.isEmpty()) {
        return folders;
      }
      folders.add(Layout.folderOf(next.getFirst()));
    }
  }

  /** Counts only the files that a user would, unless none of those is among them. */
  public Amount unsent() throws IOException {
    Amount all = sum(UNSENT);
    long payloads = sum(UNSENT_PAYLOAD).files;
    return new Amount(payloads > 0 ? payloads : all.files, all.bytes);
  }

  public Amount due() throws IOException {
    return sum(DUE);
  }

  /** What sync keeps besides files. */
  public <T> Optional<T> memory(Class<T> type) throws IOException {
    try {
      return index.query("SELECT json FROM memory", row -> row.text(0)).stream()
          .findFirst()
          .map(json -> JsonFormats.COMPACT.fromJson(json, type));
    } catch (JsonParseException e) {
      throw new DamagedIndex(e);
    }
  }

  public void remember(Object memory) throws IOException {
    String json = JsonFormats.COMPACT.toJson(memory);
    if (!index.query("SELECT json FROM memory", row -> row.text(0)).equals(List.of(json))) {
      update("INSERT OR REPLACE INTO memory (rowid, json) VALUES (1, ?)", json);
    }
  }

  @Override
  public void close() {
    index.close();
  }

  private Amount sum(int least) throws IOException {
    String sql = "SELECT count(*), coalesce(sum(bytes), 0) FROM files WHERE due > 0 AND due >= ?";
    return index.query(sql, row -> new Amount(row.number(0), row.number(1)), least).stream()
        .findFirst()
        .orElse(Amount.NOTHING);
  }

  private void forEach(String condition, String start, Visitor visitor, Object argument)
      throws IOException {
    String where = condition + " AND path > ? ORDER BY path LIMIT " + PAGE;
    for (List<FileState> page = select(where, argument, start);
        !page.isEmpty();
        page = select(where, argument, page.getLast().path)) {
      for (FileState file : page) {
        visitor.visit(file);
      }
    }
  }

  private List<FileState> select(String where, Object... arguments) throws IOException {
    return index.query(
        "SELECT path, state, kind FROM files WHERE " + where, StateTable::decode, arguments);
  }

  /** SQLite has no checksums, and a wrong bit here could pass for a deletion. */
  private static byte[] encode(FileState file) {
    ByteBuffer out = ByteBuffer.allocate(Long.BYTES * (1 + FIELDS + file.former.length));
    out.putLong(0).putLong(file.flags.stream().mapToLong(FileState.Flag::bit).sum());
    out.putLong(file.local).putLong(file.localStamp).putLong(file.localSize).putLong(file.version);
    out.putLong(file.base).putLong(file.baseStamp).putLong(file.baseVersion);
    out.putLong(file.remoteStamp).putLong(file.remoteSize).putLong(file.fetched);
    out.putLong(file.sending).putLong(file.note).putLong(file.since);
    Arrays.stream(file.former).forEach(out::putLong);
    return out.putLong(0, checksum(file.path + file.kind.name(), out.array())).array();
  }

  private static FileState decode(Row row) throws DamagedIndex {
    String path = row.text(0);
    ByteBuffer in = ByteBuffer.wrap(row.bytes(1));
    try {
      if (in.getLong() != checksum(path + row.text(2), in.array())) {
        throw new DamagedIndex(null);
      }
      FileState file = new FileState(path, Layout.Kind.valueOf(row.text(2)));
      long flags = in.getLong();
      for (FileState.Flag flag : FileState.Flag.values()) {
        file.set(flag, (flags & flag.bit()) != 0);
      }
      file.local = in.getLong();
      file.localStamp = in.getLong();
      file.localSize = in.getLong();
      file.version = in.getLong();
      file.base = in.getLong();
      file.baseStamp = in.getLong();
      file.baseVersion = in.getLong();
      file.remoteStamp = in.getLong();
      file.remoteSize = in.getLong();
      file.fetched = in.getLong();
      file.sending = in.getLong();
      file.note = in.getLong();
      file.since = in.getLong();
      file.former = new long[in.remaining() / Long.BYTES];
      in.asLongBuffer().get(file.former);
      return file;
    } catch (BufferUnderflowException e) {
      throw new DamagedIndex(e);
    }
  }

  private static long checksum(String key, byte[] state) {
    CRC32C crc = new CRC32C();
    crc.update(state, Long.BYTES, state.length - Long.BYTES);
    return (long) key.hashCode() << 32 | crc.getValue();
  }
}
