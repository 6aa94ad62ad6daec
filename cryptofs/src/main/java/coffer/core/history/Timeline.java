package coffer.core.history;

import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.history.Logged.Position;
import coffer.core.view.Spot;
import coffer.fs.History.Cause;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which versions a name has had. Each is a replay of only those events that bear on the names that
 * were asked for.
 */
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

  /** A name whose events matter, up to a position. */
  private record Need(Spot key, Position before) {}

  private final LogIndex log;
  private final Map<Spot, Line> lines = new HashMap<>(); // By key.
  private final Map<Position, Event> events = new TreeMap<>();
  private final Deque<Need> needs = new ArrayDeque<>();
  private final Map<Spot, Position> gathered = new HashMap<>();
  private final Set<Position> followed = new HashSet<>();

  private Timeline(LogIndex log) {
    this.log = log;
  }

  /** By the keys of their spots. */
  static Map<Spot, Line> in(LogIndex log, String directory) throws IOException {
    return new Timeline(log).replay(log.in(directory), key -> key.directory().equals(directory));
  }

  static @Nullable Line at(LogIndex log, Spot spot) throws IOException {
    return new Timeline(log).replay(log.about(spot), spot.key()::equals).get(spot.key());
  }

  private Map<Spot, Line> replay(List<Logged> about, Predicate<Spot> wanted) throws IOException {
    gather(about, wanted);
    while (!needs.isEmpty()) {
      Need need = needs.pop();
      Position done = gathered.get(need.key);
      if (!wanted.test(need.key) && (done == null || done.compareTo(need.before) < 0)) {
        gathered.put(need.key, need.before);
        gather(
            log.about(need.key).stream()
                .takeWhile(logged -> logged.at().compareTo(need.before) < 0)
                .toList(),
            need.key::equals);
      }
    }
    events.values().forEach(this::take);
    lines.keySet().removeIf(wanted.negate());
    return lines;
  }

  /** Takes the events of some names, and finds what else their versions depend on. */
  private void gather(List<Logged> about, Predicate<Spot> wanted) throws IOException {
    Set<Spot> withVersions = new HashSet<>();
    for (Logged logged : about) {
      events.put(logged.at(), logged.event());
      if (logged.event() instanceof Kept kept) {
        withVersions.add(kept.at().key());
      } else if (logged.event() instanceof Moved moved && moved.folder().isEmpty()) {
        if (wanted.test(moved.to().key()) && !withVersions.contains(moved.to().key())) {
          needs.push(new Need(moved.from().key(), logged.at()));
        }
        if (wanted.test(moved.from().key()) && followed.add(logged.at())) {
          follow(moved.to(), logged.at());
        }
      }
    }
  }

  /** Takes what became of a file that was renamed, until it was changed or replaced. */
  private void follow(Spot start, Position since) throws IOException {
    Spot spot = start;
    for (Logged next = log.nextAbout(spot, since);
        next != null;
        next = log.nextAbout(spot, next.at())) {
      events.put(next.at(), next.event());
      if (next.event() instanceof Moved moved && moved.folder().isEmpty()) {
        if (!moved.from().key().equals(spot.key()) || !followed.add(next.at())) {
          return;
        }
        spot = moved.to();
      } else if (next.event() instanceof Kept || next.event() instanceof Made) {
        return;
      }
    }
  }

  private void take(Event event) {
    switch (event) {
      case Made made when lines.get(made.at().key()) instanceof Line line -> {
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
    return lines.computeIfAbsent(spot.key(), _ -> new Line(spot.name()));
  }
}
