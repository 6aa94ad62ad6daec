package coffer.core.history;

import coffer.core.Parts;
import coffer.fs.CryptoFileSystem;
import coffer.fs.SharedHistory.Setting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Reads the history's clock, and trims as if that showed another time. */
public record HistoryClock(CryptoFileSystem fs) {
  public long now() {
    return Parts.recorder(fs).log.now();
  }

  public void flush() throws IOException {
    Parts.recorder(fs).log.flush();
  }

  /** Nothing is trimmed in the background while this monitor is held. */
  public Object pause() {
    return Parts.recorder(fs).trimmer;
  }

  public void sweepIfDue(long now) throws IOException {
    Parts.recorder(fs).trimmer.sweepIfDue(now);
  }

  public void look(long now) throws IOException {
    synchronized (pause()) {
      Parts.recorder(fs).shared.look(now, false, false);
    }
  }

  public void set(Setting setting, long now) throws IOException {
    synchronized (pause()) {
      Parts.recorder(fs).shared.set(setting, now);
    }
  }

  public void purgeAll(long now) throws IOException {
    synchronized (pause()) {
      Parts.recorder(fs).shared.purge(null, now);
    }
  }

  public void trim(long now) throws IOException {
    Parts.recorder(fs).trimmer.trim(now);
  }

  /** As if so much had been kept that a trim is due. */
  public void fillQuota() {
    Trimmer trimmer = Parts.recorder(fs).trimmer;
    trimmer.grew(2 * trimmer.settings().quota().bytes());
  }

  /** Whether work in the background would give way to a busy mount. Needs the {@link #pause}. */
  public boolean givesWay() {
    Throttle throttle = Parts.recorder(fs).upkeep.throttle;
    throttle.end(); // Nobody waits for it any more.
    fs.giveWayWhile(() -> true);
    try {
      return throttle.shouldGiveWay();
    } finally {
      fs.giveWayWhile(() -> false);
    }
  }

  /** Drops the versions that were kept at the unwanted times. */
  public void drop(Predicate<Long> unwanted) throws IOException {
    Recorder recorder = Parts.recorder(fs);
    recorder.index.catchUp();
    List<Event.Kept> doomed = new ArrayList<>();
    recorder.index.versions.each(
        false,
        version ->
            !unwanted.test(version.time()) || doomed.add(recorder.index.versions.event(version)));
    recorder.trimmer.purge(doomed);
  }
}
