package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.ExtendedAttributes;
import coffer.posix.Stat;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps modes, modification times and extended attributes where no store can drop or change them.
 * By default there is none, and the stored files' own count.
 */
public interface AttributeKeeper {
  AttributeKeeper NONE = new AttributeKeeper() {};

  /** The mode to give a stored file or folder, with which its owner's sync client can carry it. */
  static int forStore(int mode, boolean directory) {
    return mode | (directory ? 0700 : 0400);
  }

  /** A file's set-id bits count only with the stored file's, since owners are not kept. */
  static Stat withMode(Stat stored, int mode) {
    int setId = stored.isDirectory() ? 0 : Stat.SET_USER_ID | Stat.SET_GROUP_ID;
    int shown = (stored.mode() & Stat.TYPE_MASK) | (mode & (~setId | stored.mode()));
    return shown == stored.mode()
        ? stored
        : stored.with(stored.inode(), shown, stored.links(), stored.size());
  }

  default boolean keepsAny() {
    return false;
  }

  /** A payload's attributes, with the mode and the time that programs see. */
  default Stat shown(Entry entry, @Nullable Inode node, Stat stored) {
    return stored;
  }

  default Stat shown(Directory directory, Stat stored) {
    return stored;
  }

  default ExtendedAttributes extended(Entry entry, @Nullable Inode node, Stat stored)
      throws IOException {
    return ExtendedAttributes.NONE;
  }

  default ExtendedAttributes extended(Directory directory) throws IOException {
    return ExtendedAttributes.NONE;
  }

  /** For a node that has just been made, or been given its first name. */
  default void made(Inode node, Stat stored, Metadata first) throws IOException {}

  /** For a node with a name, whose stored file has taken as much of the change as it can. */
  default void changed(Inode node, Stat stored, Metadata change) throws IOException {}

  /** An entry of this directory has been made, moved or removed. */
  default void changedIn(Directory directory) {}

  /** Whether a crash now would leave the node with the attributes that it has been given. */
  default boolean isDurable(Inode node) {
    return true;
  }
}
