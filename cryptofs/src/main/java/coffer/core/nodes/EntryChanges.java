package coffer.core.nodes;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.core.content.Operation;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Permissions;
import coffer.core.view.CopyNames;
import coffer.core.view.Listed;
import coffer.core.view.Listings;
import coffer.core.view.Spot;
import coffer.core.view.Survey.Edge;
import coffer.core.view.View;
import coffer.fs.History.Cause;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves and removes entries, and keeps the nodes and the links in step. No other entry changes its
 * name or comes out of hiding through that: a program that frees a name and then writes to it would
 * destroy a version that nobody has seen. Only a damaged directory's other entry may show once the
 * first is removed. Callers hold the namespace's lock exclusively.
 */
final class EntryChanges {
  private final View view;
  private final Entries entries;
  private final FileTree tree;
  final RenameBarrier barrier;

  EntryChanges(FileTree tree) {
    this.view = tree.view;
    this.entries = view.entries;
    this.tree = tree;
    this.barrier = new RenameBarrier(tree.storage, entries);
  }

  void remove(Existing found, Directory shownIn, String name, boolean asDirectory)
      throws IOException {
    requireKind(found.entry(), asDirectory);
    Directory directory = asDirectory ? view.directories.ifSound(found.entry()) : null;
    if (directory != null && !duplicatesOf(found.entry()).isEmpty()) {
      requireEmpty(directory);
      drop(duplicatesOf(found.entry()));
    }
    Entry entry = detach(found.entry(), shownIn, name);
    // Whatever it held stays, for a repair to find or for another entry to show once it has come.
    if (asDirectory && directory == null) {
      tree.versions.dropping(Spot.of(entry, shownIn, name));
      tree.entries.remove(entry);
      if (tree.nodes.at(entry) instanceof Inode node) {
        tree.nodes.unfile(node);
      }
      return;
    }
    displace(
        entry,
        directory,
        () -> {
          tree.versions.leaving(
              entry, Spot.of(entry, shownIn, name), Cause.DELETED, othersOf(entry));
          tree.entries.remove(entry);
          return entry;
        });
  }

  /** Moves an entry to a name that shows nothing. Returns where it is now. */
  Entry move(Existing source, Directory shownIn, String name, Inode newParent, String newName)
      throws IOException {
    Directory directory = newParent.directory();
    EntryName stored = view.names.forNewEntry(directory, newName);
    Entry from = detach(source.entry(), shownIn, name);
    evict(directory, newName);
    if (Entries.at(from) == null) { // It is the copy that had lost this name, and was just adopted.
      from = view.require(shownIn, name).entry();
    }
    List<Edge> duplicates = duplicatesOf(from);
    Entry moved = move(from, newParent, new Entry(directory, stored, from.kind()));
    tree.versions.moved(
        Spot.of(from, shownIn, name), new Spot(directory.id(), stored.plain()), moved);
    dropAfterMove(duplicates);
    return moved;
  }

