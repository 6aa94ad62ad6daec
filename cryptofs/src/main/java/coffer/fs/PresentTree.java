package coffer.fs;

import coffer.fs.Entries.Existing;
import coffer.fs.Event.Spot;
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
  private final CryptoFileSystem fs;
  private final List<Node> held = new ArrayList<>();
  private @Nullable Map<String, Spot> spots; // Of every directory, by its id.

  PresentTree(CryptoFileSystem fs) {
    this.fs = fs;
  }

  /** Null also in a directory that no longer exists. */
  @Nullable Entry entry(Spot spot) throws IOException {
    Directory directory = fs.view.directories.withId(spot.directory());
    fs.view.lock.shared().lock();
    try {
      Existing found = fs.view.find(directory, spot.name());
      return found == null ? null : found.entry();
    } finally {
      fs.view.lock.shared().unlock();
    }
  }

  List<Listed> list(String id) throws IOException {
    Directory directory = fs.view.directories.withId(id);
    return directory.place().statIfExists() == null
        ? List.of()
        : fs.view.lock.sharing(() -> fs.view.list(directory, _ -> {}));
  }

  /** The id of the directory that an entry leads to, if it does. */
  @Nullable String folder(@Nullable Entry entry) throws IOException {
    try {
      return entry == null || entry.kind() != Kind.DIRECTORY
          ? null
          : fs.view.directories.of(entry).id();
    } catch (DamageException _) {
      return null; // Damage in one place must not hide the history of all others.
    }
  }

  int modeOf(String folder) throws IOException {
    Stat stat = fs.view.directories.withId(folder).place().statIfExists();
    return stat == null ? Restorer.PRIVATE : stat.permissions();
  }

  @Nullable Node child(Node parent, String name) throws IOException {
    Found found = fs.namespace().lookup(parent, name);
    return found == null ? null : hold(found);
  }

  @Nullable Node node(List<String> path) throws IOException {
    Node node = fs.root();
    for (int at = 0; node != null && at < path.size(); at++) {
      node = node.kind() == Kind.DIRECTORY ? child(node, path.get(at)) : null;
    }
    return node;
  }

  @Nullable Node node(Spot spot) throws IOException {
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

  Node hold(Found found) {
    held.add(found.node());
    return found.node();
  }

  /** Lets go of the node that was found last, since one that is removed holds a descriptor. */
  void releaseLast() throws IOException {
    fs.forget(held.removeLast().id(), 1);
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
