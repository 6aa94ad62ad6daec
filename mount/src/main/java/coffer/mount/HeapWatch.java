package coffer.mount;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;

/**
 * Keeps the heap in proportion to what is alive. Left alone, the serial collector frees nothing old
 * until the heap has grown to its limit, which is a quarter of the computer's memory.
 */
final class HeapWatch implements AutoCloseable {
  private static final long SLACK = 40 << 20;
  private static final Duration PERIOD = Duration.ofSeconds(1);

  private final Thread thread =
      Thread.ofPlatform().name("heap-watch").daemon().unstarted(this::run);
  private long alive;

  static HeapWatch start() {
    HeapWatch watch = new HeapWatch();
    watch.thread.start();
    return watch;
  }

  @Override
  public void close() {
    thread.interrupt();
    Uninterruptibles.joinUninterruptibly(thread);
  }

  /** A pause is as long as what is alive is large, so the garbage allowed grows with that too. */
  void look() {
    if (used() > alive + alive / 2 + SLACK) {
      System.gc();
      alive = used();
    }
  }

  private void run() {
    try {
      while (true) {
        Thread.sleep(PERIOD);
        look();
      }
    } catch (InterruptedException _) {
      // Closed.
    }
  }

  private static long used() {
    Runtime runtime = Runtime.getRuntime();
    return runtime.totalMemory() - runtime.freeMemory();
  }
}
