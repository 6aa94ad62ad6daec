package coffer.convert;

import coffer.fs.ExtendedAttributes;
import coffer.posix.Descriptor;
import coffer.posix.PinnedFile;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.NameBytes;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * An entry of a folder that is imported.
 *
 * @param vault the folder that is written to, which a mount can make appear anywhere
 */
record FolderEntry(PinnedFile file, Stat stat, Id id, Id vault) implements Original {
  /** The system gives one to every file, by where it is. */
  private static final String LABEL = "security.selinux";

  static FolderEntry of(PinnedFile file, Id vault) throws PosixException {
    Stat stat = file.stat();
    if ((stat.mode() & Stat.TYPE_MASK) == Stat.LINK) { // Some file systems give another size.
      stat = stat.with(stat.inode(), stat.mode(), stat.links(), file.readLink().length);
    }
    return new FolderEntry(file, stat, idOf(file, stat), vault);
  }

  static Id idOf(PinnedFile file, Stat stat) throws PosixException {
    return new Id(file.device(), stat.lastingInode());
  }

  @Override
  public List<Child> list() throws IOException {
    if (id.equals(vault)) {
      throw new IOException(Messages.get("source.ownFolder"));
    }
    return file.list().stream()
        .map(NameBytes::decode)
        .sorted()
        .map(name -> new Child(name, () -> child(name)))
        .toList();
  }

  @Override
  public Contents open() throws IOException {
    Descriptor opened = file.open();
    return new Contents() {
      @Override
      public void read(ByteBuffer buffer, long offset) throws IOException {
        opened.read(buffer, offset);
      }

      @Override
      public void close() {
        try {
          opened.close();
        } catch (PosixException _) {
          // Nothing was written through it.
        }
      }
    };
  }

  @Override
  public byte[] readLink() throws IOException {
    return file.readLink();
  }

  @Override
  public Map<String, byte[]> extendedAttributes() throws IOException {
    Map<String, byte[]> all = new TreeMap<>();
    for (byte[] bytes : file.attributeNames()) {
      String name = NameBytes.decode(bytes);
      all.put(
          name, name.startsWith(ExtendedAttributes.PREFIX) ? file.attribute(bytes) : new byte[0]);
    }
    all.remove(LABEL);
    return all;
  }

  @Override
  public void close() {
    file.close();
  }

  private FolderEntry child(String name) throws PosixException {
    PinnedFile child = file.child(NameBytes.encode(name));
    try {
      return of(child, vault);
    } catch (PosixException e) {
      child.close();
      throw e;
    }
  }
}
