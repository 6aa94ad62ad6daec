package coffer.fs;

import coffer.fs.Event.FolderRemoved;
import coffer.fs.Event.Gap;
import coffer.fs.Event.Kept;
import coffer.fs.Event.Made;
import coffer.fs.Event.Moved;
import coffer.fs.Event.Spot;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tree as it was at some time: as it is now, with every later event undone. */
final class Past {
  /** What a name held. */
  sealed interface Thing {}

  /** A file or link that is unchanged, and is now at this spot. */
  record Unchanged(Spot now) implements Thing {}

  record Old(Kept version) implements Thing {}

  record Folder(String id, int mode) implements Thing {}

  private record Nothing() implements Thing {}

  private record Named(String name, Thing thing) {}

  private final Present present;
  // Where it differs from the present: by directory, and then by composed name.
  private final Map<String, Map<String, Named>> undone = new HashMap<>();
  private boolean hasGap;

  Past(Present present, List<Event> events, long time) throws IOException {
    this.present = present;
    for (Event event : events.reversed()) {
      if (event.time() > time) {
        undo(event);
      }
    }
  }

  /** Whether some of what happened since may not have been recorded. */
  boolean hasGap() {
    return hasGap;
  }

  /** Where a folder on the path had another name then, its present name does too. */
  @Nullable Thing at(List<String> path) throws IOException {
    Thing thing = new Folder(Directory.ROOT_ID, Restorer.PRIVATE);
    String today = Directory.ROOT_ID;
    for (String name : path) {
      today = today == null ? null : present.folder(present.entry(new Spot(today, name)));
      thing = thing instanceof Folder folder ? find(in(folder.id), name) : null;
      if (thing == null && today != null && existed(today)) {
        thing = new Folder(today, present.modeOf(today));
      }
    }
    return thing;
  }

  /** By name. */
  Map<String, Thing> in(String directory) throws IOException {
    Map<String, Thing> all = new TreeMap<>();
    Map<String, Named> changed = undone.getOrDefault(directory, Map.of());
    for (Listed listed : present.list(directory)) {
      String name = listed.name().plain();
      if (!changed.containsKey(Names.composed(name))) {
        String folder = present.folder(listed.entry());
        all.put(
            name,
            folder == null
                ? new Unchanged(new Spot(directory, name))
                : new Folder(folder, present.modeOf(folder)));
      }
    }
    for (Named named : changed.values()) {
      if (!(named.thing instanceof Nothing)) {
        all.put(named.name, named.thing);
      }
    }
    return all;
  }

  private boolean existed(String folder) {
    return undone.values().stream()
        .flatMap(names -> names.values().stream())
        .anyMatch(named -> named.thing instanceof Folder moved && moved.id.equals(folder));
  }

  private static @Nullable Thing find(Map<String, Thing> things, String name) {
    return Names.spellings(name).stream()
        .map(things::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private void undo(Event event) throws IOException {
    switch (event) {
      case Gap _ -> hasGap = true;
      case Event.Restoring _ -> {}
      case Made made -> put(made.at(), new Nothing());
      case Kept kept -> put(kept.at(), new Old(kept));
      case FolderRemoved removed -> put(removed.at(), new Folder(removed.folder(), removed.mode()));
      case Moved moved -> {
        Named later = put(moved.to(), new Nothing());
        if (later != null && !(later.thing instanceof Nothing)) {
          put(moved.from(), later.thing);
        } else if (moved.folder().isEmpty()) {
          // If something else has since been made there, another device took this away.
          put(moved.from(), new Unchanged(later == null ? moved.to() : new Spot("?", "?")));
        } else {
          put(moved.from(), new Folder(moved.folder(), present.modeOf(moved.folder())));
        }
      }
    }
  }

  private @Nullable Named put(Spot spot, Thing thing) {
    return undone
        .computeIfAbsent(spot.directory(), _ -> new HashMap<>())
        .put(spot.key().name(), new Named(spot.name(), thing));
  }
}
