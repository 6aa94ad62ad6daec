package coffer.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private long now;
  private boolean busy = true;
  private boolean urgent;
  private int pauses;
  private final Throttle throttle = new Throttle(() -> now, this::pause, () -> urgent);

  @Test
  void workPausesOnlyWhileTheMountIsBusy() {
    assertThat(pausesIn(5)).as("outside the background's work").isZero();
    throttle.begin();
    assertThat(pausesIn(5)).isEqualTo(5);
    busy = false;
    assertThat(pausesIn(5)).as("one is for the requests during the last pause").isOne();
  }

  @Test
  void workThatIsAwaitedOrUrgentDoesNotPause() {
    throttle.hurry();
    throttle.begin();
    assertThat(pausesIn(5)).isZero();
    throttle.end();

    throttle.begin();
    assertThat(pausesIn(5)).isEqualTo(5);
    urgent = true;
    assertThat(pausesIn(5)).isZero();
  }

  @Test
  void aMountThatStaysBusyHoldsItUpOnlyForSoLong() {
    throttle.begin();
    assertThat(pausesIn(2 * Throttle.MOST_PAUSES)).isEqualTo(Throttle.MOST_PAUSES);
  }

  private int pausesIn(int steps) {
    pauses = 0;
    for (int step = 0; step < steps; step++) {
      pass(Throttle.WORK);
      throttle.step();
    }
    return pauses;
  }

  private void pause(Duration length) {
    pauses++;
    pass(length);
  }

  private void pass(Duration length) {
    now += length.toNanos();
    for (long millis = 0; busy && millis < length.toMillis(); millis++) {
      throttle.served();
    }
  }
}
