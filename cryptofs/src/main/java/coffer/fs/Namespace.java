package coffer.fs;

import coffer.fs.Entries.Existing;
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
public final class Namespace {
  /** A new file, already open. */
  public record Created(Found found, FileHandle handle) {}

  private static final int LINK_MODE = 0644; // Of the backing file; a link itself has none.

  private final Storage storage;
  private final View view;
  private final Changes changes;
  private final Entries entries;
  private final Directories directories;
  private final NodeTable nodes;
  private final DeletedFolders deletedFolders;
  private final NameLock lock;
  private final Consumer<DamageException> report;

  Namespace(
      Storage storage,
      View view,
      NodeTable nodes,
      DeletedFolders deletedFolders,
      Consumer<DamageException> report) {
    this.storage = storage;
    this.view = view;
    this.changes = new Changes(view, nodes);
    this.entries = view.entries;
    this.directories = view.directories;
    this.nodes = nodes;
    this.deletedFolders = deletedFolders;
    this.lock = view.lock;
    this.report = report;
  }

  /** Whether another spelling of this name finds the same entry. */
  public static boolean hasOtherSpellings(String name) {
    return Names.spellings(name).size() > 1;
  }

  /** Whether a name has to be UTF-8, and any other gets EILSEQ. */
  public boolean takesOnlyText() {
    return storage.format.composesNames();
  }

  public @Nullable Found lookup(Node parent, String name) throws IOException {
    nodes.folder.poll();
    deletedFolders.poll();
    lock.shared().lock();
    try {
      Existing existing = view.find(parent.directory(), name);
      Found found = found(parent, existing);
      if (existing == null || found == null) {
        storage.witness.absent(parent.directory(), name);
      } else {
        nodes.spellings.found(existing.entry(), name);
      }
      return found;
    } finally {
      lock.shared().unlock();
    }
  }

  /**
   * Finds a directory that {@link #lookup} fails on, because its id or its folder is damaged. The
   * kernel removes only what it could look up. Null for any other name.
   */
  public @Nullable Found lookupDamaged(Node parent, String name) throws IOException {
    lock.shared().lock();
    try {
      Existing existing = view.find(parent.directory(), name);
      if (existing == null || !directories.isDamaged(existing.entry())) {
        return null;
      }
      Node node = nodes.referenceDamaged(parent, existing.entry(), existing.payload().inode());
      return new Found(node, node.present(existing.payload()));
    } finally {
      lock.shared().unlock();
    }
  }

  /** Looks up a name that {@link #list} gave; it may be gone by now. */
  public @Nullable Found lookup(Node parent, Name name) throws IOException {
    lock.shared().lock();
    try {
      return found(parent, view.find(parent.directory(), name));
    } finally {
      lock.shared().unlock();
    }
  }

