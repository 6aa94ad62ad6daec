package coffer.fs;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The nodes that somebody holds a reference to. Its monitor is the last lock to be taken. */
final class NodeTable {
  static final long ROOT_ID = 1;

  final Node root;
  final VaultFolder folder;
  final Spellings spellings;
  final Storage storage;
  final NameLock names;
  final Rewrites rewrites;
  final Recorder recorder;
  final boolean readOnly;

  private final Map<Long, Node> byId = new ConcurrentHashMap<>();
  // By the stored path of its payload. A node that was removed or replaced is in byId alone.
  private final Map<String, Node> byPath = new HashMap<>();
  private long lastId = ROOT_ID;

  NodeTable(
      Storage storage,
      View view,
      Recorder recorder,
      VaultFolder folder,
      Spellings spellings,
      boolean readOnly)
      throws IOException {
    this.storage = storage;
    this.recorder = recorder;
    this.folder = folder;
    this.spellings = spellings;
    this.readOnly = readOnly;
    this.names = view.lock;
    this.rewrites = new Rewrites(storage, view, this);
    Directory top = view.directories.root();
    root = new Node(ROOT_ID, Kind.DIRECTORY, view.directories.stat(top).inode(), top, this);
    byId.put(ROOT_ID, root);
  }

  void requireWritable() throws PosixException {
    if (readOnly) {
      throw new PosixException(Errno.EROFS);
    }
    folder.requireWritable();
    if (!storage.format.cryptor().canWrite()) {
      throw storage.membership.refusal();
    }
  }

  Node get(long id) throws PosixException {
    Node node = byId.get(id);
    if (node == null) {
      throw new PosixException(Errno.ESTALE);
    }
    return node;
  }

  synchronized @Nullable Node at(Entry entry) {
    return byPath.get(entry.payload().path());
  }

  /** Adds a reference to the entry's node; a new node, if another file has taken its place. */
  synchronized Node reference(Node parent, Entry entry, long inode, @Nullable Directory directory)
      throws PosixException {
    Node node = at(entry);
    boolean same =
        node != null
            && node.kind() == entry.kind()
            && (directory == null
                ? node.inode() == inode
                : node.directory().id().equals(directory.id()));
    if (node == null || !same) {
      node = new Node(++lastId, entry.kind(), inode, directory, this);
      byId.put(node.id(), node);
      place(node, parent, entry);
    } else if (!node.parent().equals(parent)) {
      node.moveTo(parent, entry); // Sync has moved the directory above, which has a new node.
    }
    node.references++;
    return node;
  }

  /** A new node for a damaged directory. No later lookup finds it, since sync may mend that. */
  synchronized Node referenceDamaged(Node parent, Entry entry, long inode) {
    Node node = new Node(++lastId, Kind.DIRECTORY, inode, null, this);
    node.moveTo(parent, entry);
    node.references = 1;
    byId.put(node.id(), node);
    return node;
  }

  /** Files a node under a new entry, in place of any other. */
  synchronized void place(Node node, Node parent, Entry entry) {
    boolean held = unfile(node);
    node.moveTo(parent, entry);
    if (held) {
      byPath.put(entry.payload().path(), node);
    }
  }

  /** Frees the node's name. Returns whether anybody still holds a reference to it. */
  synchronized boolean unfile(Node node) {
    Entry entry = node.entry();
    if (entry != null) {
      byPath.remove(entry.payload().path(), node);
    }
    return byId.containsKey(node.id());
  }

  void forget(long id, long count) throws IOException {
    Node node = byId.get(id);
    if (node != null && id != ROOT_ID && dropReferences(node, count)) {
      node.forgotten();
    }
  }

  void forgetAll() throws IOException {
    for (Node node : byId.values()) {
      forget(node.id(), Long.MAX_VALUE);
    }
  }

  private synchronized boolean dropReferences(Node node, long count) {
    node.references -= Math.min(count, node.references);
    if (node.references > 0) {
      return false;
    }
    unfile(node);
    byId.remove(node.id());
    return true;
  }
}
