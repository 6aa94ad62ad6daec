package coffer.core.nodes;

import coffer.core.content.Buffers;
import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.core.store.Directory;
import coffer.core.store.Drafts.Draft;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.view.CopyNames;
import coffer.core.view.Listed;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;

/**
 * Moves an open file to a new backing file, under a new header: a whole, durable copy and then one
 * rename, so a crash or a full disk leaves the old one as it was. Callers hold the file's lock
 * exclusively.
 */
final class Rewrites {
  private final Storage storage;
  private final View view;
  private final FileTree tree;

  Rewrites(FileTree tree) {
    this.storage = tree.storage;
    this.view = tree.view;
    this.tree = tree;
  }

  /** Makes a file fit to change, of which no more than {@code needed} bytes will be kept. */
  void beforeChange(Inode node, OpenFile file, long needed) throws IOException {
    if (!file.isIntact() || file.mayHaveMoved) {
      keepReachable(node, file, needed);
    }
    // Emptying a file gives it a new header anyway.
    if (needed > 0 && !file.contents.isCurrent()) {
      rewrite(node, file, needed);
    }
  }

  /**
   * Emptying a file in place reads its header. On a FUSE store that starts a download, which rclone
   * goes on to write over the emptied file.
   */
  void beforeEmptying(Inode node, OpenFile file) throws IOException {
    if (storage.backingStore.isRemote()) {
      Stat stat = file.backing.place().stat();
      if (stat.isOnFuseStore() && storage.geometry.blocks(stat.size()) > 1 && node.isInPlace()) {
        rewrite(node, file, 0);
      }
    }
  }

  /** A file that was removed while open may be an old version now, which must not change. */
  void leaveToHistory(Inode node, OpenFile file, long needed) throws IOException {
    if (!file.detached && node.isRemoved() && node.draft == null) {
      if (tree.versions.needs(file.backing.place().stat())) {
        rewrite(node, file, needed);
      }
      file.detached = true;
    }
  }

  /** If sync has replaced, deleted or overwritten the file, makes it a conflict copy. */
  void keepReachable(Inode node, OpenFile file, long needed) throws IOException {
    boolean intact = file.isIntact();
    file.mayHaveMoved = false;
    try {
      if (!intact || (!node.isInPlace() && !view.lock.exclusively(() -> followRename(node)))) {
        rewrite(node, file, needed);
      }
    } catch (IOException e) {
      file.mayHaveMoved = true;
      throw e;
    }
  }

  /** Some clients make a conflict copy by renaming our file, which can then just go on. */
  private boolean followRename(Inode node) throws IOException {
    Directory directory = directoryOf(node);
    if (directory.place().statIfExists() == null) {
      return false;
    }
    for (Listed listed : view.listings.all(directory, _ -> {})) {
      Stat payload = listed.entry().payload().statIfExists();
      if (listed.entry().kind() == Kind.FILE
          && payload != null
          && payload.inode() == node.inode()) {
        Inode other = tree.nodes.at(listed.entry());
        if (other == null || !other.isOpen()) {
          tree.nodes.place(node, node.parent(), listed.entry());
          return true;
        }
      }
    }
    return false;
  }

  private void rewrite(Inode node, OpenFile file, long needed) throws IOException {
    storage.folders.requirePresent();
    if (file.contents.edit != null) {
      file.contents.edit.leaveBase();
    }
    try (var _ = tree.versions.around(directoryOf(node));
        Draft draft = storage.drafts.create()) {
      ContentFile copy =
          storage.draft(draft.backing(), tree.observer.verifier(draft.backing()), node::storedPath);
      copy.create(ByteBuffer.allocate(0));
      boolean whole = copy(file, copy, Math.min(needed, file.contents.size()));
      draft.backing().sync(false);
      Operation<Inode> install =
          () -> {
            storage.crashSafety.claim(draft.backing().place());
            install(node, file, draft, whole);
            tree.observer.rewritten(file.contents, copy, node.isRemoved() ? null : node.entry());
            return node;
          };
      view.lock.exclusively(() -> storage.crashSafety.changing(false, install));
      file.restart(copy, whole);
    }
    storage.structure.changed();
  }

