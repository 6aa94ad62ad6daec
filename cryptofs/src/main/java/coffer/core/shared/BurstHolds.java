package coffer.core.shared;

import coffer.core.records.Bursts;
import coffer.core.shared.SharedNotes.Hold;
import coffer.fs.History;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** The moments that this device keeps by itself: one before each burst of another's changes. */
public final class BurstHolds {
  private static final DateTimeFormatter NAME =
      DateTimeFormatter.ofPattern("'before-'uuuuMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final long HOUR = TimeUnit.HOURS.toMicros(1);

  private final SharedNotes notes;

  BurstHolds(SharedNotes notes) {
    this.notes = notes;
  }

  /** Whether a version that was kept here then may be from before another device's burst. */
  public boolean cover(long time) {
    for (Hold hold : notes.holds) {
      if (!hold.ended
          && Math.abs(time - hold.noticed) < HOUR + hold.burst.until() - hold.burst.time()) {
        return true;
      }
    }
    return false;
  }

  /** Gives each new burst a hold, and each known one its present extent. */
  void follow(Bursts finder, long now) throws IOException {
    List<Bursts.Burst> bursts =
        finder.update(
            Lists.transform(notes.holds, hold -> hold.burst),
            now - notes.accepted.days() * Statements.DAY);
    for (int at = 0; at < bursts.size(); at++) {
      if (at == notes.holds.size()) {
        Hold hold = new Hold(bursts.get(at));
        String name = NAME.format(History.instant(hold.burst.time()));
        long namesakes = notes.holds.stream().filter(other -> other.name.startsWith(name)).count();
        hold.name = namesakes == 0 ? name : name + '-' + (namesakes + 1);
        hold.noticed = now;
        notes.holds.add(hold);
      }
      notes.holds.get(at).burst = bursts.get(at);
    }
  }

  void restoredFrom(String snapshot) {
    notes.holds.forEach(hold -> hold.followed |= hold.name.equals(snapshot));
  }

  void restoredTo(long time) {
    notes.holds.forEach(hold -> hold.followed |= time < hold.burst.time());
  }

  void end(UUID snapshot) {
    notes.holds.forEach(hold -> hold.ended |= Statements.idOf(hold).equals(snapshot));
  }
}
