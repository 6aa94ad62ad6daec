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
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * For a vault without a journal: the folders that this device has deleted itself, by its history.
 * Whatever sync puts into one of those afterwards is another device's work.
 */
public final class HistoryFolderMemory implements DeletedFolders.Memory {
  private final View view;
  private final Recorder recorder;

  // The times of removals that were undone while the history was off, and so could not say so.
  private final Set<Long> undone = ConcurrentHashMap.newKeySet();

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
  public void broughtBack(Directory directory) throws IOException {
    if (removal(directory.key()) instanceof FolderRemoved event) {
      recorder.note(new Moved(recorder.log.now(), event.at(), event.at(), directory.id()));
      if (!recorder.trimmer.isOn()) {
        undone.add(event.time());
      }
    }
  }

  private @Nullable FolderRemoved removal(String key) throws IOException {
    recorder.index.catchUp();
    Logged last = recorder.index.log.lastAbout(HistoryIndex.folder(key), Logged.Position.END);
    recorder.upkeep.lookSoon(); // So that the index comes to rest.
    return last != null
            && last.event() instanceof FolderRemoved event
            && !undone.contains(event.time())
        ? event
        : null;
  }
}
