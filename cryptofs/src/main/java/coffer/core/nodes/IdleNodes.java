package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.view.ScratchTable;
import coffer.fs.Kind;
import coffer.internal.JsonFormats;
import coffer.posix.Place;
import com.google.common.collect.MapMaker;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Nodes that are still referenced and long unused, kept on disk without their plain names. A kernel
 * that cannot be told to forget them holds one for each file that it has seen. The {@link
 * NodeTable}'s monitor guards it.
 */
final class IdleNodes implements AutoCloseable {
  private record Row(
      long parent,
      Kind kind,
      long inode,
      long references,
      long size,
      boolean outdated,
      String directoryId,
      String encryptedName,
      String place,
      String payload) {}

  private static final String ONLY = "";

  // By id what makes the node again, and by its payload's stored path its id.
  private final ScratchTable table = new ScratchTable();
  // So that a thread which still has one never meets a second of the same id.
  private final Map<Long, Inode> stillHeld =
      new MapMaker().concurrencyLevel(1).weakValues().makeMap();
  private long count;

  /** Returns false if the node has to stay in memory. */
  boolean add(Inode node) {
    Entry entry = node.entry();
    if (entry == null
        || node.kind() == Kind.DIRECTORY
        || node.isOpen()
        || !node.others.isEmpty()
        || entry.isMarked()
        || entry.name().copy != null) {
      return false;
    }
    String id = Long.toString(node.id());
    Row row =
        new Row(
            node.parent().id(),
            node.kind(),
            node.inode(),
            node.references,
            node.knownSize,
            node.outdated,
            entry.directory().id(),
            entry.name().encrypted(),
            entry.place().path(),
            entry.payload().path());
    table.put(id, ONLY, JsonFormats.COMPACT.toJson(row));
    table.put(entry.payload().path(), ONLY, id);
    stillHeld.put(node.id(), node);
    count++;
    return true;
  }

  /** The id of the node whose payload has this stored path. */
  @Nullable Long idAt(String path) {
    return count > 0 && table.get(path, ONLY) instanceof String id ? Long.valueOf(id) : null;
  }

  /** Takes a node out. Null if there is none, or its parent is not among these. */
  @Nullable Inode remove(long id, Map<Long, Inode> parents) {
    String stored = count > 0 ? table.get(Long.toString(id), ONLY) : null;
    if (stored == null) {
      return null;
    }
    Row row = JsonFormats.COMPACT.fromJson(stored, Row.class);
    table.remove(Long.toString(id), ONLY);
    table.remove(row.payload, ONLY);
    count--;
    Inode held = stillHeld.remove(id);
    Inode parent = parents.get(row.parent);
    return held != null || parent == null ? held : make(id, parent, row);
  }

  @Override
  public void close() {
    count = 0;
    table.close();
  }

  private static Inode make(long id, Inode parent, Row row) {
    FileTree tree = parent.tree;
    Directory directory = tree.view.directories.withId(row.directoryId);
    EntryName name = tree.view.names.decrypted(directory, row.encryptedName);
    Place place = tree.storage.vault.place().resolve(row.place);
    Inode node = new Inode(id, row.kind, row.inode, null, tree);
    node.references = row.references;
    node.knownSize = row.size;
    node.outdated = row.outdated;
    node.moveTo(parent, new Entry(directory, Objects.requireNonNull(name), row.kind, place));
    return node;
  }
}
