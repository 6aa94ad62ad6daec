package coffer.core.nodes;

import coffer.core.content.Operation;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.view.Spot;
import coffer.core.view.Survey.Edge;
import coffer.core.view.View;
import coffer.fs.History.Cause;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Removes, renames and exchanges what names show, and keeps the nodes and the history in step. Only
 * a damaged directory's other entry may show through that, once the first is removed. Callers hold
 * the name lock exclusively.
 */
final class EntryChanges {
  private final View view;
  private final FileTree tree;
  private final EntryMover mover;
  final RenameBarrier barrier;
  final ConflictingEntries conflicts;

  EntryChanges(FileTree tree) {
    this.view = tree.view;
    this.tree = tree;
    this.barrier = new RenameBarrier(tree.storage, view.entries);
    this.mover = new EntryMover(tree, barrier);
    this.conflicts = new ConflictingEntries(tree, mover);
  }

  void remove(Existing found, Directory shownIn, String name, boolean asDirectory)
      throws IOException {
    requireKind(found.entry(), asDirectory);
    Directory directory = asDirectory ? view.directories.ifSound(found.entry()) : null;
    if (directory != null && !conflicts.duplicatesOf(found.entry()).isEmpty()) {
      conflicts.requireEmpty(directory); // That can move a duplicate, so they are found again.
      conflicts.drop(conflicts.duplicatesOf(found.entry()));
    }
    Entry entry = conflicts.detach(found.entry(), shownIn, name);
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
              entry, Spot.of(entry, shownIn, name), Cause.DELETED, mover.othersOf(entry));
          tree.entries.remove(entry);
          return entry;
        });
  }

  /** Moves an entry to a name that shows nothing. Returns where it is now. */
  Entry move(Existing source, Directory shownIn, String name, Inode newParent, String newName)
      throws IOException {
    Directory directory = newParent.directory();
    EntryName stored = view.names.forNewEntry(directory, newName);
    Entry from = conflicts.detach(source.entry(), shownIn, name);
    conflicts.evict(directory, newName);
    if (Entries.at(from) == null) { // It is the copy that had lost this name, and was just adopted.
      from = view.require(shownIn, name).entry();
    }
    List<Edge> duplicates = conflicts.duplicatesOf(from);
    Entry moved = mover.move(from, newParent, new Entry(directory, stored, from.kind()));
    tree.versions.moved(
        Spot.of(from, shownIn, name), new Spot(directory.id(), stored.plain()), moved);
    conflicts.dropAfterMove(duplicates);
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
        conflicts.isCopy(target.entry())
                && (kind != target.entry().kind() || kind == Kind.DIRECTORY)
            ? conflicts.adopt(target.entry(), directory)
            : target.entry();
    if (kind == Kind.DIRECTORY) {
      conflicts.requireEmpty(view.directories.of(replaced));
      conflicts.dropSpares(replaced);
    }
    if (kind != replaced.kind()) {
      conflicts.adoptAll(view.listings.behind(replaced));
    }
    // Found again, since it may be one of the copies that were just adopted.
    Entry from = conflicts.detach(view.require(shownIn, name).entry(), shownIn, name);
    if (tree.nodes.at(from) instanceof Inode node && node.mayLag) {
      var _ = node.backingStat(); // Waits for a write that has been accepted.
    }
    barrier.secureReplacement(from, newParent, replaced);
    Spot to = Spot.of(replaced, directory, newName);
    Operation<Entry> step =
        () -> {
          tree.versions.leaving(replaced, to, Cause.REPLACED, mover.othersOf(replaced));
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
    List<Edge> duplicates = conflicts.duplicatesOf(from);
    duplicates.addAll(conflicts.duplicatesOf(replaced));
    Entry moved = mover.follow(from, newParent, replaced, () -> displace(replaced, emptied, step));
    tree.versions.moved(Spot.of(from, shownIn, name), to, moved);
    conflicts.dropAfterMove(duplicates);
  }

  /** Swaps what two names show. */
  void exchange(Inode parent, String name, Inode otherParent, String otherName) throws IOException {
    var _ = conflicts.freed(parent.directory(), name);
    Entry other = conflicts.freed(otherParent.directory(), otherName);
    Entry one = view.require(parent.directory(), name).entry();
    Entry to = new Entry(other.directory(), other.name(), one.kind(), other.place());
    Entry back = new Entry(one.directory(), one.name(), other.kind(), one.place());
    barrier.secureReplacement(one, otherParent, other);
    barrier.secureReplacement(other, parent, one);
    if (!mover.othersOf(one).isEmpty() || !mover.othersOf(other).isEmpty()) {
      tree.hardLinks.index.exchanging(one, other);
    }
    Directory first = one.kind() == Kind.DIRECTORY ? view.directories.of(one) : null;
    Directory second = other.kind() == Kind.DIRECTORY ? view.directories.of(other) : null;
    List<Edge> duplicates = conflicts.duplicatesOf(one);
    duplicates.addAll(conflicts.duplicatesOf(other));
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
    conflicts.dropAfterMove(duplicates);
  }

  private void arrived(Entry entry, @Nullable Directory leadsTo) {
    if (leadsTo != null) {
      view.links.placed(leadsTo.id(), entry);
    }
    if (tree.nodes.at(entry) instanceof Inode node) {
      node.markRenamed();
    }
  }

  /** Runs a step that removes or replaces an entry, with the directory that it leads to. */
  private Entry displace(Entry entry, @Nullable Directory directory, Operation<Entry> step)
      throws IOException {
    if (directory != null) {
      conflicts.requireEmpty(directory);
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

  private static void requireKind(Entry entry, boolean directory) throws PosixException {
    if (directory != (entry.kind() == Kind.DIRECTORY)) {
      throw new PosixException(directory ? Errno.ENOTDIR : Errno.EISDIR);
    }
  }
}
