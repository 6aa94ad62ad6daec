package coffer.core.history;

import coffer.core.history.Event.Arrived;
import coffer.core.nodes.Inode;
import coffer.core.nodes.OpenFile;
import coffer.core.nodes.VersionKeeper.Scope;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.fs.Kind;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells this device's changes from those that came from outside, of which the history has no
 * version. It is told of this device's own, since they wipe out the traces of the others. None of
 * those calls fails a change.
 */
interface ChangeDetector {
  /** For a vault that is only read, and so never restored. */
  ChangeDetector NONE =
      _ -> {
        throw new IllegalStateException();
      };

  /** What has come from outside after some time. */
  interface Since {
    /** What was noted of a name before now, in that order. */
    List<Arrived> noted(Spot spot) throws IOException;

    List<Arrived> notedIn(String directory) throws IOException;

    /** A change that only the entry itself shows. */
    @Nullable Arrived changed(Spot spot, Entry entry) throws IOException;

    /** The names that should be in a directory, and are not. */
    List<Arrived> missing(String directory, List<Listed> shown) throws IOException;

    /** Whether a directory may have lost entries that this device never knew by name. */
    default boolean mayHaveLost(String directory) throws IOException {
      return false;
    }

    /** Whether it has passed over signs of a change that have another likely cause. */
    default boolean isUnsure() throws IOException {
      return false;
    }
  }

  /** The history is ready for notes. */
  default void start() {}

  Since since(long time) throws IOException;

  /** Entries of these directories are about to be made, moved or removed. */
  default Scope around(Directory... directories) {
    return () -> {};
  }

  /** A node is about to get other attributes. */
  default Scope around(Inode node) throws IOException {
    if (node.kind() == Kind.DIRECTORY) {
      return around(node.directory());
    }
    List<Entry> names = node.isRemoved() ? List.of() : node.names();
    names.forEach(this::touching);
    return () -> names.forEach(this::touched);
  }

  /** An entry is about to be renamed, or to get other attributes. */
  default void touching(Entry entry) {}

  default void touched(Entry entry) {}

  /** An entry is about to be removed or replaced, or emptied if {@code whole}, or else edited. */
  default void replacing(Entry entry, boolean whole) {}

  /** A file is being written until {@link #wrote}. */
  default void writing(Inode node) {}

  /** Needs the file's lock. */
  default void wrote(Inode node, OpenFile file) {}

  default void made(Entry entry) {}

  default void moved(Spot from, Spot to) {}

  default void removed(Spot spot) {}
}
