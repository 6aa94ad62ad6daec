package coffer.sync;

import coffer.fs.Meter;
import coffer.sync.round.Outcome.Left;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import java.time.Duration;
import java.util.List;

/** The rounds of {@code coffer sync --watch}, while no mount does them. */
public final class Watcher {
  /**
   * One round.
   *
   * @param wantsKeys whether unlocking would settle or check something
   * @param pause until the next round
   */
  public record Turn(SyncReport report, boolean wantsKeys, Duration pause) {}

  private final DeviceHome home;
  private final Pace pace = new Pace();
  private boolean begun;

  public Watcher(DeviceHome home) {
    this.home = home;
  }

  public Turn next(Link link, Meter meter) {
    Syncer syncer = new Syncer(home, link);
    if (link.settings().paused()) {
      return new Turn(idle(syncer.status()), false, Duration.ofSeconds(1));
    }
    Ending ending = syncer.round(begun ? Scope.POLL : Scope.ASKED, meter);
    begun |= ending.cause() == null;
    SyncReport.Counts counts = SyncReport.Counts.NOTHING.plus(ending.outcome());
    return new Turn(
        new SyncReport(
            syncer.status(), counts, ending.outcome().repairs, ending.failure(), ending.message()),
        !ending.outcome().left(Left.NEEDS_KEYS).isEmpty()
            || counts.downloaded() + counts.removedHere() > 0,
        pace.after(ending, link.poll()));
  }

  /** For when nothing was done here. */
  public static SyncReport idle(SyncStatus status) {
    return new SyncReport(status, SyncReport.Counts.NOTHING, List.of(), null, null);
  }
}
