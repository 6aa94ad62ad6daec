package coffer.core.history;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.history.Event.Held;
import coffer.core.history.Event.Moved;
import coffer.core.history.Logged.Position;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.internal.PlainNames;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the notes of a {@link FingerprintDetector} show to have changed from outside. */
final class FingerprintReplay implements ChangeDetector.Since {
  private final FingerprintDetector detector;
  private final LogIndex notes;
  private final long time;
  // Whether times have moved with no note of it: in a copy, a crash, or an earlier release.
  private final boolean timesMislead;
  private final boolean hasGap;
  private boolean unsure;

  FingerprintReplay(FingerprintDetector detector, long time) throws IOException {
    this.detector = detector;
    this.time = time;
    notes = detector.recorder.index.notes;
    LogIndex own = detector.recorder.index.log;
    long first = notes.beginning();
    hasGap = !detector.recorder.notes.isOn() || own.hasGapAfter(time);
    timesMislead =
        hasGap
            || detector.recorder.backingStore.wasCopiedAfter(time)
            || (time < first && own.hasChangeBetween(time, first));
  }

  @Override
  public List<Arrived> noted(Spot spot) throws IOException {
    return changes(notes.about(spot));
  }

  @Override
  public List<Arrived> notedIn(String directory) throws IOException {
    return changes(notes.in(directory));
  }

  @Override
  public @Nullable Arrived changed(Spot spot, Entry entry) throws IOException {
    boolean old =
        entry.payload().statIfExists() instanceof Stat stat
            && detector.recorder.notes.arrival(entry, stat) <= time;
    Held found = old ? null : detector.find(spot, entry, false);
    return found == null ? null : change(found, Position.END);
  }

  @Override
  public List<Arrived> missing(String directory, List<Listed> shown) throws IOException {
    if (!isDisturbed(directory)) {
      return List.of();
    }
    Map<String, Spot> gone = new HashMap<>(); // By composed name.
    for (Logged note : notes.in(directory)) {
      if (note.event() instanceof Held held) {
        gone.put(held.at().key().name(), held.at());
      } else if (note.event() instanceof Moved moved && moved.to().directory().equals(directory)) {
        gone.put(moved.to().key().name(), moved.to());
      }
    }
    gone.remove("");
    shown.forEach(listed -> gone.remove(PlainNames.composed(listed.name().plain())));
    long now = detector.recorder.notes.now();
    List<Arrived> missing = new ArrayList<>();
    for (Spot spot : gone.values()) {
      if (last(spot, Position.END) != null) {
        missing.add(new Arrived(now, spot, now, Deed.DELETED, "", ""));
      }
    }
    return missing;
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

  private List<Arrived> changes(List<Logged> among) throws IOException {
    List<Arrived> changes = new ArrayList<>();
    for (Logged note : among) {
      if (note.event() instanceof Held held
          && !held.own()
          && !held.at().name().isEmpty()
          && change(held, note.at()) instanceof Arrived change) {
        changes.add(change);
      }
    }
    return changes;
  }

  private boolean isDisturbed(String directory) throws IOException {
    Fingerprint last = null;
    for (Logged note : notes.about(FingerprintDetector.inside(directory))) {
      if (note.event() instanceof Held held) {
        if (!held.own() && differs(held, last)) {
          return true;
        }
        last = held.print();
      }
    }
    return detector.find(detector.view.directories.withId(directory), false) instanceof Held now
        && differs(now, last);
  }

  /** Whether it may have come to be so after that time, and not by this device. */
  private boolean differs(Held found, @Nullable Fingerprint last) {
    return found.since() > time && !found.print().equals(last);
  }

  private @Nullable Arrived change(Held found, Position at) throws IOException {
    Fingerprint last = found.since() > time ? last(found.at(), at) : null;
    if (!differs(found, last)) {
      return null;
    }
    if (timesMislead
        && (last == null
            ? found.modified() <= time
            : last.contents() == found.print().contents())) {
      unsure = true;
      return null;
    }
    Deed deed = hasGap ? Deed.UNRECORDED : last == null ? Deed.MADE_OR_CHANGED : Deed.CHANGED;
    return new Arrived(found.time(), found.at(), found.since(), deed, "", "");
  }

  /** How a name was last noted, unless it was gone. */
  private @Nullable Fingerprint last(Spot spot, Position before) throws IOException {
    return notes.origin(spot, before) instanceof Held held && !held.print().equals(Fingerprint.NONE)
        ? held.print()
        : null;
  }
}
