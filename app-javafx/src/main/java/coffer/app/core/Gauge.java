package coffer.app.core;

import coffer.fs.Meter;
import coffer.vault.VaultException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;

/** Carries the progress of long work to the UI thread, and a cancellation back. */
public final class Gauge {
  /** Work that reports to a meter. */
  public interface Work<T> {
    T run(Meter meter) throws VaultException;
  }

  private static final long PAUSE = Duration.ofMillis(100).toNanos();

  public final ObjectProperty<Meter.Reading> reading =
      new SimpleObjectProperty<>(Meter.Reading.COUNTING);

  private final Worker worker;
  private final Meter meter;
  private final AtomicLong due = new AtomicLong(System.nanoTime());
  private volatile boolean cancelled;

  /** For work that has nothing to warn of. */
  public Gauge(Worker worker) {
    this(worker, _ -> {});
  }

  /** The work's warnings become notices. */
  public Gauge(Services services) {
    this(
        services.worker(),
        problem -> services.notices().show(Strings.get("work.warning", Words.plain(problem))));
  }

  private Gauge(Worker worker, Consumer<String> warnings) {
    this.worker = worker;
    meter =
        new Meter() {
          @Override
          public void show(Reading now) {
            pass(now);
          }

          @Override
          public void warn(String problem) {
            warnings.accept(problem);
          }
        };
  }

  /** Blocks, so it is not for the UI thread. */
  public <T> T follow(Work<T> work) throws VaultException {
    try {
      return work.run(meter);
    } catch (CancellationException _) {
      throw new VaultException(Strings.get("cancelled"));
    } finally {
      worker.onUi(() -> reading.set(Meter.Reading.COUNTING));
    }
  }

  /** For good: later work ends at once too. */
  public void cancel() {
    cancelled = true;
  }

  public boolean isCancelled() {
    return cancelled;
  }

  private void pass(Meter.Reading now) {
    if (cancelled) {
      throw new CancellationException();
    }
    long time = System.nanoTime();
    long next = due.get();
    if (time - next >= 0 && due.compareAndSet(next, time + PAUSE)) {
      worker.onUi(() -> reading.set(now));
    }
  }
}
