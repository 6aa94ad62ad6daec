package coffer.core.store;

import static coffer.core.store.Permissions.OWNER_ALL;
import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Directory ids, and the folders under {@code d/} that they lead to. */
public final class Directories {
  public static final String DATA = "d";

  /** Holds the directory's own id, so that an orphaned folder's names can still be decrypted. */
  public static final String ID_BACKUP = "dirid.c9r";

  private static final int MAX_ID_SIZE = 1000;
  private static final int CACHED = 2048;

  private final Storage storage;

  private final RecentCache<String, Directory> byId = new RecentCache<>(CACHED);

  public Directories(Storage storage) {
    this.storage = storage;
  }

  public Directory root() {
    return withId(Directory.ROOT_ID);
  }

  /** The directory that an entry of that kind leads to. */
  public Directory of(Entry entry) throws IOException {
    return at(entry.payload());
  }

  /** The directory whose id is in this file. */
  public Directory at(Place payload) throws IOException {
    byte[] id =
        storage.format.sealsDirectoryIds()
            ? storage.readSealed(payload, FileKind.DIRECTORY_ID, MAX_ID_SIZE)
            : storage.readClear(payload, MAX_ID_SIZE);
    if (id.length == 0) { // That is the root's id.
      throw new DamageException(payload.path(), Messages.get("folder.emptyId"));
    }
    return withId(new String(id, UTF_8));
  }

  public Stat stat(Directory directory) throws IOException {
    Stat stat = directory.place().statIfExists();
    if (stat == null) {
      storage.folders.forget(); // A client may have just renamed it.
      stat = directory.place().statIfExists();
    }
    if (stat == null || !stat.isDirectory()) {
      throw new DamageException(directory.place().path(), Messages.get("check.folderMissing"));
    }
    return stat;
  }

  /** Whether an entry should lead to a directory, and its id or that one's folder is unusable. */
  public boolean isDamaged(Entry entry) throws IOException {
    try {
      return entry.kind() == Kind.DIRECTORY && ifSound(entry) == null;
    } catch (DamageException _) {
      storage.folders.requirePresent();
      return false;
    }
  }

  /** The directory that an entry of that kind leads to, or null if {@link #isDamaged}. */
  public @Nullable Directory ifSound(Entry entry) throws IOException {
    try {
      Directory directory = of(entry);
      stat(directory);
      return directory;
    } catch (DamageException e) {
      storage.folders.requirePresent();
      if (e.category() != DamageException.Category.DAMAGE) {
        throw e;
      }
      return null;
    }
  }

  public void createRoot() throws IOException {
    storage.vault.place().resolve(DATA).mkdir(Storage.DIRECTORY_MODE);
    create(root(), Storage.DIRECTORY_MODE);
  }

  /** Makes a directory that no entry leads to yet. */
  public Directory create(int mode) throws IOException {
    Directory directory = withId(UUID.randomUUID().toString());
    create(directory, mode | OWNER_ALL);
    return directory;
  }

  /** Writes the payload of an entry that leads to {@code directory}. */
  public void link(Entry entry, Directory directory) throws IOException {
    byte[] id = directory.id().getBytes(UTF_8);
    if (storage.format.sealsDirectoryIds()) {
      storage.createSealed(entry.payload(), FileKind.DIRECTORY_ID, id);
    } else {
      storage.createClear(entry.payload(), id);
    }
  }

  /** What cannot be listed, such as a damaged name, still counts: it is somebody's data. */
  public boolean isEmpty(Directory directory) throws IOException {
    for (Place folder : directory.places()) {
      if (!Permissions.despiteMode(folder, OWNER_ALL, () -> holdsNothing(folder))) {
        return false;
      }
    }
    return true;
  }

  /** Removes an empty directory's folders, unless another program keeps files of its own there. */
  public void discard(Directory directory) throws IOException {
    for (Place folder : directory.places()) {
      try {
        Permissions.despiteMode(folder, OWNER_ALL, () -> dropIdBackups(folder));
        folder.rmdir();
      } catch (PosixException _) {
        // No entry leads here any more, so the removal stands. rclone fails amid an upload.
      }
    }
    if (directory.places().size() > 1) {
      storage.folders.forget();
    }
  }

  /**
   * Whether a file in a directory's folder is the spare copy of its id, or a client's copy of it.
   */
  public boolean isIdBackup(Place file) {
    if (StoredNames.isIdBackup(file.name())) {
      return true;
    }
    try {
      return StoredNames.mayBeIdBackup(file.name())
          && file.parent().name().contains(inBackup(file).key());
    } catch (IOException _) {
      return false;
    }
  }

  /** The directory that a spare copy of an id names. */
  public Directory inBackup(Place backup) throws IOException {
    return withId(
        new String(storage.readSealed(backup, FileKind.DIRECTORY_ID, MAX_ID_SIZE), UTF_8));
  }

  public void writeBackup(Directory directory, Place backup) throws IOException {
    storage.createSealed(backup, FileKind.DIRECTORY_ID, directory.id().getBytes(UTF_8));
  }

  /** Makes whatever another device's deletion has taken of a directory's own folder. */
  public void recreate(Directory directory) throws IOException {
    Place folder = directory.place();
    folder.parent().mkdir(Storage.DIRECTORY_MODE);
    folder.mkdir(OWNER_ALL);
    Place backup = folder.resolve(ID_BACKUP);
    if (backup.statIfExists() == null) {
      writeBackup(directory, backup);
    }
  }

  private boolean holdsNothing(Place folder) throws IOException {
    for (Place.Child child : folder.children()) {
      Place place = folder.resolve(child.name());
      if (StoredNames.holdsData(child.name())
          && !isIdBackup(place)
          && !(child.isFolder() && (Entries.removeHusk(place) || isArriving(place)))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isArriving(Place entry) throws IOException {
    return entry.list().stream()
        .allMatch(name -> !StoredNames.holdsData(name) || StoredNames.isLongName(name));
  }

  /** The id stays while a client is fetching an entry, whose name could not be read without it. */
  private boolean dropIdBackups(Place folder) throws IOException {
    List<String> ours = folder.list().stream().filter(StoredNames::isRelated).toList();
    boolean drop = ours.stream().allMatch(name -> isIdBackup(folder.resolve(name)));
    for (String backup : drop ? ours : List.<String>of()) {
      folder.resolve(backup).unlink();
    }
    return drop;
  }

  private void create(Directory directory, int mode) throws IOException {
    Place folder = directory.regular();
    folder.parent().mkdir(Storage.DIRECTORY_MODE);
    if (!folder.mkdir(mode)) {
      throw new PosixException(Errno.EEXIST);
    }
    try {
      writeBackup(directory, folder.resolve(ID_BACKUP));
    } catch (IOException e) {
      folder.rmdir();
      throw e;
    }
  }

  public Directory withId(String id) {
    Directory directory = byId.get(id);
    if (directory == null) {
      directory =
          storage.folders.directory(
              id, storage.format.cryptor().fileNameCryptor().hashDirectoryId(id));
      byId.put(id, directory);
    }
    return directory;
  }
}
