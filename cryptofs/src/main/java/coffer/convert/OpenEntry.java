package coffer.convert;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Found;
import coffer.fs.Node;
import coffer.posix.Stat;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An entry of either vault, and its attributes when it was found. Closing lets go of its node. */
record OpenEntry(CryptoFileSystem fs, Node node, Stat stat) implements Closeable {
  OpenEntry(CryptoFileSystem fs, Found found) {
    this(fs, found.node(), found.attributes());
  }

  static OpenEntry root(CryptoFileSystem fs) throws IOException {
    return new OpenEntry(fs, fs.root(), fs.root().attributes());
  }

  /** Finds any spelling of the name. */
  @Nullable OpenEntry child(String name) throws IOException {
    Found found = fs.namespace().lookup(node, name);
    return found == null ? null : new OpenEntry(fs, found);
  }

  /** For a folder that has its original's mode from an earlier run. */
  void makeWritable() throws IOException {
    if ((stat.mode() & OWNER_ALL) != OWNER_ALL) {
      node.setMode(stat.mode() | OWNER_ALL);
    }
  }

  boolean isLink() {
    return !stat.isDirectory() && !stat.isRegular();
  }

  @Override
  public void close() throws IOException {
    fs.forget(node.id(), 1);
  }
}
