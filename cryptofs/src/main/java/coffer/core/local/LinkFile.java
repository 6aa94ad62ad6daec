package coffer.core.local;

import coffer.core.nodes.LinkIndex;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.view.View;
import coffer.index.DamagedIndex;
import coffer.index.Index;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The names that have been linked to each other, for a vault with no journal. A row is written
 * before its link, and counts only while the stored files bear it out.
 */
public final class LinkFile implements LinkIndex, AutoCloseable {
  private static final Index.Schema SCHEMA =
      new Index.Schema(
          1,
          false,
          "CREATE TABLE names (directory, name, file, PRIMARY KEY (directory, name)) WITHOUT ROWID;"
              + " CREATE INDEX by_file ON names (file)");
  private static final String AT = "directory = ? AND name = ?";

  private record Name(String directoryId, String encrypted) {}

  private final View view;
  private final Index index;

  /** Takes the folder of this device's state. */
  public LinkFile(View view, Path state, boolean writable) throws IOException {
    this.view = view;
    index = new Index(state.resolve("links.db"), writable, SCHEMA);
    try {
      index.open();
    } catch (DamagedIndex _) {
      index.discard();
    }
  }

  @Override
  public List<Entry> relatives(Entry entry) throws IOException {
    List<Entry> found = new ArrayList<>();
    try {
      for (Name row :
          index.query(
              "SELECT directory, name FROM names WHERE file = (SELECT file FROM names WHERE "
                  + AT
                  + ")",
              one -> new Name(one.text(0), one.text(1)),
              keyOf(entry))) {
        Directory directory = view.directories.withId(row.directoryId);
        if (view.names.decrypted(directory, row.encrypted) instanceof EntryName name) {
          found.add(new Entry(directory, name, entry.kind()));
        }
      }
    } catch (DamagedIndex _) {
      index.discard();
    }
    return found;
  }

  @Override
  public void linking(Entry source, Entry link, Stat stored) throws IOException {
    index.transaction(
        () -> {
          List<Long> known = fileOf(source);
          long file = known.isEmpty() ? stored.lastingInode() : known.getFirst();
          put(source, file);
          put(link, file);
        });
  }

  @Override
  public void moving(Entry from, Entry to) throws IOException {
    index.transaction(
        () -> {
          for (long file : fileOf(from)) {
            put(to, file);
          }
        });
  }

  /** Both files' names are one group from then on, which holds whether or not they are swapped. */
  @Override
  public void exchanging(Entry one, Entry other) throws IOException {
    index.transaction(
        () -> {
          List<Long> files = new ArrayList<>(fileOf(one));
          files.addAll(fileOf(other));
          if (!files.isEmpty()) {
            index.update(
                "UPDATE names SET file = ? WHERE file = ?", files.getFirst(), files.getLast());
            put(one, files.getFirst());
            put(other, files.getFirst());
          }
        });
  }

  @Override
  public void left(Entry entry) {
    try {
      index.transaction(
          () -> {
            for (long file : fileOf(entry)) {
              index.update("DELETE FROM names WHERE " + AT, keyOf(entry));
              index.update(
                  "DELETE FROM names WHERE file = ?1 AND (SELECT count(*) FROM (SELECT 1 FROM names"
                      + " WHERE file = ?1 LIMIT 2)) = 1",
                  file);
            }
          });
    } catch (IOException _) {
      // A row too many costs one look.
    }
  }

  @Override
  public void close() {
    index.close();
  }

  private List<Long> fileOf(Entry entry) throws IOException {
    return index.query("SELECT file FROM names WHERE " + AT, row -> row.number(0), keyOf(entry));
  }

  private void put(Entry entry, long file) throws IOException {
    index.update(
        "REPLACE INTO names VALUES (?, ?, ?)",
        entry.directory().id(),
        entry.name().encrypted(),
        file);
  }

  private static Object[] keyOf(Entry entry) {
    return new Object[] {entry.directory().id(), entry.name().encrypted()};
  }
}
