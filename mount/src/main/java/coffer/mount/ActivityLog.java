package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.DamageException;
import coffer.fs.Origin;
import coffer.fs.WitnessState;
import coffer.mount.MountStatus.Warning;
import coffer.mount.MountStatus.Warning.Awaited;
import coffer.mount.fuse.Activity;
import coffer.posix.PosixException;
import coffer.sgx.EnclaveException;
import coffer.sgx.MissingKeyException;
import coffer.sgx.Protection;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.jspecify.annotations.Nullable;

/** Counts what a mount does, and logs its warnings to standard error, never with a plain name. */
final class ActivityLog implements Activity {
  private static final int KEPT_WARNINGS = 100;
  private static final int LOGGED_WARNINGS = 10_000;

  /**
   * @param lacksKey whether it is about a key that this device lacks
   * @param file the stored file whose bytes it is about, if any
   */
  private record Subject(boolean lacksKey, @Nullable Object file) {
    static final Subject NONE = new Subject(false, null);
  }

  private final Path vault;
  private final Consumer<Warning> remember;
  private final LongAdder read = new LongAdder();
  private final LongAdder written = new LongAdder();
  private volatile long lastUse = System.nanoTime();
  // All guarded by this.
  private final Map<Warning, Subject> warnings = new LinkedHashMap<>(); // Oldest first.
  private final List<Warning> lasting = new ArrayList<>();
  private Map<String, String> plainPaths = Map.of();
  private Map<String, Origin.Known> origins = Map.of();
  private final Set<String> logged = new HashSet<>();

  /** Remembers nothing past locking. */
  ActivityLog(Path vault) {
    this.vault = vault;
    this.remember = _ -> {};
  }

