package coffer.index;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;

/**
 * An SQLite file in this device's data folder. It must never be given a plain name.
 *
 * <p>The file is made by the first transaction, and until then every query is empty: so a full disk
 * keeps nobody from unlocking. A reader sees the file as it was when it was opened, and a
 * transaction of its own moves it to a private copy.
 *
 * <p>Queries may run while another thread's transaction is open, and see its rows. Nothing else in
 * the process may open the file, since closing any descriptor of it ends SQLite's locks.
 */
public final class Index implements AutoCloseable {
  /** What a transaction does. */
  public interface Work {
    void run() throws IOException;
  }

  /**
   * The tables of an index. A file of a later version is refused.
   *
   * @param durable whether a transaction waits for the disk; if not, a power cut may undo the last
   */
  public record Schema(int version, boolean durable, String script) {}

  private static final List<String> SUFFIXES = List.of("", "-wal", "-shm", "-journal");
  private static final String READ = "SELECT count(*) FROM sqlite_schema";
  private static final String EXCLUSIVE = "PRAGMA locking_mode = EXCLUSIVE; ";
  private static final int LOG_BYTES = 8 << 20;

  private final Path file;
  private final boolean writable;
  private final Schema schema;
  private final ReentrantLock writing = new ReentrantLock(); // Taken before the monitor.

  // All guarded by this.
  private @Nullable Session session;
  private boolean hasTables;
  private boolean readyToWrite;
  private boolean closed;
  private boolean exclusive;
  // Whether an SQL transaction is open, if only to spare each query the locking of the file.
  private boolean begun;

  /** Opens nothing yet. */
  public Index(Path file, boolean writable, Schema schema) {
    this.file = file;
    this.writable = writable;
    this.schema = schema;
  }

  /** One that has no file until a transaction gives it a private one. */
  public static Index temporary(String script) {
    return new Index(
        Path.of(System.getProperty("java.io.tmpdir"), "index.db"),
        false,
        new Schema(1, false, script));
  }

  /** Whether a name is that of an index, or of a file that SQLite keeps beside one. */
  public static boolean owns(String name) {
    return SUFFIXES.stream().anyMatch(suffix -> name.endsWith(".db" + suffix));
  }

