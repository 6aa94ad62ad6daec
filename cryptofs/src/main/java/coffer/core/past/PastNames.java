package coffer.core.past;

import coffer.core.records.RecordedTree.Named;
import coffer.core.store.Names;
import coffer.fs.Found;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Namespace.Created;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds and lists the names of a past moment. */
final class PastNames extends Namespace {
  private static final class ListedName extends Name {
    final Named entry;

    ListedName(Named entry) {
      this.entry = entry;
    }

    @Override
    public String plain() {
      return entry.name();
    }
  }

  private final PastFileSystem fs;

  PastNames(PastFileSystem fs) {
    this.fs = fs;
  }

  @Override
  public boolean takesOnlyText() {
    return false;
  }

  @Override
  public @Nullable Found lookup(Node parent, String name) throws IOException {
    if (!Names.fits(name)) {
      throw new PosixException(Errno.ENAMETOOLONG);
    }
    String folder = ((PastNode) parent).folder();
    Named entry = fs.reader.ask(tree -> Optional.ofNullable(tree.find(folder, name))).orElse(null);
    return entry == null ? null : fs.reference((PastNode) parent, entry);
  }

  @Override
  public @Nullable Found lookupDamaged(Node parent, String name) {
    return null;
  }

  @Override
  public Found lookup(Node parent, Name name) throws IOException {
    return fs.reference((PastNode) parent, ((ListedName) name).entry);
  }

  @Override
  public List<Name> list(Node directory) throws IOException {
    String folder = ((PastNode) directory).folder();
    return fs.reader.ask(tree -> tree.list(folder)).values().stream()
        .<Name>map(ListedName::new)
        .toList();
  }

  @Override
  public Created createFile(Node parent, String name, int mode, Owner owner) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public Found createDirectory(Node parent, String name, int mode, Owner owner) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public Found createLink(Node parent, String name, byte[] target, Owner owner) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public Created createNameless(Node parent, int mode, Owner owner) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public Found createSpecial(Node parent, String name, int mode, Owner owner) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public Found link(Node node, Node parent, String name) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void exchange(Node parent, String name, Node otherParent, String otherName)
      throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void unlink(Node parent, String name) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void removeDirectory(Node parent, String name) throws IOException {
    throw PastNode.readOnly();
  }

  @Override
  public void rename(Node parent, String name, Node newParent, String newName, boolean replace)
      throws IOException {
    throw PastNode.readOnly();
  }
}
