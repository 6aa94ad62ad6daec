package coffer.core.history;

import coffer.core.content.Step;
import coffer.core.current.Spares.Pace;
import coffer.core.shared.SharedStore;
import coffer.sgx.internal.Messages;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The history's work that no request waits for: writing events out, indexing, spares, sharing and
 * trimming.
 */
final class Upkeep {
  /** Indexing waits for a pause in the changes, until this many events have piled up. */
  private static final int MOST_BEHIND = 50_000;

  /** Fewer events than this in a second are a pause. */
  private static final int TRICKLE = 100;

  final Throttle throttle;

  private final Recorder recorder;
  private final ScheduledThreadPoolExecutor background =
      new ScheduledThreadPoolExecutor(
          2,
          Thread.ofPlatform().name("history").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());
  private final AtomicBoolean flushing = new AtomicBoolean();
  private final AtomicBoolean looking = new AtomicBoolean();
  private final AtomicBoolean waiting = new AtomicBoolean();
  private volatile @Nullable Future<?> asked;
  // Of the logs' changes: at the last look, and when they were last indexed.
  private volatile long seen;
  private volatile long indexed;
  private volatile boolean started;
  private volatile boolean delayed;
  private long shownToShared; // Guarded by the trimmer.

  Upkeep(Recorder recorder) {
    this.recorder = recorder;
    throttle = new Throttle(() -> recorder.spares.isUrgent() || recorder.trimmer.isDue());
    background.setKeepAliveTime(1, TimeUnit.MINUTES);
    background.allowCoreThreadTimeOut(true);
    background.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Builds an index that is missing, as in a home from an earlier release. */
  void start() throws IOException {
    started = true;
    if (recorder.store.lacksIndex()) {
      indexed = -1;
    }
    lookSoon();
  }

  void execute(Runnable task) {
    background.execute(task);
  }

  void flushSoon() {
    soon(
        flushing,
        () -> {
          flushing.set(false);
          attempt(recorder.log::flush);
          recorder.notes.take(recorder.notes.log::flush);
          lookSoon();
        });
  }

  void lookSoon() {
    soon(
        looking,
        () -> {
          attempt(this::look);
          looking.set(false);
          if (delayed || changes() != indexed || recorder.spares.isSurveying()) {
            lookSoon();
          } else if (recorder.hasSpares()
              && recorder.spares.hasWork()
              && waiting.compareAndSet(false, true)) {
            Future<?> _ =
                background.schedule(
                    () -> {
                      waiting.set(false);
                      lookSoon();
                    },
                    5,
                    TimeUnit.SECONDS);
          }
        });
  }

  /** The monitor to wait for. Whatever work has it now stops giving way. */
  Object turn() {
    throttle.hurry();
    return recorder.trimmer;
  }

  void settle() {
    synchronized (turn()) {
      recorder.awaitCopies();
      keep(Pace.HURRIED, false);
      rest();
    }
  }

  void awaitLook(Duration patience) {
    if (!(recorder.shared instanceof SharedStore shared && shared.isBehind())) {
      return;
    }
    throttle.hurry();
    Future<?> look = asked;
    if (look == null || look.isDone()) {
      look =
          background.submit(
              () -> {
                synchronized (recorder.trimmer) {
                  if (recorder.journal != null) {
                    recorder.journal.policy.poll(true);
                  }
                  keep(Pace.BUSY, false);
                  rest();
                }
              });
      asked = look;
    }
    try {
      Uninterruptibles.getUninterruptibly(look, patience);
    } catch (ExecutionException | TimeoutException _) {
      // The next one to ask gets the result.
    }
  }

  /** What was asked has been done, even if this fails. */
  void rest() {
    attempt(recorder.index::rest);
    if (!recorder.index.writable) {
      recorder.spares.close();
    }
    if (recorder.shared != null) {
      recorder.shared.rest();
    }
  }

  /** Does what is left, so that a reader finds the index complete. */
  void close() {
    Trimmer trimmer = recorder.trimmer;
    throttle.hurry();
    trimmer.prepareToLock();
    recorder.spares.prepareToLock();
    background.shutdown();
    Uninterruptibles.awaitTerminationUninterruptibly(background);
    if (started) {
      synchronized (trimmer) {
        keep(Pace.HURRIED, true);
      }
    }
    attempt(recorder.log::close);
    if (trimmer.isDue()) {
      attempt(() -> trimmer.trim(recorder.log.now()));
    } else if (changes() != indexed) {
      attempt(recorder.index::catchUp);
    }
    attempt(recorder.index::close);
    recorder.spares.close();
    if (recorder.shared != null) {
      recorder.shared.close();
    }
    attempt(recorder.store::sync);
  }

  private void look() throws IOException {
    Trimmer trimmer = recorder.trimmer;
    long changes = changes();
    boolean paused = changes - seen < TRICKLE;
    seen = changes;
    boolean flooded = recorder.spares.isFlooded();
    delayed = paused && throttle.delays();
    paused &= !delayed;
    if (trimmer.isDue() || paused || flooded || changes - indexed > MOST_BEHIND) {
      synchronized (trimmer) {
        indexed = changes;
        recorder.index.catchUp();
        if (paused || flooded || trimmer.isDue()) {
          keepInBackground(
              !paused
                  ? Pace.FLOOD
                  : recorder.storage.crashSafety.isChanging() ? Pace.BUSY : Pace.IDLE);
        }
        if (trimmer.isDue() && trimmer.trim(recorder.log.now())) {
          recorder.warn(Messages.get("history.quotaFull"));
        }
        if (paused && recorder.index.writable) {
          trimmer.sweepIfDue(recorder.log.now());
        }
        rest();
      }
    }
  }

  private void keepInBackground(Pace pace) {
    throttle.begin();
    try {
      keep(pace, false);
    } finally {
      throttle.end();
    }
  }

  /** Spares come first, since what they lose may have to be shared. Needs the trimmer's monitor. */
  private void keep(Pace pace, boolean locking) {
    if (!recorder.hasSpares()) {
      unlessFull(recorder.spares::clear);
    } else if (recorder.spares.hasWork()) {
      unlessFull(() -> recorder.spares.run(pace));
    }
    long now = recorder.log.now();
    if (recorder.shared instanceof SharedStore shared) {
      // With no change on its way, what has just been found replaced from outside need not wait.
      if (!recorder.storage.crashSafety.isChanging() && recorder.log.changes() != shownToShared) {
        shownToShared = recorder.log.changes();
        shared.recorded(now);
      }
      if (shared.isDue(now) || locking) {
        unlessFull(() -> shared.look(now, pace != Pace.HURRIED, locking));
      }
    }
  }

  /** A full disk has its own warning, at the first version that it costs. */
  void unlessFull(Step step) {
    try {
      step.run();
    } catch (IOException failure) {
      attempt(
          () -> {
            if (recorder.store.hasRoom(0) && recorder.storage.folders.isPresent()) {
              throw failure;
            }
          });
    }
  }

  private long changes() {
    return recorder.log.changes() + recorder.notes.log.changes();
  }

  private void soon(AtomicBoolean scheduled, Runnable task) {
    if (scheduled.compareAndSet(false, true)) {
      Future<?> _ = background.schedule(task, 1, TimeUnit.SECONDS);
    }
  }

  private void attempt(Step step) {
    try {
      step.run();
    } catch (IOException e) {
      recorder.warn(e);
    }
  }
}
