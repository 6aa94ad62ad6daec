package coffer.core.history;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Slows work that nobody waits for while programs keep the mount busy. A lower priority would not
 * do: it slows that work for any other load too, and while it holds a lock that a request needs.
 */
final class Throttle {
  static final Duration WORK = Duration.ofMillis(10);
  static final int MOST_PAUSES = 600;
  static final int MOST_DELAYS = 3;
  private static final Duration PAUSE = Duration.ofMillis(90);

  volatile BooleanSupplier isBusy = () -> false;

  private final LongSupplier clock;
  private final Consumer<Duration> sleep;
  private final BooleanSupplier isUrgent;
  private volatile @Nullable Thread slowed;
  private volatile boolean awaited;

  // Only the thread that has the work uses these.
  private long workingSince;
  private int pauses;
  private int delays;

  Throttle(BooleanSupplier isUrgent) {
    this(System::nanoTime, Uninterruptibles::sleepUninterruptibly, isUrgent);
  }

  Throttle(LongSupplier clock, Consumer<Duration> sleep, BooleanSupplier isUrgent) {
    this.clock = clock;
    this.sleep = sleep;
    this.isUrgent = isUrgent;
  }

  /** Somebody is about to wait for the work. */
  void hurry() {
    awaited = true;
  }

  /** Whether to leave the work for the next look. */
  boolean delays() {
    delays = delays < MOST_DELAYS && shouldGiveWay() ? delays + 1 : 0;
    return delays > 0;
  }

  /** Until {@link #end}, this thread's steps may pause. */
  void begin() {
    slowed = Thread.currentThread();
    workingSince = clock.getAsLong();
    pauses = 0;
  }

  void end() {
    slowed = null;
    awaited = false;
  }

  /** Between two steps, with no lock of the file system's held. */
  void step() {
    if (Thread.currentThread().equals(slowed)
        && clock.getAsLong() - workingSince >= WORK.toNanos()) {
      if (pauses < MOST_PAUSES && shouldGiveWay()) {
        pauses++;
        sleep.accept(PAUSE);
      }
      workingSince = clock.getAsLong();
    }
  }

  boolean shouldGiveWay() {
    return !awaited && isBusy.getAsBoolean() && !isUrgent.getAsBoolean();
  }
}
