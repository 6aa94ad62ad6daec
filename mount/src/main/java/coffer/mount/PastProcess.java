package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.History;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Moment;
import coffer.mount.fuse.FuseServer;
import coffer.posix.CoreDumps;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;

/**
 * The life of a mount that shows a past moment. It writes nothing and takes no lock, so it needs no
 * control socket, and ends with its mount.
 */
final class PastProcess {
  private PastProcess() {}

  /**
   * Calls {@code ready} once the mount is usable. Returns once it is gone, and the keys with it.
   */
  static void run(
      MountOptions options, Moment moment, DeviceHome home, PasswordSource source, Runnable ready)
      throws VaultException {
    CoreDumps.forbid();
    ActivityLog activity = new ActivityLog(options.vault());
    Thread.setDefaultUncaughtExceptionHandler((_, bug) -> activity.failed(bug));
    Path at = options.mountPoint();
    try (CryptoFileSystem fs = open(Vault.at(options.vault(), home), moment, source, activity)) {
      FuseServer server = new FuseServer(fs, activity);
      CountDownLatch unmounted = new CountDownLatch(1);
      MountPoint.cover(
          at,
          () -> {
            try {
              server.mount(
                  FuseServer.PAST_TYPE,
                  options.vault(),
                  at,
                  /* readOnly= */ true,
                  options.allowOther(),
                  options.noExec(),
                  unmounted::countDown);
            } catch (IOException e) {
              throw new VaultException(Messages.get("mount.failed", MountFailure.describe(at, e)));
            }
          });
      Runtime.getRuntime().addShutdownHook(new Thread(() -> endOnSignal(at, unmounted)));
      Protection.whenEnclaveIsLost(() -> endOnSignal(at, unmounted));
      MountPoint.lookAt(at);
      ready.run();
      awaitEnd(options, activity, unmounted);
      server.stop();
    } catch (IOException e) {
      throw VaultException.cannot("close " + options.vault(), e);
    }
  }

  private static CryptoFileSystem open(
      Vault vault, Moment moment, PasswordSource source, ActivityLog activity)
      throws VaultException, IOException {
    CryptoFileSystem now;
    try (Password password = source.get()) {
      HeapWatch.start();
      now = vault.unlock(password, true, activity::damaged);
    }
    try {
      return SharedHistory.of(now).orElseThrow(SharedHistory::noJournal).open(moment);
    } catch (IOException e) {
      now.close();
      throw e instanceof History.Refusal
          ? new VaultException(String.valueOf(e.getMessage()))
          : VaultException.cannot("read the history of " + vault.path(), e);
    }
  }

  private static void awaitEnd(
      MountOptions options, ActivityLog activity, CountDownLatch unmounted) {
    while (options.idleLock().isPositive()
        && !Uninterruptibles.awaitUninterruptibly(
            unmounted, options.idleLock().minus(activity.idleFor()))) {
      try {
        if (activity.idleFor().compareTo(options.idleLock()) >= 0) {
          activity.used();
          Unmounter.unmount(options.mountPoint());
        }
      } catch (VaultException _) {
        // A program still uses it.
      }
    }
    Uninterruptibles.awaitUninterruptibly(unmounted);
  }

  private static void endOnSignal(Path at, CountDownLatch unmounted) {
    try {
      if (unmounted.getCount() > 0) {
        Unmounter.force(at);
        Runtime.getRuntime().halt(0);
      }
    } catch (VaultException e) {
      System.err.println("coffer: " + Text.printable(e.getMessage()));
    }
  }
}
