package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The nodes that somebody holds a reference to. Its monitor is the last lock to be taken. */
public final class NodeTable {
  static final long ROOT_ID = 1;

  private static final int NEW_PER_OFFER = 128;
  // More than are new, so that it gets past those which are in use and stay.
  private static final int MOST_PER_OFFER = 4 * NEW_PER_OFFER;
  private static final long[] NONE = {};
  // For each node that comes into memory, how many of the oldest are tried for the disk.
  private static final int TRIES = 4;

  private final int inMemory = Math.max(TRIES, Integer.getInteger("coffer.nodes.inMemory", 32_768));
  private final IdleNodes idle = new IdleNodes();

  private final Map<Long, Inode> byId = new ConcurrentHashMap<>();
  // By the stored path of its payload, the least recently looked up first. A node that was removed
  // or replaced is in byId alone.
  private final SequencedMap<String, Inode> byPath = new LinkedHashMap<>();
  private long lastId = ROOT_ID;
  private long lastIdAtOffer = ROOT_ID;

  Inode addRoot(FileTree tree, Directory top, long inode) {
    Inode root = new Inode(ROOT_ID, Kind.DIRECTORY, inode, top, tree);
    byId.put(ROOT_ID, root);
    return root;
  }

  public Inode get(long id) throws PosixException {
    Inode node = find(id);
    if (node == null) {
      throw new PosixException(Errno.ESTALE);
    }
    return node;
  }

  public synchronized @Nullable Inode at(Entry entry) {
    Inode node = byPath.get(entry.payload().path());
    return node == null && idle.idAt(entry.payload().path()) instanceof Long id ? recall(id) : node;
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
      makeRoom();
      node = new Inode(++lastId, entry.kind(), inode, directory, parent.tree);
      byId.put(node.id(), node);
      place(node, parent, entry);
    } else {
      byPath.putLast(entry.payload().path(), node);
      if (!node.parent().equals(parent)) {
        node.moveTo(parent, entry); // Sync has moved the directory above, which has a new node.
      }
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
    var _ = at(entry); // If that one is on disk, it must lose the name too.

    node.moveTo(parent, entry);
    if (held) {
      byPath.put(entry.payload().path(), node);
    }
  }

  /** Frees the node's name. Returns whether anybody still holds a reference to it. */
  synchronized boolean unfile(Inode node) {
    keep(node);
    Entry entry = node.entry();
    if (entry != null) {
      byPath.remove(entry.payload().path(), node);
    }
    return byId.containsKey(node.id());
  }

  /** Has a node in memory, if anybody holds a reference to it, since it is about to change. */
  synchronized void keep(Inode node) {
    var _ = recall(node.id());
  }

  /** Keeps pace with new nodes, so that any number of them in use costs no work while idle. */
  public long[] surplus(int kept) {
    return byId.size() <= kept ? NONE : offer(kept); // It is asked after every request.
  }

  private synchronized long[] offer(int kept) {
    if (byPath.size() <= kept || lastId - lastIdAtOffer < NEW_PER_OFFER) {
      return NONE;
    }
    lastIdAtOffer = lastId;
    long[] ids = new long[Math.min(byPath.size() - kept, MOST_PER_OFFER)];
    for (int i = 0; i < ids.length; i++) {
      Map.Entry<String, Inode> oldest = byPath.firstEntry();
      byPath.putLast(oldest.getKey(), oldest.getValue());
      ids[i] = oldest.getValue().id();
    }
    return ids;
  }

  public void forget(long id, long count) throws IOException {
    Inode node = find(id);
    if (node != null && id != ROOT_ID && dropReferences(node, count)) {
      node.forgotten();
    }
  }

  public void forgetAll() throws IOException {
    synchronized (this) {
      idle.close();
    }
    for (Inode node : byId.values()) {
      forget(node.id(), Long.MAX_VALUE);
    }
  }

  private @Nullable Inode find(long id) {
    Inode node = byId.get(id);
    return node != null ? node : recall(id);
  }

  private synchronized @Nullable Inode recall(long id) {
    Inode node = byId.get(id);
    if (node != null) {
      return node;
    }
    node = idle.remove(id, byId);
    if (node != null) {
      makeRoom();
      byId.put(id, node);
      byPath.put(node.storedPath(), node);
    }
    return node;
  }

  private void makeRoom() {
    for (int tries = 0; tries < TRIES && byPath.size() >= inMemory; tries++) {
      Map.Entry<String, Inode> oldest = byPath.pollFirstEntry();
      if (idle.add(oldest.getValue())) {
        byId.remove(oldest.getValue().id());
      } else {
        byPath.put(oldest.getKey(), oldest.getValue());
      }
    }
  }

  private synchronized boolean dropReferences(Inode node, long count) {
    keep(node);
    node.references -= Math.min(count, node.references);
    if (node.references > 0) {
      return false;
    }
    unfile(node);
    byId.remove(node.id());
    return true;
  }
}
