package coffer.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DatabaseTest {
  private static final String NAME = "'); DROP TABLE faults; --\n\"\u001b[2J😀";
  private static final String ENDLESS =
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) ";

  private Database database;

  @BeforeEach
  void open() throws Exception {
    List<Trail.Fault> faults = List.of(new Trail.Fault(NAME, "", true));
    Trail trail =
        new Trail(List.of(), List.of(), List.of(), List.of(), faults, List.of(), List.of());
    database = new Database(trail, 64 << 20);
  }

  @AfterEach
  void close() {
    database.close();
  }

  @Test
  void valuesComeBackAsTheyWere() {
    String sql =
        "/* ; */ select stored_path, certain, ';' \"a;\", x'1b', null, 9e999 FROM faults; -- ;";

    assertThat(run(sql).rows())
        .containsExactly(Arrays.asList(NAME, 1, ";", "1b", null, "Infinity"));
  }

  @Test
  void nothingButOneQueryRunsAndNoFileIsMade(@TempDir Path folder) {
    Path file = folder.resolve("out");
    for (String sql :
        List.of(
            "",
            "-- SELECT 1",
            "DELETE FROM faults",
            "WITH x AS (SELECT 1) DELETE FROM faults",
            "WITH x AS (SELECT 1) UPDATE faults SET certain = 0 RETURNING *",
            "CREATE TEMP TABLE t AS SELECT * FROM faults",
            "PRAGMA temp_store = FILE",
            "ATTACH '" + file + "' AS other",
            "VACUUM INTO '" + file + "'",
            "backup to " + file,
            "SELECT 1; VACUUM INTO '" + file + "'",
            "SELECT '--'; SELECT 2",
            "SELECT 1\0 WHERE 0")) {
      assertThat(run(sql).error()).as(sql).contains("can only be read");
    }
    assertThat(run("SELECT load_extension('" + file + "')").error()).contains("not authorized");
    assertThat(run("SELECT * FROM pragma_query_only(0)").error()).contains("too many arguments");

    assertThat(folder).isEmptyDirectory();
    assertThat(run("SELECT certain, temp_store FROM faults, pragma_temp_store").rows())
        .containsExactly(List.of(1, 2));
  }

  @Test
  void anEndlessQueryIsEndedBeforeItTakesAllMemory() {
    assertThat(run(ENDLESS + "SELECT printf('%9999d', i) FROM n ORDER BY 1").error())
        .contains("more than 64 MiB");
    assertThat(run(ENDLESS + "SELECT zeroblob(999999999) FROM n").error()).contains("too big");
    assertThat(run(ENDLESS + "SELECT i FROM n").rows()).hasSize(Invariant.MAX_ROWS);
  }

  @Test
  void theManualHasEveryColumn() throws Exception {
    String manual = Files.readString(Path.of(System.getProperty("coffer.root"), "docs/audit.md"));
    var columns =
        run("SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c").rows();

    assertThat(columns).hasSizeGreaterThan(50);
    for (List<Object> column : columns) {
      int start = manual.indexOf("### " + column.getFirst() + "\n");
      assertThat(manual.substring(start, manual.indexOf("\n#", start)))
          .contains("`" + column.getLast() + "`");
    }
  }

  private Invariant.Outcome run(String sql) {
    return new Invariant("test", sql).check(database);
  }
}
