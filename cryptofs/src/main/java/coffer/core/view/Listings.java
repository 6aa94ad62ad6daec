package coffer.core.view;

import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Names;
import coffer.core.store.StoredNames;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Child;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Reads what a directory's folders hold, and names each second version. It writes nothing. */
public final class Listings {
  private static final Comparator<Entry> PRECEDENCE =
      Comparator.comparingInt(entry -> Entries.PRECEDENCE.indexOf(entry.kind()));

  private final Names names;
  private final Entries entries;
  private final Directories directories;

  Listings(Names names, Entries entries, Directories directories) {
    this.directories = directories;
    this.names = names;
    this.entries = entries;
  }

  /** One unreadable name is reported and left out; it never spoils the listing. */
  public List<Listed> all(Directory directory, Consumer<DamageException> report)
      throws IOException {
    return list(directory, _ -> true, report);
  }

  /** Leaves out ordinary files, and so decrypts few names. */
  List<Listed> structure(Directory directory) throws IOException {
    boolean several = directory.places().size() > 1;
    return list(
        directory,
        child -> several || child.isFolder() || !StoredNames.looksRegular(child.name()),
        _ -> {});
  }

  /** The versions that would take this entry's name if it were gone. */
  public List<Entry> behind(Entry entry) throws IOException {
    List<Entry> found = new ArrayList<>();
    List<Place> folders = entry.directory().places();
    if (!entry.isMarked() && (entry.isFolder() || folders.size() > 1)) {
      for (Place folder : folders) {
        found.addAll(entries.unmarked(entry.directory(), folder, entry.name()));
      }
    }
    // Only the first has the name; nothing stands behind the others.
    return found.size() > 1 && found.getFirst().payload().equals(entry.payload())
        ? found.subList(1, found.size())
        : List.of();
  }

  /** What is stored at one place in a directory's folder. */
  public List<Listed> at(Directory directory, Place place) throws IOException {
    List<Listed> found = new ArrayList<>();
    if (StoredNames.holdsData(place.name()) && place.statIfExists() instanceof Stat stat) {
      for (Entry entry :
          read(directory, place, new Child(place.name(), stat.isDirectory()), _ -> {})) {
        found.add(
            entry.isMarked() || !found.isEmpty()
                ? asCopy(entry, directory)
                : new Listed(entry.name(), entry));
      }
    }
    return found;
  }

  /** The name that an entry shows under, unless it stands behind another. */
  public String nameOf(Entry entry) throws IOException {
    return (entry.isMarked() ? asCopy(entry, entry.directory()).name() : entry.name()).plain();
  }

  /** Names a second version after the place where it is stored. A real name always goes first. */
  public Listed asCopy(Entry entry, Directory shownIn) throws IOException {
    for (int attempt = 0; ; attempt++) {
      String name = candidate(entry, attempt);
      if (!entries.isTaken(shownIn, name)) {
        return new Listed(entry.name().ofCopy(name, entry), entry);
      }
    }
  }

  /** Whether a copy has the name that it has because {@code name} was taken. */
  public static boolean gaveWay(Listed copy, String name) {
    for (int attempt = 0; !candidate(copy.entry(), attempt).equals(copy.name().plain()); ) {
      if (Names.spellings(name).contains(candidate(copy.entry(), attempt++))) {
        return true;
      }
    }
    return false;
  }

  private static String candidate(Entry entry, int attempt) {
    return CopyNames.derive(entry.name().plain(), attempt + "/" + entry.payload().path());
  }

  private List<Listed> list(
      Directory directory, Predicate<Child> wanted, Consumer<DamageException> report)
      throws IOException {
    List<Listed> found = new ArrayList<>();
    Set<String> taken = new HashSet<>();
    List<Place> folders = directory.places();
    for (Place folder : folders) {
      List<Child> children = folder.children();
      children.removeIf(child -> !wanted.test(child) || !StoredNames.holdsData(child.name()));
      names.expect(children.size());
      for (Child child : children) {
        if (folders.size() == 1) {
          taken.clear(); // No other child has its name.
        }
        for (Entry entry : read(directory, folder.resolve(child.name()), child, report)) {
          boolean first = !entry.isMarked() && taken.add(entry.name().stored);
          found.add(first ? new Listed(entry.name(), entry) : asCopy(entry, directory));
        }
      }
    }
    return found;
  }

  private List<Entry> read(
      Directory directory, Place place, Child child, Consumer<DamageException> report)
      throws IOException {
    try {
      if (!child.isFolder()) {
        EntryName name = names.recognize(directory, place, List.of());
        return List.of(new Entry(directory, name, Kind.FILE, place, place));
      }
      List<Entry> found = new ArrayList<>();
      List<String> inside = place.list();
      for (String file : inside) {
        Kind kind = StoredNames.payloadKind(file);
        if (kind != null) {
          EntryName name = names.recognize(directory, place, inside);
          found.add(new Entry(directory, name, kind, place, place.resolve(file)));
        }
      }
      found.sort(PRECEDENCE);
      return found;
    } catch (DamageException e) {
      if (!directories.isIdBackup(place)) {
        report.accept(e);
      }
    } catch (PosixException e) {
      if (e.errno() == Errno.EMFILE) {
        throw e;
      }
      if (e.errno() != Errno.ENOENT) { // Else it has just gone.
        report.accept(
            new DamageException(place.path(), Messages.get("entry.unreadable", e.getMessage())));
      }
    }
    return List.of();
  }
}
