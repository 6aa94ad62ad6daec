package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.sync.SyncReport;
import coffer.sync.UnlockedSync;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import com.google.common.base.Enums;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CancellationException;

/** Sync in a vault process. An empty answer says that the client has to ask again. */
final class SyncServer {
  /** The kernel's caches, and then ours. */
  private static final Duration CACHED = Duration.ofMillis(1600);

  private final UnlockedSync sync;
  private final ActivityLog activity;

  SyncServer(DeviceHome home, Path vault, CryptoFileSystem fs, ActivityLog activity) {
    this.activity = activity;
    sync = new UnlockedSync(home, vault, fs, problem -> activity.warn("", problem));
  }

  /** The link has been made or changed, or the mount is ready. */
  void follow() {
    sync.follow();
  }

  String status() throws VaultException {
    return sync.status().map(Control.GSON::toJson).orElse("");
  }

  /** Returns once the mount shows all that has come. */
  String sync(String scope, ControlServer.Updates client) throws VaultException {
    try {
      SyncReport report =
          sync.sync(Enums.getIfPresent(Scope.class, scope).or(Scope.FULL), client::show);
      // Only what was asked for before the change can be cached.
      Uninterruptibles.sleepUninterruptibly(
          CACHED.minus(Comparators.max(sync.sinceChange(), activity.idleFor())));
      return Control.GSON.toJson(report);
    } catch (CancellationException _) {
      return "";
    }
  }

  void stop() {
    sync.close();
  }
}
