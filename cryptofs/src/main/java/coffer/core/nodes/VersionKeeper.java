package coffer.core.nodes;

import coffer.core.content.OldBlockSink;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.fs.History.Cause;
import coffer.posix.Descriptor;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Told of each change, in time to keep the version before it. By default it does nothing. */
public interface VersionKeeper {
  VersionKeeper NONE = new VersionKeeper() {};

  /** Ends a change. */
  interface Scope extends AutoCloseable {
    @Override
    void close();
  }

  /** Entries of these directories are about to be made, moved or removed. */
  default Scope around(Directory... directories) {
    return () -> {};
  }

  /** A node is about to get other attributes. */
  default Scope around(Inode node) throws IOException {
    return () -> {};
  }

  default void made(Entry entry) {}

  default void moving(Entry entry) {}

  default void moved(Spot from, Spot to, Entry now) {}

  /** An entry is about to be removed or replaced. Its file lives on under the other names. */
  default void leaving(Entry entry, Spot at, Cause cause, List<Entry> others) throws IOException {}

  /** An entry is about to be removed, and is too damaged to keep anything of. */
  default void dropping(Spot at) {}

  /**
   * An open file is about to be changed, or emptied. Null unless blocks are still to be saved.
   *
   * @param tail if the change only appends, the plain bytes after the last whole block
   */
  default @Nullable OldBlockSink changing(
      Inode node, Descriptor backing, boolean emptying, @Nullable ByteBuffer tail) {
    return null;
  }

  /** The last handle that wrote a file is being closed. Needs the file's lock. */
  default void wrote(Inode node, OpenFile file) {}

  /** Whether a file that has been removed is still some version's. */
  default boolean needs(Stat removed) {
    return false;
  }

  /** Whether it has a link to this current file. False if it cannot tell. */
  default boolean hasLinkTo(Stat stored) {
    return false;
  }
}
