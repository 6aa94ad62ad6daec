package coffer.witness.store;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/** One file. The swaps that arrive while the disk syncs share the next transaction. */
public final class SqliteStore implements Store {
  private static final int VERSION = 1;

  private record Swap(
      String key, @Nullable String expected, String next, CompletableFuture<Boolean> done) {}

  private static final Swap END = new Swap("", null, "", new CompletableFuture<>());

  // Guarded by itself. Apart from the writer's, so that it sees nothing before that is committed.
  private final Connection reader;
  private final Connection writer;
  private final BlockingQueue<Swap> queue = new LinkedBlockingQueue<>();
  private final Thread thread;
  // Guarded by the queue.
  private boolean closed;

  public SqliteStore(Path file) throws IOException {
    SQLiteConfig config = new SQLiteConfig();
    config.setJournalMode(SQLiteConfig.JournalMode.WAL);
    config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
    config.setBusyTimeout(3000);
    config.setGetGeneratedKeys(false);
    String url = "jdbc:sqlite:" + file.toUri();
    try {
      writer = config.createConnection(url);
      try {
        prepare(writer);
        reader = config.createConnection(url);
      } catch (SQLException e) {
        writer.close();
        throw e;
      }
    } catch (SQLException e) {
      throw failure(e);
    }
    thread = Thread.ofPlatform().name("witness-store").daemon().start(this::write);
  }

  private static void prepare(Connection connection) throws SQLException {
    try (Statement sql = connection.createStatement()) {
      try (ResultSet version = sql.executeQuery("PRAGMA user_version")) {
        if (version.getInt(1) > VERSION) {
          throw new SQLException("a newer Coffer has written it");
        }
      }
      sql.execute("CREATE TABLE IF NOT EXISTS state (k TEXT PRIMARY KEY, v TEXT NOT NULL)");
      sql.execute("PRAGMA user_version = " + VERSION);
    }
  }

  @Override
  public @Nullable String get(String key) throws IOException {
    return select("SELECT k, v FROM state WHERE k = ?", key).get(key);
  }

  @Override
  public Map<String, String> list(String prefix) throws IOException {
    return select("SELECT k, v FROM state WHERE k >= ? AND k < ?", prefix, Store.after(prefix));
  }

  @Override
  public long count(String prefix) throws IOException {
    String query = "SELECT '', count(*) FROM state WHERE k >= ? AND k < ?";
    return Long.parseLong(select(query, prefix, Store.after(prefix)).getOrDefault("", "0"));
  }

  @Override
  public boolean swap(String key, @Nullable String expected, String next) throws IOException {
    Swap swap = new Swap(key, expected, next, new CompletableFuture<>());
    synchronized (queue) {
      if (closed) {
        throw new IOException("it is closed");
      }
      queue.add(swap);
    }
    try {
      return swap.done.join();
    } catch (CompletionException e) {
      throw failure(e.getCause() instanceof Exception cause ? cause : e);
    }
  }

  @Override
  public void close() throws IOException {
    synchronized (queue) {
      closed = true;
      queue.add(END);
    }
    Uninterruptibles.joinUninterruptibly(thread);
    synchronized (reader) {
      try (writer) {
        reader.close();
      } catch (SQLException e) {
        throw failure(e);
      }
    }
  }

  private Map<String, String> select(String query, String... values) throws IOException {
    synchronized (reader) {
      try (PreparedStatement sql = bind(reader, query, values);
          ResultSet rows = sql.executeQuery()) {
        Map<String, String> found = new LinkedHashMap<>();
        while (rows.next()) {
          found.put(rows.getString(1), rows.getString(2));
        }
        return found;
      } catch (SQLException e) {
        throw failure(e);
      }
    }
  }

  private void write() {
    for (boolean ended = false; !ended; ) {
      List<Swap> batch = new ArrayList<>(List.of(Uninterruptibles.takeUninterruptibly(queue)));
      queue.drainTo(batch);
      ended = batch.removeIf(END::equals);
      try {
        List<Boolean> won = commit(batch);
        for (int i = 0; i < batch.size(); i++) {
          batch.get(i).done.complete(won.get(i));
        }
      } catch (SQLException | RuntimeException e) {
        batch.forEach(swap -> swap.done.completeExceptionally(e));
      }
    }
  }

  private List<Boolean> commit(List<Swap> batch) throws SQLException {
    List<Boolean> won = new ArrayList<>();
    update("BEGIN IMMEDIATE");
    try {
      for (Swap swap : batch) {
        int changed =
            swap.expected == null
                ? update("INSERT OR IGNORE INTO state VALUES (?, ?)", swap.key, swap.next)
                : update(
                    "UPDATE state SET v = ? WHERE k = ? AND v = ?",
                    swap.next,
                    swap.key,
                    swap.expected);
        won.add(changed == 1);
      }
      update("COMMIT");
      return won;
    } catch (SQLException e) {
      try {
        update("ROLLBACK");
      } catch (SQLException _) {
        // On a full disk, SQLite has done that by itself.
      }
      throw e;
    }
  }

  private int update(String statement, String... values) throws SQLException {
    try (PreparedStatement sql = bind(writer, statement, values)) {
      return sql.executeUpdate();
    }
  }

  private static PreparedStatement bind(Connection connection, String statement, String... values)
      throws SQLException {
    PreparedStatement sql = connection.prepareStatement(statement);
    for (int i = 0; i < values.length; i++) {
      sql.setString(i + 1, values[i]);
    }
    return sql;
  }

  private static IOException failure(Exception cause) {
    return new IOException(cause.getMessage(), cause);
  }
}
