package coffer.core.watch;

import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.StoredNames;
import coffer.core.view.Listed;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.fs.OutsideChange;
import coffer.fs.OutsideChange.What;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says what the events at one stored place come to, by holding what is there now against the nodes
 * that stood for it. Callers hold the name lock and the directory's monitor.
 */
final class PlainChanges {
  final List<OutsideChange> found = new ArrayList<>();
  private final FileTree tree;
  private final View view;

  PlainChanges(FileTree tree) {
    this.tree = tree;
    this.view = tree.view;
  }

  void described(Inode directory) throws IOException {
    found.add(new OutsideChange(What.DESCRIBED, pathOf(directory), true, directory.id()));
  }

  /**
   * Returns false if an entry there has not fully arrived.
   *
   * @param own whether this file system has just changed it, so that only a difference counts
   */
  boolean examine(Inode parent, Place place, int events, boolean own) throws IOException {
    Directory directory = parent.directory();
    List<Listed> now = view.listings.at(directory, place);
    boolean known = false;
    for (Place payload : payloadsAt(place)) {
      if (tree.nodes.at(payload.path()) instanceof Inode node
          && now.stream().noneMatch(listed -> listed.entry().payload().equals(payload))
          && nameAt(node, payload) instanceof Entry was) {
        known = true;
        add(What.REMOVED, parent, view.listings.nameOf(was), was.kind(), node);
      }
    }
    boolean isEmpty = now.isEmpty() && place.statIfExists() == null;
    // A record can come before its file, which is then no removal.
    if (isEmpty && !known && !own && (events & Inotify.CAME) == 0 && (events & Inotify.GONE) != 0) {
      removed(parent, place);
    }
    for (Listed listed : now) {
      if (listed.entry().kind() == Kind.DIRECTORY && view.directories.isDamaged(listed.entry())) {
        return false;
      }
      examine(parent, listed, events, own);
    }
    return isEmpty || !now.isEmpty() || (events & Inotify.CAME) == 0;
  }

  private void examine(Inode parent, Listed listed, int events, boolean own) throws IOException {
    Entry entry = listed.entry();
    Inode node = tree.nodes.at(entry.payload().path());
    boolean came = (events & Inotify.CAME) != 0;
    boolean replaced =
        node != null
            && entry.kind() != Kind.DIRECTORY
            && entry.payload().statIfExists() instanceof Stat stat
            && stat.inode() != node.inode();
    if (own && node != null && !replaced) {
      return;
    }
    What what;
    if (came && !replaced && (node == null || !node.isOpen())) {
      what = What.MADE; // If it has a node, a program has been quicker to find it.
    } else if (replaced || came || (events & Inotify.WRITTEN) != 0) {
      what = What.CHANGED;
    } else {
      what = What.DESCRIBED;
    }
    add(what, parent, listed.name().plain(), entry.kind(), node);
  }

  /** For a name that has no node. A long one went with its entry. */
  private void removed(Inode parent, Place place) throws IOException {
    try {
      Directory directory = parent.directory();
      var name = view.names.recognize(directory, place, List.of());
      String shown = view.listings.nameOf(new Entry(directory, name, Kind.FILE, place, place));
      add(What.REMOVED, parent, shown, Kind.FILE, null);
    } catch (DamageException _) {
      // It never showed, or nothing tells what it was called.
    }
  }

  private void add(What what, Inode parent, String name, Kind kind, @Nullable Inode node)
      throws IOException {
    String above = pathOf(parent);
    found.add(
        new OutsideChange(
            what,
            above.isEmpty() ? name : above + '/' + name,
            kind == Kind.DIRECTORY,
            node == null ? 0 : node.id()));
  }

  private String pathOf(Inode directory) throws IOException {
    List<String> names = new ArrayList<>();
    // Sync can leave nodes in a ring, and no path is longer than this.
    for (Inode at = directory; names.size() < 2048 && at.entry() instanceof Entry entry; ) {
      names.add(view.listings.nameOf(entry));
      at = at.parent();
    }
    return String.join("/", names.reversed());
  }

  private static @Nullable Entry nameAt(Inode node, Place payload) {
    return node.names().stream()
        .filter(name -> name.payload().equals(payload))
        .findAny()
        .orElse(null);
  }

  static List<Place> payloadsAt(Place place) {
    List<Place> all = new ArrayList<>(List.of(place));
    for (Kind kind : Kind.values()) {
      all.add(place.resolve(StoredNames.payloadName(kind)));
    }
    return all;
  }
}
