package coffer.core.check;

import coffer.core.integrity.JournalVerifier;
import coffer.core.nodes.DeletedFolders;
import coffer.core.nodes.FileTree;
import coffer.core.store.BlockScan;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.core.store.StoredNames;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.internal.Walk;
import coffer.posix.Place;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the folders under {@code d/} that hold something, and that nothing leads to. */
final class Orphans {
  private final Storage storage;
  private final View view;
  private final Map<String, List<Place>> all;
  private final Supplier<List<String>> recordedIds;
  private final Walk<String> walk;
  // Set if an id was out of reach rather than damaged. It could lead to any of the folders.
  private boolean blind;

  private Orphans(FileTree tree, @Nullable JournalVerifier verifier) throws IOException {
    storage = tree.storage;
    view = tree.view;
    all = storage.folders.all();
    walk = Walk.breadthFirst(view.directories.root().key(), key -> key);
    recordedIds = () -> verifier == null ? List.of() : verifier.directoryIds();
  }

  /** Whether any folder that holds something has another key than these. */
  static boolean existBeyond(FileTree tree, @Nullable JournalVerifier verifier, Set<String> keys)
      throws IOException {
    Orphans orphans = new Orphans(tree, verifier);
    return !orphans.holdingBeyond(keys).isEmpty();
  }

  /** Only the top of each lost tree. Holds changes off, or a folder on the move would count. */
  static List<Finding> find(FileTree tree, @Nullable JournalVerifier verifier) throws IOException {
    return tree.namespace.exclusively(() -> new Orphans(tree, verifier).tops(tree.deletedFolders));
  }

  /** What a folder holds, taking no name for granted. */
  static List<Entry> entriesIn(Directory directory, Place folder) throws IOException {
    List<Entry> found = new ArrayList<>();
    for (String stored : folder.list()) {
      if (StoredNames.holdsData(stored)) {
        found.addAll(FolderCheck.nameless(directory, folder.resolve(stored)));
      }
    }
    return found;
  }

  private List<Finding> tops(DeletedFolders deleted) throws IOException {
    reach(view.links.loops().stream().map(loop -> loop.directory().key()).toList());
    List<String> strays = holdingBeyond(walk.reached());
    Set<String> below = new HashSet<>();
    strays.forEach(key -> below.addAll(ledToFrom(key)));
    List<Finding> found = new ArrayList<>();
    for (boolean inRing : new boolean[] {false, true}) {
      for (String key : strays) {
        if (!walk.reached().contains(key) && (inRing || !below.contains(key))) {
          reach(List.of(key));
          Directory directory = idOf(key);
          found.add(
              directory != null && deleted.willReturn(directory)
                  ? Finding.deletedInUse("?", directory)
                  : new Finding.OrphanedFolder(folders(key), directory));
        }
      }
    }
    return blind ? List.of() : found;
  }

  /** An empty one is what an interrupted mkdir or rmdir leaves. */
  private List<String> holdingBeyond(Set<String> reached) {
    return all.keySet().stream().filter(key -> !reached.contains(key) && holds(key)).toList();
  }

  private boolean holds(String key) {
    try {
      for (Place folder : folders(key)) {
        if (!entriesIn(view.directories.root(), folder).isEmpty()) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      return !FolderCheck.isGone(e);
    }
  }

  private void reach(Collection<String> keys) {
    keys.forEach(walk::add);
    for (String key : walk) {
      ledToFrom(key).forEach(walk::add);
    }
  }

  private List<String> ledToFrom(String key) {
    List<String> keys = new ArrayList<>();
    try {
      for (Place folder : folders(key)) {
        for (Place.Child child : folder.children()) {
          if (child.isFolder() && StoredNames.holdsData(child.name())) {
            follow(folder.resolve(child.name()), keys);
          }
        }
      }
    } catch (IOException _) {
      blind = true;
    }
    return keys;
  }

  private void follow(Place entry, List<String> keys) throws IOException {
    for (String file : entry.list()) {
      Place payload = entry.resolve(file);
      if (StoredNames.payloadKind(file) == Kind.DIRECTORY && payload.stat().isRegular()) {
        try {
          keys.add(view.directories.at(payload).key());
        } catch (DamageException _) {
          blind |= lacksKey(payload);
        }
      }
    }
  }

  private @Nullable Directory idOf(String key) {
    try {
      for (Place folder : folders(key)) {
        for (String file : folder.list()) {
          Directory claimed = StoredNames.isIdBackup(file) ? read(folder.resolve(file)) : null;
          if (claimed != null && claimed.key().equals(key)) {
            return claimed;
          }
        }
      }
    } catch (IOException _) {
      blind = true;
    }
    // Whoever deletes a folder deletes that file too, but the journal has the id as well.
    return recordedIds.get().stream()
        .map(view.directories::withId)
        .filter(directory -> directory.key().equals(key))
        .findAny()
        .orElse(null);
  }

  private @Nullable Directory read(Place backup) throws IOException {
    try {
      return view.directories.inBackup(backup);
    } catch (DamageException _) {
      blind |= lacksKey(backup);
      return null;
    }
  }

  private boolean lacksKey(Place id) throws IOException {
    return BlockScan.whole(storage, id, FileKind.DIRECTORY_ID, (_, _) -> {}).lacksKey();
  }

  private List<Place> folders(String key) {
    return all.getOrDefault(key, List.of());
  }
}
