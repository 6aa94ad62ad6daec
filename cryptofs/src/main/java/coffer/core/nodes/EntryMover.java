package coffer.core.nodes;

import coffer.core.content.Operation;
import coffer.core.store.Entry;
import coffer.core.view.View;
import coffer.fs.Kind;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.List;

/**
 * Moves one stored entry, and takes its node and what is known of its links along. Callers hold the
 * name lock exclusively.
 */
final class EntryMover {
  private final View view;
  private final FileTree tree;
  private final RenameBarrier barrier;

  EntryMover(FileTree tree, RenameBarrier barrier) {
    this.view = tree.view;
    this.tree = tree;
    this.barrier = barrier;
  }

  Entry move(Entry from, Inode newParent, Entry to) throws IOException {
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
  Entry follow(Entry from, Inode newParent, Entry to, Operation<Entry> step) throws IOException {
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

  List<Entry> othersOf(Entry entry) throws IOException {
    return entry.kind() != Kind.DIRECTORY
            && tree.hardLinks.mayHaveOthers(entry)
            && entry.payload().statIfExists() instanceof Stat stat
        ? tree.hardLinks.others(entry, stat)
        : List.of();
  }
}
