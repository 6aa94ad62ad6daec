package coffer.core.history;

import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.store.Directory;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.posix.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tree as it is now, in the history's terms. Closing it lets go of the nodes that it found. */
final class PresentTree implements Closeable {
  private final FileTree tree;
  private final List<Inode> held = new ArrayList<>();
  private @Nullable Map<String, Spot> spots; // Of every directory, by its id.

  PresentTree(FileTree tree) {
    this.tree = tree;
  }

  /** Null also in a directory that no longer exists. */
  @Nullable Entry entry(Spot spot) throws IOException {
    Directory directory = tree.view.directories.withId(spot.directory());
    tree.view.lock.shared().lock();
    try {
      Existing found = tree.view.find(directory, spot.name());
      return found == null ? null : found.entry();
    } finally {
      tree.view.lock.shared().unlock();
    }
  }

  List<Listed> list(String id) throws IOException {
    Directory directory = tree.view.directories.withId(id);
    return directory.place().statIfExists() == null
        ? List.of()
        : tree.view.lock.sharing(() -> tree.view.list(directory, _ -> {}));
  }

  /** The id of the directory that an entry leads to, if it does. */
  @Nullable String folder(@Nullable Entry entry) throws IOException {
    try {
      return entry == null || entry.kind() != Kind.DIRECTORY
          ? null
          : tree.view.directories.of(entry).id();
    } catch (DamageException _) {
      return null; // Damage in one place must not hide the history of all others.
    }
  }

  int modeOf(String folder) throws IOException {
    Stat stat = tree.view.directories.withId(folder).place().statIfExists();
    return stat == null ? Restorer.PRIVATE : stat.permissions();
  }

  @Nullable Inode child(Inode parent, String name) throws IOException {
    Found found = tree.namespace.lookup(parent, name);
    return found == null ? null : hold(found);
  }

  @Nullable Inode node(List<String> path) throws IOException {
    Inode node = tree.root;
    for (int at = 0; node != null && at < path.size(); at++) {
      node = node.kind() == Kind.DIRECTORY ? child(node, path.get(at)) : null;
    }
    return node;
  }

  @Nullable Inode node(Spot spot) throws IOException {
    if (spots == null) {
      spots = new HashMap<>();
      survey(Directory.ROOT_ID, spots);
    }
    List<String> path = new ArrayList<>();
    for (Spot at = spot; at != null; at = spots.get(at.directory())) {
      path.addFirst(at.name());
      if (at.directory().equals(Directory.ROOT_ID)) {
        return node(path);
      }
    }
    return null;
  }

  Inode hold(Found found) {
    held.add(Inode.of(found));
    return Inode.of(found);
  }

  /** Lets go of the node that was found last, since one that is removed holds a descriptor. */
  void releaseLast() throws IOException {
    tree.nodes.forget(held.removeLast().id(), 1);
  }

  @Override
  public void close() throws IOException {
    while (!held.isEmpty()) {
      releaseLast();
    }
  }

  private void survey(String id, Map<String, Spot> into) throws IOException {
    for (Listed child : list(id)) {
      String folder = folder(child.entry());
      if (folder != null && into.putIfAbsent(folder, new Spot(id, child.name().plain())) == null) {
        survey(folder, into);
      }
    }
  }
}
