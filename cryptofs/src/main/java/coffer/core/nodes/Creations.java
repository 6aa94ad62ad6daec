package coffer.core.nodes;

import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.core.store.Directory;
import coffer.core.store.Drafts.Draft;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.view.CopyNames;
import coffer.core.view.View;
import coffer.fs.FileHandle;
import coffer.fs.Found;
import coffer.fs.Kind;
import coffer.fs.Namespace.Created;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Owner;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes new entries, and their nodes. */
final class Creations {
  private static final int LINK_MODE = 0644; // Of the backing file; a link itself has none.

  private interface Maker<T> {
    /** Writes the entry's payload, or fails and leaves none. */
    T make(Entry entry) throws IOException;
  }

  private final FileTree tree;
  private final Storage storage;
  private final View view;
  private final EntryChanges changes;

  Creations(FileTree tree, EntryChanges changes) {
    this.tree = tree;
    this.storage = tree.storage;
    this.view = tree.view;
    this.changes = changes;
  }

  Created file(Inode parent, String name, int mode, Owner owner) throws IOException {
    int stored = tree.attributes.forStore(mode, Kind.FILE);
    return create(
        parent,
        name,
        Kind.FILE,
        entry -> {
          Descriptor backing = entry.payload().create(stored);
          try {
            ContentFile contents = begin(backing, entry.payload());
            Stat stat = Permissions.assign(backing.place(), stored, owner, entry.directory());
            Inode node = referenceNew(parent, entry, stat, null);
            tree.observer.created(entry, contents);
            FileHandle handle = node.adopt(backing, contents, stat);
            return new Created(described(node, stat, new Metadata(mode, null, null)), handle);
          } catch (IOException | RuntimeException e) {
            backing.close();
            entry.payload().unlink();
            throw e;
          }
        });
  }

  /** It is a draft until it gets a name, so that a crash leaves nothing of it. */
  Created nameless(Inode parent, int mode, Owner owner) throws IOException {
    tree.requireWritable();
    Draft draft = storage.drafts.create();
    try {
      ContentFile contents = begin(draft.backing(), draft.place());
      int stored = tree.attributes.forStore(mode, Kind.FILE);
      Stat stat = Permissions.assign(draft.backing().place(), stored, owner, parent.directory());
      Inode node = tree.nodes.referenceNameless(tree, stat.inode());
      node.unnamed = tree.keeper.keepsAny() ? new Metadata(mode, null, null) : Metadata.NOTHING;
      FileHandle handle = node.adoptNameless(draft, contents, stat);
      return new Created(new Found(node, node.present(stat)), handle);
    } catch (IOException | RuntimeException e) {
      draft.close();
      throw e;
    }
  }

  Found directory(Inode parent, String name, int mode, Owner owner) throws IOException {
    int stored = tree.attributes.forStore(mode, Kind.DIRECTORY);
    return create(
        parent,
        name,
        Kind.DIRECTORY,
        entry -> {
          Directory directory = view.directories.create(stored);
          Stat stat;
          try {
            stat = Permissions.assign(directory.place(), stored, owner, entry.directory());
            tree.entries.link(entry, directory);
          } catch (IOException e) {
            view.directories.discard(directory);
            throw e;
          }
          int inherited =
              mode | (tree.keeper.shown(entry.directory(), stat).mode() & Stat.SET_GROUP_ID);
          Inode node = referenceNew(parent, entry, stat, directory);
          return described(node, stat, new Metadata(inherited, null, null));
        });
  }