  void moveOver(
      Existing source,
      Directory shownIn,
      String name,
      Inode newParent,
      String newName,
      Existing target)
      throws IOException {
    Kind kind = source.entry().kind();
    requireKind(target.entry(), kind == Kind.DIRECTORY);
    Directory directory = newParent.directory();
    // Only a version of the same kind can take over a copy's place, and with that its name.
    Entry replaced =
        isCopy(target.entry()) && (kind != target.entry().kind() || kind == Kind.DIRECTORY)
            ? adopt(target.entry(), directory)
            : target.entry();
    if (kind == Kind.DIRECTORY) {
      requireEmpty(view.directories.of(replaced));
      dropSpares(replaced);
    }
    if (kind != replaced.kind()) {
      adoptAll(view.listings.behind(replaced));
    }
    // Found again, since it may be one of the copies that were just adopted.
    Entry from = detach(view.require(shownIn, name).entry(), shownIn, name);
    if (tree.nodes.at(from) instanceof Inode node && node.mayLag) {
      var _ = node.backingStat(); // Waits for a write that has been accepted.
    }
    barrier.secureReplacement(from, newParent, replaced);
    Spot to = Spot.of(replaced, directory, newName);
    Operation<Entry> step =
        () -> {
          tree.versions.leaving(replaced, to, Cause.REPLACED, othersOf(replaced));
          try {
            return tree.entries.moveOver(from, replaced);
          } catch (IOException e) {
            if (Entries.at(from) == null) {
              // It stopped between two steps, which the next mount has to record.
              tree.storage.crashSafety.keepAll();
            }
            throw e;
          }
        };
    Directory emptied = replaced.kind() == Kind.DIRECTORY ? view.directories.of(replaced) : null;
    List<Edge> duplicates = duplicatesOf(from);
    duplicates.addAll(duplicatesOf(replaced));
    Entry moved = follow(from, newParent, replaced, () -> displace(replaced, emptied, step));
    tree.versions.moved(Spot.of(from, shownIn, name), to, moved);
    dropAfterMove(duplicates);
  }

  /** Swaps what two names show. */
  void exchange(Inode parent, String name, Inode otherParent, String otherName) throws IOException {
    var _ = freed(parent.directory(), name);
    Entry other = freed(otherParent.directory(), otherName);
    Entry one = view.require(parent.directory(), name).entry();
    Entry to = new Entry(other.directory(), other.name(), one.kind(), other.place());
    Entry back = new Entry(one.directory(), one.name(), other.kind(), one.place());
    barrier.secureReplacement(one, otherParent, other);
    barrier.secureReplacement(other, parent, one);
    if (!othersOf(one).isEmpty() || !othersOf(other).isEmpty()) {
      tree.hardLinks.index.exchanging(one, other);
    }
    Directory first = one.kind() == Kind.DIRECTORY ? view.directories.of(one) : null;
    Directory second = other.kind() == Kind.DIRECTORY ? view.directories.of(other) : null;
    List<Edge> duplicates = duplicatesOf(one);
    duplicates.addAll(duplicatesOf(other));
    // Only a holder of the namespace's exclusive lock takes two nodes' monitors.
    synchronized (tree.nodes.at(one) instanceof Inode node ? node : one) {
      synchronized (tree.nodes.at(other) instanceof Inode node ? node : other) {
        tree.entries.exchange(one, to, other, back);
        tree.nodes.exchange(one, otherParent, to, other, parent, back);
      }
    }
    view.links.removed(one);
    view.links.removed(other);
    arrived(to, first);
    arrived(back, second);
    Spot aside = new Spot(one.directory().id(), one.name().plain() + "/");
    Spot here = Spot.of(one, parent.directory(), name);
    Spot there = Spot.of(other, otherParent.directory(), otherName);
    tree.versions.moved(here, aside, to);
    tree.versions.moved(there, here, back);
    tree.versions.moved(aside, there, to);
    dropAfterMove(duplicates);
  }

  /** Makes what a name shows an ordinary entry, with nothing behind it. */
  private Entry freed(Directory directory, String name) throws IOException {
    Entry found = detach(view.require(directory, name).entry(), directory, name);
    return isCopy(found) ? adopt(found, directory) : found;
  }

