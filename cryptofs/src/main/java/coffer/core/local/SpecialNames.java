package coffer.core.local;

import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NameOperations;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Permissions;
import coffer.core.view.Spot;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stored entries, with this device's FIFOs and sockets among them. If sync brings an entry of
 * the same name, that one shows.
 */
public final class SpecialNames extends Namespace implements AutoCloseable {
  private static final class Listed extends Name {
    private final String plain;

    Listed(String plain) {
      this.plain = plain;
    }

    @Override
    public String plain() {
      return plain;
    }
  }

  private final FileTree tree;
  private final NameOperations stored;
  private final SpecialTable table;

  /** Takes the folder of this device's state. */
  public SpecialNames(FileTree tree, Path state) throws IOException {
    this.tree = tree;
    this.stored = tree.namespace;
    this.table = new SpecialTable(tree, state);
  }

  public static boolean owns(long id) {
    return id >= SpecialNode.FIRST_ID;
  }

  public Node node(long id) throws PosixException {
    if (table.withId(id) instanceof SpecialNode node) {
      return node;
    }
    throw new PosixException(Errno.ESTALE);
  }

  public void forget(long id, long count) {
    table.forget(id, count);
  }

  @Override
  public boolean takesOnlyText() {
    return stored.takesOnlyText();
  }

  @Override
  public @Nullable Found lookup(Node parent, String name) throws IOException {
    Found found = stored.lookup(parent, name);
    return found != null ? found : find(parent, name);
  }

  @Override
  public @Nullable Found lookupDamaged(Node parent, String name) throws IOException {
    return stored.lookupDamaged(parent, name);
  }

  @Override
  public @Nullable Found lookup(Node parent, Name name) throws IOException {
    return name instanceof Listed ? find(parent, name.plain()) : stored.lookup(parent, name);
  }

  @Override
  public List<Name> list(Node directory) throws IOException {
    List<Name> names = stored.list(directory);
    if (table.isEmpty()) {
      return names;
    }
    List<Name> all = new ArrayList<>(names);
    for (String name : table.namesIn(idOf(directory))) {
      if (shown(directory, name) != null) {
        all.add(new Listed(name));
      }
    }
    return all;
  }

  @Override
  public Created createFile(Node parent, String name, int mode, Owner owner) throws IOException {
    requireNone(parent, name);
    return stored.createFile(parent, name, mode, owner);
  }

  @Override
  public Created createNameless(Node parent, int mode, Owner owner) throws IOException {
    return stored.createNameless(parent, mode, owner);
  }

  @Override
  public Found createDirectory(Node parent, String name, int mode, Owner owner) throws IOException {
    requireNone(parent, name);
    return stored.createDirectory(parent, name, mode, owner);
  }

  @Override
  public Found createLink(Node parent, String name, byte[] target, Owner owner) throws IOException {
    requireNone(parent, name);
    return stored.createLink(parent, name, target, owner);
  }

  @Override
  public Found createSpecial(Node parent, String name, int mode, Owner owner) throws IOException {
    int type = mode & Stat.TYPE_MASK;
    if (type != Stat.FIFO && type != Stat.SOCKET) {
      throw new PosixException(Errno.EPERM);
    }
    Stat around = parent.attributes();
    Owner its =
        (around.mode() & Stat.SET_GROUP_ID) != 0 ? new Owner(owner.uid(), around.gid()) : owner;
    Timestamp now = SpecialNode.now();
    SpecialNode node =
        stored.exclusively(
            () ->
                table.make(
                    new SpecialNode.State(List.of(free(parent, name)), mode, its, now, now, now)));
    touch(parent);
    return table.reference(node);
  }

  @Override
  public Found link(Node node, Node parent, String name) throws IOException {
    if (!(node instanceof SpecialNode special)) {
      requireNone(parent, name);
      return stored.link(node, parent, name);
    }
    stored.exclusively(
        () -> {
          table.rename(special, null, free(parent, name));
          return special;
        });
    touch(parent);
    return table.reference(special);
  }

  @Override
  public void unlink(Node parent, String name) throws IOException {
    if (shown(parent, name) instanceof SpecialNode node) {
      table.rename(node, spot(parent, name), null);
      touch(parent);
    } else {
      stored.unlink(parent, name);
      dropHidden(parent, name);
    }
  }

