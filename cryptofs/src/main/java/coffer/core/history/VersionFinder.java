package coffer.core.history;

import coffer.core.content.Step;
import coffer.core.history.Event.Kept;
import coffer.core.history.Timeline.Line;
import coffer.core.records.Life;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.internal.PlainNames;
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
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds versions by path. A path stands for every directory that has had it.
 *
 * @param recorded null in a vault without a journal
 */
record VersionFinder(PresentTree present, Recorder recorder, @Nullable RecordedVersions recorded) {
  private static final Pattern COPY_MARKER = Pattern.compile(PlainNames.COPY_MARKER);

  /** A file's versions, oldest first, including any that this device has dropped since. */
  record File(List<String> path, List<OldVersion> versions, boolean deleted) {}

  File file(List<String> path) throws IOException {
    if (path.isEmpty()) {
      return new File(path, List.of(), false);
    }
    Set<String> folders = folders(path.subList(0, path.size() - 1));
    for (String folder : folders) {
      Spot spot = new Spot(folder, path.getLast());
      Spot shown = present.entry(spot) instanceof Entry entry ? recorder.shownAs(entry) : spot;
      check(() -> recorder.spares.check(shown));
    }
    return file(path, folders, Map.of());
  }

  /** The file at a path, and every file under it. */
  List<File> under(List<String> path) throws IOException {
    List<File> found = new ArrayList<>(List.of(file(path)));
    collect(path, folders(path), new HashSet<>(), found);
    found.removeIf(file -> file.versions.isEmpty());
    return found;
  }

  /** The ids of the directories that have had a path. */
  Set<String> folders(List<String> path) throws IOException {
    Set<String> folders = Set.of(Directory.ROOT_ID);
    for (String name : path) {
      Set<String> below = new LinkedHashSet<>();
      for (String folder : folders) {
        Spot spot = new Spot(folder, name);
        if (present.folder(present.entry(spot)) instanceof String id) {
          below.add(id);
        }
        if (Timeline.at(log(), spot) instanceof Line line) {
          below.addAll(line.removedFolders);
          if (below.isEmpty() && line.renamedFolder != null) {
            below.add(line.renamedFolder);
          }
        }
        if (recorded != null) {
          below.addAll(recorded.formerFolders(spot, below.isEmpty()));
        }
      }
      folders = below;
    }
    return folders;
  }

  /** {@code read} has the lines of some of the folders. */
  private File file(List<String> path, Set<String> folders, Map<String, Map<Spot, Line>> read)
      throws IOException {
    Set<Kept> kept = new TreeSet<>(Comparator.comparingLong(Kept::time));
    List<Spot> spots = new ArrayList<>();
    boolean removed = false;
    boolean exists = false;
    for (String folder : folders) {
      Spot spot = new Spot(folder, path.getLast());
      spots.add(spot);
      exists |= present.entry(spot) != null;
      Map<Spot, Line> lines = read.get(folder);
      if ((lines == null ? Timeline.at(log(), spot) : lines.get(spot.key())) instanceof Line line) {
        kept.addAll(line.versions);
        removed |= line.removed;
      }
      removed |= recorded != null && recorded.wasDeleted(spot);
    }
    kept.removeIf(one -> one.origin().passing());
    List<OldVersion> versions =
        recorded != null
            ? recorded.merge(kept, spots)
            : kept.stream().map(one -> new OldVersion(one, null, false)).toList();
    return new File(path, versions, removed && !exists);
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
      check(() -> recorder.spares.checkIn(folder));
      Map<Spot, Line> lines = Timeline.in(log(), folder);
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
      if (recorded != null) {
        for (String name : recorded.namesIn(folder)) {
          names.add(name);
          below.putAll(name, recorded.formerFolders(new Spot(folder, name), false));
        }
      }
    }
    Set<String> spellings = new HashSet<>();
    for (String name : names) {
      File file = file(PathNames.resolve(path, name), folders, read);
      boolean isMarker = // Nobody wants that back.
          COPY_MARKER.matcher(name).matches() && file.versions.stream().allMatch(this::isEmpty);
      if (!file.versions.isEmpty() && !isMarker && spellings.add(PlainNames.composed(name))) {
        into.add(file);
      }
    }
    read.clear(); // Not to be held all the way down.
    for (String name : new TreeSet<>(below.keySet())) {
      collect(PathNames.resolve(path, name), below.get(name), seen, into);
    }
  }

  /** A spare whose file has changed from outside becomes a version by that. */
  private void check(Step spares) throws IOException {
    if (recorder.hasSpares()) {
      long before = recorder.log.changes();
      recorder.upkeep.unlessFull(spares);
      if (recorder.log.changes() != before) {
        recorder.index.catchUp();
      }
    }
  }

  private boolean isEmpty(OldVersion version) {
    return version.kept() instanceof Event.Kept kept
        ? recorder.geometry.size(kept.storedSize()) == 0
        : version.life() instanceof Life life && life.version().size() == 0;
  }

  private LogIndex log() {
    return recorder.index.log;
  }
}
