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
  private final Supplier<Optional<SyncedFolders>> synced;
  private final Duration patience;

  MountPointWarnings() {
    this(SyncedFolders::fromEnvironment, Duration.ofSeconds(3));
  }

  MountPointWarnings(Supplier<SyncedFolders> search, Duration patience) {
    this.patience = patience;
    this.synced = Suppliers.memoize(() -> briefly(() -> Optional.of(search.get())));
  }

  Optional<String> of(Path mountPoint) {
    return synced
        .get()
        .flatMap(folders -> briefly(() -> folders.aroundMountPoint(mountPoint)))
        .map(
            folder ->
                ("%s is in a folder that is synced by %s, which may upload your files"
                        + " unencrypted. Lock the vault, and mount it outside %s")
                    .formatted(mountPoint, folder.service(), folder.path()));
  }

  /** Gives up after a while: any folder on the way may be a mount that does not answer. */
  private <T> Optional<T> briefly(Supplier<Optional<T>> look) {
    return CompletableFuture.supplyAsync(look, work -> Thread.ofPlatform().daemon().start(work))
        .completeOnTimeout(Optional.empty(), patience.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }
}
