package coffer.core.nodes;

import coffer.core.store.Entry;

/**
 * Looks out for changes from outside. It is told which entries are in use, and which changes are
 * this file system's own. By default it does nothing.
 */
public interface ChangeWatcher {
  ChangeWatcher NONE = new ChangeWatcher() {};

  /** A directory's entries are being looked at. */
  default void using(Inode directory) {}

  /** The same for a payload that lies in a folder of its own. */
  default void using(Inode directory, Entry entry) {}

  /** This entry is being made, written, moved or removed here. */
  default void changing(Entry entry) {}

  /** This node is getting other attributes here. */
  default void describing(Inode node) {}
}
