package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds, makes, moves and removes stored entries. One step on the payload decides each change, so
 * an interrupted one leaves at worst a folder without a payload: a husk, which is no entry.
 */
final class Entries {
  /** An entry, and its payload as it was when found. */
  record Existing(Entry entry, Stat payload) {}

  private static final List<Kind> KINDS = List.of(Kind.DIRECTORY, Kind.LINK, Kind.FILE);

  private final Storage storage;
  private final Names names;

  Entries(Storage storage, Names names) {
    this.storage = storage;
    this.names = names;
  }

  /** Whether a stored name is an entry's or a copy of one, rather than some other program's. */
  static boolean holdsData(String stored) {
    return !stored.equals(Directories.ID_BACKUP)
        && (stored.contains(Names.SUFFIX) || stored.contains(Names.SHORTENED_SUFFIX));
  }

  @Nullable Existing find(Directory directory, String name) throws IOException {
    for (String spelling : Names.spellings(name)) {
      Existing found = find(directory, names.encrypt(directory, spelling));
      if (found != null) {
        return found;
      }
    }
    // Only now: other systems allow longer names, and those files must stay reachable.
    Names.checkLength(name);
    return null;
  }

  Existing require(Directory directory, String name) throws IOException {
    Existing found = find(directory, name);
    if (found == null) {
      throw new PosixException(Errno.ENOENT);
    }
    return found;
  }

  @Nullable Existing find(Directory directory, Name name) throws IOException {
    Entry file = new Entry(directory, name, Kind.FILE);
    Stat stat = file.place().statIfExists();
    if (stat == null) {
      return null;
    }
    if (!stat.isDirectory()) {
      return existing(file, stat, !file.isFolder());
    }
    for (Kind kind : KINDS) {
      Entry entry = new Entry(directory, name, kind, file.place());
      Stat payload = entry.isFolder() ? entry.payload().statIfExists() : null;
      if (payload != null) {
        return existing(entry, payload, true);
      }
    }
    return null;
  }

  /** One unreadable name is reported and left out; it never spoils the listing. */
  List<Name> list(Directory directory, Consumer<DamageException> report) throws IOException {
    List<Name> found = new ArrayList<>();
    for (String stored : directory.place().list()) {
      if (holdsData(stored) && (stored.endsWith(Names.SUFFIX) || isShortened(stored))) {
        try {
          found.add(names.decrypt(directory, stored));
        } catch (DamageException e) {
          report.accept(e);
        } catch (PosixException e) {
          String path = directory.place().resolve(stored).path();
          report.accept(
              new DamageException(path, "the long name is unreadable: " + e.getMessage()));
        }
      }
    }
    return found;
  }

  /** Readies the place of an entry that does not exist, so that its payload can be put there. */
  void prepare(Entry entry) throws IOException {
    if (!entry.isFolder()) {
      Stat husk = entry.place().statIfExists();
      if (husk != null && husk.isDirectory()) {
        entry.place().rmdir();
      }
      return;
    }
    boolean isNew = entry.place().mkdir(Storage.DIRECTORY_MODE);
    String longName = entry.name().unshortened;
    if (longName != null) {
      Place file = entry.place().resolve(Names.LONG_NAME_FILE);
      try {
        if (!isNew) {
          file.unlink();
        }
        storage.createClear(file, longName.getBytes(UTF_8));
      } catch (IOException e) {
        entry.place().rmdir();
        throw e;
      }
    }
  }

  void remove(Entry entry) throws IOException {
    entry.payload().unlink();
    tidy(entry);
  }

  /** Removes what is left of an entry whose payload is gone or never came. */
  void tidy(Entry entry) throws IOException {
    if (entry.isFolder()) {
      removeHusk(entry.place());
    }
  }

  /** Returns false, and removes nothing, if the folder holds more than a long name. */
  static boolean removeHusk(Place folder) throws IOException {
    if (folder.rmdir()) {
      return true;
    }
    return folder.list().equals(List.of(Names.LONG_NAME_FILE))
        && folder.resolve(Names.LONG_NAME_FILE).unlink()
        && folder.rmdir();
  }

  /** Moves an entry to a name that is free. */
  void move(Entry from, Entry to) throws IOException {
    boolean bothShort = from.name().unshortened == null && to.name().unshortened == null;
    if (bothShort && to.place().statIfExists() == null) {
      from.place().renameTo(to.place());
      return;
    }
    prepare(to);
    try {
      from.payload().renameTo(to.payload());
    } catch (IOException e) {
      tidy(to);
      throw e;
    }
    tidy(from);
  }

  /** Moves an entry into the place of another, and returns where it is now. */
  Entry moveOver(Entry from, Entry replaced) throws IOException {
    Entry to = new Entry(replaced.directory(), replaced.name(), from.kind());
    if (from.kind() == replaced.kind()) {
      from.payload().renameOver(to.payload());
      tidy(from);
      if (to.isFolder()) {
        to.directory().place().setTimes(Timestamp.NOW, Timestamp.NOW);
      }
      return to;
    }
    // A file and a link are stored differently, so no one step swaps them. The old one is kept
    // until the new one is in place.
    Place aside = replaced.directory().place().resolve(UUID.randomUUID() + ".replaced");
    replaced.place().renameTo(aside);
    try {
      move(from, to);
    } catch (IOException e) {
      aside.renameTo(replaced.place());
      throw e;
    }
    remove(new Entry(replaced.directory(), replaced.name(), replaced.kind(), aside));
    return to;
  }

  private static boolean isShortened(String stored) {
    return stored.endsWith(Names.SHORTENED_SUFFIX);
  }

  private static Existing existing(Entry entry, Stat payload, boolean expected)
      throws DamageException {
    if (!expected || !payload.isRegular()) {
      throw new DamageException(entry.place().path(), "this is not the kind of file it should be");
    }
    return new Existing(entry, payload);
  }
}
