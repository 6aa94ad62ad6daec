package coffer.core.shared;

import coffer.core.shared.Piece.Part;
import coffer.core.store.HistoryFolder;
import coffer.core.store.Storage;
import coffer.index.Index;
import coffer.index.ReopenedIndex;
import coffer.posix.Place;
import coffer.posix.Stat;
import com.google.common.collect.Sets;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/**
 * Which piece has which blocks, and what this device has seen become of each file in the folder.
 */
final class PieceIndex {
  /**
   * A piece or a pack.
   *
   * @param seen when this device first did
   * @param stamp of the file in the vault, when it was last found whole
   * @param dropped when it was found not to be needed in the vault; or zero
   * @param missed when it was last found gone or damaged there, though it was needed; or zero
   * @param pin the id of a snapshot that needs it, if one has been found; or empty
   */
  record Known(
      String name,
      long time,
      long size,
      long seen,
      String stamp,
      long dropped,
      long missed,
      String pin) {}

  record Found(String piece, Part part) {}

  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          false,
          """
          CREATE TABLE files(name TEXT PRIMARY KEY, time INTEGER, size INTEGER, seen INTEGER,
            stamp TEXT, dropped INTEGER, missed INTEGER, pin TEXT, indexed INTEGER);
          CREATE TABLE parts(piece TEXT, file INTEGER, bytes BLOB);
          CREATE INDEX by_piece ON parts(piece);
          CREATE INDEX by_file ON parts(file);
          CREATE TABLE waiting(time INTEGER PRIMARY KEY, due INTEGER)
          """);

  final ReopenedIndex tables;
  private final Storage storage;
  private final HistoryFolder folder;
  private final Set<String> unreadable = new HashSet<>();

  PieceIndex(Storage storage, HistoryFolder folder, boolean writable) {
    this.storage = storage;
    this.folder = folder;
    tables = new ReopenedIndex(folder.localPath("pieces.db"), writable, SCHEMA);
  }

  static String stampOf(Stat stat) {
    return stat.size() + " " + stat.modified().seconds() + "." + stat.modified().nanos();
  }

  /** Takes in the pieces that are new, and forgets the parts of those that are nowhere. */
  void catchUp(long now) throws IOException {
    Set<String> present = new TreeSet<>(Sets.union(folder.inVault(), folder.kept()));
    for (String name : indexed()) {
      if (!present.remove(name)) {
        tables.transaction(
            () -> {
              tables.update("DELETE FROM parts WHERE piece = ?", name);
              tables.update("UPDATE files SET indexed = 0 WHERE name = ?", name);
            });
      }
    }
    for (String name : present) {
      if (name.endsWith(HistoryFolder.PIECE)) {
        take(name, now);
      }
    }
  }

  void take(String name, long now) throws IOException {
    for (Place place : folder.places(name)) {
      if (!(place.statIfExists() instanceof Stat stat)) {
        continue;
      }
      // A record that adds a member may bring its key.
      String state =
          place.path()
              + stampOf(stat)
              + ' '
              + Objects.requireNonNull(storage.format.notary()).roster().records().size();
      if (!unreadable.contains(state) && Piece.read(storage, place) instanceof Piece piece) {
        tables.transaction(
            () -> {
              add(name, piece.time(), stat, now);
              for (Part part : piece.parts()) {
                tables.update(
                    "INSERT INTO parts VALUES (?, ?, ?)",
                    name,
                    part.fileId(),
                    ReopenedIndex.withChecksum(part.toBytes()));
              }
            });
        return;
      }
      unreadable.add(state);
    }
  }

  /** Only within a transaction. */
  void add(String name, long time, Stat stat, long now) throws IOException {
    tables.update(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, 0, 0, '', 1) ON CONFLICT DO UPDATE SET indexed ="
            + " 1",
        name,
        time,
        stat.size(),
        now,
        stampOf(stat));
  }

  List<String> indexed() throws IOException {
    return tables.query("SELECT name FROM files WHERE indexed", row -> row.text(0));
  }

  /** By time. */
  List<Known> all() throws IOException {
    return tables.query(
        "SELECT name, time, size, seen, stamp, dropped, missed, pin FROM files ORDER BY time, name",
        row ->
            new Known(
                row.text(0),
                row.number(1),
                row.number(2),
                row.number(3),
                row.text(4),
                row.number(5),
                row.number(6),
                row.text(7)));
  }

  List<Found> partsOf(long fileId) throws IOException {
    return parts("file = ?", fileId);
  }

  List<Found> partsIn(String piece) throws IOException {
    return parts("piece = ?", piece);
  }

  /** {@code column} is one of those of {@link Known}. */
  void set(String name, String column, Object value) throws IOException {
    tables.transaction(
        () -> tables.update("UPDATE files SET " + column + " = ? WHERE name = ?", value, name));
  }

  void remove(String name) throws IOException {
    tables.transaction(
        () -> tables.update("DELETE FROM files WHERE name = ? AND NOT indexed", name));
  }

  private List<Found> parts(String where, Object argument) throws IOException {
    return tables.query(
        "SELECT piece, bytes FROM parts WHERE " + where,
        row -> {
          ByteBuffer bytes = ReopenedIndex.verified(row.bytes(1));
          var in =
              new ByteArrayInputStream(
                  bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
          return new Found(row.text(0), Part.readFrom(new DataInputStream(in)));
        },
        argument);
  }
}
