package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.DamageException;
import coffer.mount.MountStatus.Warning;
import coffer.mount.fuse.Activity;
import coffer.posix.PosixException;
import coffer.sgx.MissingKeyException;
import coffer.sgx.Protection;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts what a mount does, and logs its warnings to standard error, never with a plain name. */
final class ActivityLog implements Activity {
  private static final int KEPT_WARNINGS = 100;
  private static final int LOGGED_WARNINGS = 10_000;

  private final LongAdder read = new LongAdder();
  private final LongAdder written = new LongAdder();
  private volatile long lastUse = System.nanoTime();
  // All guarded by this.
  private final Deque<Warning> warnings = new ArrayDeque<>();
  private final List<Warning> lasting = new ArrayList<>();
  private final Set<String> lackingKeys = new HashSet<>(); // The problems of such warnings.
  private Map<String, String> plainPaths = Map.of();
  private final Set<String> logged = new HashSet<>();

  @Override
  public void used() {
    lastUse = System.nanoTime();
  }

  @Override
  public void read(int bytes) {
    read.add(bytes);
  }

  @Override
  public void wrote(int bytes) {
    written.add(bytes);
  }

  @Override
  public void damaged(DamageException damage) {
    String problem = String.valueOf(damage.getMessage());
    if (damage.getCause() instanceof MissingKeyException) {
      synchronized (this) {
        lackingKeys.add(problem);
      }
    }
    switch (damage.category()) {
      case DAMAGE, NOTICE -> add(damage.storedPath(), problem, false);
      case CONFLICT -> add(damage.storedPath(), problem, true);
      // These can end, so a status shows them as alerts for as long as they stand.
      case VIOLATION, DELAY -> logOnce(damage.storedPath(), problem);
    }
  }

  /** Leaves out the exception's message, which could quote a name. */
  @Override
  public void failed(Throwable bug) {
    if (bug instanceof PosixException disk) { // No bug, and its message has no plain name.
      warn("", "a request failed: " + disk.getMessage());
      return;
    }
    StackTraceElement[] trace = bug.getStackTrace();
    warn(
        "",
        "internal error: "
            + bug.getClass().getName()
            + (trace.length > 0 ? " in " + trace[0] : ""));
  }

  Duration idleFor() {
    return Duration.ofNanos(System.nanoTime() - lastUse);
  }

  synchronized MountStatus status(
      MountOptions options,
      String mountPoint,
      List<Alert> alerts,
      @Nullable Protection protection) {
    // That one alert says all there is to say of the files that it has no keys for.
    boolean revoked = alerts.stream().anyMatch(alert -> alert.kind() == Alert.Kind.REVOKED);
    Stream<Warning> recent =
        warnings.stream()
            .filter(warning -> !revoked || !lackingKeys.contains(warning.problem()))
            .map(
                w ->
                    new Warning(
                        w.time(),
                        w.storedPath(),
                        w.problem(),
                        w.conflict(),
                        plainPaths.get(w.storedPath())));
    return new MountStatus(
        options.vault().toString(),
        mountPoint,
        ProcessHandle.current().pid(),
        options.readOnly(),
        read.sum(),
        written.sum(),
        Stream.concat(lasting.stream(), recent).toList(),
        alerts,
        protection);
  }

  synchronized List<Warning> warnings() {
    return List.copyOf(warnings);
  }

  synchronized void drop(List<Warning> ended) {
    warnings.removeAll(ended);
  }

  /** Takes plain paths by stored ones. They go into a status, and never into the log. */
  synchronized void name(Map<String, String> paths) {
    plainPaths = paths;
  }

  /** For what holds as long as the mount does. It is no event, so it is not logged. */
  synchronized void warnThroughout(String problem) {
    lasting.add(new Warning(now(), "", problem, false));
  }

  void warn(String storedPath, String problem) {
    add(storedPath, problem, false);
  }

  private synchronized void add(String storedPath, String problem, boolean conflict) {
    if (warnings.stream()
        .anyMatch(old -> old.storedPath().equals(storedPath) && old.problem().equals(problem))) {
      return;
    }
    if (warnings.size() == KEPT_WARNINGS) {
      // A flood of conflicts must not push out the one report of damage.
      warnings.remove(
          warnings.stream().filter(Warning::conflict).findFirst().orElse(warnings.getFirst()));
    }
    warnings.add(new Warning(now(), storedPath, problem, conflict));
    logOnce(storedPath, problem);
  }

  private synchronized void logOnce(String storedPath, String problem) {
    String line = (storedPath.isEmpty() ? "" : storedPath + ": ") + problem;
    if (logged.size() < LOGGED_WARNINGS && logged.add(line)) {
      System.err.println(now() + " " + Text.printable(line));
    }
  }

  private static String now() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