  ActivityLog(Path vault, KnownDamage known) {
    this.vault = vault;
    this.remember = known::add;
    known
        .standing()
        .forEach(old -> warnings.put(old, new Subject(false, fileAt(old.storedPath()))));
  }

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
    Subject subject =
        damage.getCause() instanceof AuthenticationFailedException cause
            ? new Subject(cause instanceof MissingKeyException, fileAt(damage.storedPath()))
            : Subject.NONE;
    switch (damage.category()) {
      case DAMAGE -> {
        add(damage.storedPath(), problem, false, subject);
        if (!subject.lacksKey) { // A key can arrive, and leave the file as it is.
          remember.accept(new Warning(now(), damage.storedPath(), problem, false));
        }
      }
      case NOTICE -> add(damage.storedPath(), problem, false, subject);
      case CONFLICT -> add(damage.storedPath(), problem, true, Subject.NONE);
      // These can end, so a status shows them as alerts for as long as they stand.
      case VIOLATION, DELAY -> logOnce(damage.storedPath(), problem);
    }
  }

  /** Leaves out the exception's message, which could quote a name. */
  @Override
  public void failed(Throwable bug) {
    if (bug instanceof PosixException disk) { // No bug, and its message has no plain name.
      warn("", Messages.get("request.failed", disk.getMessage()));
      return;
    }
    if (bug instanceof EnclaveException e && e.status() == EnclaveException.Status.ENCLAVE_LOST) {
      warn("", Messages.get("request.keysLost"));
      return;
    }
    StackTraceElement[] trace = bug.getStackTrace();
    warn(
        "",
        trace.length > 0
            ? Messages.get("request.bugAt", bug.getClass().getName(), trace[0])
            : Messages.get("request.bug", bug.getClass().getName()));
  }

  Duration idleFor() {
    return Duration.ofNanos(System.nanoTime() - lastUse);
  }

  synchronized MountStatus status(
      MountOptions options,
      String mountPoint,
      List<Alert> alerts,
      @Nullable Protection protection,
      @Nullable WitnessState witness) {
    // That one alert says all there is to say of the files that it has no keys for.
    boolean revoked = alerts.stream().anyMatch(alert -> alert.kind() == Alert.Kind.REVOKED);
    Stream<Warning> recent =
        Maps.filterValues(warnings, subject -> !revoked || !subject.lacksKey).keySet().stream()
            .map(this::explained);
    return new MountStatus(
        options.vault().toString(),
        mountPoint,
        ProcessHandle.current().pid(),
        options.readOnly(),
        read.sum(),
        written.sum(),
        Stream.concat(lasting.stream(), recent).toList(),
        alerts,
        protection,
        null,
        witness);
  }

  private Warning explained(Warning warning) {
    String stored = warning.storedPath();
    Origin.Known known =
        warning.conflict()
            ? origins.getOrDefault(stored, Origin.Known.NOTHING)
            : Origin.Known.NOTHING;
    return new Warning(
        warning.time(),
        stored,
        warning.problem() + known.words(),
        warning.conflict(),
        plainPaths.get(stored),
        null,
        null,
        known.origins());
  }

  synchronized List<Warning> warnings() {
    return List.copyOf(warnings.keySet());
  }

  /** The problems that are of no one file. */
  List<String> ofWholeVault() {
    return warnings().stream().filter(w -> w.storedPath().isEmpty()).map(Warning::problem).toList();
  }

  synchronized void drop(List<Warning> ended) {
    ended.forEach(warnings::remove);
  }

  /** Those about a damaged file end once a restore or sync has put another in its place. */
  void dropReplaced() {
    Map<Warning, Subject> all;
    synchronized (this) {
      all = Map.copyOf(warnings);
    }
    all.forEach(
        (warning, subject) -> {
          if (subject.file != null
              && fileAt(warning.storedPath()) instanceof Object now
              && !now.equals(subject.file)) {
            synchronized (this) {
              warnings.remove(warning, subject);
            }
          }
        });
  }

  /** Takes plain paths by stored ones. They go into a status, and never into the log. */
  synchronized void name(Map<String, String> paths) {
    plainPaths = paths;
  }

  /** Takes what to add to each conflict, by its stored path. It changes as records arrive. */
  synchronized void explain(Map<String, Origin.Known> conflictOrigins) {
    origins = conflictOrigins;
  }

  /** For what holds as long as the mount does. It is no event, so it is not logged. */
  synchronized void warnThroughout(String problem) {
    lasting.add(new Warning(now(), "", problem, false));
  }

  /** The same for as long as SGX has lost the keys. */
  synchronized void warnWhileKeysAreLost(boolean lost) {
    if (!lost) {
      lasting.removeIf(warning -> warning.awaits() == Awaited.PASSWORD);
    } else if (lasting.stream().noneMatch(warning -> warning.awaits() == Awaited.PASSWORD)) {
      String problem = Messages.get("needsPassword");
      lasting.add(new Warning(now(), "", problem, false, null, Awaited.PASSWORD, null, List.of()));
    }
  }

  void warn(String storedPath, String problem) {
    add(storedPath, problem, false, Subject.NONE);
  }

  private synchronized void add(
      String storedPath, String problem, boolean conflict, Subject subject) {
    List<Warning> kept = warnings();
    for (Warning old : kept) {
      if (old.storedPath().equals(storedPath) && old.problem().equals(problem)) {
        warnings.put(old, subject);
        return;
      }
    }
    if (warnings.size() == KEPT_WARNINGS) {
      // A flood of conflicts must not push out the one report of damage.
      warnings.remove(kept.stream().filter(Warning::conflict).findFirst().orElse(kept.getFirst()));
    }
    warnings.put(new Warning(now(), storedPath, problem, conflict), subject);
    logOnce(storedPath, problem);
  }

  private synchronized void logOnce(String storedPath, String problem) {
    String line = (storedPath.isEmpty() ? "" : storedPath + ": ") + problem;
    if (logged.size() < LOGGED_WARNINGS && logged.add(line)) {
      System.err.println(now() + " " + Text.printable(line));
    }
  }

  private @Nullable Object fileAt(String storedPath) {
    try {
      return Files.readAttributes(
              vault.resolve(storedPath), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
          .fileKey();
    } catch (IOException _) {
      return null;
    }
  }

  private static String now() {
    return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
  }
}