  public List<Name> list(Node directory) throws IOException {
    nodes.folder.poll();
    deletedFolders.poll();
    try {
      return lock.sharing(
          () -> {
            List<Listed> shown = view.list(directory.directory(), report);
            storage.witness.listed(directory.directory(), shown);
            return shown.stream().map(Listed::name).toList();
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

  public Created createFile(Node parent, String name, int mode, Owner owner) throws IOException {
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
                storage.contents(FileKind.CONTENTS, backing, entry.payload()::path);
            contents.create(ByteBuffer.allocate(0));
            Stat stat = Permissions.assign(backing.place(), permissions, owner, entry.directory());
            Found found = referenceNew(parent, entry, stat, null);
            storage.witness.created(entry, contents);
            return new Created(found, found.node().adopt(backing, contents, stat));
          } catch (IOException | RuntimeException e) {
            backing.close();
            entry.payload().unlink();
            throw e;
          }
        });
  }

  public Found createDirectory(Node parent, String name, int mode, Owner owner) throws IOException {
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
            directories.link(entry, directory);
            view.outline.placed(directory.id(), entry);
            return referenceNew(parent, entry, stat, directory);
          } catch (IOException e) {
            directories.discard(directory);
            throw e;
          }
        });
  }

  public Found createLink(Node parent, String name, byte[] target, Owner owner) throws IOException {
    if (target.length > Node.MAX_LINK_SIZE) {
      throw new PosixException(Errno.ENAMETOOLONG);
    }
    return create(
        parent,
        name,
        Kind.LINK,
        entry -> {
          storage.createSealed(entry.payload(), FileKind.LINK_TARGET, target);
          storage.witness.created(entry);
          Stat stat = Permissions.assign(entry.payload(), LINK_MODE, owner, entry.directory());
          return referenceNew(parent, entry, stat, null);
        });
  }

  public void unlink(Node parent, String name) throws IOException {
    remove(parent, name, false);
  }

  public void removeDirectory(Node parent, String name) throws IOException {
    remove(parent, name, true);
  }

  /** Renames atomically. Without {@code replace}, fails with EEXIST if the new name is taken. */
  public void rename(Node parent, String name, Node newParent, String newName, boolean replace)
      throws IOException {
    nodes.requireWritable();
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
          Node node = currentNode(source);
          if (node != null) {
            requireOutside(newParent, node);
          }
          nodes.recorder.watch.touching(source.entry());
          try (var _ = nodes.recorder.watch.around(from, newParent.directory())) {
            if (target == null) {
              nodes.spellings.made(changes.move(source, from, name, newParent, newName), newName);
            } else if (!target.entry().payload().equals(source.entry().payload())) {
              changes.moveOver(source, from, name, newParent, newName, target);
              nodes.spellings.replaced(target.entry(), newName);
            }
          }
          return source;
        });
  }

  /** Runs with no name being made, moved or removed meanwhile. */
  <T> T exclusively(Operation<T> operation) throws IOException {
    return lock.exclusively(operation);
  }

  private void remove(Node parent, String name, boolean asDirectory) throws IOException {
    nodes.requireWritable();
    lock.exclusively(
        () -> {
          Existing found = view.require(parent.directory(), name);
          currentNode(found);
          try (var _ = nodes.recorder.watch.around(parent.directory())) {
            changes.remove(found, parent.directory(), name, asDirectory);
            nodes.spellings.removed(found.entry(), name);
          }
          return found;
        });
  }

  private interface Maker<T> {
    /** Writes the entry's payload, or fails and leaves none. */
    T make(Entry entry) throws IOException;
  }

  private <T> T create(Node parent, String name, Kind kind, Maker<T> maker) throws IOException {
    nodes.requireWritable();
    Directory directory = parent.directory();
    Entry entry = new Entry(directory, view.names.forNewEntry(directory, name), kind);
    Operation<T> make =
        () -> {
          Watch.Scope watched = nodes.recorder.watch.around(directory);
          entries.prepare(entry);
          try {
            T made = maker.make(entry);
            nodes.recorder.made(entry);
            nodes.spellings.created(entry, name);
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
          return storage.changing(true, make);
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
          return storage.changing(true, make);
        });
  }

  private @Nullable Found found(Node parent, @Nullable Existing existing) throws IOException {
    if (existing == null) {
      return null;
    }
    Entry entry = existing.entry();
    Node known = currentNode(existing);
    if (entry.kind() != Kind.DIRECTORY) {
      Stat stat = existing.payload();
      // A size from before an accepted write would have the next append overwrite it.
      if (known != null && known.mayLag) {
        stat = known.backingStat();
      }
      return reference(parent, entry, stat, null);
    }
    Stat seen = known == null ? null : known.version;
    Directory directory;
    if (known != null && seen != null && seen.isSameVersion(existing.payload())) {
      directory = known.directory();
    } else {
      directory = directories.of(entry);
      storage.witness.using(entry);
    }
    if (!view.outline.counts(entry, directory)) {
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
    found.node().version = existing.payload();
    return found;
  }

  /** An entry's node. One that stands for a version which sync has replaced loses its name here. */
  private @Nullable Node currentNode(Existing existing) throws IOException {
    Node node = nodes.at(existing.entry());
    if (node != null && node.isSupersededBy(existing.payload())) {
      nodes.unfile(node);
      return null;
    }
    return node;
  }

  /** A file deleted from outside may have left a node here, and its inode number to reuse. */
  private Found referenceNew(Node parent, Entry entry, Stat stat, @Nullable Directory directory)
      throws PosixException {
    Node stale = nodes.at(entry);
    if (stale != null) {
      nodes.unfile(stale);
    }
    return reference(parent, entry, stat, directory);
  }

  private Found reference(Node parent, Entry entry, Stat stat, @Nullable Directory directory)
      throws PosixException {
    Node node = nodes.reference(parent, entry, stat.inode(), directory);
    return new Found(node, node.present(stat));
  }

  /** A directory moved into itself would be lost with all that it holds. */
  private static void requireOutside(Node destination, Node moved) throws PosixException {
    for (Node at = destination; at.id() != NodeTable.ROOT_ID; at = at.parent()) {
      if (at.id() == moved.id()) {
        throw new PosixException(Errno.EINVAL);
      }
    }
  }
}
