package coffer.sync;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;

/** Runs several jobs one step at a time, in an order that a seed decides, and kills some. */
final class Turns {
  interface Job {
    /** It calls {@code step} wherever another job may come between. */
    void run(Runnable step) throws Exception;
  }

  private final Random random;
  private final Semaphore paused = new Semaphore(0);
  private final List<Runner> runners = new ArrayList<>();

  Turns(Random random) {
    this.random = random;
  }

  /** The job ends at that step, if it has so many. */
  void add(Job job, int lastStep) {
    Runner runner = new Runner(job, lastStep);
    runners.add(runner);
    Thread.ofPlatform().daemon().start(runner);
  }

  /** Sometimes in lockstep, and sometimes with long runs of one job. */
  void run() {
    int longest = 1 + random.nextInt(3) * random.nextInt(10);
    while (!runners.isEmpty()) {
      Runner runner = runners.get(random.nextInt(runners.size()));
      for (int steps = 1 + random.nextInt(longest); steps > 0 && !runner.ended; steps--) {
        runner.turn.release();
        paused.acquireUninterruptibly();
      }
      if (runner.failure != null) {
        throw new AssertionError(runner.failure);
      }
      runners.removeIf(one -> one.ended);
    }
  }

  private final class Runner implements Runnable {
    final Semaphore turn = new Semaphore(0);
    boolean ended;
    Throwable failure;
    private final Job job;
    private int stepsLeft;

    Runner(Job job, int steps) {
      this.job = job;
      this.stepsLeft = steps;
    }

    @Override
    public void run() {
      turn.acquireUninterruptibly();
      try {
        job.run(this::step);
      } catch (CancellationException _) {
        // Killed.
      } catch (Exception | AssertionError e) {
        failure = e;
      } finally {
        ended = true;
        paused.release();
      }
    }

    private void step() {
      if (stepsLeft-- <= 0) {
        throw new CancellationException();
      }
      paused.release();
      turn.acquireUninterruptibly();
    }
  }
}
