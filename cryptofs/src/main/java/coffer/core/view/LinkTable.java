package coffer.core.view;

import coffer.core.store.Entry;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One link for each directory's id, and one id for each link. One thread at a time may use it. */
final class LinkTable implements AutoCloseable {
  /** An entry that leads to a directory: the id of its holder, and its payload's path. */
  record Link(String holder, String path) {
    Link(Entry entry) {
      this(entry.directory().id(), entry.payload().path());
    }

    boolean is(Entry entry) {
      return path.equals(entry.payload().path());
    }
  }

  // What a row's name starts with, before a directory's id.
  private static final String LINK_OF = "<";
  private static final String HELD_BY = ">";

  private final ScratchTable cells = new ScratchTable();
  private int size;

  int size() {
    return size;
  }

  @Nullable Link get(String id) {
    for (var cell : cells.row(LINK_OF + id).entrySet()) {
      return new Link(cell.getKey(), cell.getValue());
    }
    return null;
  }

  @Nullable String idAt(Link link) {
    return cells.get(HELD_BY + link.holder, link.path);
  }

  /** A copy. */
  Set<String> pathsIn(String holder) {
    return cells.row(HELD_BY + holder).keySet();
  }

  /** Takes the link from any other directory. Returns the one that this directory had. */
  @Nullable Link put(String id, Link link) {
    Link old = remove(id);
    if (idAt(link) instanceof String former) {
      remove(former);
    }
    cells.put(LINK_OF + id, link.holder, link.path);
    cells.put(HELD_BY + link.holder, link.path, id);
    size++;
    return old;
  }

  @Nullable Link remove(String id) {
    Link link = get(id);
    if (link != null) {
      cells.remove(LINK_OF + id, link.holder);
      cells.remove(HELD_BY + link.holder, link.path);
      size--;
    }
    return link;
  }

  @Override
  public void close() {
    cells.close();
  }
}