  /** Returns whether anything has ever been committed to the file. */
  public synchronized boolean open() throws IOException {
    if (!Files.exists(file)) {
      return false;
    }
    try {
      session = connect();
      long version = session.query("PRAGMA user_version").getFirst().number(0);
      if (version > schema.version) {
        drop();
        throw RefusedException.tooNew(Messages.get("part.ownFile", file));
      }
      hasTables = version > 0;
      return hasTables;
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /** A reader of the same file, yet to be opened. Null if this one has had to lock others out. */
  public synchronized @Nullable Index share() {
    return exclusive ? null : new Index(file, false, schema);
  }

  /** Arguments are numbers, text or bytes. A large result is for the caller to take in pages. */
  public <T> List<T> query(String sql, Row.Reader<T> reader, Object... arguments)
      throws IOException {
    List<Row> rows;
    synchronized (this) {
      requireOpen();
      try {
        if (hasTables && writable && !begun) {
          session().update("BEGIN");
          begun = true;
        }
        rows = hasTables ? session().query(sql, arguments) : List.of();
      } catch (SQLException e) {
        throw explain(e);
      }
    }
    List<T> values = new ArrayList<>(rows.size());
    for (Row row : rows) {
      values.add(reader.read(row));
    }
    return values;
  }

  /** Only within a transaction. */
  public synchronized void update(String sql, Object... arguments) throws IOException {
    try {
      session().update(sql, arguments);
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /** Stores all of the work's updates, or none. One within another is part of that. */
  public void transaction(Work work) throws IOException {
    if (writing.isHeldByCurrentThread()) {
      work.run();
      return;
    }
    writing.lock();
    boolean committed = false;
    try {
      begin();
      work.run();
      commit();
      committed = true;
    } finally {
      if (!committed) {
        rollBack();
      }
      writing.unlock();
    }
  }

  /** Empties it, whatever state the file is in. A reader leaves the file alone. */
  public void discard() throws IOException {
    writing.lock();
    try {
      synchronized (this) {
        drop();
        // The log first: without its file, it would be taken for that of the next.
        for (String suffix : writable ? SUFFIXES.reversed() : List.<String>of()) {
          Files.deleteIfExists(file.resolveSibling(file.getFileName() + suffix));
        }
      }
    } finally {
      writing.unlock();
    }
  }

  @Override
  public synchronized void close() {
    drop();
    closed = true;
  }

  private Session connect() throws SQLException {
    String first = writable ? READ : "PRAGMA query_only = ON; BEGIN; " + READ;
    try {
      return new Session(file, "", first);
    } catch (SQLException e) {
      if (isDamage(e) || code(e) == SQLiteErrorCode.SQLITE_BUSY) {
        throw e;
      }
      // Sharing it takes a file beside it, which a full or read-only disk cannot have.
      exclusive = writable;
      return writable
          ? new Session(file, "", EXCLUSIVE + first)
          : new Session(file, "?immutable=1", first);
    }
  }

  private synchronized void begin() throws IOException {
    requireOpen();
    try {
      if (begun) {
        rollBack();
      }
      if (!readyToWrite) {
        prepareToWrite();
        readyToWrite = true;
      }
      if (!hasTables) {
        session()
            .run("BEGIN; " + schema.script + "; PRAGMA user_version = " + schema.version + "; END");
        hasTables = true;
      }
      session().update("BEGIN IMMEDIATE");
      begun = true;
    } catch (SQLException e) {
      throw explain(e);
    } catch (FileSystemException e) {
      throw failure(e.getReason() == null ? Messages.get("noAccess") : e.getReason(), e);
    }
  }

  private void prepareToWrite() throws IOException, SQLException {
    if (!writable) {
      moveToPrivateCopy();
      return;
    }
    if (session == null) {
      try {
        Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      } catch (FileAlreadyExistsException _) {
        // An earlier attempt got this far.
      }
      session = connect();
    }
    session.run(
        "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = %d; PRAGMA synchronous = %s"
            .formatted(LOG_BYTES, schema.durable ? "FULL" : "NORMAL"));
  }

  private void moveToPrivateCopy() throws IOException, SQLException {
    Path copy = Files.createTempFile("coffer-index", ".db");
    try {
      if (hasTables) {
        session().copyTo(copy);
      }
      Session own =
          new Session(
              copy, "", EXCLUSIVE + "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
      if (session != null) {
        session.close();
      }
      session = own;
    } finally {
      Files.delete(copy);
    }
  }

  private synchronized void commit() throws IOException {
    update("COMMIT");
    begun = false;
    try {
      // SQLite takes damage in its log for a torn write, and would drop what follows unannounced.
      if (schema.durable) {
        session().emptyLog();
      }
    } catch (SQLException _) {
      // As on a full disk. The log keeps it until the next time.
    }
  }

  private synchronized void rollBack() {
    try {
      if (session != null && (begun || readyToWrite)) {
        session.run("ROLLBACK");
      }
    } catch (SQLException _) {
      // SQLite has done that itself, as it does when the disk is full.
    }
    begun = false;
  }

  private void drop() {
    if (session != null) {
      session.close();
    }
    session = null;
    hasTables = false;
    readyToWrite = false;
    begun = false;
  }

  private void requireOpen() throws IOException {
    if (closed) {
      throw new IOException(Messages.get("locked"));
    }
  }

  private Session session() throws IOException {
    requireOpen();
    if (session == null) {
      throw new IllegalStateException("No transaction is open");
    }
    return session;
  }

  private IOException explain(SQLException e) {
    if (isDamage(e)) {
      return new DamagedIndex(e);
    }
    if (code(e) == SQLiteErrorCode.SQLITE_FULL) {
      PosixException full = new PosixException(Errno.ENOSPC);
      return failure(full.getMessage(), full);
    }
    return failure(
        switch (code(e)) {
          case SQLITE_READONLY -> Messages.get("readOnly");
          case SQLiteErrorCode other -> other.message;
        },
        e);
  }

  private IOException failure(String why, Exception cause) {
    return new IOException(Messages.get("inDataFolder", why, file.getParent()), cause);
  }

  /** Our own statements are sound, so an error in one means that a table has gone or changed. */
  private static boolean isDamage(SQLException e) {
    return switch (code(e)) {
      case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR, SQLITE_MISMATCH, SQLITE_TOOBIG -> true;
      default -> false;
    };
  }

  private static SQLiteErrorCode code(SQLException e) {
    return SQLiteErrorCode.getErrorCode(e.getErrorCode() & 0xff);
  }
}
