package coffer.convert;

import coffer.core.content.Operation;
import coffer.posix.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/** An entry that is to be copied, from a vault or a folder. */
interface Original extends Closeable {
  /** The same for all of a file's names. */
  record Id(long device, long inode) {}

  /** One name in a folder, which may be gone by the time it is opened. */
  record Child(String name, Operation<Original> finder) {
    Original open() throws Source.Unreadable {
      return Source.read(finder);
    }
  }

  /** An open file. */
  interface Contents extends Closeable {
    /** Fills a direct buffer, unless the file ends first. */
    void read(ByteBuffer buffer, long offset) throws IOException;
  }

  /** As it was when it was found. */
  Stat stat();

  Id id();

  /** In the same order on every run. */
  List<Child> list() throws IOException;

  Contents open() throws IOException;

  byte[] readLink() throws IOException;

  /** By name, in order. A value may be left empty if no vault keeps such a name. */
  Map<String, byte[]> extendedAttributes() throws IOException;

  default int type() {
    return stat().mode() & Stat.TYPE_MASK;
  }

  default boolean hasOtherNames() {
    return !stat().isDirectory() && stat().links() > 1;
  }
}
