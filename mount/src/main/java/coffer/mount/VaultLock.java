package coffer.mount;

import coffer.posix.Descriptor;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * The right to serve a vault: a flock on its folder. That writes nothing for a sync client to see,
 * holds across users and {@code COFFER_HOME}s, and ends with the process however it dies.
 */
final class VaultLock {
  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final int PAUSES = 200;

  private VaultLock() {}

  static void checkNotMounted(Path vault) throws VaultException {
    Optional<MountTable.Mount> mount = MountTable.aliveOf(vault);
    if (mount.isPresent()) {
      throw new VaultException(
          Reason.BUSY, Messages.get("vault.alreadyUnlocked", vault, mount.get().mountPoint()));
    }
  }

  /** Waits a while for a process that has lost its mount and is still finishing. */
  static Descriptor acquire(Path vault) throws VaultException, PosixException {
    Descriptor folder = Descriptor.openDirectory(vault);
    try {
      for (int pause = 0; pause < PAUSES; pause++) {
        boolean acquired = folder.tryLockWherePossible(); // Else the mount table has to do.
        checkNotMounted(vault);
        if (acquired) {
          return folder;
        }
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
      throw new VaultException(Reason.BUSY, Messages.get("vault.busy", vault));
    } catch (VaultException e) {
      folder.close();
      throw e;
    }
  }

  /** Waits up to a minute for a process that cannot be asked whether it has finished. */
  static void awaitRelease(Path vault) throws VaultException {
    try (Descriptor folder = Descriptor.openDirectory(vault)) {
      for (int pause = 0; pause < 6 * PAUSES; pause++) {
        if (folder.tryLockWherePossible() || MountTable.aliveOf(vault).isPresent()) {
          return;
        }
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
      throw new VaultException(Reason.BUSY, Messages.get("vault.stillHeld", vault));
    } catch (PosixException _) {
      // The folder is gone, or is another user's.
    }
  }

  static void release(Descriptor lock) {
    try {
      lock.close();
    } catch (PosixException _) {
      // Nothing was written through it, and the lock is gone all the same.
    }
  }
}
