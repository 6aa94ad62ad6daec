package coffer.app;

import coffer.vault.SafeFiles;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One app for each device home. A later launch leaves a file, which the first one watches for. */
final class SingleInstance {
  private final Path folder;
  private final Path request;
  // Kept reachable: collecting the channel would release its lock.
  private @Nullable FileChannel lock;

  SingleInstance(Path state) {
    folder = state.resolve("app");
    request = folder.resolve("raise");
  }

  /** False if another app is running, which has then been asked to show itself. */
  boolean claim() {
    try {
      SafeFiles.createPrivateDirectories(folder);
      lock =
          FileChannel.open(
              folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (lock.tryLock() == null) {
        Files.write(request, new byte[0]);
        return false;
      }
      Files.deleteIfExists(request);
    } catch (IOException _) {
      // On a full or read-only disk, two windows are better than none.
    }
    return true;
  }

  void onLaterLaunch(Runnable raise) {
    Thread.ofPlatform().name("later-launches").daemon().start(() -> watch(raise));
  }

  private void watch(Runnable raise) {
    try (WatchService changes = folder.getFileSystem().newWatchService()) {
      folder.register(changes, StandardWatchEventKinds.ENTRY_CREATE);
      while (true) {
        answer(raise);
        WatchKey key = changes.take();
        key.pollEvents();
        key.reset();
      }
    } catch (IOException | InterruptedException _) {
      // Sync clients often use up all of a user's inotify watches.
      while (true) {
        answer(raise);
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
      }
    }
  }

  private void answer(Runnable raise) {
    if (request.toFile().delete()) {
      raise.run();
    }
  }
}
