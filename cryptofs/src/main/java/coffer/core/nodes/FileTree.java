package coffer.core.nodes;

import coffer.core.store.Directory;
import coffer.core.store.Storage;
import coffer.core.view.View;
import coffer.fs.Alert;
import coffer.fs.DamageException;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * A vault's files, by nodes and names: the parts of this package, and the features that they tell
 * of each change.
 */
public final class FileTree {
  public final Storage storage;
  public final View view;
  public final NodeTable nodes;
  public final boolean readOnly;
  public final Inode root;
  public final NameOperations namespace;
  public final ObservedEntries entries;
  public final DeletedFolders deletedFolders;
  public final HardLinks hardLinks;
  public final AttributeKeeper keeper;
  public final WriteGate writes = new WriteGate();

  /** Set at most once. */
  public volatile ChangeWatcher outside = ChangeWatcher.NONE;

  final NodeAttributes attributes;
  final TreeObserver observer;
  final VersionKeeper versions;
  final VaultFolder folder;
  final SpellingWarnings spellings;
  final Rewrites rewrites;

  /** What hangs on a tree. Each of them can do without the others. */
  public record Features(
      TreeObserver observer,
      VersionKeeper versions,
      DeletedFolders.Memory memory,
      AttributeKeeper keeper,
      LinkIndex links) {}

  public FileTree(
      Path path,
      Storage storage,
      View view,
      NodeTable nodes,
      Features features,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException {
    this.storage = storage;
    this.view = view;
    this.nodes = nodes;
    this.readOnly = readOnly;
    observer = features.observer;
    versions = features.versions;
    keeper = features.keeper;
    attributes = new NodeAttributes(this, keeper);
    hardLinks = new HardLinks(this, features.links);
    Directory top = view.directories.root();
    folder = new VaultFolder(path, storage, top);
    spellings = new SpellingWarnings(storage.format.composesNames(), report);
    entries = new ObservedEntries(this);
    root = nodes.addRoot(this, top, view.directories.stat(top).inode());
    rewrites = new Rewrites(this);
    deletedFolders = new DeletedFolders(this, features.memory, report);
    namespace = new NameOperations(this, report);
  }

  public void requireWritable() throws PosixException {
    if (readOnly) {
      throw new PosixException(Errno.EROFS);
    }
    folder.requireWritable();
    if (!storage.format.cryptor().canWrite()) {
      throw storage.membership.refusal();
    }
  }

  /** Those alerts that concern no entry, and are no difference from the journal. */
  public List<Alert> ofState() {
    return folder.alert().map(List::of).orElseGet(storage.membership::alerts);
  }

  public void rescan() {
    folder.look();
    view.rescan();
    deletedFolders.forget();
    observer.rescan();
  }

  public void sync(Inode directory) throws IOException {
    try {
      directory.directory().place().syncFolder();
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT); // A removed directory has nothing left to keep.
    }
    storage.structure.sync();
    syncAttributes(directory);
  }

  void syncAttributes(Inode node) throws IOException {
    if (!keeper.isDurable(node)) {
      storage.crashSafety.checkpoint();
    }
  }
}
