package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.WitnessState;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The alerts that stand, and the plain paths of warnings, for a status. Finding them reads the
 * vault, and a status that waited long for that would make the vault look locked.
 */
final class AlertFinder {
  private static final int MOST = 100;
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final CryptoFileSystem fs;
  private final ActivityLog activity;
  private final WarnedPaths paths;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("alerts").daemon().factory());
  private volatile List<Alert> last = List.of();
  private volatile @Nullable WitnessState witness;
  // Guarded by this.
  private CountDownLatch looking = new CountDownLatch(0);

  AlertFinder(Path vault, CryptoFileSystem fs, ActivityLog activity) {
    this.fs = fs;
    this.activity = activity;
    this.paths = new WarnedPaths(vault, fs.locator());
  }

  /** Those of the last look, if this one takes long. Delays come last. */
  List<Alert> current() {
    var _ = Uninterruptibles.awaitUninterruptibly(look(), PATIENCE);
    return last;
  }

  /** As of the same look. */
  @Nullable WitnessState witness() {
    return witness;
  }

  /** Without a look, which would wait for the keys. */
  List<Alert> last() {
    return last;
  }

  /** Returns once the file system is no longer in use. */
  void stop() {
    synchronized (this) {
      thread.shutdown();
    }
    Uninterruptibles.awaitTerminationUninterruptibly(thread);
  }

  private synchronized CountDownLatch look() {
    if (looking.getCount() == 0 && !thread.isShutdown()) {
      CountDownLatch done = new CountDownLatch(1);
      looking = done;
      thread.execute(() -> refresh(done));
    }
    return looking;
  }

  private void refresh(CountDownLatch done) {
    try {
      Comparator<Alert> urgency = Comparator.comparing(alert -> alert.kind().isDelay());
      witness = fs.witness().orElse(null);
      last = fs.alerts().stream().sorted(urgency).limit(MOST).toList();
      activity.drop(activity.warnings().stream().filter(paths::isResolved).toList());
      activity.dropReplaced();
      activity.explain(
          activity.warnings().stream()
              .filter(MountStatus.Warning::conflict)
              .map(MountStatus.Warning::storedPath)
              .distinct()
              .collect(Collectors.toMap(path -> path, fs::originsOf)));
      activity.name(paths.find(activity.warnings()));
    } catch (IOException _) {
      // Nothing shows that they have ended, so they stand.
    } finally {
      done.countDown();
    }
  }
}
