package coffer.core.history;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.history.Logged.Position;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.fs.ExtendedAttributes;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tree as it was at some time: as it is now, with every later event undone, and with gaps for
 * what has changed from outside.
 */
record PastTree(PresentTree present, HistoryIndex index, ChangeDetector.Since outside, long time)
    implements Past {
  private record Named(String name, Thing thing) {}

  /**
   * Whether some of what happened since may not have been recorded. To be asked last, since damage
   * to a log shows only when it is read.
   */
  boolean isUncertain() throws IOException {
    return index.log.hasGapAfter(time) || outside.isUnsure();
  }

  @Override
  public boolean mayHaveLost(String directory) throws IOException {
    return outside.mayHaveLost(directory);
  }

  /** Where a folder on the path had another name then, its present name does too. */
  @Nullable Thing at(List<String> path) throws IOException {
    Thing thing = new Folder(Directory.ROOT_ID, Restorer.PRIVATE, ExtendedAttributes.NONE);
    String today = Directory.ROOT_ID;
    for (String name : path) {
      today = today == null ? null : present.folderAt(new Spot(today, name));
      Thing around = thing;
      thing =
          switch (around) {
            case Folder folder -> at(new Spot(folder.id(), name));
            case Lacking lacking ->
                lacking.folder().isEmpty() ? lacking : at(new Spot(lacking.folder(), name));
            case null, default -> null;
          };
      if (thing == null && today != null && existed(today)) {
        thing = asNow(today);
      } else if (thing == null
          && around instanceof Folder folder
          && undone(new Spot(folder.id(), name)) == null
          && mayHaveLost(folder.id())) {
        thing = new Lacking(Messages.get("outside.mayBeGone"), "");
      }
    }
    return thing;
  }

  @Override
  public Map<String, Thing> in(String directory) throws IOException {
    Map<String, Thing> all = new TreeMap<>();
    Map<Spot, Named> changed =
        undo(
            index.log.in(directory),
            outside.notedIn(directory),
            key -> key.directory().equals(directory));
    List<Listed> shown = present.list(directory);
    for (Listed listed : shown) {
      String name = listed.name().plain();
      if (!changed.containsKey(new Spot(directory, name).key())) {
        all.put(name, untouched(new Spot(directory, name), listed.entry()));
      }
    }
    for (Arrived gone : outside.missing(directory, shown)) {
      if (!changed.containsKey(gone.at().key())) {
        all.put(gone.at().name(), lacking(gone));
      }
    }
    for (Named named : changed.values()) {
      if (checked(named.thing) instanceof Thing thing) {
        all.put(named.name, thing);
      }
    }
    return all;
  }

  /** Looks at the rest of its directory only if nothing else is known of the name. */
  private @Nullable Thing at(Spot spot) throws IOException {
    if (undone(spot) instanceof Named named) {
      return checked(named.thing);
    }
    if (present.entry(spot) instanceof Entry entry) {
      return untouched(spot, entry);
    }
    for (Arrived gone : outside.missing(spot.directory(), present.list(spot.directory()))) {
      if (gone.at().key().equals(spot.key())) {
        return lacking(gone);
      }
    }
    return null;
  }

  /** What was only renamed here may have been changed from outside. */
  private @Nullable Thing checked(Thing thing) throws IOException {
    if (thing instanceof Unchanged(Spot now)
        && present.entry(now) instanceof Entry entry
        && outside.changed(now, entry) instanceof Arrived change) {
      return lacking(change);
    }
    return thing instanceof Nothing ? null : thing;
  }

  /** What this device has done nothing to since. */
  private Thing untouched(Spot spot, Entry entry) throws IOException {
    if (outside.changed(spot, entry) instanceof Arrived change) {
      return lacking(change);
    }
    String folder = present.folder(entry);
    return folder == null ? new Unchanged(spot) : asNow(folder);
  }

  private Folder asNow(String id) throws IOException {
    return new Folder(id, present.modeOf(id), present.extendedOf(id));
  }

  private static Lacking lacking(Arrived change) {
    return new Lacking(change.problem(), change.folder());
  }

  /** Whether a directory was there then, under a name that it has left since. */
  private boolean existed(String id) throws IOException {
    for (Logged logged : index.log.about(index.folderWithId(id))) {
      if (logged.event().time() > time
          && undone(index.subjects(logged.event()).getFirst()) instanceof Named named
          && named.thing instanceof Folder folder
          && folder.id().equals(id)) {
        return true;
      }
    }
    return false;
  }

  /** Null if nothing is known to have happened there since. */
  private @Nullable Named undone(Spot spot) throws IOException {
    return undo(index.log.about(spot), outside.noted(spot), spot.key()::equals).get(spot.key());
  }

  /**
   * Where some names differ from the present, by their keys. It is given all that is known of them,
   * and adds that of every name which they were renamed to.
   */
  private Map<Spot, Named> undo(List<Logged> about, List<Arrived> noted, Predicate<Spot> wanted)
      throws IOException {
    NavigableMap<Position, Event> events = new TreeMap<>();
    List<Arrived> arrivals = new ArrayList<>(noted);
    Set<Spot> added = new HashSet<>();
    for (Deque<Logged> left = new ArrayDeque<>(about); !left.isEmpty(); ) {
      Logged logged = left.pop();
      if (logged.event().time() > time
          && events.put(logged.at(), logged.event()) == null
          && logged.event() instanceof Moved moved
          && !wanted.test(moved.to().key())
          && added.add(moved.to().key())) {
        left.addAll(index.log.about(moved.to()));
        arrivals = merge(arrivals, outside.noted(moved.to()));
      }
    }
    // Each keeps its own order, which a clock that was set back does not show.
    Map<Spot, Named> undone = new HashMap<>();
    for (Event event : events.descendingMap().values()) {
      while (!arrivals.isEmpty() && arrivals.getLast().time() > event.time()) {
        undo(arrivals.removeLast(), undone);
      }
      undo(event, undone);
    }
    while (!arrivals.isEmpty()) {
      undo(arrivals.removeLast(), undone);
    }
    undone.keySet().removeIf(wanted.negate());
    return undone;
  }

  private static List<Arrived> merge(List<Arrived> some, List<Arrived> more) {
    return more.isEmpty()
        ? some
        : Lists.newArrayList(
            Iterables.mergeSorted(List.of(some, more), Comparator.comparingLong(Arrived::time)));
  }

  private void undo(Event event, Map<Spot, Named> undone) throws IOException {
    switch (event) {
      case Gap _, Event.Restoring _, Event.Held _ -> {}
      case Arrived arrived -> {
        Named later = put(undone, arrived.at(), lacking(arrived));
        // A name that came and went elsewhere, as an editor's draft does.
        if (arrived.deed() == Deed.MADE
            && later != null
            && later.thing instanceof Lacking
            && present.entry(arrived.at()) == null) {
          put(undone, arrived.at(), new Nothing());
        }
      }
      case Made made -> put(undone, made.at(), new Nothing());
      // It was only found later, so it says nothing of when it went.
      case Kept kept when kept.origin().outside() -> {}
      case Kept kept -> put(undone, kept.at(), new Old(kept));
      case FolderRemoved removed ->
          put(
              undone,
              removed.at(),
              new Folder(removed.folder(), removed.mode(), removed.extended()));
      case Moved moved -> {
        Named later = put(undone, moved.to(), new Nothing());
        if (later != null
            && !(later.thing instanceof Nothing)
            && !(later.thing instanceof Lacking && !moved.folder().isEmpty())) {
          put(undone, moved.from(), later.thing);
        } else if (moved.folder().isEmpty()) {
          // If something else has since been made there, another device took this away.
          put(undone, moved.from(), new Unchanged(later == null ? moved.to() : new Spot("?", "?")));
        } else {
          put(undone, moved.from(), asNow(moved.folder()));
        }
      }
    }
  }

  private static @Nullable Named put(Map<Spot, Named> undone, Spot spot, Thing thing) {
    return undone.put(spot.key(), new Named(spot.name(), thing));
  }
}
