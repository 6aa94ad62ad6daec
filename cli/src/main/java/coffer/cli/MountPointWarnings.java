package coffer.cli;

import coffer.vault.SyncedFolders;
import com.google.common.base.Suppliers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Warns of mount points whose plain files a sync client may upload. One serves a whole command. */
final class MountPointWarnings {
  private final Supplier<SyncedFolders> synced;
  private final Duration patience;
  private boolean gaveUp;

  MountPointWarnings() {
    this(SyncedFolders::fromEnvironment, Duration.ofSeconds(3));
  }

  MountPointWarnings(Supplier<SyncedFolders> search, Duration patience) {
    this.synced = Suppliers.memoize(search::get);
    this.patience = patience;
  }

  /** Waits in vain at most once: any synced folder may be a mount that does not answer. */
  Optional<String> of(Path mountPoint) {
    if (gaveUp) {
      return Optional.empty();
    }
    return CompletableFuture.supplyAsync(() -> synced.get().aroundMountPoint(mountPoint))
        .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            _ -> {
              gaveUp = true;
              return Optional.empty();
            })
        .join()
        .map(
            folder ->
                ("%s is in a folder that is synced by %s, which may upload your files"
                        + " unencrypted. Lock the vault, and mount it outside %s")
                    .formatted(mountPoint, folder.service(), folder.path()));
  }
}
