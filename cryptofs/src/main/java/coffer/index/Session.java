package coffer.index;

import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;
import org.sqlite.SQLiteOpenMode;

/** One connection to a file that exists, with its prepared statements. */
final class Session implements AutoCloseable {
  private static final int CACHE_KIB = 4096;
  private static final int PATIENCE_MILLIS = 10_000;

  private final SQLiteConnection connection;
  private final Map<String, PreparedStatement> statements = new HashMap<>();

  /** {@code options} ends the file's URI, and {@code first} is run before anything else. */
  Session(Path file, String options, String first) throws SQLException {
    SQLiteConfig config = new SQLiteConfig();
    config.resetOpenMode(SQLiteOpenMode.CREATE);
    config.setBusyTimeout(PATIENCE_MILLIS);
    connection = Sqlite.connect(file.toUri() + options, config);
    try {
      // Statements that begin a transaction are ours, so the driver must add none.
      connection.getConnectionConfig().setAutoCommit(false);
      run(first + "; PRAGMA cache_size = -" + CACHE_KIB + "; PRAGMA cell_size_check = ON");
    } catch (SQLException e) {
      close();
      throw e;
    }
  }

  /** Any number of statements, with no arguments. */
  void run(String script) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(script);
    }
  }

  List<Row> query(String sql, Object... arguments) throws SQLException {
    List<Row> rows = new ArrayList<>();
    try (ResultSet result = prepare(sql, arguments).executeQuery()) {
      while (result.next()) {
        @Nullable Object[] values = new Object[result.getMetaData().getColumnCount()];
        for (int i = 0; i < values.length; i++) {
          values[i] = result.getObject(i + 1);
        }
        rows.add(new Row(values));
      }
    } catch (SQLException e) {
      statements.remove(sql); // The driver has closed it.
      throw e;
    }
    return rows;
  }

  void update(String sql, Object... arguments) throws SQLException {
    try {
      prepare(sql, arguments).executeUpdate();
    } catch (SQLException e) {
      statements.remove(sql);
      throw e;
    }
  }

  /** Moves the log into the file, unless a reader is in the way. */
  void emptyLog() throws SQLException {
    connection.setBusyTimeout(0);
    try {
      var _ = query("PRAGMA wal_checkpoint(TRUNCATE)");
    } finally {
      connection.setBusyTimeout(PATIENCE_MILLIS);
    }
  }

  /** As this connection sees it. */
  void copyTo(Path file) throws SQLException {
    int result = connection.getDatabase().backup("main", file.toString(), null);
    if (result != 0) {
      throw new SQLException("it could not be copied", null, result);
    }
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException _) {
      // What was committed is in its log, and the next connection finds it there.
    }
  }

  private PreparedStatement prepare(String sql, Object... arguments) throws SQLException {
    PreparedStatement statement = statements.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql);
      statements.put(sql, statement);
    }
    for (int i = 0; i < arguments.length; i++) {
      statement.setObject(i + 1, arguments[i]);
    }
    return statement;
  }
}
