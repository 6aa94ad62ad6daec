package coffer.core.history;

import coffer.core.history.Event.Kept;
import coffer.core.history.Timeline.Line;
import coffer.core.store.Directory;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds versions by path. A path stands for every directory that has had it. */
record VersionFinder(PresentTree present, LogIndex log) {
  /** A file's versions, oldest first, including any that have been dropped since. */
  record File(List<String> path, List<Kept> versions, boolean deleted) {}

  File file(List<String> path) throws IOException {
    return path.isEmpty()
        ? new File(path, List.of(), false)
        : file(path, folders(path.subList(0, path.size() - 1)), Map.of());
  }

  /** The file at a path, and every file under it. */
  List<File> under(List<String> path) throws IOException {
    List<File> found = new ArrayList<>(List.of(file(path)));
    collect(path, folders(path), new HashSet<>(), found);
    found.removeIf(file -> file.versions.isEmpty());
    return found;
  }

  /** {@code read} has the lines of some of the folders. */
  private File file(List<String> path, Set<String> folders, Map<String, Map<Spot, Line>> read)
      throws IOException {
    Set<Kept> versions = new TreeSet<>(Comparator.comparingLong(Kept::time));
    boolean removed = false;
    boolean exists = false;
    for (String folder : folders) {
      Spot spot = new Spot(folder, path.getLast());
      exists |= present.entry(spot) != null;
      Map<Spot, Line> lines = read.get(folder);
      if ((lines == null ? Timeline.at(log, spot) : lines.get(spot.key())) instanceof Line line) {
        versions.addAll(line.versions);
        removed |= line.removed;
      }
    }
    return new File(path, List.copyOf(versions), removed && !exists);
  }

  private void collect(List<String> path, Set<String> folders, Set<String> seen, List<File> into)
      throws IOException {
    PathNames.requireShallow(path);
    Set<String> names = new TreeSet<>();
    SetMultimap<String, String> below = LinkedHashMultimap.create();
    Map<String, Map<Spot, Line>> read = new HashMap<>();
    for (String folder : folders) {
      if (!seen.add(folder)) {
        continue;
      }
      Map<Spot, Line> lines = Timeline.in(log, folder);
      read.put(folder, lines);
      for (Listed listed : present.list(folder)) {
        String name = listed.name().plain();
        if (present.folder(listed.entry()) instanceof String id) {
          below.put(name, id);
        } else if (lines.containsKey(new Spot(folder, name).key())) {
          names.add(name);
        }
      }
      for (Line line : lines.values()) {
        below.putAll(line.name, line.removedFolders);
        // Not the passing names of files that have gone on under others.
        if (line.removed || !line.renamed) {
          names.add(line.name);
        }
      }
    }
    for (String name : names) {
      File file = file(PathNames.resolve(path, name), folders, read);
      if (!file.versions.isEmpty()) {
        into.add(file);
      }
    }
    read.clear(); // Not to be held all the way down.
    for (String name : new TreeSet<>(below.keySet())) {
      collect(PathNames.resolve(path, name), below.get(name), seen, into);
    }
  }

  private Set<String> folders(List<String> path) throws IOException {
    Set<String> folders = Set.of(Directory.ROOT_ID);
    for (String name : path) {
      Set<String> below = new LinkedHashSet<>();
      for (String folder : folders) {
        Spot spot = new Spot(folder, name);
        if (present.folder(present.entry(spot)) instanceof String id) {
          below.add(id);
        }
        if (Timeline.at(log, spot) instanceof Line line) {
          below.addAll(line.removedFolders);
          if (below.isEmpty() && line.renamedFolder != null) {
            below.add(line.renamedFolder);
          }
        }
      }
      folders = below;
    }
    return folders;
  }
}