  Found symbolicLink(Inode parent, String name, byte[] target, Owner owner) throws IOException {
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
          Inode node = referenceNew(parent, entry, stat, null);
          return described(node, stat, new Metadata(LINK_MODE, null, null));
        });
  }

  Found hardLink(Inode node, Inode parent, String name) throws IOException {
    if (node.kind() == Kind.DIRECTORY) {
      throw new PosixException(Errno.EPERM);
    }
    Maker<Found> maker =
        entry -> {
          unfileStale(entry);
          if (node.draft instanceof Place draft) {
            giveFirstName(node, draft, parent, entry);
          } else {
            giveAnotherName(node, parent, entry);
          }
          tree.nodes.referenceAgain(node);
          return new Found(node, node.attributes());
        };
    return view.lock.exclusively(
        () -> {
          synchronized (node) {
            return create(parent, name, node.kind(), maker);
          }
        });
  }

  private void giveFirstName(Inode node, Place draft, Inode parent, Entry entry)
      throws IOException {
    Stat stored = node.backingStat();
    tree.observer.claiming(draft);
    draft.renameTo(entry.payload());
    Metadata had = node.unnamed;
    tree.nodes.place(node, parent, entry);
    node.markNamed();
    tree.observer.created(entry, Objects.requireNonNull(node.file).contents);
    tree.keeper.made(node, stored, had);
  }

  private void giveAnotherName(Inode node, Inode parent, Entry entry) throws IOException {
    if (node.isRemoved()) {
      throw new PosixException(Errno.ENOENT);
    }
    Stat stored = node.backingStat();
    tree.hardLinks.review(node, stored);
    if (!node.isInPlace() || !(node.entry() instanceof Entry source)) {
      throw new PosixException(Errno.ESTALE);
    }
    if (stored.isOnFuseStore()) { // Its two names would have two numbers.
      throw new PosixException(Errno.EPERM);
    }
    changes.barrier.secureLink(source, parent, entry);
    TreeObserver.Sequel sequel = tree.observer.linking(source, entry);
    tree.versions.moving(source);
    tree.hardLinks.index.linking(source, entry, stored);
    try {
      source.payload().link(entry.payload());
    } catch (PosixException e) {
      boolean unable = e.errno() == Errno.EOPNOTSUPP || e.errno() == Errno.ENOSYS;
      throw unable ? new PosixException(Errno.EPERM) : e;
    }
    tree.nodes.addName(node, entry);
    HardLinks.noted(node, entry.payload().stat());
    node.linkedAt = System.nanoTime();
    sequel.run();
  }

  private ContentFile begin(Descriptor backing, Place place) throws IOException {
    DescriptorReserve.requireOutside(backing);
    ContentFile contents = storage.contents(backing, tree.observer.verifier(backing), place::path);
    contents.create(ByteBuffer.allocate(0));
    return contents;
  }

  private Found described(Inode node, Stat stored, Metadata first) throws IOException {
    tree.keeper.made(node, stored, first);
    return new Found(node, node.present(stored));
  }

  private Inode referenceNew(Inode parent, Entry entry, Stat stat, @Nullable Directory directory)
      throws IOException {
    unfileStale(entry);
    Inode node = tree.nodes.reference(parent, entry, stat.inode(), directory, List.of());
    node.knownSize = directory == null ? storage.geometry.size(stat.size()) : -1;
    return node;
  }

  /** A file deleted from outside may have left a node here, and its inode number to reuse. */
  private void unfileStale(Entry entry) {
    if (tree.nodes.at(entry) instanceof Inode stale) {
      var _ = tree.hardLinks.drop(stale, entry);
    }
  }

  private <T> T create(Inode parent, String name, Kind kind, Maker<T> maker) throws IOException {
    tree.requireWritable();
    Directory directory = parent.directory();
    Entry entry = view.entries.plan(directory, name, kind);
    Operation<T> make =
        () -> {
          VersionKeeper.Scope watched = tree.versions.around(directory);
          view.entries.prepare(entry);
          try {
            T made = maker.make(entry);
            tree.keeper.changedIn(directory);
            tree.versions.made(entry);
            tree.spellings.created(entry, name);
            return made;
          } catch (IOException e) {
            view.entries.tidy(entry);
            throw e;
          } finally {
            tree.outside.changed(entry);
            watched.close();
          }
        };
    view.lock.shared().lock();
    try {
      synchronized (parent) {
        if (!CopyNames.isDerived(name) && view.entries.find(directory, name) == null) {
          return storage.crashSafety.changing(true, make);
        }
      }
    } finally {
      view.lock.shared().unlock();
    }
    // The name is taken, unless by a copy that is gone or an entry that does not show.
    return view.lock.exclusively(
        () -> {
          if (view.find(directory, name) != null) {
            throw new PosixException(Errno.EEXIST);
          }
          changes.conflicts.evict(directory, name);
          return storage.crashSafety.changing(true, make);
        });
  }
}
