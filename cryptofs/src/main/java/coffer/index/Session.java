package coffer.index;

import coffer.sgx.internal.Messages;
import java.nio.file.Path;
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
import org.sqlite.core.Codes;
import org.sqlite.core.CoreStatement;
import org.sqlite.core.DB;

/** One connection to a file that exists, with its prepared statements. */
final class Session implements AutoCloseable {
  private static final int CACHE_KIB = 4096;
  private static final int PATIENCE_MILLIS = 10_000;

  private final SQLiteConnection connection;
  private final Map<String, CoreStatement> statements = new HashMap<>();

  /** {@code options} ends the file's URI, and {@code first} is run before anything else. */
  Session(Path file, String options, String first) throws SQLException {
    SQLiteConfig config = new SQLiteConfig();
    config.resetOpenMode(SQLiteOpenMode.CREATE);
    config.setOpenMode(SQLiteOpenMode.NOMUTEX); // The index's monitor guards it.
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

  /** Below JDBC, whose result sets cost as much as finding a row does. */
  List<Row> query(String sql, Object... arguments) throws SQLException {
    CoreStatement statement = prepare(sql);
    try {
      return connection.getDatabase().execute(statement, arguments)
          ? statement.pointer.safeRun(Session::rows)
          : List.of();
    } catch (SQLException e) {
      statements.remove(sql);
      statement.pointer.close();
      throw e;
    }
  }

  void update(String sql, Object... arguments) throws SQLException {
    var _ = query(sql, arguments);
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
      throw new SQLException(Messages.get("notCopied"), null, result);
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

  private CoreStatement prepare(String sql) throws SQLException {
    CoreStatement statement = statements.get(sql);
    if (statement == null) {
      statement = (CoreStatement) connection.prepareStatement(sql);
      statements.put(sql, statement);
    }
    return statement;
  }

  /** Of a statement that has reached its first. */
  private static List<Row> rows(DB database, long statement) throws SQLException {
    List<Row> rows = new ArrayList<>();
    int columns = database.column_count(statement);
    int result = Codes.SQLITE_ROW;
    for (; result == Codes.SQLITE_ROW; result = database.step(statement)) {
      @Nullable Object[] values = new Object[columns];
      for (int i = 0; i < columns; i++) {
        values[i] =
            switch (database.column_type(statement, i)) {
              case Codes.SQLITE_BLOB -> database.column_blob(statement, i);
              case Codes.SQLITE_INTEGER -> database.column_long(statement, i);
              case Codes.SQLITE_TEXT -> database.column_text(statement, i);
              default -> null;
            };
      }
      rows.add(new Row(values));
    }
    database.reset(statement);
    if (result != Codes.SQLITE_DONE) {
      database.throwex(result);
    }
    return rows;
  }
}
