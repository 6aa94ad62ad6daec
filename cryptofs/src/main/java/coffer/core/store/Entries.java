package coffer.core.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Finds, makes, moves and removes stored entries. One step on the payload decides each change, so
 * an interrupted one leaves at worst a folder without a payload: a husk, which is no entry.
 */
public record Entries(Storage storage, Names names) {
  /** An entry, and its payload as it was when found. */
  public record Existing(Entry entry, Stat payload) {}

  /** Of several payloads in one folder, the first has the name and the others are copies. */
  public static final List<Kind> PRECEDENCE = List.of(Kind.DIRECTORY, Kind.LINK, Kind.FILE);

  public @Nullable Existing find(Directory directory, String name) throws IOException {
    names.checkEncoding(name);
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

  public @Nullable Existing find(Directory directory, EntryName name) throws IOException {
    for (Place folder : directory.places()) {
      Existing found = find(directory, folder, name);
      if (found != null) {
        return found;
      }
    }
    return null;
  }

  /** Where an entry of this name is to be made. It writes nothing. */
  public Entry plan(Directory directory, String name, Kind kind) throws PosixException {
    return new Entry(directory, names.forNewEntry(directory, name), kind);
  }

  /** Null if it has gone. */
  public static @Nullable Existing at(Entry entry) throws IOException {
    Stat payload = entry.payload().statIfExists();
    return payload == null ? null : existing(entry, payload, true);
  }

  public boolean isTaken(Directory directory, String name) throws IOException {
    try {
      return find(directory, name) != null;
    } catch (DamageException _) {
      return true;
    }
  }

  /** The entries in one folder that have this name and no marker, in order of precedence. */
  public List<Entry> unmarked(Directory directory, Place folder, EntryName name)
      throws IOException {
    List<Entry> found = new ArrayList<>();
    for (Kind kind : PRECEDENCE) {
      Entry entry = new Entry(directory, name, kind, folder.resolve(name.stored));
      Stat payload = entry.payload().statIfExists();
      if (payload != null && payload.isRegular()) {
        found.add(entry);
      }
    }
    return found;
  }

  /** Readies the place of an entry that does not exist, so that its payload can be put there. */
  public void prepare(Entry entry) throws IOException {
    if (!entry.isFolder()) {
      Stat husk = entry.place().statIfExists();
      if (husk != null && husk.isDirectory() && !entry.place().rmdir()) {
        entry.place().renameTo(beside(entry)); // It holds copies, or a client's temporary files.
      }
      return;
    }
    boolean isNew = entry.place().mkdir(Storage.DIRECTORY_MODE);
    String longName = entry.name().unshortened;
    Place file = entry.place().resolve(Names.LONG_NAME_FILE);
    if (longName != null && (isNew || !names.readLongName(file).equals(longName))) {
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

  public void unlink(Entry entry) throws IOException {
    entry.payload().unlink();
    tidy(entry);
  }

  /** Removes what is left of an entry whose payload is gone or never came. */
  public void tidy(Entry entry) throws IOException {
    if (entry.isFolder()) {
      try {
        removeHusk(vacate(entry));
      } catch (PosixException _) {
        // A husk is no entry, so the change stands. rclone fails amid an upload.
      }
    }
  }

  /**
   * Returns where an entry's folder is now. rclone 1.60 keeps a removed folder in its cache, and
   * then loses a file that is renamed to that name; a renamed folder leaves nothing there.
   */
  private static Place vacate(Entry entry) throws PosixException {
    Place folder = entry.place();
    if (entry.name().unshortened != null
        || !folder.stat().isOnFuseStore()
        || !folder.list().isEmpty()) {
      return folder;
    }
    Place aside = beside(entry);
    folder.renameTo(aside);
    return aside;
  }

  /** Returns false, and removes nothing, if the folder holds more than a long name. */
  static boolean removeHusk(Place folder) throws IOException {
    if (folder.rmdir()) {
      return true;
    }
    List<String> inside = folder.list();
    if (!inside.stream().allMatch(StoredNames::isLongName)) {
      return false;
    }
    for (String longName : inside) {
      folder.resolve(longName).unlink();
    }
    return folder.rmdir();
  }

  /** Moves an entry to a name that is free. */
  public void rename(Entry from, Entry to) throws IOException {
    if (movesWhole(from, to) && to.place().statIfExists() == null) {
      from.place().renameTo(to.place());
      return;
    }
    put(from.payload(), to);
    tidy(from);
  }

  /** Makes a file the payload of an entry that does not exist. */
  public void put(Place payload, Entry to) throws IOException {
    prepare(to);
    try {
      payload.renameTo(to.payload());
    } catch (IOException e) {
      tidy(to);
      throw e;
    }
  }

  /** Moves an entry into the place of another, and returns where it is now. */
  public Entry replace(Entry from, Entry replaced) throws IOException {
    if (from.kind() == replaced.kind()) {
      from.payload().renameOver(replaced.payload());
      tidy(from);
      if (replaced.isFolder()) {
        replaced.directory().place().setTimes(Timestamp.NOW, Timestamp.NOW);
      }
      return replaced;
    }
    // A file and a link are stored differently, so no one step replaces one with the other.
    // Between the steps the name leads to one of them, and the other is a conflict copy.
    Entry to = new Entry(replaced.directory(), replaced.name(), from.kind(), replaced.place());
    if (to.isFolder() && replaced.isFolder()) {
      rename(from, to);
      replaced.payload().unlink();
      return to;
    }
    Entry staged = new Entry(to.directory(), to.name(), to.kind(), beside(to));
    rename(from, staged);
    if (staged.payload().stat().isOnFuseStore()) { // No folder is renamed: see movesWhole.
      unlink(replaced);
      rename(staged, to);
      return to;
    }
    Place old;
    try {
      old = swap(staged.place(), replaced);
    } catch (IOException e) {
      rename(staged, from);
      throw e;
    }
    unlink(new Entry(replaced.directory(), replaced.name(), replaced.kind(), old));
    return to;
  }

  /**
   * Swaps two entries, which become {@code to} and {@code back}. Fails with EINVAL if the store
   * cannot.
   */
  public void exchange(Entry one, Entry to, Entry other, Entry back) throws IOException {
    boolean oneIsLong = one.name().unshortened != null;
    if (one.kind() != other.kind() && (oneIsLong || other.name().unshortened != null)) {
      // A long name stays with its folder. Between the steps that holds both, one as a conflict
      // copy.
      put((oneIsLong ? other : one).payload(), oneIsLong ? back : to);
      try {
        tidy(oneIsLong ? other : one);
        put((oneIsLong ? one : other).payload(), oneIsLong ? to : back);
      } catch (IOException e) {
        put((oneIsLong ? back : to).payload(), oneIsLong ? other : one);
        throw e;
      }
    } else if (one.kind() == other.kind()
        ? !one.payload().exchange(other.payload())
        : !one.place().exchange(other.place())) {
      throw new PosixException(Errno.EINVAL);
    }
    for (Entry entry : List.of(one, other)) {
      if (entry.isFolder()) {
        Permissions.ifSupported(
            () -> entry.directory().place().setTimes(Timestamp.NOW, Timestamp.NOW));
      }
    }
  }

  /** Returns where the replaced entry is now. */
  private static Place swap(Place staged, Entry replaced) throws IOException {
    if (staged.exchange(replaced.place())) {
      return staged;
    }
    Place aside = beside(replaced);
    replaced.place().renameTo(aside);
    try {
      staged.renameTo(replaced.place());
    } catch (IOException e) {
      aside.renameTo(replaced.place());
      throw e;
    }
    return aside;
  }

  /** A free place that reads as a conflict copy of a short name. */
  private static Place beside(Entry entry) {
    String marker = " (" + UUID.randomUUID().toString().substring(0, 8) + ')';
    String stored = entry.name().stored.replace(Names.SUFFIX, marker + Names.SUFFIX);
    return entry.place().parent().resolve(stored);
  }

  /**
   * Copies and clients' temporary files in an entry's folder must stay behind. And after a folder
   * is renamed, rclone shows the files in it as empty until it has uploaded them.
   */
  private static boolean movesWhole(Entry from, Entry to) throws IOException {
    return to.name().unshortened == null
        && from.isFolder() == to.isFolder()
        && (!from.isFolder()
            || (from.place().list().equals(List.of(to.payload().name()))
                && !from.payload().stat().isOnFuseStore()));
  }

  private @Nullable Existing find(Directory directory, Place folder, EntryName name)
      throws IOException {
    Entry file = new Entry(directory, name, Kind.FILE, folder.resolve(name.stored));
    Stat stat = file.place().statIfExists();
    if (stat == null) {
      return null;
    }
    if (!stat.isDirectory()) {
      return existing(file, stat, !file.isFolder());
    }
    for (Kind kind : PRECEDENCE) {
      Entry entry = new Entry(directory, name, kind, file.place());
      Existing found = entry.isFolder() ? at(entry) : null;
      if (found != null) {
        return found;
      }
    }
    return null;
  }

  private static Existing existing(Entry entry, Stat payload, boolean expected)
      throws DamageException {
    if (!expected || !payload.isRegular()) {
      throw new DamageException(entry.place().path(), Messages.get("file.wrongKind"));
    }
    return new Existing(entry, payload);
  }
}
