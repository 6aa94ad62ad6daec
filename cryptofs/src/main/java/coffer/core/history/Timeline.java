package coffer.core.history;

import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.view.Spot;
import coffer.fs.History.Cause;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The log, read forwards: which versions each name has had. */
final class Timeline {
  /** What is known of one name in one directory. */
  static final class Line {
    final String name;
    final List<Kept> versions = new ArrayList<>();

    /** The ids of directories that were removed under this name. */
    final List<String> removedFolders = new ArrayList<>();

    /** The id of the last directory that left this name for another. */
    @Nullable String renamedFolder;

    /** Whether the last thing that happened here was a removal. */
    boolean removed;

    /** Whether its last file left by a rename. */
    boolean renamed;

    // The names that its present contents had before. Editors rename a file aside, write a new one
    // and delete the old, which is then a version of the name that it had.
    private Set<Line> formerly = new HashSet<>();

    private Line(String name) {
      this.name = name;
    }
  }

  final List<Event> events = new ArrayList<>();
  private final Map<String, Map<String, Line>> lines = new HashMap<>();

  Timeline(EventLog log) throws IOException {
    log.read(events::add);
    events.forEach(this::take);
  }

  Collection<Line> in(String directory) {
    return lines.getOrDefault(directory, Map.of()).values();
  }

  @Nullable Line at(Spot spot) {
    return lines.getOrDefault(spot.directory(), Map.of()).get(spot.key().name());
  }

  private void take(Event event) {
    switch (event) {
      case Made made when at(made.at()) instanceof Line line -> {
        line.removed = false;
        line.renamed = false;
        line.formerly.clear();
      }
      case FolderRemoved folder -> line(folder.at()).removedFolders.add(folder.folder());
      case Moved moved when !moved.folder().isEmpty() ->
          line(moved.from()).renamedFolder = moved.folder();
      case Moved moved -> {
        Line from = line(moved.from());
        Line to = line(moved.to());
        if (to.versions.isEmpty()) {
          to.versions.addAll(from.versions);
        }
        to.formerly = from.formerly;
        to.formerly.add(from);
        to.formerly.remove(to);
        from.formerly = new HashSet<>();
        to.removed = false;
        to.renamed = false;
        from.renamed = true;
      }
      case Kept kept -> {
        Line line = line(kept.at());
        line.versions.add(kept);
        line.formerly.forEach(former -> former.versions.add(kept));
        line.formerly.clear();
        line.removed = kept.cause() != Cause.CHANGED;
      }
      default -> {}
    }
  }

  private Line line(Spot spot) {
    return lines
        .computeIfAbsent(spot.directory(), _ -> new HashMap<>())
        .computeIfAbsent(spot.key().name(), _ -> new Line(spot.name()));
  }
}
