package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The nodes that somebody holds a reference to. Its monitor is the last lock to be taken. */
public final class NodeTable {
  static final long ROOT_ID = 1;

  private final Map<Long, Inode> byId = new ConcurrentHashMap<>();
  // By the stored path of its payload. A node that was removed or replaced is in byId alone.
  private final Map<String, Inode> byPath = new HashMap<>();
  private long lastId = ROOT_ID;

  Inode addRoot(FileTree tree, Directory top, long inode) {
    Inode root = new Inode(ROOT_ID, Kind.DIRECTORY, inode, top, tree);
    byId.put(ROOT_ID, root);
    return root;
  }

  public Inode get(long id) throws PosixException {
    Inode node = byId.get(id);
    if (node == null) {
      throw new PosixException(Errno.ESTALE);
    }
    return node;
  }

  public synchronized @Nullable Inode at(Entry entry) {
    return byPath.get(entry.payload().path());
  }

  /** Adds a reference to the entry's node; a new node, if another file has taken its place. */
  synchronized Inode reference(Inode parent, Entry entry, long inode, @Nullable Directory directory)
      throws PosixException {
    Inode node = at(entry);
    boolean same =
        node != null
            && node.kind() == entry.kind()
            && (directory == null
                ? node.inode() == inode
                : node.directory().id().equals(directory.id()));
    if (node == null || !same) {
      node = new Inode(++lastId, entry.kind(), inode, directory, parent.tree);
      byId.put(node.id(), node);
      place(node, parent, entry);
    } else if (!node.parent().equals(parent)) {
      node.moveTo(parent, entry); // Sync has moved the directory above, which has a new node.
    }
    node.references++;
    return node;
  }

  /** A new node for a damaged directory. No later lookup finds it, since sync may mend that. */
  synchronized Inode referenceDamaged(Inode parent, Entry entry, long inode) {
    Inode node = new Inode(++lastId, Kind.DIRECTORY, inode, null, parent.tree);
    node.moveTo(parent, entry);
    node.references = 1;
    byId.put(node.id(), node);
    return node;
  }

  /** Files a node under a new entry, in place of any other. */
  synchronized void place(Inode node, Inode parent, Entry entry) {
    boolean held = unfile(node);
    node.moveTo(parent, entry);
    if (held) {
      byPath.put(entry.payload().path(), node);
    }
  }

  /** Frees the node's name. Returns whether anybody still holds a reference to it. */
  synchronized boolean unfile(Inode node) {
    Entry entry = node.entry();
    if (entry != null) {
      byPath.remove(entry.payload().path(), node);
    }
    return byId.containsKey(node.id());
  }

  public void forget(long id, long count) throws IOException {
    Inode node = byId.get(id);
    if (node != null && id != ROOT_ID && dropReferences(node, count)) {
      node.forgotten();
    }
  }

  public void forgetAll() throws IOException {
    for (Inode node : byId.values()) {
      forget(node.id(), Long.MAX_VALUE);
    }
  }

  private synchronized boolean dropReferences(Inode node, long count) {
    node.references -= Math.min(count, node.references);
    if (node.references > 0) {
      return false;
    }
    unfile(node);
    byId.remove(node.id());
    return true;
  }
}
