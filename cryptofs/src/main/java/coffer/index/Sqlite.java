package coffer.index;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.sqlite.JDBC;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteConnection;

/** Starts SQLite. */
public final class Sqlite {
  static {
    // Without these, the driver starts other programs to choose its library, and tidies /tmp.
    Path libraries = Path.of(System.getProperty("java.library.path", ""));
    if (Files.exists(libraries.resolve(System.mapLibraryName("sqlitejdbc")))) {
      System.setProperty("org.sqlite.lib.path", libraries.toString());
      System.setProperty("org.sqlite.tmpdir", libraries.toString());
    }
  }

  private Sqlite() {}

  /** {@code name} is a {@code file:} URI, or {@code :memory:}. */
  public static SQLiteConnection connect(String name, SQLiteConfig config) throws SQLException {
    config.enableLoadExtension(false);
    config.setGetGeneratedKeys(false);
    return JDBC.createConnection("jdbc:sqlite:" + name, config.toProperties());
  }
}
