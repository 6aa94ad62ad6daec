package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * What other computers have said that they upload, until it has been dealt with. A note is not
 * signed. It tells where to look and who has crossed whom, and never outranks the journal.
 */
final class Notes {
  /** After this, an upload that has not ended is taken for abandoned. */
  static final Duration ABANDONED = Duration.ofDays(1);

  /**
   * One line of a note.
   *
   * @param mark {@link FileState#NONE} for a removal
   * @param replaced what its writer saw there or, if nothing, maybe a {@linkplain CutUploads start}
   */
  record Line(String path, long mark, long size, long replaced) {}

  /**
   * @param open whether its writer may not have finished
   */
  record Said(long row, String device, Line line, boolean open) {}

  /** All that has been said of one path. */
  record Heard(List<Said> all) {
    boolean any() {
      return !all.isEmpty();
    }

    boolean isOpen() {
      return all.stream().anyMatch(Said::open);
    }

    boolean announces(long mark) {
      return all.stream().anyMatch(said -> said.line.mark == mark);
    }

    /** Whether whoever replaces this version had seen it. */
    boolean replaces(long mark) {
      return mark != NONE && all.stream().anyMatch(said -> said.line.replaced == mark);
    }
  }

  private static final String OURS = "device = ''";
  private static final String OTHERS = "device != ''";

  private final LocalSide side;

  Notes(LocalSide side) {
    this.side = side;
  }

  Heard about(String path) throws IOException {
    return new Heard(select("path = ?", path));
  }

  long count() throws IOException {
    String sql = "SELECT count(*) FROM notes WHERE " + OTHERS;
    return side.table.index.query(sql, row -> row.number(0)).getFirst();
  }

  /** Removing a folder or changing an entry's type can undo an upload to another path there. */
  boolean isAnyBeside(String path) throws IOException {
    String folder = Layout.folderOf(path);
    return folder.isEmpty() ? about(path).any() : isAnyBelow(folder);
  }

  boolean isAnyBelow(String folder) throws IOException {
    return !select("path > ? AND path < ? LIMIT 1", folder + '/', folder + '0').isEmpty();
  }

  /** Whether another computer is uploading. */
  boolean isAnyOpen() {
    return side.memory.isAnyoneSending(ABANDONED);
  }

  void add(String device, long number, Line line) throws IOException {
    FileState file = side.table.get(line.path);
    if (!file.kind.isRecord() || file.base != line.mark) {
      insert(device, number, line);
      lookAt(file, line);
    }
  }

  /** Keeps those of our own lines that {@link CutUploads} goes by, until {@link #forgetOurs}. */
  void addOurs(long number, List<Line> lines) throws IOException {
    for (Line line : lines) {
      if (CutUploads.isStart(line.replaced)) {
        side.table.update("DELETE FROM notes WHERE " + OURS + " AND path = ?", line.path);
        insert("", number, line);
      }
    }
  }

  /** Not one that others take for abandoned. */
  List<Line> oursAbout(String path) throws IOException {
    long since = System.currentTimeMillis() - ABANDONED.toMillis();
    return query(OURS + " AND path = ? AND heard > ?", path, since).stream()
        .map(Said::line)
        .toList();
  }

  void forgetOurs() throws IOException {
    side.table.update("DELETE FROM notes WHERE " + OURS);
  }

  /** Another computer finds this file missing or damaged on the remote. */
  void wanted(String path) throws IOException {
    FileState file = side.table.get(path);
    file.set(Flag.LIST, !file.kind.isRecord());
    if (file.local != NONE && file.local == file.base && file.remoteStamp != NONE) {
      file.baseStamp = FileState.UNKNOWN;
      file.fetched = NONE;
    }
    side.table.put(file);
  }

  /** Whether the remote shows each segment that a computer's notes so far have announced. */
  boolean areRecordsListed(String device, long upTo) throws IOException {
    String segments = "path > 'journal' AND path < 'journam' AND mark != 0";
    for (Said said : select(segments + " AND device = ? AND number <= ?", device, upTo)) {
      if (side.table.get(said.line.path).remoteStamp == NONE && said.open) {
        return false;
      }
    }
    return true;
  }

  /** A computer has finished, so what has not been seen yet is there now, or never will be. */
  void ended(String device, long after) throws IOException {
    String page = "device = ? AND number > ? AND rowid > ? ORDER BY rowid LIMIT 2000";
    for (List<Said> some = select(page, device, after, 0);
        !some.isEmpty();
        some = select(page, device, after, some.getLast().row)) {
      for (Said said : some) {
        lookAt(side.table.get(said.line.path), said.line);
      }
    }
  }

  /** Forgets what the remote has been seen to bear out, and what is over without that. */
  void settle(FileState file, Heard heard) throws IOException {
    for (Said said : file.is(Flag.LIST) ? List.<Said>of() : heard.all) {
      if (!said.open
          || heard.all.stream()
              .anyMatch(
                  later ->
                      later.device.equals(said.device)
                          && later.row >= said.row
                          && later.line.mark == file.remote())) {
        side.table.update("DELETE FROM notes WHERE rowid = ?", said.row);
      }
    }
  }

  void forgetOlderThan(Duration age) throws IOException {
    side.table.update(
        "DELETE FROM notes WHERE heard < ?", System.currentTimeMillis() - age.toMillis());
  }

  /** Has the remote asked again, also where a new version could show the old one's stamp. */
  void lookAt(FileState file, Line line) throws IOException {
    if (!file.kind.isRecord()) {
      file.set(Flag.LIST, true);
      if (line.mark != NONE && line.mark != file.remote() && line.size == file.remoteSize) {
        file.set(Flag.VERIFY, true);
      }
      side.table.put(file);
    }
  }

  private void insert(String device, long number, Line line) throws IOException {
    side.table.update(
        "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)",
        device,
        number,
        System.currentTimeMillis(),
        line.path,
        line.mark,
        line.size,
        line.replaced);
  }

  private List<Said> select(String where, Object... arguments) throws IOException {
    return query(OTHERS + " AND " + where, arguments);
  }

  private List<Said> query(String where, Object... arguments) throws IOException {
    return side.table.index.query(
        "SELECT rowid, device, number, heard, path, mark, size, replaced FROM notes WHERE " + where,
        row -> {
          Line line = new Line(row.text(4), row.number(5), row.number(6), row.number(7));
          boolean open =
              side.memory.peers.get(row.text(1)) instanceof Memory.Peer peer
                  && row.number(2) > peer.closed
                  && Memory.isWithin(peer.heard, ABANDONED);
          return new Said(row.number(0), row.text(1), line, open);
        },
        arguments);
  }
}
