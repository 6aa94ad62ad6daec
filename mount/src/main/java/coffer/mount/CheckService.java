package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/** Runs one check at a time in a vault process, for as long as its client stays. */
final class CheckService {
  private static final long PAUSE = Duration.ofMillis(100).toNanos();

  private final CryptoFileSystem fs;
  private final MountOptions options;
  private final Monitor monitor;
  // Held while a check uses the file system, and for good once that is about to be closed.
  private final Semaphore running = new Semaphore(1);
  private volatile boolean stopping;

  CheckService(CryptoFileSystem fs, MountOptions options, Monitor monitor) {
    this.fs = fs;
    this.options = options;
    this.monitor = monitor;
  }

  Control.Reply check(boolean repair, ControlServer.Updates client)
      throws VaultException, IOException {
    if (repair && options.readOnly()) {
      throw new VaultException(
          options.vault() + " is unlocked read-only. Lock it, and repair it then.");
    }
    Health health = runAlone(repair, client);
    for (Health.Item finding : health.findings()) { // One line could not hold them all.
      client.send(new Control.Update(null, finding));
    }
    return Control.Reply.of(
        new Health(health.folders(), health.files(), health.bytes(), List.of()));
  }

  /** Ends any check, and lets no other start. */
  void stop() {
    stopping = true;
    running.acquireUninterruptibly();
  }

  private Health runAlone(boolean repair, ControlServer.Updates client) throws VaultException {
    if (!running.tryAcquire()) {
      throw new VaultException(
          Reason.BUSY, options.vault() + " is being checked already. Wait for that to finish.");
    }
    AtomicLong due = new AtomicLong(System.nanoTime());
    try {
      return Checking.run(fs, options.vault(), repair, reading -> show(reading, due, client));
    } catch (CancellationException _) {
      throw Checking.interrupted(options.vault());
    } finally {
      running.release();
    }
  }

  private void show(Meter.Reading reading, AtomicLong due, ControlServer.Updates client) {
    if (stopping) {
      throw new CancellationException();
    }
    long now = System.nanoTime();
    long next = due.get();
    if (now - next >= 0 && due.compareAndSet(next, now + PAUSE)) {
      monitor.used();
      try {
        client.offer(new Control.Update(reading, null));
      } catch (IOException _) {
        throw new CancellationException();
      }
    }
  }
}
