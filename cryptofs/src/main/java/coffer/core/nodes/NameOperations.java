package coffer.core.nodes;

import coffer.core.content.Operation;
import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Storage;
import coffer.core.view.Listed;
import coffer.core.view.NameLock;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The operations on names, with POSIX's rules: keeps stored entries and nodes in step. */
public final class NameOperations extends Namespace {

  private final Storage storage;
  private final View view;
  private final EntryChanges changes;
  private final Creations creations;
  private final Directories directories;
  private final FileTree tree;
  private final DeletedFolders deletedFolders;
  private final NameLock lock;
  private final Consumer<DamageException> report;

  NameOperations(FileTree tree, Consumer<DamageException> report) {
    this.storage = tree.storage;
    this.view = tree.view;
    this.changes = new EntryChanges(tree);
    this.creations = new Creations(tree, changes);
    this.directories = view.directories;
    this.tree = tree;
    this.deletedFolders = tree.deletedFolders;
    this.lock = view.lock;
    this.report = report;
  }

  @Override
  public boolean takesOnlyText() {
    return storage.format.composesNames();
  }

  @Override
  public @Nullable Found lookup(Node parentNode, String name) throws IOException {
    Inode parent = (Inode) parentNode;
    tree.folder.poll();
    deletedFolders.poll();
    tree.outside.using(parent);
    lock.shared().lock();
    try {
      Existing existing = view.find(parent.directory(), name);
      Found found = found(parent, existing);
      if (existing == null || found == null) {
        tree.observer.absent(parent.directory(), name);
      } else {
        tree.spellings.found(existing.entry(), name);
      }
      return found;
    } finally {
      lock.shared().unlock();
    }
  }

  @Override
  public @Nullable Found lookupDamaged(Node parentNode, String name) throws IOException {
    Inode parent = (Inode) parentNode;
    lock.shared().lock();
    try {
      Existing existing = view.find(parent.directory(), name);
      if (existing == null || !directories.isDamaged(existing.entry())) {
        return null;
      }
      Inode node =
          tree.nodes.referenceDamaged(parent, existing.entry(), existing.payload().inode());
      return new Found(node, node.present(existing.payload()));
    } finally {
      lock.shared().unlock();
    }
  }

  @Override
  public @Nullable Found lookup(Node parentNode, Name name) throws IOException {
    Inode parent = (Inode) parentNode;
    lock.shared().lock();
    try {
      return found(parent, view.find(parent.directory(), (EntryName) name));
    } finally {
      lock.shared().unlock();
    }
  }

  @Override
  public List<Name> list(Node directoryNode) throws IOException {
    Inode directory = (Inode) directoryNode;
    tree.folder.poll();
    deletedFolders.poll();
    tree.outside.using(directory);
    try {
      return lock.sharing(
          () -> {
            List<Listed> shown = view.list(directory.directory(), report);
            tree.observer.listed(directory.directory(), shown);
            tree.nodes.expect(shown.size());
            List<Name> names = new ArrayList<>(shown.size());
            for (Listed listed : shown) {
              names.add(listed.name());
            }
            return names;
          });
    } catch (DamageException e) {
      storage.folders.requirePresent();
      Entry entry = directory.entry();
      if (directory.isRemoved() || (entry != null && Entries.at(entry) == null)) {
        return List.of(); // It was removed, here or elsewhere, under a program that is still in it.
      }
      throw e;
    }
  }

  @Override
  public Created createFile(Node parent, String name, int mode, Owner owner) throws IOException {
    return creations.file((Inode) parent, name, mode & Stat.PERMISSION_MASK, owner);
  }

  @Override
  public Created createNameless(Node parent, int mode, Owner owner) throws IOException {
    return creations.nameless((Inode) parent, mode & Stat.PERMISSION_MASK, owner);
  }

  @Override
  public Found createDirectory(Node parent, String name, int mode, Owner owner) throws IOException {
    return creations.directory((Inode) parent, name, mode & Stat.PERMISSION_MASK, owner);
  }

  @Override
  public Found createLink(Node parent, String name, byte[] target, Owner owner) throws IOException {
    return creations.symbolicLink((Inode) parent, name, target, owner);
  }

  /** No stored entry can be one. */
  @Override
  public Found createSpecial(Node parent, String name, int mode, Owner owner) throws IOException {
    throw new PosixException(Errno.EPERM);
  }

  @Override
  public Found link(Node node, Node parent, String name) throws IOException {
    return creations.hardLink((Inode) node, (Inode) parent, name);
  }

  @Override
  public void unlink(Node parentNode, String name) throws IOException {
    remove((Inode) parentNode, name, false);
  }

  @Override
  public void removeDirectory(Node parentNode, String name) throws IOException {
    remove((Inode) parentNode, name, true);
  }

