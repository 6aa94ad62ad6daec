package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Meter;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/** Runs jobs in a vault process, each for as long as its client stays. */
final class JobServer {
  private static final int MAX_JOBS = 8;
  private static final int PART = 64 << 10;

  private final CryptoFileSystem fs;
  private final MountOptions options;
  private final ActivityLog activity;
  // One is held while a job uses the file system, and all for good once that is to be closed.
  private final Semaphore running = new Semaphore(MAX_JOBS);
  private final Set<Class<?>> alone = ConcurrentHashMap.newKeySet();
  private volatile boolean stopping;

  JobServer(CryptoFileSystem fs, MountOptions options, ActivityLog activity) {
    this.fs = fs;
    this.options = options;
    this.activity = activity;
  }

  /** The answer goes out once the job is over, so that a slow reader holds nothing up. */
  void serve(String request, ControlServer.Updates client) throws VaultException, IOException {
    Job<?> job = parse(request);
    if (job.traits().writes() && options.readOnly()) {
      throw new VaultException(Messages.get("vault.readOnly", options.vault()));
    }
    List<String> before = activity.ofWholeVault();
    String answer = Control.GSON.toJson(run(job, client));
    for (String problem : activity.ofWholeVault()) {
      if (!before.contains(problem)) {
        client.send(new Control.Update(null, null, problem));
      }
    }
    for (int at = 0, end; at < answer.length(); at = end) {
      end = Math.min(answer.length(), at + PART);
      end -= end < answer.length() && Character.isLowSurrogate(answer.charAt(end)) ? 1 : 0;
      client.send(new Control.Update(null, answer.substring(at, end)));
    }
  }

  /** Ends any job, and lets no other start. */
  void stop() {
    stopping = true;
    running.acquireUninterruptibly(MAX_JOBS);
  }

  static String encode(Job<?> job) {
    return job.getClass().getSimpleName() + ' ' + Control.GSON.toJson(job);
  }

  static Job<?> parse(String request) throws VaultException {
    for (Class<? extends Job<?>> kind : Job.KINDS) {
      String name = kind.getSimpleName() + ' ';
      if (request.startsWith(name + '{')) {
        try {
          return Control.GSON.fromJson(request.substring(name.length()), kind);
        } catch (RuntimeException _) { // Malformed, or refused by the record's constructor.
          break;
        }
      }
    }
    throw Control.tooOld();
  }

  private Record run(Job<?> job, ControlServer.Updates client) throws VaultException {
    if (stopping || !running.tryAcquire()) {
      throw stopping ? Jobs.interrupted(options.vault()) : busy();
    }
    boolean claimed = job.runsAlone() && alone.add(job.getClass());
    try {
      if (job.runsAlone() && !claimed) {
        throw busy();
      }
      return Jobs.runOn(fs, options.vault(), job, reading -> show(reading, client));
    } catch (CancellationException _) {
      throw Jobs.interrupted(options.vault());
    } finally {
      if (claimed) {
        alone.remove(job.getClass());
      }
      running.release();
    }
  }

  private VaultException busy() {
    return new VaultException(Reason.BUSY, Messages.get("job.running", options.vault()));
  }

  private void show(Meter.Reading reading, ControlServer.Updates client) {
    if (stopping) {
      throw new CancellationException();
    }
    if (client.show(reading)) {
      activity.used();
    }
  }
}
