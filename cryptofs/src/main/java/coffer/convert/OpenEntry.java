package coffer.convert;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.fs.CryptoFileSystem;
import coffer.fs.ExtendedAttributes;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.Name;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An entry of a vault, and its attributes when it was found. Closing lets go of its node. */
record OpenEntry(CryptoFileSystem fs, Node node, Stat stat) implements Original {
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

  /** The same entry with its attributes as they are now. It takes no reference of its own. */
  OpenEntry refreshed() throws IOException {
    return new OpenEntry(fs, node, node.attributes());
  }

  /** For a folder that has its original's mode from an earlier run. */
  void makeWritable() throws IOException {
    if ((stat.mode() & OWNER_ALL) != OWNER_ALL) {
      node.setMode(stat.permissions() | OWNER_ALL);
    }
  }

  void undoMakeWritable() throws IOException {
    if ((stat.mode() & OWNER_ALL) != OWNER_ALL) {
      node.setMode(stat.permissions());
    }
  }

  @Override
  public Id id() {
    return new Id(0, stat.inode());
  }

  @Override
  public List<Child> list() throws IOException {
    return fs.namespace().list(node).stream()
        .sorted(Comparator.comparing(Name::plain))
        .map(name -> new Child(name.plain(), () -> listed(name)))
        .toList();
  }

  @Override
  public Contents open() throws IOException {
    FileHandle file = node.open(false, false);
    return new Contents() {
      @Override
      public void read(ByteBuffer buffer, long offset) throws IOException {
        buffer.put(file.read(offset, buffer.remaining()));
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  @Override
  public byte[] readLink() throws IOException {
    return node.readLink();
  }

  @Override
  public Map<String, byte[]> extendedAttributes() throws IOException {
    ExtendedAttributes kept = node.extendedAttributes();
    Map<String, byte[]> all = new TreeMap<>();
    kept.names().forEach(name -> all.put(name, Objects.requireNonNull(kept.get(name))));
    return all;
  }

  @Override
  public void close() throws IOException {
    fs.forget(node.id(), 1);
  }

  /** Finds this very spelling, where a folder holds two. */
  private OpenEntry listed(Name name) throws IOException {
    Found found = fs.namespace().lookup(node, name);
    if (found == null) {
      throw new PosixException(Errno.ENOENT);
    }
    return new OpenEntry(fs, found);
  }
}
