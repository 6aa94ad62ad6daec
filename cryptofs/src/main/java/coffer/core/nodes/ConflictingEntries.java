package coffer.core.nodes;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.core.content.Operation;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.core.view.CopyNames;
import coffer.core.view.Listed;
import coffer.core.view.Listings;
import coffer.core.view.Survey.Edge;
import coffer.core.view.View;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Deals with the conflict copies and hidden entries that sync leaves, so that none changes its name
 * or comes out of hiding when another entry is moved or removed. A program that frees a name and
 * then writes to it would destroy a version that nobody has seen. Callers hold the name lock
 * exclusively.
 */
final class ConflictingEntries {
  private final View view;
  private final Entries entries;
  private final FileTree tree;
  private final EntryMover mover;

  ConflictingEntries(FileTree tree, EntryMover mover) {
    this.view = tree.view;
    this.entries = view.entries;
    this.tree = tree;
    this.mover = mover;
  }

  /** Frees a name that is held by an entry which does not show there. */
  void evict(Directory directory, String name) throws IOException {
    Existing hidden = entries.find(directory, name);
    if (hidden != null && view.hasLostItsName(hidden.entry())) {
      adoptAll(
          view.listings.all(directory, _ -> {}).stream()
              .map(Listed::entry)
              .filter(entry -> entry.name().stored.equals(hidden.entry().name().stored))
              .toList());
    } else if (hidden != null && !view.links.shows(hidden.entry())) {
      // Moved aside and not deleted: another device may be deleting the entry that shows here.
      boolean loop = view.links.opensLoop(hidden.entry());
      view.links.shows(adopt(hidden.entry(), loop ? tree.root.directory() : directory));
    }
  }

  /** Readies an entry to leave its name. Returns where it is now. */
  Entry detach(Entry found, Directory shownIn, String name) throws IOException {
    Entry entry = found;
    if (entry.kind() == Kind.DIRECTORY) {
      // Moving any directory out of a loop would take the others out of the root.
      for (Entry loop : view.links.loops()) {
        if (Entries.at(loop) != null) {
          Entry adopted = adopt(loop, tree.root.directory());
          entry = loop.payload().equals(found.payload()) ? adopted : entry;
        }
      }
      dropSpares(entry);
    }
    if (CopyNames.isDerived(name) && entry.name().plain().equals(name)) {
      for (Listed other : view.list(shownIn, _ -> {})) {
        if (other.isCopy() && Listings.gaveWay(other, name)) {
          adopt(other.entry(), shownIn);
        }
      }
    }
    adoptAll(view.listings.behind(entry));
    return entry;
  }

  /** Makes what a name shows an ordinary entry, with nothing behind it. */
  Entry freed(Directory directory, String name) throws IOException {
    Entry found = detach(view.require(directory, name).entry(), directory, name);
    return isCopy(found) ? adopt(found, directory) : found;
  }

  boolean isCopy(Entry entry) throws IOException {
    Existing first = entries.find(entry.directory(), entry.name());
    return first == null
        || entry.isMarked()
        || !first.entry().payload().equals(entry.payload())
        || view.links.opensLoop(entry);
  }

  void adoptAll(List<Entry> copies) throws IOException {
    for (Entry copy : copies) {
      if (view.links.shows(copy)) {
        adopt(copy, copy.directory());
      } else {
        clearAway(copy);
      }
    }
  }

  /** Stores a copy under the name that it shows under, which makes it an ordinary entry. */
  Entry adopt(Entry copy, Directory shownIn) throws IOException {
    String name = view.listings.asCopy(copy, shownIn).name().plain();
    Entry to = view.entries.plan(shownIn, name, copy.kind());
    adoptAll(view.listings.behind(copy));
    Inode node = tree.nodes.at(copy);
    return mover.move(copy, node == null || shownIn.isRoot() ? tree.root : node.parent(), to);
  }

  void requireEmpty(Directory directory) throws IOException {
    if (view.directories.isEmpty(directory)) {
      return;
    }
    List<Listed> held = view.listings.all(directory, _ -> {});
    if (held.stream().noneMatch(listed -> view.links.shows(listed.entry()))) {
      for (Listed hidden : held) {
        if (Entries.at(hidden.entry()) != null) {
          clearAway(hidden.entry());
        }
      }
    }
    if (!view.directories.isEmpty(directory)) {
      throw new PosixException(Errno.ENOTEMPTY);
    }
  }

  /** Gets a hidden entry out of the way: unless it is spare, beside the one that shows. */
  private void clearAway(Entry hidden) throws IOException {
    Directory leadsTo = view.directories.of(hidden);
    Entry shown = view.links.entryOf(leadsTo.id());
    if (view.links.opensLoop(hidden) || isSpare(hidden, shown)) {
      dismiss(hidden);
      return;
    }
    Directory beside = shown != null ? shown.directory() : tree.root.directory();
    Operation<Entry> move =
        () -> Permissions.despiteMode(beside.place(), OWNER_ALL, () -> adopt(hidden, beside));
    Entry moved = Permissions.despiteMode(hidden.place().parent(), OWNER_ALL, move);
    view.links.placedHidden(new Edge(moved, leadsTo));
  }

  /**
   * Whether a hidden entry can go at no risk. Under another name it may be the new half of another
   * device's move, and sync is then about to remove the one that shows.
   */
  private boolean isSpare(Entry hidden, @Nullable Entry shown) {
    return tree.deletedFolders.remembersMoves()
        || (shown != null
            && shown.directory().id().equals(hidden.directory().id())
            && shown.name().stored.equals(hidden.name().stored));
  }

  void dropSpares(Entry shown) throws IOException {
    drop(duplicatesOf(shown).stream().filter(edge -> isSpare(edge.entry(), shown)).toList());
  }

  /** Takes away an entry that does not show where it is. Its directory shows elsewhere. */
  private void dismiss(Entry hidden) throws IOException {
    if (view.links.opensLoop(hidden)) {
      adopt(hidden, tree.root.directory());
    } else {
      adoptAll(view.listings.behind(hidden));
      tree.entries.remove(hidden);
    }
  }

  /** Only those that are stored now: one that a survey has met amid a move may name its target. */
  List<Edge> duplicatesOf(Entry entry) throws IOException {
    List<Edge> found = new ArrayList<>();
    for (Edge edge :
        entry.kind() == Kind.DIRECTORY ? view.links.duplicatesOf(entry) : List.<Edge>of()) {
      if (!edge.entry().payload().equals(entry.payload()) && isStored(edge)) {
        found.add(edge);
      }
    }
    return found;
  }

  /** Sync may have put another directory's id there since. */
  private boolean isStored(Edge edge) throws IOException {
    return Entries.at(edge.entry()) != null
        && view.directories.of(edge.entry()).id().equals(edge.to().id());
  }

  /** Not before, since a move that fails would leave only an entry that sync may yet remove. */
  void dropAfterMove(List<Edge> duplicates) {
    try {
      drop(duplicates);
    } catch (IOException _) {
      // The move stands, and the directory shows under one of its entries.
    }
  }

  void drop(List<Edge> duplicates) throws IOException {
    for (Edge edge : duplicates) {
      if (isStored(edge)) {
        dismiss(edge.entry());
      }
    }
  }
}
