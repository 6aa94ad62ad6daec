package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.util.UUID;

/** Directory ids, and the folders under {@code d/} that they lead to. */
final class Directories {
  static final String DATA = "d";

  /** Holds the directory's own id, so that an orphaned folder's names can still be decrypted. */
  static final String ID_BACKUP = "dirid.c9r";

  private static final String ROOT_ID = "";
  private static final int MAX_ID_SIZE = 1000;
  private static final int OWNER_ALL = 0700;

  private final Storage storage;

  Directories(Storage storage) {
    this.storage = storage;
  }

  Directory root() {
    return withId(ROOT_ID);
  }

  /** The directory that an entry of that kind leads to. */
  Directory of(Entry entry) throws IOException {
    Place payload = entry.payload();
    byte[] id =
        storage.format.sealsDirectoryIds()
            ? storage.readSealed(payload, FileKind.DIRECTORY_ID, MAX_ID_SIZE)
            : storage.readClear(payload, MAX_ID_SIZE);
    if (id.length == 0) { // That is the root's id.
      throw new DamageException(payload.path(), "the folder's id is empty, or has not arrived");
    }
    return withId(new String(id, UTF_8));
  }

  Stat stat(Directory directory) throws IOException {
    Stat stat = directory.place().statIfExists();
    if (stat == null || !stat.isDirectory()) {
      throw new DamageException(
          directory.place().path(), "the folder's contents are missing, or have not arrived");
    }
    return stat;
  }

  void createRoot() throws IOException {
    storage.vault.place().resolve(DATA).mkdir(Storage.DIRECTORY_MODE);
    create(root(), Storage.DIRECTORY_MODE);
  }

  /** Makes a directory that no entry leads to yet. */
  Directory create(int mode) throws IOException {
    Directory directory = withId(UUID.randomUUID().toString());
    create(directory, mode | OWNER_ALL);
    return directory;
  }

  /** Writes the payload of an entry that leads to {@code directory}. */
  void link(Entry entry, Directory directory) throws IOException {
    byte[] id = directory.id().getBytes(UTF_8);
    if (storage.format.sealsDirectoryIds()) {
      storage.createSealed(entry.payload(), FileKind.DIRECTORY_ID, id);
    } else {
      storage.createClear(entry.payload(), id);
    }
  }

  /** What cannot be listed, such as a conflict copy, still counts: it is somebody's data. */
  void requireEmpty(Directory directory) throws IOException {
    Permissions.despiteMode(
        directory.place(),
        OWNER_ALL,
        () -> {
          for (String stored : directory.place().list()) {
            Place place = directory.place().resolve(stored);
            if (Entries.holdsData(stored)
                && !(place.stat().isDirectory() && Entries.removeHusk(place))) {
              throw new PosixException(Errno.ENOTEMPTY);
            }
          }
          return directory;
        });
  }

  /** Removes an empty directory's folder, unless another program keeps files of its own there. */
  void discard(Directory directory) throws IOException {
    Place folder = directory.place();
    Permissions.despiteMode(folder, OWNER_ALL, () -> folder.resolve(ID_BACKUP).unlink());
    folder.rmdir();
  }

  private void create(Directory directory, int mode) throws IOException {
    Place folder = directory.place();
    String prefix = folder.path().substring(0, folder.path().lastIndexOf('/'));
    storage.vault.place().resolve(prefix).mkdir(Storage.DIRECTORY_MODE);
    if (!folder.mkdir(mode)) {
      throw new PosixException(Errno.EEXIST);
    }
    try {
      storage.createSealed(
          folder.resolve(ID_BACKUP), FileKind.DIRECTORY_ID, directory.id().getBytes(UTF_8));
    } catch (IOException e) {
      folder.rmdir();
      throw e;
    }
  }

  private Directory withId(String id) {
    String hash = storage.format.cryptor().fileNameCryptor().hashDirectoryId(id);
    String path = DATA + '/' + hash.substring(0, 2) + '/' + hash.substring(2);
    return new Directory(id, storage.vault.place().resolve(path));
  }
}
