package coffer.core.history;

import coffer.core.content.Step;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** The history's work that no request waits for: writing events out, indexing and trimming. */
final class Upkeep {
  /** Indexing waits for a pause in the changes, until this many events have piled up. */
  private static final int MOST_BEHIND = 50_000;

  /** Fewer events than this in a second are a pause. */
  private static final int TRICKLE = 100;

  private final Recorder recorder;
  private final ScheduledThreadPoolExecutor background =
      new ScheduledThreadPoolExecutor(
          2,
          Thread.ofPlatform().name("history").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());
  private final AtomicBoolean flushing = new AtomicBoolean();
  private final AtomicBoolean looking = new AtomicBoolean();
  // Of the logs' changes: at the last look, and when they were last indexed.
  private volatile long seen;
  private volatile long indexed;

  Upkeep(Recorder recorder) {
    this.recorder = recorder;
    background.setKeepAliveTime(1, TimeUnit.MINUTES);
    background.allowCoreThreadTimeOut(true);
    background.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Builds an index that is missing, as in a home from an earlier release. */
  void start() throws IOException {
    if (recorder.store.lacksIndex()) {
      indexed = -1;
      lookSoon();
    }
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
          if (changes() != indexed) {
            lookSoon();
          }
        });
  }

  /** What was asked has been done, even if this fails. */
  void rest() {
    attempt(recorder.index::rest);
  }

  /** Does what is left, so that a reader finds the index complete. */
  void close() {
    Trimmer trimmer = recorder.trimmer;
    trimmer.prepareToLock();
    background.shutdown();
    Uninterruptibles.awaitTerminationUninterruptibly(background);
    attempt(recorder.log::close);
    if (trimmer.isDue()) {
      attempt(() -> trimmer.trim(recorder.log.now()));
    } else if (changes() != indexed) {
      attempt(recorder.index::catchUp);
    }
    attempt(recorder.index::close);
    attempt(recorder.store::sync);
  }

  private void look() throws IOException {
    Trimmer trimmer = recorder.trimmer;
    long changes = changes();
    boolean paused = changes - seen < TRICKLE;
    seen = changes;
    if (trimmer.isDue() || paused || changes - indexed > MOST_BEHIND) {
      synchronized (trimmer) {
        indexed = changes;
        recorder.index.catchUp();
        if (trimmer.isDue() && trimmer.trim(recorder.log.now())) {
          recorder.warn("its quota is full of recent versions");
        }
        if (paused && recorder.index.writable) {
          trimmer.sweepIfDue(recorder.log.now());
        }
        rest();
      }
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
