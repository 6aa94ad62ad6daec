package coffer.core.history;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The tree as it was at some time: as it is now, with every later event undone, and with gaps for
 * what has changed from outside.
 */
final class PastTree {
  /** What a name held. */
  sealed interface Thing {}

  /** A file or link that is unchanged, and is now at this spot. */
  record Unchanged(Spot now) implements Thing {}

  record Old(Kept version) implements Thing {}

  record Folder(String id, int mode) implements Thing {}

  /**
   * What this device cannot tell, or does not have.
   *
   * @param folder the id of the directory that was there, if that is known; else empty
   */
  record Lacking(String problem, String folder) implements Thing {}

  private record Nothing() implements Thing {}

  private record Named(String name, Thing thing) {}

  private final PresentTree present;
  private final Watch.Since outside;
  // Where it differs from the present: by directory, and then by composed name.
  private final Map<String, Map<String, Named>> undone = new HashMap<>();
  private boolean hasGap;

  PastTree(PresentTree present, List<Event> events, Watch.Since outside, long time)
      throws IOException {
    this.present = present;
    this.outside = outside;
    // Each keeps its own order, which a clock that was set back does not show.
    List<Arrived> arrivals = new ArrayList<>(outside.noted());
    for (Event event : events.reversed()) {
      if (event.time() > time) {
        while (!arrivals.isEmpty() && arrivals.getLast().time() > event.time()) {
          undo(arrivals.removeLast());
        }
        undo(event);
      }
    }
    while (!arrivals.isEmpty()) {
      undo(arrivals.removeLast());
    }
  }

  /** Whether some of what happened since may not have been recorded. */
  boolean isUncertain() {
    return hasGap || outside.isUnsure();
  }

  /** Whether a directory may have held more than {@link #in} knows of. */
  boolean mayHaveLost(String directory) throws IOException {
    return outside.mayHaveLost(directory);
  }

  /** Where a folder on the path had another name then, its present name does too. */
  @Nullable Thing at(List<String> path) throws IOException {
    Thing thing = new Folder(Directory.ROOT_ID, Restorer.PRIVATE);
    String today = Directory.ROOT_ID;
    for (String name : path) {
      today = today == null ? null : present.folder(present.entry(new Spot(today, name)));
      Thing around = thing;
      thing =
          switch (around) {
            case Folder folder -> find(in(folder.id), name);
            case Lacking lacking ->
                lacking.folder.isEmpty() ? lacking : find(in(lacking.folder), name);
            case null, default -> null;
          };
      if (thing == null && today != null && existed(today)) {
        thing = new Folder(today, present.modeOf(today));
      } else if (thing == null
          && around instanceof Folder folder
          && !undone.getOrDefault(folder.id, Map.of()).containsKey(Names.composed(name))
          && mayHaveLost(folder.id)) {
        thing = new Lacking("if it existed then, it was deleted or renamed from outside", "");
      }
    }
    return thing;
  }

  /** By name. */
  Map<String, Thing> in(String directory) throws IOException {
    Map<String, Thing> all = new TreeMap<>();
    Map<String, Named> changed = undone.getOrDefault(directory, Map.of());
    List<Listed> shown = present.list(directory);
    for (Listed listed : shown) {
      String name = listed.name().plain();
      if (!changed.containsKey(Names.composed(name))) {
        all.put(name, untouched(new Spot(directory, name), listed.entry()));
      }
    }
    for (Arrived gone : outside.missing(directory, shown)) {
      if (!changed.containsKey(gone.at().key().name())) {
        all.put(gone.at().name(), lacking(gone));
      }
    }
    for (Named named : changed.values()) {
      if (named.thing instanceof Unchanged(Spot now) && present.entry(now) instanceof Entry entry) {
        Arrived change = outside.changed(now, entry);
        all.put(named.name, change == null ? named.thing : lacking(change));
      } else if (!(named.thing instanceof Nothing)) {
        all.put(named.name, named.thing);
      }
    }
    return all;
  }

  /** What this device has done nothing to since. */
  private Thing untouched(Spot spot, Entry entry) throws IOException {
    if (outside.changed(spot, entry) instanceof Arrived change) {
      return lacking(change);
    }
    String folder = present.folder(entry);
    return folder == null ? new Unchanged(spot) : new Folder(folder, present.modeOf(folder));
  }

  private static Lacking lacking(Arrived change) {
    return new Lacking(change.problem(), change.folder());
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
      case Event.Restoring _, Event.Held _ -> {}
      case Arrived arrived -> {
        Named later = put(arrived.at(), lacking(arrived));
        // A name that came and went elsewhere, as an editor's draft does.
        if (arrived.deed() == Deed.MADE
            && later != null
            && later.thing instanceof Lacking
            && present.entry(arrived.at()) == null) {
          put(arrived.at(), new Nothing());
        }
      }
      case Made made -> put(made.at(), new Nothing());
      case Kept kept -> put(kept.at(), new Old(kept));
      case FolderRemoved removed -> put(removed.at(), new Folder(removed.folder(), removed.mode()));
      case Moved moved -> {
        Named later = put(moved.to(), new Nothing());
        if (later != null
            && !(later.thing instanceof Nothing)
            && !(later.thing instanceof Lacking && !moved.folder().isEmpty())) {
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