  private Inode install(Inode node, OpenFile file, Draft draft, boolean whole) throws IOException {
    synchronized (node) {
      boolean intact = file.isIntact();
      Permissions.copy(file.attributes(), draft.backing().place());
      tree.hardLinks.dropReplaced(node);
      Entry entry = node.entry();
      if (node.draft instanceof Place nameless) {
        node.moveOnto(draft.backing(), true, () -> renameOver(draft, nameless));
      } else if (node.isRemoved() || entry == null) {
        node.moveOnto(draft.backing(), /* sameFile= */ true, () -> node);
      } else if (intact && node.isInPlace()) {
        List<Entry> others = HardLinks.inPlace(node.others, node.inode());
        node.moveOnto(draft.backing(), true, () -> renameOver(draft, entry.payload()));
        relink(node, entry, others);
        node.names().forEach(tree.outside::changed);
      } else {
        tree.nodes.setOthers(node, List.of());
        tree.observer.named(node);
        Entry kept = node.moveOnto(draft.backing(), false, () -> file(node, entry, draft));
        view.conflicts.announce(
            kept,
            whole
                ? Messages.get("conflict.replacedWhileOpen")
                : Messages.get("conflict.overwrittenWhileOpen"));
      }
      return node;
    }
  }

  private static Place renameOver(Draft draft, Place place) throws IOException {
    draft.place().renameOver(place);
    return place;
  }

  /** A crash or a failure in between leaves a name with the old file, which has the same bytes. */
  private void relink(Inode node, Entry first, List<Entry> others) {
    for (Entry other : others) {
      Place second = storage.drafts.freePlace();
      try {
        first.payload().link(second);
        second.renameOver(other.payload());
      } catch (PosixException _) {
        var _ = tree.hardLinks.drop(node, other);
      }
    }
  }

  private Directory directoryOf(Inode node) throws PosixException {
    return node.entry() instanceof Entry entry ? entry.directory() : tree.root.directory();
  }

  /** Files a draft under a conflict's name: beside its original, or at the top if that is gone. */
  private Entry file(Inode node, Entry original, Draft draft) throws IOException {
    boolean shows = view.links.leadsTo(original.directory());
    Inode parent = shows ? node.parent() : tree.root;
    Directory directory = shows ? original.directory() : parent.directory();
    String name = CopyNames.derive(original.name().plain(), UUID.randomUUID().toString());
    Entry entry = view.entries.plan(directory, name, Kind.FILE);
    view.entries.put(draft.place(), entry);
    tree.nodes.place(node, parent, entry);
    return entry;
  }

  /** Returns false if it had to put zeros for blocks that sync has overwritten. */
  private boolean copy(OpenFile from, ContentFile to, long size) throws IOException {
    boolean intact = from.isIntact();
    int step = intact ? Buffers.MAX_REQUEST : storage.geometry.block;
    ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(size, step));
    boolean whole = true;
    while (to.size() < size) {
      long at = to.size();
      int length = (int) Math.min(step, size - at);
      if (intact ? fetch(from, at, length, buffer) : salvage(from, at, length, buffer)) {
        to.write(at, buffer.flip());
      } else if (intact) {
        return copy(from, to, size); // It was overwritten just now.
      } else {
        to.extend(at + length);
        whole = false;
      }
    }
    return whole;
  }

  private static boolean fetch(OpenFile from, long at, int length, ByteBuffer into)
      throws IOException {
    try {
      into.clear().put(from.read(at, length));
      return true;
    } catch (PosixException e) {
      if (e.errno() != Errno.ESTALE || from.isIntact()) {
        throw e;
      }
      return false;
    }
  }

  /** Only a block that was seen before can be known for the old version's. */
  private boolean salvage(OpenFile from, long at, int length, ByteBuffer into) throws IOException {
    if (!from.contents.isInMemory(at) && !from.contents.seen.hasSeen(at / storage.geometry.block)) {
      return false;
    }
    try {
      into.clear().put(from.contents.read(at, length));
      return true;
    } catch (DamageException _) {
      return false;
    }
  }
}
