package coffer.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ThrottleTest {
  private long now;
  private boolean busy = true;
  private boolean urgent;
  private int pauses;
  private final Throttle throttle = new Throttle(() -> now, this::pause, () -> urgent);

  @BeforeEach
  void serve() {
    throttle.isBusy = () -> busy;
  }

  @Test
  void workPausesOnlyWhileTheMountIsBusy() {
    assertThat(pausesIn(5)).as("outside the background's work").isZero();
    throttle.begin();
    assertThat(pausesIn(5)).isEqualTo(5);
    busy = false;
    assertThat(pausesIn(5)).isZero();
    assertThat(throttle.delays()).isFalse();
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
    for (int look = 0; look < Throttle.MOST_DELAYS; look++) {
      assertThat(throttle.delays()).isTrue();
    }
    assertThat(throttle.delays()).isFalse();
    throttle.begin();
    assertThat(pausesIn(2 * Throttle.MOST_PAUSES)).isEqualTo(Throttle.MOST_PAUSES);
  }

  private int pausesIn(int steps) {
    pauses = 0;
    for (int step = 0; step < steps; step++) {
      now += Throttle.WORK.toNanos();
      throttle.step();
    }
    return pauses;
  }

  private void pause(Duration length) {
    pauses++;
    now += length.toNanos();
  }
}
