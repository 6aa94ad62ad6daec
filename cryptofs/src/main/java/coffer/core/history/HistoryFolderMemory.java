package coffer.core.history;

import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Moved;
import coffer.core.nodes.DeletedFolders;
import coffer.core.store.Directory;
import coffer.core.view.Spot;
import coffer.core.view.View;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For a vault without a journal: the folders that this device has deleted itself, by its history.
 * Whatever sync puts into one of those afterwards is another device's work.
 */
public final class HistoryFolderMemory implements DeletedFolders.Memory {
  private final View view;
  private final Recorder recorder;

  // Both guarded by this. The log is read only for a folder that needs explaining.
  private final Map<String, FolderRemoved> removed = new HashMap<>(); // By the directory's key.
  private long removalsRead = -1;

  public HistoryFolderMemory(View view, Recorder recorder) {
    this.view = view;
    this.recorder = recorder;
  }

  @Override
  public Collection<Directory> stranded() throws IOException {
    Set<String> strays = view.links.takeStrays();
    List<Directory> found = new ArrayList<>();
    for (String key : strays) {
      if (removal(key) instanceof FolderRemoved event) {
        Directory directory = view.directories.withId(event.folder());
        if (directory.place().statIfExists() != null
            && !view.listings.all(directory, _ -> {}).isEmpty()) {
          found.add(directory);
        }
      }
    }
    return found;
  }

  @Override
  public @Nullable Spot formerPlace(Directory directory) throws IOException {
    return removal(directory.key()) instanceof FolderRemoved event
            && !view.links.isReachable(directory.id())
        ? event.at()
        : null;
  }

  @Override
  public boolean wasEmptied(Directory directory) throws IOException {
    return removal(directory.key()) != null;
  }

  @Override
  public synchronized void broughtBack(Directory directory) {
    if (removed.remove(directory.key()) instanceof FolderRemoved event) {
      recorder.note(new Moved(recorder.log.now(), event.at(), event.at(), directory.id()));
    }
  }

  private synchronized @Nullable FolderRemoved removal(String key) throws IOException {
    long removals = view.directories.discarded();
    if (removals != removalsRead) {
      recorder.log.read(
          event -> {
            if (event instanceof FolderRemoved gone) {
              removed.put(view.directories.withId(gone.folder()).key(), gone);
            } else if (event instanceof Moved moved && !moved.folder().isEmpty()) {
              removed.remove(view.directories.withId(moved.folder()).key());
            }
          });
      removalsRead = removals;
    }
    return removed.get(key);
  }
}
