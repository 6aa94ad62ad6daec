package coffer.core.nodes;

import static coffer.core.store.Permissions.OWNER_ALL;

import coffer.core.store.Directories;
import coffer.core.store.Entries;
import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/**
 * Makes the small files that lead to a name durable before an entry moves there. A rename can reach
 * the disk before they do, and a power cut would then leave a durable file with no path to it.
 * Callers hold the namespace's lock exclusively.
 */
final class RenameBarrier {
  private static final int REMEMBERED = 1 << 16;

  private final Storage storage;
  private final Entries entries;
  // Directories with a durable path. They stay so, since every later move of them comes here too.
  private final Set<String> secured = new HashSet<>();

  RenameBarrier(Storage storage, Entries entries) {
    this.storage = storage;
    this.entries = entries;
  }

  /** For a move to a name that is free. */
  void secure(Entry from, Inode newParent, Entry to) throws IOException {
    securePath(from, newParent, to);
    if (to.name().unshortened != null) {
      entries.prepare(to);
      try {
        syncLongName(to);
      } catch (IOException e) {
        entries.tidy(to);
        throw e;
      }
    }
  }

  /** For a move over another entry, which may be durable and must not give way to nothing. */
  void secureReplacement(Entry from, Inode newParent, Entry replaced) throws IOException {
    securePath(from, newParent, replaced);
    if (!storage.structure.isDurable()) {
      syncLongName(replaced);
    }
    // Even ext4 only starts to write such a file out, and may commit the rename before it is done.
    sync(from.payload());
  }

  /** For a hard link, whose entry has been prepared. The file's other name may go next. */
  void secureLink(Entry from, Inode parent, Entry to) throws IOException {
    securePath(from, parent, to);
    syncLongName(to);
  }

  private void securePath(Entry from, Inode newParent, Entry to) throws IOException {
    if (storage.structure.isDurable() || from.directory().id().equals(to.directory().id())) {
      return;
    }
    Set<String> path = new HashSet<>();
    for (Inode at = newParent; !secured.contains(at.directory().id()); at = at.parent()) {
      Entry entry = at.entry();
      if (entry == null || !path.add(at.directory().id())) {
        break;
      }
      sync(at.directory().place().resolve(Directories.ID_BACKUP));
      sync(entry.payload());
      syncLongName(entry);
    }
    if (secured.size() > REMEMBERED) {
      secured.clear();
    }
    secured.addAll(path);
  }

  private static void syncLongName(Entry entry) throws IOException {
    if (entry.name().unshortened != null) {
      sync(entry.place().resolve(Names.LONG_NAME_FILE));
    }
  }

  private static void sync(Place file) throws IOException {
    if (file.statIfExists() != null) { // Other programs write no backup of an id.
      try (Descriptor open =
          Permissions.despiteMode(file, OWNER_ALL, () -> file.open(Access.READ))) {
        open.sync(false);
      }
    }
  }
}
