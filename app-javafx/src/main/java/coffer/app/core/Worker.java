package coffer.app.core;

import coffer.vault.VaultException;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Runs what may block away from the UI thread, and brings its outcome back there. */
public final class Worker {
  /** Work with a result. */
  public interface Work<T> {
    T run() throws VaultException;
  }

  /** Work with none. */
  public interface Step {
    void run() throws VaultException;
  }

  private static final int EXIT_SECONDS = 10;

  private final Executor background;
  private final Executor ui;
  // One party for each step in flight, and one for whoever awaits them.
  private final Phaser steps = new Phaser(1);

  public Worker(Executor background, Executor ui) {
    this.background = background;
    this.ui = ui;
  }

  public <T> void fetch(Work<T> work, Consumer<T> done, Consumer<VaultException> failed) {
    background.execute(
        () -> {
          try {
            T result = work.run();
            ui.execute(() -> done.accept(result));
          } catch (VaultException | RuntimeException | LinkageError e) {
            VaultException problem = Problems.of(e);
            ui.execute(() -> failed.accept(problem));
          }
        });
  }

  /** For work that changes something: the app does not end while it runs. */
  public void run(Step step, Runnable done, Consumer<VaultException> failed) {
    steps.register();
    fetch(
        () -> {
          try {
            step.run();
            return true;
          } finally {
            steps.arriveAndDeregister();
          }
        },
        _ -> done.run(),
        failed);
  }

  public void start(Runnable task) {
    background.execute(task);
  }

  public void onUi(Runnable task) {
    ui.execute(task);
  }

  public void awaitWork() {
    try {
      steps.awaitAdvanceInterruptibly(steps.arrive(), EXIT_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException | TimeoutException _) {
      // Whatever hangs that long waits on something else, and must not keep the app alive.
    }
  }
}
