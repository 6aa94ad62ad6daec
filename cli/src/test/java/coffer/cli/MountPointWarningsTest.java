package coffer.cli;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.vault.SyncedFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MountPointWarningsTest {
  @TempDir Path home;

  @Test
  void oneSearchServesEveryMountPoint() throws IOException {
    Path dropbox = Files.createDirectory(home.toRealPath().resolve("Dropbox"));
    AtomicInteger searches = new AtomicInteger();
    var warnings =
        new MountPointWarnings(
            () -> {
              searches.incrementAndGet();
              return SyncedFolders.find(home, home, home);
            },
            Duration.ofMinutes(1));

    assertThat(warnings.of(dropbox)).get().asString().contains("synced by Dropbox");
    assertThat(warnings.of(dropbox.resolve("files"))).isPresent();
    assertThat(warnings.of(dropbox.resolveSibling("files"))).isEmpty();
    assertThat(searches).hasValue(1);
  }

  @Test
  void aSearchThatNeverEndsIsGivenUpForGood() throws IOException {
    Path dropbox = Files.createDirectory(home.toRealPath().resolve("Dropbox"));
    var search = new CompletableFuture<SyncedFolders>();
    var warnings = new MountPointWarnings(search::join, Duration.ofMillis(100));

    assertThat(warnings.of(dropbox)).isEmpty();
    search.complete(SyncedFolders.find(home, home, home));
    assertThat(warnings.of(dropbox)).isEmpty();
  }
}
