package coffer.mount;

import coffer.files.LocalSession;
import coffer.files.Reports;
import coffer.files.Session;
import coffer.files.Session.Access;
import coffer.fs.CryptoFileSystem;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.sgx.Password;
import coffer.sync.UnlockedSync;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import com.google.common.io.Closer;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Opens a {@link Session}: with the vault's process if this home has one, and else by unlocking the
 * vault here. It asks for the password only then.
 *
 * @param warnings told of what concerns the whole vault
 */
public record Sessions(
    DeviceHome home, Path folder, PasswordSource password, Consumer<String> warnings) {

  /** Each is ten seconds. Programs that start together take turns at recording their runs. */
  private static final int WAITS = 6;

  // A reader waits only a little, since the writer may be the next program of its pipeline.
  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final int PAUSES = 40;

  /** A path from the top of the vault, for one that may lie under its mount point. */
  public String inside(String path) throws VaultException {
    return PlainPaths.inside(folder, path);
  }

  /** Where the vault's present files are mounted, by anyone. */
  public Optional<Path> mountPoint() throws VaultException {
    return MountTable.aliveOf(SafeFiles.canonical(folder)).map(MountTable.Mount::mountPoint);
  }

  public Session open(Access access) throws VaultException {
    Vault vault = Vault.at(folder, home);
    Session session = join(vault).orElse(null);
    try {
      session = session != null ? session : unlock(vault, access);
    } catch (IOException e) {
      throw VaultException.cannot("open the vault " + vault.path(), e);
    }
    if (access == Access.WRITE && !session.standing().writable()) {
      session.close();
      vault.checkEnrolled(false);
      vault.checkWriter();
      throw new VaultException(vault.path() + " is unlocked read-only. Lock it, and try again.");
    }
    return session;
  }

  /** With the vault's process, which then does not lock for idleness; empty if there is none. */
  public Optional<Session> join() throws VaultException {
    return join(Vault.at(folder, home));
  }

  private Optional<Session> join(Vault vault) throws VaultException {
    Optional<Session> joined =
        ControlClient.of(home, vault.path())
            .beginSession()
            .map(channel -> SessionClient.on(channel, vault.path()));
    if (joined.isPresent()) {
      try {
        new Witnesses(home).requireInStep(vault);
      } catch (VaultException e) {
        joined.get().close();
        throw e;
      }
    }
    return joined;
  }

  private Session unlock(Vault vault, Access access) throws VaultException, IOException {
    vault.checkEnrolled(access != Access.WRITE);
    boolean writes =
        access == Access.WRITE || (access == Access.WRITE_IF_POSSIBLE && isWritable(vault));
    if (writes) {
      vault.checkWriter();
      VaultLock.checkNotMounted(vault.path());
    }
    try (Password secret = password.get()) { // Before the lock: a prompt can stay open for hours.
      if (!writes) {
        settle(vault, secret);
        return vault.mode() == Mode.SEALED && isWritable(vault)
            ? readAndRemember(vault, secret)
            : start(vault, secret, null, () -> {});
      }
      for (int waits = 1; ; waits++) {
        try {
          return start(vault, secret, VaultLock.acquire(vault.path()), () -> {});
        } catch (VaultException e) {
          Optional<Session> meanwhile = e.reason() == Reason.BUSY ? join(vault) : Optional.empty();
          if (meanwhile.isPresent()) {
            return meanwhile.get();
          }
          if (e.reason() != Reason.BUSY || waits == WAITS || mountPoint().isPresent()) {
            throw e;
          }
        }
      }
    }
  }

  /**
   * A reader holds no lock, since it may last as long as a pager does, and so cannot add to the
   * ledger. If it has seen anything new, the vault is unlocked once more at its end for that.
   */
  private Session readAndRemember(Vault vault, Password secret) throws VaultException, IOException {
    Password kept = new Password(secret.chars());
    AtomicReference<LocalSession> reader = new AtomicReference<>();
    reader.set(
        start(
            vault,
            secret,
            null,
            () -> {
              try (kept) {
                if (reader.get() instanceof LocalSession done) {
                  done.learned().ifPresent(paths -> remember(vault, kept, paths));
                }
              }
            }));
    return Objects.requireNonNull(reader.get());
  }

  private void remember(Vault vault, Password secret, Set<String> paths) {
    try (Descriptor lock = Descriptor.openDirectory(vault.path())) {
      for (int pauses = 0; pauses < PAUSES && mountPoint().isEmpty(); pauses++) {
        if (lock.tryLockWherePossible()) {
          try (CryptoFileSystem fs = vault.unlock(secret, false, Jobs.ofWholeVault(warnings));
              LocalSession again =
                  new LocalSession(fs, true, new Reports(_ -> {}), () -> {}, () -> {})) {
            again.remember(paths);
          }
          return;
        }
        Uninterruptibles.sleepUninterruptibly(PAUSE);
      }
    } catch (IOException | VaultException _) {
      warnings.accept(
          "this device could not note what it has read, and would not notice its being put back."
              + " `coffer doctor` may say why");
    }
  }

  /** It writes if it has the vault's lock, which it takes over. */
  private LocalSession start(
      Vault vault, Password secret, @Nullable Descriptor lock, Closeable last)
      throws VaultException, IOException {
    Closer parts = Closer.create();
    try {
      parts.register(last);
      parts.register(lock);
      parts.register(HeapWatch.start()::close);
      Reports reports = new Reports(Jobs.ofWholeVault(warnings));
      CryptoFileSystem fs = parts.register(vault.unlock(secret, lock == null, reports));
      if (lock != null) {
        parts.register(new UnlockedSync(home, vault.path(), fs, warnings)::close);
      }
      return new LocalSession(fs, lock != null, reports, () -> {}, parts);
    } catch (VaultException | RuntimeException e) {
      parts.close();
      throw e;
    }
  }

  /** A write that a crash tore is not damage, and unlocking for writing mends it. */
  private void settle(Vault vault, Password secret) throws VaultException, IOException {
    if (!vault.isUnsettled() || !isWritable(vault) || mountPoint().isPresent()) {
      return;
    }
    try (Descriptor lock = Descriptor.openDirectory(vault.path())) {
      if (lock.tryLockWherePossible()) {
        vault.unlock(secret, false, Jobs.ofWholeVault(warnings)).close();
      }
    } catch (VaultException e) {
      if (e.reason() != Reason.FAILED) { // Else a disk is full, and reading still works.
        throw e;
      }
    }
  }

  private boolean isWritable(Vault vault) throws VaultException {
    try {
      vault.checkEnrolled(false);
      vault.checkWriter();
    } catch (VaultException _) {
      return false; // Revoked, or a reader.
    }
    return Files.isWritable(vault.path())
        && WholeFiles.canWriteIn(vault.deviceFolder())
        && !vault.isSecondCopy();
  }
}
