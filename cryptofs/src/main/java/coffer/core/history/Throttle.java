package coffer.core.history;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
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
  static final Duration PAUSE = Duration.ofMillis(90);
  static final int MOST_PAUSES = 600;

  /** With no more time than this between requests, the mount is busy. */
  private static final long BUSY_NANOS = 5_000_000;

  private final LongSupplier clock;
  private final Consumer<Duration> sleep;
  private final BooleanSupplier isUrgent;
  private final AtomicLong requests = new AtomicLong();
  private volatile @Nullable Thread slowed;
  private volatile boolean awaited;

  // Only that thread uses these.
  private long since;
  private long workingSince;
  private long requestsBefore;
  private int pauses;

  Throttle(BooleanSupplier isUrgent) {
    this(System::nanoTime, Uninterruptibles::sleepUninterruptibly, isUrgent);
  }

  Throttle(LongSupplier clock, Consumer<Duration> sleep, BooleanSupplier isUrgent) {
    this.clock = clock;
    this.sleep = sleep;
    this.isUrgent = isUrgent;
  }

  void served() {
    requests.incrementAndGet();
  }

  /** Somebody is about to wait for the work. */
  void hurry() {
    awaited = true;
  }

  /** Until {@link #end}, this thread's steps may pause. */
  void begin() {
    slowed = Thread.currentThread();
    since = clock.getAsLong();
    workingSince = since;
    requestsBefore = requests.get();
    pauses = 0;
  }

  void end() {
    slowed = null;
    awaited = false;
  }

  /** Between two steps, with no lock of the file system's held. */
  void step() {
    long now = clock.getAsLong();
    if (!Thread.currentThread().equals(slowed) || now - workingSince < WORK.toNanos()) {
      return;
    }
    long count = requests.get();
    boolean busy = (count - requestsBefore) * BUSY_NANOS > now - since;
    since = now;
    requestsBefore = count;
    if (busy && !awaited && pauses < MOST_PAUSES && !isUrgent.getAsBoolean()) {
      pauses++;
      sleep.accept(PAUSE);
    }
    workingSince = clock.getAsLong();
  }
}
