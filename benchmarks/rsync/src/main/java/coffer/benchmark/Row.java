package coffer.benchmark;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A timed piece of work. Within a stage, rows run in this order. */
enum Row implements Measure {
  FILE_IN("rsync file in", Stage.WRITE, null),
  FILE_OUT("rsync file out", Stage.READ, FILE_IN),
  STREAM_WRITE("stream write", Stage.WRITE, null),
  STREAM_READ("stream read", Stage.READ, STREAM_WRITE),
  APPEND("4 KiB appends", Stage.WRITE, null),
  RANDOM_READ("4 KiB random read", Stage.REVISIT, STREAM_WRITE),
  RANDOM_WRITE("4 KiB random write", Stage.REVISIT, FILE_IN),
  TREE_IN("rsync tree in", Stage.WRITE, null),
  TREE_OUT("rsync tree out", Stage.READ, TREE_IN),
  LS("ls -lR", Stage.REVISIT, TREE_IN),
  RM("rm -r", Stage.REVISIT, TREE_IN),
  PARALLEL_WRITE("4 streams, write", Stage.WRITE, null),
  PARALLEL_READ("4 streams, read", Stage.READ, PARALLEL_WRITE),
  FSYNC("4 KiB appends with fsync", Stage.WRITE, null),
  GIT_CLONE("git clone", Stage.WRITE, null),
  GIT_STATUS("git status", Stage.READ, GIT_CLONE),
  UNTAR("unpacking a tar", Stage.WRITE, null),
  SQLITE("SQLite transactions", Stage.WRITE, null),
  FOLDER_IN("rsync one folder in", Stage.WRITE, null),
  FOLDER_OUT("rsync one folder out", Stage.READ, FOLDER_IN),
  FOLDER_LS("ls -l, one folder", Stage.REVISIT, FOLDER_IN),
  FOLDER_RM("rm -r, one folder", Stage.REVISIT, FOLDER_IN);

  /** Each has a mount of its own. No two rows of a stage read the same contents. */
  enum Stage {
    WRITE,
    READ,
    REVISIT,
    /** Times nothing: it only checks what the stage before it changed. */
    CHECK
  }

  final Stage stage;

  /** The row that writes what this one works on. */
  final @Nullable Row needs;

  private final String label;

  Row(String label, Stage stage, @Nullable Row needs) {
    this.label = label;
    this.stage = stage;
    this.needs = needs;
  }

  @Override
  public String label() {
    return label;
  }

  /** The rows of the geometric mean. */
  static List<Row> eleven() {
    return between(FILE_IN, RM);
  }

  static List<Row> between(Row first, Row last) {
    return Arrays.stream(values())
        .filter(row -> row.compareTo(first) >= 0 && row.compareTo(last) <= 0)
        .toList();
  }

  /** Whether it changes the vault, so that only a later mount can check it. */
  boolean changes() {
    return stage == Stage.WRITE || this == RANDOM_WRITE || this == RM || this == FOLDER_RM;
  }
}
