package coffer.core.current;

import coffer.core.store.EntryName;
import coffer.core.store.HistoryFolder;
import coffer.core.store.StateFolder;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.index.ReopenedIndex;
import coffer.posix.Place;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The spares' files, and which name each is of. One thread at a time may use it. */
final class SpareStore {
  private static final String FOLDER = "current";
  private static final String COPIES = "copies";
  private static final String LINKS = "links";
  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          false,
          """
          CREATE TABLE spares(directory TEXT, name TEXT, copy INTEGER, size INTEGER, bytes BLOB,
            PRIMARY KEY(directory, name)) WITHOUT ROWID;
          CREATE INDEX by_copy ON spares(copy, size) WHERE copy != 0;
          CREATE TABLE marks(name TEXT PRIMARY KEY)
          """);

  final ReopenedIndex tables;
  private final StateFolder local;
  private final View view;
  private boolean made;

  // Of all copies, once they have been counted.
  private long count = -1;
  private long bytes;
  private long last;

  SpareStore(StateFolder local, View view, boolean writable) {
    this.local = local;
    this.view = view;
    tables = new ReopenedIndex(local.path().resolve(FOLDER).resolve("index.db"), writable, SCHEMA);
  }

  @Nullable Spare get(Spot spot) throws IOException {
    return Iterables.getFirst(
        tables.query(
            "SELECT bytes FROM spares WHERE directory = ? AND name = ?",
            row -> Spare.from(ReopenedIndex.verified(row.bytes(0))),
            spot.directory(),
            encrypted(spot)),
        null);
  }

  /** Only within a transaction. {@code old} is what it has now; no file is touched. */
  void put(Spot spot, @Nullable Spare old, @Nullable Spare spare) throws IOException {
    count();
    if (old != null && !old.isLink()) {
      count--;
      bytes -= HistoryFolder.cost(old.stored().size());
    }
    if (spare == null) {
      tables.update(
          "DELETE FROM spares WHERE directory = ? AND name = ?", spot.directory(), encrypted(spot));
      return;
    }
    long cost = spare.isLink() ? 0 : HistoryFolder.cost(spare.stored().size());
    count += spare.isLink() ? 0 : 1;
    bytes += cost;
    tables.update(
        "REPLACE INTO spares VALUES (?, ?, ?, ?, ?)",
        spot.directory(),
        encrypted(spot),
        spare.copy(),
        cost,
        ReopenedIndex.withChecksum(spare.toBytes()));
  }

  void remove(Spot spot, Spare old) throws IOException {
    file(old).unlink();
    put(spot, old, null);
  }

  List<Spot> in(String directory) throws IOException {
    return spots("WHERE directory = ?", directory);
  }

  List<String> directories() throws IOException {
    return tables.query("SELECT DISTINCT directory FROM spares", row -> row.text(0));
  }

  List<Spot> oldestCopy() throws IOException {
    return spots("WHERE copy != 0 ORDER BY copy LIMIT 1");
  }

  long copies() throws IOException {
    count();
    return count;
  }

  long bytes() throws IOException {
    count();
    return bytes;
  }

  long nextCopy() throws IOException {
    count();
    return ++last;
  }

  Place file(Spare spare) throws IOException {
    return spare.isLink() ? link(spare.stored().inode()) : copy(spare.copy());
  }

  /** Any thread may ask. */
  Place link(long inode) throws IOException {
    return local.place().resolve(FOLDER).resolve(LINKS).resolve(Long.toHexString(inode));
  }

  Place copy(long number) throws IOException {
    return local.place().resolve(FOLDER).resolve(COPIES).resolve(Long.toHexString(number));
  }

  void makeFolders() throws IOException {
    if (!made) {
      for (String folder : List.of(FOLDER, FOLDER + '/' + COPIES, FOLDER + '/' + LINKS)) {
        local.place().resolve(folder).mkdir(0700);
      }
      made = true;
    }
  }

  boolean isMarked(String name) throws IOException {
    return tables.number("SELECT count(*) FROM marks WHERE name = ?", name) > 0;
  }

  void mark(String name, boolean on) throws IOException {
    if (isMarked(name) != on) {
      tables.transaction(
          () ->
              tables.update(
                  on ? "INSERT INTO marks VALUES (?)" : "DELETE FROM marks WHERE name = ?", name));
    }
  }

  /** After a transaction has failed. */
  void forgetCounts() {
    count = -1;
  }

  /** Deletes the files that no row names, as a crash leaves. */
  void sweep() throws IOException {
    Set<String> named = new HashSet<>();
    for (String directory : directories()) {
      named.addAll(
          tables.query(
              "SELECT bytes FROM spares WHERE directory = ?",
              row -> file(Spare.from(ReopenedIndex.verified(row.bytes(0)))).path(),
              directory));
    }
    for (String kind : List.of(COPIES, LINKS)) {
      Place folder = local.place().resolve(FOLDER).resolve(kind);
      for (String name : folder.statIfExists() == null ? List.<String>of() : folder.list()) {
        var _ = named.contains(folder.resolve(name).path()) || folder.resolve(name).unlink();
      }
    }
  }

  void clear() throws IOException {
    tables.discard();
    forgetCounts();
    sweep();
  }

  boolean exists() {
    return Files.exists(local.path().resolve(FOLDER).resolve("index.db"));
  }

  private void count() throws IOException {
    if (count < 0) {
      bytes = tables.number("SELECT coalesce(sum(size), 0) FROM spares WHERE copy != 0");
      last =
          Math.max(
              last, tables.number("SELECT coalesce(max(copy), 0) FROM spares WHERE copy != 0"));
      count = tables.number("SELECT count(*) FROM spares WHERE copy != 0");
    }
  }

  private String encrypted(Spot spot) {
    return view.names.encrypt(view.directories.withId(spot.directory()), spot.name()).encrypted();
  }

  private List<Spot> spots(String where, Object... arguments) throws IOException {
    return tables.query(
        "SELECT directory, name FROM spares " + where,
        row -> {
          if (view.names.decrypted(view.directories.withId(row.text(0)), row.text(1))
              instanceof EntryName name) {
            return new Spot(row.text(0), name.plain());
          }
          throw new DamagedIndex(null);
        },
        arguments);
  }
}
