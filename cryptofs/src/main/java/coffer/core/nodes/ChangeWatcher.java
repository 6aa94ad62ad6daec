package coffer.core.nodes;

import coffer.core.store.Entry;

/**
 * Looks out for changes from outside. It is told which entries are in use, and which changes are
 * this file system's own. By default it does nothing.
 *
 * <p>It hears of a change afterwards, but before the lock is given up under which that was made:
 * the name lock if exclusive, else the node's monitor or, for a new entry, its directory's. So it
 * can wait for one that is under way, and need not guess how long that takes.
 */
public interface ChangeWatcher {
  ChangeWatcher NONE = new ChangeWatcher() {};

  /** A directory's entries are being looked at. */
  default void using(Inode directory) {}

  /** The same for a payload that lies in a folder of its own. */
  default void using(Inode directory, Entry entry) {}

  /** This entry has been made, written, moved or removed here. */
  default void changed(Entry entry) {}

  /** This node has got other attributes here. */
  default void described(Inode node) {}
}
