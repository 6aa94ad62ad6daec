package coffer.mount;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;

/**
 * Keeps the heap in proportion to what is alive. Left alone, the serial collector frees nothing old
 * until the heap has grown to its limit, which is a quarter of the computer's memory.
 */
final class HeapWatch {
  private static final long SLACK = 40 << 20;
  private static final Duration PERIOD = Duration.ofSeconds(1);

  private long alive;

  static void start() {
    HeapWatch watch = new HeapWatch();
    Thread.ofPlatform().name("heap-watch").daemon().start(watch::run);
  }

  /** A pause is as long as what is alive is large, so the garbage allowed grows with that too. */
  void look() {
    if (used() > alive + alive / 2 + SLACK) {
      System.gc();
      alive = used();
    }
  }

  private void run() {
    while (true) {
      Uninterruptibles.sleepUninterruptibly(PERIOD);
      look();
    }
  }

  private static long used() {
    Runtime runtime = Runtime.getRuntime();
    return runtime.totalMemory() - runtime.freeMemory();
  }
}
