package coffer.index;

import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * An index of what can be derived again. It opens its file when it is first used, also after it has
 * been closed, so that a reader need not hold a writer's log open. One thread at a time may use it.
 */
public final class ReopenedIndex {
  public final boolean writable;
  private final Path file;
  private final Index.Schema schema;
  private @Nullable Index open;

  public ReopenedIndex(Path file, boolean writable, Index.Schema schema) {
    this.file = file;
    this.writable = writable;
    this.schema = schema;
  }

  /** SQLite would not notice a changed byte in a value. */
  public static byte[] withChecksum(byte[] bytes) {
    return ByteBuffer.allocate(Integer.BYTES + bytes.length)
        .putInt(checksum(ByteBuffer.wrap(bytes)))
        .put(bytes)
        .array();
  }

  public static ByteBuffer verified(byte[] stored) throws DamagedIndex {
    ByteBuffer bytes = ByteBuffer.wrap(stored);
    if (stored.length < Integer.BYTES || bytes.getInt() != checksum(bytes.duplicate())) {
      throw new DamagedIndex(null);
    }
    return bytes;
  }

  public <T> List<T> query(String sql, Row.Reader<T> reader, Object... arguments)
      throws IOException {
    return index().query(sql, reader, arguments);
  }

  /** The first value of a result, or zero if it has none. */
  public long number(String sql, Object... arguments) throws IOException {
    List<Long> found = query(sql, row -> row.number(0), arguments);
    return found.isEmpty() ? 0 : found.getFirst();
  }

  /** Only within a transaction. */
  public void update(String sql, Object... arguments) throws IOException {
    index().update(sql, arguments);
  }

  public void transaction(Index.Work work) throws IOException {
    if (writable && !Files.isDirectory(WholeFiles.parent(file))) {
      try (Descriptor above =
          Descriptor.openDirectory(WholeFiles.parent(WholeFiles.parent(file)))) {
        above.place().resolve(String.valueOf(WholeFiles.parent(file).getFileName())).mkdir(0700);
      }
    }
    index().transaction(work);
  }

  /** Empties it, whatever state the file is in. */
  public void discard() throws IOException {
    if (open == null) {
      open = new Index(file, writable, schema);
    }
    open.discard();
  }

  public void close() {
    if (open != null) {
      open.close();
      open = null;
    }
  }

  private Index index() throws IOException {
    if (open == null) {
      Index made = new Index(file, writable, schema);
      try {
        var _ = made.open();
      } catch (IOException e) {
        made.close();
        throw e;
      }
      open = made;
    }
    return open;
  }

  private static int checksum(ByteBuffer bytes) {
    CRC32C sum = new CRC32C();
    sum.update(bytes);
    return (int) sum.getValue();
  }
}
