package coffer.sync.round;

import coffer.fs.Meter;
import coffer.sync.local.StateTable.Amount;
import coffer.sync.remote.Remote;

/** Tells a meter how far a round is. The meter may throw, which ends the round. */
public final class Progress implements Remote.Watcher {
  private final Meter meter;
  private Amount done = Amount.NOTHING;
  private Amount total = Amount.NOTHING;

  Progress(Meter meter) {
    this.meter = meter;
  }

  @Override
  public void tick(long files, long bytes) {
    meter.show(
        new Meter.Reading(
            Math.min(done.files() + files, total.files()),
            total.files(),
            Math.min(done.bytes() + bytes, total.bytes()),
            total.bytes()));
  }

  void tick() {
    tick(0, 0);
  }

  void expect(Amount more) {
    total = done.plus(more.files(), more.bytes());
  }

  void advance(long bytes) {
    done = done.plus(1, bytes);
  }
}
