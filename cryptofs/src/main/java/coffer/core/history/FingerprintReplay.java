package coffer.core.history;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Held;
import coffer.core.history.Event.Moved;
import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The notes of a {@link FingerprintWatch}, read forwards: what has changed from outside. */
final class FingerprintReplay implements Watch.Since {
  private record Known(String name, Fingerprint print) {}

  private final FingerprintWatch watch;
  private final long time;
  // By directory, and then by composed name.
  private final Map<String, Map<String, Known>> known = new HashMap<>();
  private final Set<String> disturbed = new HashSet<>(); // Directories, since that time.
  private final List<Arrived> noted = new ArrayList<>();
  // Whether times have moved with no note of it: in a copy, a crash, or an earlier release.
  private final boolean timesMislead;
  private final boolean hasGap;
  private boolean unsure;

  FingerprintReplay(FingerprintWatch watch, long time, List<Event> own) throws IOException {
    this.watch = watch;
    this.time = time;
    List<Event> notes = watch.recorder.notes.read();
    long first = notes.isEmpty() ? Long.MAX_VALUE : notes.getFirst().time();
    List<Event> later =
        own.stream()
            .filter(event -> event.time() > time && !(event instanceof Event.Restoring))
            .toList();
    hasGap = !watch.recorder.notes.isOn() || later.stream().anyMatch(Gap.class::isInstance);
    timesMislead =
        hasGap
            || watch.recorder.backingStore.wasCopiedAfter(time)
            || later.stream().anyMatch(event -> event.time() < first);
    notes.forEach(this::take);
  }

  @Override
  public List<Arrived> noted() {
    return noted;
  }

  @Override
  public @Nullable Arrived changed(Spot spot, Entry entry) throws IOException {
    boolean old =
        entry.payload().statIfExists() instanceof Stat stat
            && watch.recorder.notes.arrival(entry, stat) <= time;
    Held found = old ? null : watch.find(spot, entry, false);
    return found == null ? null : change(found);
  }

  @Override
  public List<Arrived> missing(String directory, List<Listed> shown) throws IOException {
    Map<String, Known> gone = new HashMap<>(in(directory));
    gone.remove("");
    shown.forEach(listed -> gone.remove(Names.composed(listed.name().plain())));
    long now = watch.recorder.notes.now();
    return gone.isEmpty() || !isDisturbed(directory)
        ? List.of()
        : gone.values().stream()
            .map(
                last -> new Arrived(now, new Spot(directory, last.name), now, Deed.DELETED, "", ""))
            .toList();
  }

  @Override
  public boolean mayHaveLost(String directory) throws IOException {
    boolean lost = isDisturbed(directory);
    unsure |= lost && timesMislead;
    return lost && !timesMislead;
  }

  @Override
  public boolean isUnsure() {
    return unsure;
  }

  private void take(Event note) {
    if (note instanceof Moved moved) {
      Known last = in(moved.from().directory()).remove(moved.from().key().name());
      put(moved.to(), last == null ? Fingerprint.NONE : last.print);
    } else if (note instanceof Held held) {
      if (!held.own() && !held.at().name().isEmpty() && change(held) instanceof Arrived change) {
        noted.add(change);
      } else if (!held.own() && held.at().name().isEmpty() && differs(held)) {
        disturbed.add(held.at().directory());
      }
      put(held.at(), held.print());
    }
  }

  private boolean isDisturbed(String directory) throws IOException {
    return disturbed.contains(directory)
        || (watch.find(watch.view.directories.withId(directory), false) instanceof Held now
            && differs(now));
  }

  /** Whether it may have come to be so after that time, and not by this device. */
  private boolean differs(Held found) {
    return found.since() > time
        && !(last(found.at()) instanceof Known last && last.print.equals(found.print()));
  }

  private @Nullable Arrived change(Held found) {
    if (!differs(found)) {
      return null;
    }
    Known last = last(found.at());
    if (timesMislead
        && (last == null
            ? found.modified() <= time
            : last.print.contents() == found.print().contents())) {
      unsure = true;
      return null;
    }
    Deed deed = hasGap ? Deed.UNRECORDED : last == null ? Deed.MADE_OR_CHANGED : Deed.CHANGED;
    return new Arrived(found.time(), found.at(), found.since(), deed, "", "");
  }

  private @Nullable Known last(Spot spot) {
    return in(spot.directory()).get(spot.key().name());
  }

  private void put(Spot spot, Fingerprint print) {
    in(spot.directory())
        .compute(
            spot.key().name(),
            (_, _) -> print.equals(Fingerprint.NONE) ? null : new Known(spot.name(), print));
  }

  private Map<String, Known> in(String directory) {
    return known.computeIfAbsent(directory, _ -> new HashMap<>());
  }
}
