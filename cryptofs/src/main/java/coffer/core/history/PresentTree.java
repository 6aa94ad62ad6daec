package coffer.core.history;

import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.store.Directory;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.fs.DamageException;
import coffer.fs.ExtendedAttributes;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.internal.Walk;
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
  private final Map<String, Spot> spots = new HashMap<>(); // Of the directories met, by their ids.
  // A search for the others, which goes on only as far as it has to.
  private final Walk<String> search = Walk.breadthFirst(Directory.ROOT_ID, id -> id);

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

  /** For a walk down from the root, which spares {@link #node(Spot)} a search. */
  @Nullable String folderAt(Spot spot) throws IOException {
    String id = folder(entry(spot));
    if (id != null) {
      spots.putIfAbsent(id, spot);
    }
    return id;
  }

  int modeOf(String folder) throws IOException {
    Directory directory = tree.view.directories.withId(folder);
    Stat stat = directory.place().statIfExists();
    return stat == null ? Restorer.PRIVATE : tree.keeper.shown(directory, stat).permissions();
  }

  ExtendedAttributes extendedOf(String folder) throws IOException {
    return tree.keeper.extended(tree.view.directories.withId(folder));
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
    List<String> path = new ArrayList<>();
    for (Spot at = spot; at != null; at = spotOf(at.directory())) {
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

  private @Nullable Spot spotOf(String directory) throws IOException {
    for (var unlisted = search.iterator(); !spots.containsKey(directory) && unlisted.hasNext(); ) {
      String id = unlisted.next();
      for (Listed child : list(id)) {
        if (folder(child.entry()) instanceof String folder && search.add(folder)) {
          spots.putIfAbsent(folder, new Spot(id, child.name().plain()));
        }
      }
    }
    return spots.get(directory);
  }
}
