package coffer.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The rows that run git, tar and SQLite on the file system at {@code mnt}. */
record RealWork(Sources sources) {
  private static final int ROW_BYTES = 1000;
  private static final String BUNDLE =
      """
      export GIT_DIR=$1.git GIT_WORK_TREE=$0
      git init -q -b main && git add -A && git -c user.name=x -c user.email=x commit -qm tree &&
        git bundle create -q "$1" HEAD main && chmod a+r "$1" && rm -rf "$GIT_DIR"
      """;

  /** Makes what these rows start from. */
  void prepare(Shell shell, List<Row> rows) throws IOException {
    if (rows.contains(Row.GIT_CLONE)) {
      shell.run("sh", "-c", BUNDLE, tree(), source("bundle"));
    }
    if (rows.contains(Row.UNTAR)) {
      shell.run("tar", "--hard-dereference", "-cf", source("tar"), "-C", tree(), ".");
    }
    String insert = "INSERT INTO t VALUES (randomblob(" + ROW_BYTES + "));\n";
    Files.writeString(source("sql"), "CREATE TABLE t(b);\n" + insert.repeat(transactions()));
  }

  double time(Row row, Shell shell) throws IOException {
    Shell.Ran ran =
        switch (row) {
          case GIT_CLONE -> shell.time("git", "clone", "-q", source("bundle"), "mnt/clone");
          case GIT_STATUS -> shell.time("git", "-C", "mnt/clone", "status", "--porcelain");
          case UNTAR -> shell.time("tar", "-xf", source("tar"), "--one-top-level=mnt/unpacked");
          case SQLITE -> shell.time("sqlite3", "-bail", "mnt/db", ".read " + source("sql"));
          default -> throw new IllegalArgumentException(row + " is no such row");
        };
    if (!ran.output().isEmpty()) {
      throw new IOException("it said " + ran.output().lines().findFirst().orElse(""));
    }
    return ran.seconds();
  }

  /** On a later mount. */
  void check(Row row, Shell shell) throws IOException {
    if (row != Row.SQLITE) {
      String copy = row == Row.UNTAR ? "mnt/unpacked" : "mnt/clone";
      shell.run("diff", "--recursive", "--brief", "--exclude=.git", tree(), copy);
    } else if (!shell
        .run("sqlite3", "mnt/db", "PRAGMA integrity_check; SELECT sum(length(b)) FROM t")
        .equals("ok\n" + (long) transactions() * ROW_BYTES)) {
      throw new IOException("the database is damaged, or lacks rows");
    }
  }

  private int transactions() {
    return sources.sizes().operations() / 5;
  }

  private Path tree() {
    return sources.tree().path();
  }

  private Path source(String name) {
    return sources.file().resolveSibling(name);
  }
}
