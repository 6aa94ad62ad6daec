package coffer.core.nodes;

import coffer.core.content.Operation;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.View;
import coffer.fs.Kind;
import java.io.IOException;

/**
 * Changes stored entries and tells the {@link TreeObserver}, with no checkpoint between the two.
 */
public final class ObservedEntries {
  private final FileTree tree;
  private final View view;
  private final TreeObserver observer;

  ObservedEntries(FileTree tree) {
    this.tree = tree;
    this.view = tree.view;
    this.observer = tree.observer;
  }

  /** Writes the payload of an entry that leads to {@code directory}. */
  void link(Entry entry, Directory directory) throws IOException {
    view.directories.link(entry, directory);
    observer.created(entry);
    view.links.placed(directory.id(), entry);
  }

  /** The same in place of the entry that it had, which is lost. */
  public void relink(Entry entry, Directory directory) throws IOException {
    view.directories.link(entry, directory);
    observer.relinked(entry);
    view.links.placed(directory.id(), entry);
  }

  void remove(Entry entry) throws IOException {
    removing(
        entry,
        () -> {
          view.entries.unlink(entry);
          return entry;
        });
    if (entry.kind() == Kind.DIRECTORY) { // In a large vault, asking takes a query.
      view.links.removed(entry);
    }
  }

  /** Runs a step that takes an entry's payload away. */
  public <T> T removing(Entry entry, Operation<T> step) throws IOException {
    return observed(observer.removing(entry), step, entry);
  }

  public void move(Entry from, Entry to) throws IOException {
    observed(
        observer.moving(from, to, false),
        () -> {
          view.entries.rename(from, to);
          return to;
        },
        from,
        to);
  }

  /** Returns where it is now. */
  Entry moveOver(Entry from, Entry replaced) throws IOException {
    return observed(
        observer.moving(from, replaced, true),
        () -> view.entries.replace(from, replaced),
        from,
        replaced);
  }

  void exchange(Entry one, Entry to, Entry other, Entry back) throws IOException {
    observed(
        observer.exchanging(one, to, other, back),
        () -> {
          view.entries.exchange(one, to, other, back);
          return to;
        },
        one,
        other);
  }

  private <T> T observed(TreeObserver.Sequel sequel, Operation<T> step, Entry... changed)
      throws IOException {
    return tree.storage.crashSafety.changing(
        false,
        () -> {
          try {
            T result = step.run();
            sequel.run();
            for (Entry entry : changed) {
              tree.keeper.changedIn(entry.directory());
            }
            return result;
          } finally { // A step that fails may have moved an entry there and back.
            for (Entry entry : changed) {
              tree.outside.changed(entry);
            }
          }
        });
  }
}
