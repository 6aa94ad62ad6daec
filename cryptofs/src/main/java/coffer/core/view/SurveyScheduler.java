package coffer.core.view;

import coffer.core.store.Folders;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Decides when a {@link Survey} runs, and who waits for it. It runs only after a request has found
 * a reason, so an idle vault costs nothing. A small vault's is waited for; a large or slow one's
 * goes on in the background, where a short command does not even start it.
 */
final class SurveyScheduler implements AutoCloseable {
  /** The most folders that a request waits for. */
  static final int SMALL = 256;

  private static final Duration PATIENCE = Duration.ofSeconds(1);
  private static final int REST_PER_WORK = 20;

  private record Run(long started, CountDownLatch waitedFor, CountDownLatch done) {}

  private final Consumer<BooleanSupplier> survey;
  private final BooleanSupplier isLarge;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("survey").daemon().factory());

  // Set only under this object's monitor.
  private volatile Run last = new Run(0, new CountDownLatch(0), new CountDownLatch(0));
  private volatile boolean wanted = true;
  private volatile long restUntil = System.nanoTime();

  /** The survey asks its argument, before each folder, whether to go on. */
  SurveyScheduler(Consumer<BooleanSupplier> survey, BooleanSupplier isLarge) {
    this.survey = survey;
    this.isLarge = isLarge;
  }

  void want() {
    wanted = true;
  }

  /** Starts a survey that is wanted and due, and waits a little for one that has just started. */
  void catchUp() {
    Run run = wanted ? start(false) : last;
    if (run.waitedFor.getCount() > 0) {
      var _ =
          Uninterruptibles.awaitUninterruptibly(
              run.waitedFor, PATIENCE.minusNanos(System.nanoTime() - run.started));
    }
  }

  /** Starts a survey whether or not one is due. Returns what is counted down at its end. */
  CountDownLatch force() {
    return start(true).done;
  }

  @Override
  public void close() {
    synchronized (this) {
      closed.countDown();
    }
    thread.close();
  }

  private synchronized Run start(boolean force) {
    long now = System.nanoTime();
    if (closed.getCount() > 0
        && (force || (wanted && last.done.getCount() == 0 && now - restUntil >= 0))) {
      wanted = false;
      Run run = new Run(now, new CountDownLatch(SMALL), new CountDownLatch(1));
      last = run;
      thread.execute(() -> perform(run, force));
    }
    return last;
  }

  private void perform(Run run, boolean force) {
    long began = run.started;
    try {
      if (isLarge.getAsBoolean()) { // Nothing counts until it ends, so a wait would gain nothing.
        release(run);
        var _ = Uninterruptibles.awaitUninterruptibly(closed, force ? Duration.ZERO : PATIENCE);
        began = System.nanoTime();
      }
      survey.accept(
          () -> {
            run.waitedFor.countDown();
            return closed.getCount() > 0;
          });
    } finally {
      long now = System.nanoTime();
      // A small survey is cheap however long a busy machine took over it.
      long work = run.waitedFor.getCount() > 0 ? 0 : now - began;
      restUntil = now + Math.max(Folders.TRUST_NANOS, REST_PER_WORK * work);
      run.done.countDown();
      release(run);
    }
  }

  private static void release(Run run) {
    while (run.waitedFor.getCount() > 0) {
      run.waitedFor.countDown();
    }
  }
}
