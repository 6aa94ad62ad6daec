package coffer.core.nodes;

import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.view.CopyNames;
import coffer.core.view.Listed;
import coffer.core.view.NameLock;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.fs.Name;
import coffer.fs.Namespace;
import coffer.fs.Node;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The operations on names, with POSIX's rules: keeps stored entries and nodes in step. */
public final class NameOperations extends Namespace {
  private static final int LINK_MODE = 0644; // Of the backing file; a link itself has none.

  private final Storage storage;
  private final View view;
  private final EntryChanges changes;
  private final Entries entries;
  private final Directories directories;
  private final FileTree tree;
  private final DeletedFolders deletedFolders;
  private final NameLock lock;
  private final Consumer<DamageException> report;

  NameOperations(FileTree tree, Consumer<DamageException> report) {
    this.storage = tree.storage;
    this.view = tree.view;
    this.changes = new EntryChanges(tree);
    this.entries = view.entries;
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
    try {
      return lock.sharing(
          () -> {
            List<Listed> shown = view.list(directory.directory(), report);
            tree.observer.listed(directory.directory(), shown);
            return shown.stream().<Name>map(Listed::name).toList();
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
  public Created createFile(Node parentNode, String name, int mode, Owner owner)
      throws IOException {
    Inode parent = (Inode) parentNode;
    int permissions = mode & Stat.PERMISSION_MASK;
    return create(
        parent,
        name,
        Kind.FILE,
        entry -> {
          Descriptor backing = entry.payload().create(permissions);
          try {
            DescriptorReserve.requireOutside(backing);
            ContentFile contents =
                storage.contents(backing, tree.observer.verifier(backing), entry.payload()::path);
            contents.create(ByteBuffer.allocate(0));
            Stat stat = Permissions.assign(backing.place(), permissions, owner, entry.directory());
            Found found = referenceNew(parent, entry, stat, null);
            tree.observer.created(entry, contents);
            return new Created(found, Inode.of(found).adopt(backing, contents, stat));
          } catch (IOException | RuntimeException e) {
            backing.close();
            entry.payload().unlink();
            throw e;
          }
        });
  }

  @Override
  public Found createDirectory(Node parentNode, String name, int mode, Owner owner)
      throws IOException {
    Inode parent = (Inode) parentNode;
    int permissions = mode & Stat.PERMISSION_MASK;
    return create(
        parent,
        name,
        Kind.DIRECTORY,
        entry -> {
          Directory directory = directories.create(permissions);
          try {
            Stat stat =
                Permissions.assign(directory.place(), permissions, owner, entry.directory());
            tree.entries.link(entry, directory);
            return referenceNew(parent, entry, stat, directory);
          } catch (IOException e) {
            directories.discard(directory);
            throw e;
          }
        });
  }

  @Override
  public Found createLink(Node parentNode, String name, byte[] target, Owner owner)
      throws IOException {
    Inode parent = (Inode) parentNode;
    if (target.length > Inode.MAX_LINK_SIZE) {
      throw new PosixException(Errno.ENAMETOOLONG);
    }
    return create(
        parent,
        name,
        Kind.LINK,
        entry -> {
          storage.createSealed(entry.payload(), FileKind.LINK_TARGET, target);
          tree.observer.created(entry);
          Stat stat = Permissions.assign(entry.payload(), LINK_MODE, owner, entry.directory());
          return referenceNew(parent, entry, stat, null);
        });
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
            } else if (!target.entry().payload().equals(source.entry().payload())) {
              changes.moveOver(source, from, name, newParent, newName, target);
              tree.spellings.replaced(target.entry(), newName);
            }
          }
          return source;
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

  private interface Maker<T> {
    /** Writes the entry's payload, or fails and leaves none. */
    T make(Entry entry) throws IOException;
  }

  private <T> T create(Inode parent, String name, Kind kind, Maker<T> maker) throws IOException {
    tree.requireWritable();
    Directory directory = parent.directory();
    Entry entry = view.entries.plan(directory, name, kind);
    Operation<T> make =
        () -> {
          VersionKeeper.Scope watched = tree.versions.around(directory);
          entries.prepare(entry);
          try {
            T made = maker.make(entry);
            tree.versions.made(entry);
            tree.spellings.created(entry, name);
            return made;
          } catch (IOException e) {
            entries.tidy(entry);
            throw e;
          } finally {
            watched.close();
          }
        };
    lock.shared().lock();
    try {
      synchronized (parent) {
        if (!CopyNames.isDerived(name) && entries.find(directory, name) == null) {
          return storage.crashSafety.changing(true, make);
        }
      }
    } finally {
      lock.shared().unlock();
    }
    // The name is taken, unless by a copy that is gone or an entry that does not show.
    return lock.exclusively(
        () -> {
          if (view.find(directory, name) != null) {
            throw new PosixException(Errno.EEXIST);
          }
          changes.evict(directory, name);
          return storage.crashSafety.changing(true, make);
        });
  }

  private @Nullable Found found(Inode parent, @Nullable Existing existing) throws IOException {
    if (existing == null) {
      return null;
    }
    Entry entry = existing.entry();
    Inode known = currentNode(existing);
    if (entry.kind() != Kind.DIRECTORY) {
      return reference(parent, entry, existing.payload(), null);
    }
    Stat seen = known == null ? null : known.version;
    Directory directory;
    if (known != null && seen != null && seen.isSameVersion(existing.payload())) {
      directory = known.directory();
    } else {
      directory = directories.of(entry);
      tree.observer.using(entry);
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
      tree.nodes.unfile(node);
      return null;
    }
    return node;
  }

  /** A file deleted from outside may have left a node here, and its inode number to reuse. */
  private Found referenceNew(Inode parent, Entry entry, Stat stat, @Nullable Directory directory)
      throws IOException {
    Inode stale = tree.nodes.at(entry);
    if (stale != null) {
      tree.nodes.unfile(stale);
    }
    return reference(parent, entry, stat, directory);
  }

  private Found reference(Inode parent, Entry entry, Stat stat, @Nullable Directory directory)
      throws IOException {
    while (true) {
      Inode node = tree.nodes.reference(parent, entry, stat.inode(), directory);
      Stat shown = directory != null ? node.present(stat) : node.presentFound(stat);
      if (shown != null) {
        return new Found(node, shown);
      }
      tree.nodes.unfile(node);
      tree.nodes.forget(node.id(), 1);
    }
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