  @Override
  public void rename(
      Node parentNode, String name, Node newParentNode, String newName, boolean replace)
      throws IOException {
    Inode parent = (Inode) parentNode;
    Inode newParent = (Inode) newParentNode;
    tree.requireWritable();
    lock.exclusively(
        () -> {
          Directory from = parent.directory();
          Existing source = view.require(from, name);
          Existing target = view.find(newParent.directory(), newName);
          if (target != null && !replace) {
            throw new PosixException(Errno.EEXIST);
          }
          if (target != null) {
            currentNode(target);
          }
          Inode named = tree.nodes.at(source.entry());
          Inode node = currentNode(source);
          if (named != null && node == null) {
            named.lostName = true;
          }
          if (node != null) {
            requireOutside(newParent, node);
          }
          tree.versions.moving(source.entry());
          try (var _ = tree.versions.around(from, newParent.directory())) {
            if (target == null) {
              tree.spellings.made(changes.move(source, from, name, newParent, newName), newName);
            } else if (!isOneFile(source, target)) {
              changes.moveOver(source, from, name, newParent, newName, target);
              tree.spellings.replaced(target.entry(), newName);
            }
          }
          return source;
        });
  }

  @Override
  public void exchange(Node parentNode, String name, Node otherParentNode, String otherName)
      throws IOException {
    Inode parent = (Inode) parentNode;
    Inode otherParent = (Inode) otherParentNode;
    tree.requireWritable();
    lock.exclusively(
        () -> {
          Existing one = view.require(parent.directory(), name);
          Existing other = view.require(otherParent.directory(), otherName);
          if (currentNode(one) instanceof Inode node) {
            requireOutside(otherParent, node);
          }
          if (currentNode(other) instanceof Inode node) {
            requireOutside(parent, node);
          }
          if (!isOneFile(one, other)) {
            tree.versions.moving(one.entry());
            tree.versions.moving(other.entry());
            try (var _ = tree.versions.around(parent.directory(), otherParent.directory())) {
              changes.exchange(parent, name, otherParent, otherName);
            }
          }
          return one;
        });
  }

  /** Runs with no name being made, moved or removed meanwhile. */
  public <T> T exclusively(Operation<T> operation) throws IOException {
    return lock.exclusively(operation);
  }

  private void remove(Inode parent, String name, boolean asDirectory) throws IOException {
    tree.requireWritable();
    lock.exclusively(
        () -> {
          Existing found = view.require(parent.directory(), name);
          currentNode(found);
          try (var _ = tree.versions.around(parent.directory())) {
            changes.remove(found, parent.directory(), name, asDirectory);
            tree.spellings.removed(found.entry(), name);
          }
          return found;
        });
  }

  private @Nullable Found found(Inode parent, @Nullable Existing existing) throws IOException {
    if (existing == null) {
      return null;
    }
    Entry entry = existing.entry();
    Inode known = currentNode(existing);
    if (entry.kind() != Kind.DIRECTORY) {
      if (entry.isFolder()) {
        tree.outside.using(parent, entry);
      }
      return reference(parent, entry, existing.payload(), null);
    }
    Stat seen = known == null ? null : known.version;
    Directory directory;
    if (known != null && seen != null && seen.isSameVersion(existing.payload())) {
      directory = known.directory();
    } else {
      directory = directories.of(entry);
      tree.observer.using(entry, directory);
    }
    if (!view.links.counts(entry, directory)) {
      return null;
    }
    Stat stat;
    try {
      stat = directories.stat(directory);
    } catch (DamageException _) {
      deletedFolders.refill(directory);
      stat = directories.stat(directory);
    }
    Found found = reference(parent, entry, stat, directory);
    Inode.of(found).version = existing.payload();
    return found;
  }

  /** An entry's node. One that stands for a version which sync has replaced loses its name here. */
  private @Nullable Inode currentNode(Existing existing) throws IOException {
    Inode node = tree.nodes.at(existing.entry());
    if (node != null && node.isSupersededBy(existing.payload())) {
      if (existing.payload().inode() == node.inode()) {
        tree.nodes.unfile(node);
      } else {
        var _ = tree.hardLinks.drop(node, existing.entry());
      }
      return null;
    }
    return node;
  }

  private Found reference(Inode parent, Entry entry, Stat stat, @Nullable Directory directory)
      throws IOException {
    while (true) {
      Inode node =
          directory != null
              ? tree.nodes.reference(parent, entry, stat.inode(), directory, List.of())
              : tree.hardLinks.reference(parent, entry, stat);
      Stat shown = directory != null ? node.present(stat) : node.presentFound(stat);
      if (shown != null) {
        return new Found(node, shown);
      }
      tree.nodes.unfile(node);
      tree.nodes.forget(node.id(), 1);
    }
  }

  private boolean isOneFile(Existing one, Existing other) throws IOException {
    return one.entry().payload().equals(other.entry().payload())
        || (one.payload().inode() == other.payload().inode()
            && tree.hardLinks.others(one.entry(), one.payload()).contains(other.entry()));
  }

  /** A directory moved into itself would be lost with all that it holds. */
  private static void requireOutside(Inode destination, Inode moved) throws PosixException {
    for (Inode at = destination; at.id() != NodeTable.ROOT_ID; at = at.parent()) {
      if (at.id() == moved.id()) {
        throw new PosixException(Errno.EINVAL);
      }
    }
  }
}
