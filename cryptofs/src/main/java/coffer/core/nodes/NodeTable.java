package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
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
  private static final int LARGE_LISTING = 4096;

  private final int inMemory = Math.max(TRIES, Integer.getInteger("coffer.nodes.inMemory", 32_768));
  private final IdleNodes idle = new IdleNodes();

  private final Map<Long, Inode> byId = new ConcurrentHashMap<>();
  // By the stored path of its payload, the least recently looked up first. A node that was removed
  // or replaced is in byId alone.
  private final SequencedMap<String, Inode> byPath = new LinkedHashMap<>();
  // The same for the other names of nodes that have several.
  private final Map<String, Inode> byOtherPath = new HashMap<>();
  private long lastId = ROOT_ID;
  private long lastIdAtOffer = ROOT_ID;
  // The room for the last large listing, and the id by which all of it has been given back.
  private int listed;
  private long listedUntil;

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

  /** Whether anybody holds a reference to a directory's node. */
  public boolean isHeld(Inode directory) {
    return byId.containsKey(directory.id());
  }

  public @Nullable Inode at(Entry entry) {
    return at(entry.payload().path());
  }

  /** By its payload's stored path. */
  public synchronized @Nullable Inode at(String path) {
    Inode node = byPath.get(path);
    node = node != null ? node : byOtherPath.get(path);
    return node == null && idle.idAt(path) instanceof Long id ? recall(id) : node;
  }

  /**
   * Adds a reference to the entry's node; a new node, if another file has taken its place.
   *
   * @param others the other names of its file
   */
  synchronized Inode reference(
      Inode parent, Entry entry, long inode, @Nullable Directory directory, List<Entry> others)
      throws PosixException {
    Inode node = at(entry);
    for (int i = 0; node == null && i < others.size(); i++) {
      if (at(others.get(i)) instanceof Inode known && known.inode() == inode && !known.outdated) {
        addName(known, entry);
        node = known;
      }
    }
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
      setOthers(node, others);
    } else if (node.isFirstName(entry)) {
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

  synchronized Inode referenceNameless(FileTree tree, long inode) {
    Inode node = new Inode(++lastId, Kind.FILE, inode, null, tree);
    node.references = 1;
    node.knownSize = 0;
    byId.put(node.id(), node);
    return node;
  }

  synchronized void referenceAgain(Inode node) {
    keep(node);
    node.references++;
  }

  /** Files a node under a new entry, in place of the one that it goes by. */
  synchronized void place(Inode node, Inode parent, Entry entry) {
    List<Entry> others = node.others;
    boolean held = unfile(node);
    takeName(node, entry);
    node.moveTo(parent, entry);
    if (held) {
      byPath.put(entry.payload().path(), node);
    }
    setOthers(node, HardLinks.without(others, entry));
  }

  /** One of a node's names has been renamed. */
  synchronized void rename(Inode node, Entry from, Inode parent, Entry to) {
    if (node.isFirstName(from)) {
      place(node, parent, to);
    } else {
      setOthers(node, HardLinks.without(node.others, from));
      addName(node, to);
    }
  }

  /** What two entries held is now in the others, and so are their nodes. */
  synchronized void exchange(
      Entry one, Inode toParent, Entry to, Entry other, Inode backParent, Entry back) {
    Inode second = at(other);
    boolean first = second != null && second.isFirstName(other);
    if (second != null && first) {
      byPath.remove(other.payload().path());
    } else if (second != null) {
      setOthers(second, HardLinks.without(second.others, other));
    }
    if (at(one) instanceof Inode node) {
      rename(node, one, toParent, to);
    }
    if (second != null && first) {
      place(second, backParent, back);
    } else if (second != null) {
      addName(second, back);
    }
  }

  synchronized void addName(Inode node, Entry entry) {
    List<Entry> others = new ArrayList<>(HardLinks.without(node.others, entry));
    others.add(entry);
    keep(node);
    node.others = List.copyOf(others);
    fileOther(node, entry);
  }

  synchronized void setOthers(Inode node, List<Entry> others) {
    for (Entry other : node.others) {
      byOtherPath.remove(other.payload().path(), node);
    }
    node.others = others;
    for (Entry other : others) {
      fileOther(node, other);
    }
  }

  /** Frees one name. Returns whether the node has another. */
  synchronized boolean dropName(Inode node, Entry entry) {
    if (node.others.isEmpty()) {
      var _ = node.isFirstName(entry) && unfile(node);
      return false;
    }
    if (node.isFirstName(entry)) {
      // Only a directory needs its parent, and the top is never forgotten.
      place(node, node.tree.root, node.others.getFirst());
    } else {
      byOtherPath.remove(entry.payload().path(), node);
      node.others = HardLinks.without(node.others, entry);
    }
    return true;
  }

  private void fileOther(Inode node, Entry entry) {
    if (byId.containsKey(node.id())) {
      takeName(node, entry);
      byOtherPath.put(entry.payload().path(), node);
    }
  }

  private void takeName(Inode node, Entry entry) {
    if (at(entry) instanceof Inode former && !former.equals(node)) {
      var _ = dropName(former, entry);
    }
  }

  /** Frees the node's names. Returns whether anybody still holds a reference to it. */
  synchronized boolean unfile(Inode node) {
    keep(node);
    Entry entry = node.entry();
    if (entry != null) {
      byPath.remove(entry.payload().path(), node);
    }
    setOthers(node, List.of());
    return byId.containsKey(node.id());
  }

  /** Has a node in memory, if anybody holds a reference to it, since it is about to change. */
  synchronized void keep(Inode node) {
    var _ = recall(node.id());
  }

  /**
   * So many nodes of one folder are about to be found, and then most likely used. They get room of
   * their own: besides, the kernel distrusts the attributes in a listing if it forgets any node
   * meanwhile.
   */
  synchronized void expect(int count) {
    if (count > LARGE_LISTING) {
      listed = Math.min(count, 2 * inMemory);
      listedUntil = lastId + 2L * listed;
    }
  }

  private int extraRoom() {
    return Math.clamp(listedUntil - lastId, 0, listed);
  }

  /** Keeps pace with new nodes, so that any number of them in use costs no work while idle. */
  public long[] surplus(int kept) {
    return byId.size() <= kept ? NONE : offer(kept); // It is asked after every request.
  }

  private synchronized long[] offer(int usual) {
    int kept = usual + extraRoom();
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
    for (int tries = 0; tries < TRIES && byPath.size() >= inMemory + extraRoom(); tries++) {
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