  @Override
  public void removeDirectory(Node parent, String name) throws IOException {
    if (shown(parent, name) != null) {
      throw new PosixException(Errno.ENOTDIR);
    }
    requireNoneIn(parent, name);
    stored.removeDirectory(parent, name);
    dropHidden(parent, name);
  }

  @Override
  public void rename(Node parent, String name, Node newParent, String newName, boolean replace)
      throws IOException {
    SpecialNode source = shown(parent, name);
    SpecialNode target = shown(newParent, newName);
    if (target != null && !replace) {
      throw new PosixException(Errno.EEXIST);
    }
    if (source == null) {
      if (target != null && isDirectory(entry(parent, name))) {
        throw new PosixException(Errno.ENOTDIR);
      }
      requireNoneIn(newParent, newName);
      stored.rename(parent, name, newParent, newName, replace);
      dropHidden(newParent, newName);
      dropHidden(parent, name);
    } else if (!source.equals(target)) {
      if (target == null && entry(newParent, newName) != null) {
        if (!replace) {
          throw new PosixException(Errno.EEXIST);
        }
        stored.unlink(newParent, newName);
      }
      dropHidden(newParent, newName);
      table.rename(source, spot(parent, name), free(newParent, newName));
      touch(parent);
      touch(newParent);
    }
  }

  @Override
  public void exchange(Node parent, String name, Node otherParent, String otherName)
      throws IOException {
    SpecialNode one = shown(parent, name);
    SpecialNode other = shown(otherParent, otherName);
    if (one == null && other == null) {
      stored.exchange(parent, name, otherParent, otherName);
    } else if (one == null) {
      exchange(otherParent, otherName, parent, name);
    } else if (!one.equals(other)) {
      if (other == null) {
        stored.rename(otherParent, otherName, parent, name, false);
      } else {
        table.rename(other, spot(otherParent, otherName), spot(parent, name));
      }
      table.rename(one, spot(parent, name), spot(otherParent, otherName));
      touch(parent);
      touch(otherParent);
    }
  }

  @Override
  public void close() {
    table.close();
  }

  private @Nullable Found find(Node parent, String name) throws IOException {
    return !table.isEmpty() && table.at(spot(parent, name)) instanceof SpecialNode node
        ? table.reference(node)
        : null;
  }

  private @Nullable SpecialNode shown(Node parent, String name) throws IOException {
    SpecialNode node = table.isEmpty() ? null : table.at(spot(parent, name));
    return node != null && entry(parent, name) == null ? node : null;
  }

  /** One that a stored entry has hidden must not come out when a program frees that name. */
  private void dropHidden(Node parent, String name) throws IOException {
    if (!table.isEmpty() && table.at(spot(parent, name)) instanceof SpecialNode node) {
      table.rename(node, spot(parent, name), null);
    }
  }

  private void requireNone(Node parent, String name) throws IOException {
    if (shown(parent, name) != null) {
      throw new PosixException(Errno.EEXIST);
    }
  }

  private void requireNoneIn(Node parent, String name) throws IOException {
    if (!table.isEmpty()
        && entry(parent, name) instanceof Existing found
        && isDirectory(found)
        && !tree.view.directories.isDamaged(found.entry())
        && !table.namesIn(tree.view.directories.of(found.entry()).id()).isEmpty()) {
      throw new PosixException(Errno.ENOTEMPTY);
    }
  }

  /** Fails unless an entry could be made there. */
  private Spot free(Node parent, String name) throws IOException {
    String plain = tree.view.names.forNewEntry(((Inode) parent).directory(), name).plain();
    if (entry(parent, name) != null || table.at(spot(parent, name)) != null) {
      throw new PosixException(Errno.EEXIST);
    }
    return spot(parent, plain);
  }

  private @Nullable Existing entry(Node parent, String name) throws IOException {
    return tree.view
        .lock
        .sharing(() -> Optional.ofNullable(tree.view.find(((Inode) parent).directory(), name)))
        .orElse(null);
  }

  private static boolean isDirectory(@Nullable Existing found) {
    return found != null && found.entry().kind() == Kind.DIRECTORY;
  }

  private static void touch(Node directory) throws IOException {
    Permissions.ifSupported(() -> directory.setTimes(Timestamp.KEEP, Timestamp.NOW));
  }

  private static Spot spot(Node parent, String name) throws PosixException {
    return new Spot(idOf(parent), name);
  }

  private static String idOf(Node directory) throws PosixException {
    return ((Inode) directory).directory().id();
  }
}