  private void arrived(Entry entry, @Nullable Directory leadsTo) {
    if (leadsTo != null) {
      view.links.placed(leadsTo.id(), entry);
    }
    if (tree.nodes.at(entry) instanceof Inode node) {
      node.markRenamed();
    }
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
  private Entry detach(Entry found, Directory shownIn, String name) throws IOException {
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

  private boolean isCopy(Entry entry) throws IOException {
    Existing first = entries.find(entry.directory(), entry.name());
    return first == null
        || entry.isMarked()
        || !first.entry().payload().equals(entry.payload())
        || view.links.opensLoop(entry);
  }

  private void adoptAll(List<Entry> copies) throws IOException {
    for (Entry copy : copies) {
      if (view.links.shows(copy)) {
        adopt(copy, copy.directory());
      } else {
        clearAway(copy);
      }
    }
  }

  /** Stores a copy under the name that it shows under, which makes it an ordinary entry. */
  private Entry adopt(Entry copy, Directory shownIn) throws IOException {
    String name = view.listings.asCopy(copy, shownIn).name().plain();
    Entry to = view.entries.plan(shownIn, name, copy.kind());
    adoptAll(view.listings.behind(copy));
    Inode node = tree.nodes.at(copy);
    return move(copy, node == null || shownIn.isRoot() ? tree.root : node.parent(), to);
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

  private void dropSpares(Entry shown) throws IOException {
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
  private List<Edge> duplicatesOf(Entry entry) throws IOException {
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
  private void dropAfterMove(List<Edge> duplicates) {
    try {
      drop(duplicates);
    } catch (IOException _) {
      // The move stands, and the directory shows under one of its entries.
    }
  }

  private void drop(List<Edge> duplicates) throws IOException {
    for (Edge edge : duplicates) {
      if (isStored(edge)) {
        dismiss(edge.entry());
      }
    }
  }

  private Entry move(Entry from, Inode newParent, Entry to) throws IOException {
    barrier.secure(from, newParent, to);
    return follow(
        from,
        newParent,
        to,
        () -> {
          tree.entries.move(from, to);
          return to;
        });
  }

  /** Runs a step that moves an entry, and takes its node along. */
  private Entry follow(Entry from, Inode newParent, Entry to, Operation<Entry> step)
      throws IOException {
    boolean linked = !othersOf(from).isEmpty();
    if (linked) {
      tree.hardLinks.index.moving(from, to);
    }
    Inode node = tree.nodes.at(from);
    Entry moved;
    if (node == null) {
      moved = step.run();
    } else {
      synchronized (node) {
        moved = step.run();
        tree.nodes.rename(node, from, newParent, moved);
        node.markRenamed();
      }
    }
    if (from.kind() == Kind.DIRECTORY) {
      view.links.moved(from, moved);
    } else if (linked) {
      tree.hardLinks.index.left(from);
    }
    return moved;
  }

  private List<Entry> othersOf(Entry entry) throws IOException {
    return entry.kind() != Kind.DIRECTORY
            && tree.hardLinks.mayHaveOthers(entry)
            && entry.payload().statIfExists() instanceof Stat stat
        ? tree.hardLinks.others(entry, stat)
        : List.of();
  }

  /** Runs a step that removes or replaces an entry, with the directory that it leads to. */
  private Entry displace(Entry entry, @Nullable Directory directory, Operation<Entry> step)
      throws IOException {
    if (directory != null) {
      requireEmpty(directory);
    }
    Inode node = tree.nodes.at(entry);
    Entry result;
    if (node == null) {
      result = step.run();
    } else {
      result = unname(node, entry, step);
    }
    if (directory != null) {
      view.directories.discard(directory);
    }
    return result;
  }

  private Entry unname(Inode node, Entry entry, Operation<Entry> step) throws IOException {
    synchronized (node) {
      if (!node.others.isEmpty()) {
        Entry result = step.run();
        var _ = tree.hardLinks.drop(node, entry);
        node.linksSeen--;
        if (result.payload().statIfExists() == null) {
          tree.hardLinks.index.left(entry);
        }
        return result;
      }
    }
    Entry result = node.remove(step);
    if (!tree.nodes.unfile(node)) {
      node.forgotten(); // It was forgotten meanwhile, so nobody else would let go of its inode.
    }
    return result;
  }

  private void requireEmpty(Directory directory) throws IOException {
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

  private static void requireKind(Entry entry, boolean directory) throws PosixException {
    if (directory != (entry.kind() == Kind.DIRECTORY)) {
      throw new PosixException(directory ? Errno.ENOTDIR : Errno.EISDIR);
    }
  }
}
