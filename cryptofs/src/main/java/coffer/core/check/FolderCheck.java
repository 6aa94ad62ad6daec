package coffer.core.check;

import coffer.core.content.Step;
import coffer.core.nodes.ConflictOrigins;
import coffer.core.nodes.DeletedFolders;
import coffer.core.nodes.FileTree;
import coffer.core.store.BlockScan;
import coffer.core.store.BlockScan.Loss;
import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.core.store.StoredNames;
import coffer.core.view.Listed;
import coffer.core.view.Reached;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One look at a directory: authenticates its names, links and ids, and lists what is below it. */
final class FolderCheck {
  /** One that is left for {@link FileChecks}. */
  record File(String path, Entry entry) {}

  final List<Finding> troubles = new ArrayList<>();
  final List<Finding> conflicts = new ArrayList<>();
  final List<Reached> folders = new ArrayList<>();
  final List<File> files = new ArrayList<>();
  int links;

  private final FileTree tree;
  private final Storage storage;
  private final View view;
  private final Reached at;
  private final DeletedFolders deleted;
  private boolean metDeletedFolder;

  private FolderCheck(FileTree tree, Reached at) {
    this.tree = tree;
    this.storage = tree.storage;
    this.view = tree.view;
    this.at = at;
    this.deleted = tree.deletedFolders;
  }

  /**
   * Half of a change can look like damage or a deletion, so a second look holds all changes off.
   */
  static FolderCheck of(FileTree tree, Reached at) throws IOException {
    FolderCheck first = new FolderCheck(tree, at).look();
    return first.troubles.isEmpty() && !first.metDeletedFolder
        ? first
        : tree.namespace.exclusively(() -> new FolderCheck(tree, at).look());
  }

  /** The entries at a place whose name cannot be read. Their contents do not depend on it. */
  static List<Entry> nameless(Directory directory, Place place) throws IOException {
    EntryName name = EntryName.lost(place.name());
    if (!place.stat().isDirectory()) {
      return List.of(new Entry(directory, name, Kind.FILE, place, place));
    }
    List<Entry> found = new ArrayList<>();
    for (String file : place.list()) {
      Kind kind = StoredNames.payloadKind(file);
      if (kind != null) {
        found.add(new Entry(directory, name, kind, place, place.resolve(file)));
      }
    }
    return found;
  }

  static boolean isGone(IOException e) {
    return e instanceof PosixException posix
        && List.of(Errno.ENOENT, Errno.ENOTDIR, Errno.ESTALE).contains(posix.errno());
  }

  private FolderCheck look() throws IOException {
    Directory directory = at.directory();
    List<DamageException> unnamed = new ArrayList<>();
    try {
      // A change of an entry's kind goes by way of what looks like a conflict copy.
      for (Listed listed : view.lock.sharing(() -> view.list(directory, unnamed::add))) {
        if (hasLostName(listed.entry())) {
          checkNameless(listed.entry());
        } else {
          String path = at.pathOf(listed.name().plain());
          if (listed.isCopy()) {
            String origins = ConflictOrigins.of(tree, listed.entry()).words();
            conflicts.add(Finding.conflictCopy(path, listed.entry(), origins));
          }
          check(path, listed.entry());
        }
      }
      for (DamageException name : unnamed) {
        Place place = storage.vault.place().resolve(name.storedPath());
        attempt(
            at.path() + "/?", place, () -> nameless(directory, place).forEach(this::checkNameless));
      }
      for (Place folder : directory.places()) {
        Place backup = folder.resolve(Directories.ID_BACKUP);
        attempt(at.path(), backup, () -> checkIdBackup(backup));
      }
    } catch (DamageException _) {
      // It was there when its holder was looked at, so it has been removed since.
      storage.folders.requirePresent();
    } catch (PosixException e) {
      note(at.path(), directory.place(), e);
    }
    return this;
  }

  /** A long name is remembered once read, so its file may have been damaged since. */
  private boolean hasLostName(Entry entry) throws IOException {
    String encrypted = entry.name().unshortened;
    if (encrypted == null || entry.isMarked()) {
      return entry.name().isUnknown();
    }
    for (Place folder : entry.directory().places()) {
      Place file = folder.resolve(entry.name().stored).resolve(Names.LONG_NAME_FILE);
      if (view.names.readLongName(file).equals(encrypted)) {
        return false;
      }
    }
    return entry.payload().statIfExists() != null;
  }

  private void checkNameless(Entry entry) {
    troubles.add(new Finding.DamagedName(at.path(), entry));
    check(at.path() + "/?", entry);
  }

  private void check(String path, Entry entry) {
    switch (entry.kind()) {
      case FILE -> files.add(new File(path, entry));
      case LINK -> attempt(path, entry.payload(), () -> checkLink(path, entry));
      case DIRECTORY -> attempt(path, entry.payload(), () -> follow(path, entry));
    }
  }

  private void checkLink(String path, Entry entry) throws IOException {
    links++;
    Loss loss = scan(entry.payload(), FileKind.LINK_TARGET);
    if (!loss.isNone()) {
      damaged(path, entry, loss);
    }
  }

  private void follow(String path, Entry entry) throws IOException {
    Directory directory;
    try {
      if (!entry.payload().stat().isRegular()) {
        throw new DamageException(entry.payload().path(), Messages.get("check.notFile"));
      }
      directory = view.directories.of(entry);
    } catch (DamageException _) {
      damaged(path, entry, scan(entry.payload(), FileKind.DIRECTORY_ID));
      return;
    }
    try {
      view.directories.stat(directory);
      folders.add(new Reached(path, directory));
    } catch (DamageException _) {
      if (deleted.wasEmptied(directory)) {
        metDeletedFolder = true;
        conflicts.add(Finding.deletedInUse(path, directory));
      } else {
        troubles.add(new Finding.MissingFolder(path, directory));
      }
    }
  }

  private void checkIdBackup(Place backup) throws IOException {
    Loss loss = scan(backup, FileKind.DIRECTORY_ID);
    if (loss.lacksKey()) {
      troubles.add(Finding.unknownKey(at.path(), backup));
    } else if (!loss.isNone()) {
      troubles.add(new Finding.DamagedIdBackup(at.path(), at.directory(), backup));
    }
  }

  private void damaged(String path, Entry entry, Loss loss) {
    troubles.add(
        loss.lacksKey()
            ? Finding.unknownKey(path, entry.payload())
            : new Finding.DamagedEntry(path, entry, loss));
  }

  private Loss scan(Place payload, FileKind kind) throws IOException {
    return BlockScan.whole(storage, payload, kind, (_, _) -> {});
  }

  private void attempt(String path, Place stored, Step step) {
    try {
      step.run();
    } catch (IOException e) {
      note(path, stored, e);
    }
  }

  private void note(String path, Place stored, IOException e) {
    if (!isGone(e)) {
      troubles.add(Finding.unreadable(path, stored, e));
    }
  }
}
