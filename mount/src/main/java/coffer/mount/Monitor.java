package coffer.mount;

import coffer.fs.DamageException;
import coffer.mount.MountStatus.Warning;
import coffer.mount.fuse.Activity;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;

/** Counts what a mount does, and logs its warnings to standard error, never with a plain name. */
final class Monitor implements Activity {
  private static final int KEPT_WARNINGS = 100;
  private static final int LOGGED_WARNINGS = 10_000;

  private final LongAdder read = new LongAdder();
  private final LongAdder written = new LongAdder();
  private volatile long lastUse = System.nanoTime();
  // Both guarded by this.
  private final Deque<Warning> warnings = new ArrayDeque<>();
  private int logged;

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
    add(
        damage.storedPath(),
        String.valueOf(damage.getMessage()),
        damage.category() == DamageException.Category.CONFLICT);
  }

  /** Leaves out the exception's message, which could quote a name. */
  @Override
  public void failed(Throwable bug) {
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

  synchronized MountStatus status(MountOptions options, String mountPoint) {
    return new MountStatus(
        options.vault().toString(),
        mountPoint,
        ProcessHandle.current().pid(),
        options.readOnly(),
        read.sum(),
        written.sum(),
        List.copyOf(warnings));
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
    String time = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    warnings.add(new Warning(time, storedPath, problem, conflict));
    if (logged++ < LOGGED_WARNINGS) {
      String place = storedPath.isEmpty() ? "" : Text.printable(storedPath) + ": ";
      System.err.println(time + " " + place + problem);
    }
  }
}
