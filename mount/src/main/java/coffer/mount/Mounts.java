package coffer.mount;

import coffer.fs.CryptoFileSystem;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Unlocks, finds and locks vaults. Every front end is a client of the vault processes by this. */
public final class Mounts {
  private final DeviceHome home;

  public Mounts(DeviceHome home) {
    this.home = home;
  }

  /** Fails if mounting would, as far as can be told before the vault exists or is unlocked. */
  public void check(MountOptions options) throws VaultException {
    Doctor.requireFuse(options.allowOther());
    VaultLock.checkNotMounted(options.vault());
    MountPoint.check(options, home);
  }

  /** Starts a vault process, and returns once the mount is usable. */
  public void mount(MountOptions options, PasswordSource password) throws VaultException {
    checkAll(options);
    Background.start(options, home, password);
  }

  /**
   * Makes this process the vault process. It calls {@code ready} once the mount is usable, and
   * returns once the vault is locked; the process must then exit.
   */
  public void serve(MountOptions options, PasswordSource password, Runnable ready)
      throws VaultException {
    checkAll(options);
    VaultProcess.run(options, home, password, ready);
  }

  /** Locks the vault at a mount point, or in a folder. Returns once all its data is on disk. */
  public void unmount(Path mountPointOrVault, boolean force) throws VaultException {
    Path path = SafeFiles.canonical(mountPointOrVault);
    for (MountStatus status : list()) {
      Path vault = Path.of(status.vault());
      if (vault.equals(path) || Path.of(status.mountPoint()).equals(path)) {
        Control.Command command = force ? Control.Command.FORCE_LOCK : Control.Command.LOCK;
        if (ControlClient.of(home, vault).ask(command, null).isPresent()
            || MountTable.at(Path.of(status.mountPoint())).isEmpty()) {
          return;
        }
      }
    }
    // Its process died, or answers to another COFFER_HOME.
    MountTable.Mount mount =
        MountTable.find(found -> found.mountPoint().equals(path) || found.vault().equals(path))
            .orElseThrow(
                () ->
                    new VaultException(
                        "No vault is mounted at "
                            + path
                            + ". `coffer status` lists those that are."));
    if (mount.isDead()) {
      Unmounter.detach(mount.mountPoint());
    } else if (force) {
      Unmounter.force(mount.mountPoint());
    } else {
      Unmounter.unmount(mount.mountPoint());
    }
  }

  /** This device's unlocked vaults, by path. */
  public List<MountStatus> list() throws VaultException {
    List<MountStatus> all = new ArrayList<>();
    for (ControlClient client : ControlClient.all(home)) {
      client.status().ifPresent(all::add);
    }
    all.sort(Comparator.comparing(MountStatus::vault));
    return all;
  }

  /** Empty unless a process of this device serves the vault. */
  public Optional<MountStatus> status(Path vault) throws VaultException {
    return ControlClient.of(home, SafeFiles.canonical(vault)).status();
  }

  /** Where the vault is mounted, by any user and under any {@code COFFER_HOME}. */
  public Optional<Path> mountPointOf(Path vault) throws VaultException {
    return MountTable.aliveOf(SafeFiles.canonical(vault)).map(MountTable.Mount::mountPoint);
  }

  /** Fails if the vault is mounted, for work that needs it to hold still. */
  public void requireLocked(Path vault) throws VaultException {
    Optional<Path> at = mountPointOf(vault);
    if (at.isPresent()) {
      throw new VaultException(
          VaultException.Reason.BUSY,
          vault + " is unlocked at " + at.get() + ". Lock it, and try again.");
    }
  }

  /** Whether the vault's process died, and left a mount that answers nothing. */
  public boolean hasDeadMount(Path vault) throws VaultException {
    Path path = SafeFiles.canonical(vault);
    return MountTable.find(mount -> mount.vault().equals(path) && mount.isDead()).isPresent();
  }

  /** The programs that keep a mount busy, each as {@code name (pid N)}. */
  public List<String> holders(Path mountPoint) {
    return Holders.of(SafeFiles.canonical(mountPoint));
  }

  /**
   * Translates a stored file's path into a plain one, from the top of the vault; and a plain path,
   * from there or through the mount point, into that of its stored file. Asks for the password only
   * if the vault is locked.
   */
  public String locate(Path folder, Path path, PasswordSource password) throws VaultException {
    Vault vault = Vault.at(folder, home);
    Optional<Path> stored = storedPath(vault.path(), path);
    if (stored.isPresent()) {
      return translate(vault, Control.Command.TO_PLAIN, stored.get(), password);
    }
    Path absolute = withCanonicalParent(path);
    Path plain =
        mountPointOf(vault.path())
            .filter(absolute::startsWith)
            .map(mountPoint -> mountPoint.relativize(absolute))
            .orElse(path.normalize());
    return vault
        .path()
        .resolve(translate(vault, Control.Command.TO_STORED, plain, password))
        .toString();
  }

  /**
   * Authenticates all of a vault, and repairs it if asked to. Asks for the password only if the
   * vault is locked, and then keeps it from being unlocked until it returns.
   */
  public Health examine(Path folder, boolean repair, PasswordSource password, Meter meter)
      throws VaultException {
    return Jobs.run(Vault.at(folder, home), home, new CheckJob(repair), password, meter);
  }

  private String translate(Vault vault, Control.Command direction, Path path, PasswordSource source)
      throws VaultException {
    Optional<String> answer =
        ControlClient.of(home, vault.path())
            .ask(direction, path.toString())
            .map(Control.Reply::text);
    if (answer.isPresent()) {
      return answer.get();
    }
    vault.checkEnrolled(true);
    try (Password password = source.get();
        CryptoFileSystem fs = vault.unlock(password, true, _ -> {})) {
      return Locating.locate(fs, direction, path.toString());
    } catch (IOException e) {
      throw VaultException.cannot("close " + vault.path(), e);
    }
  }

  /** The path relative to the vault, if it names something stored there. */
  private static Optional<Path> storedPath(Path vault, Path path) {
    Path absolute = withCanonicalParent(path);
    if (absolute.startsWith(vault.resolve("d"))) {
      return Optional.of(vault.relativize(absolute));
    }
    boolean underData = path.startsWith("d") && path.getNameCount() > 2;
    return underData && Files.exists(vault.resolve(path)) ? Optional.of(path) : Optional.empty();
  }

  /** A link in the vault is to be located itself, not followed. */
  private static Path withCanonicalParent(Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    Path parent = absolute.getParent();
    return parent == null ? absolute : SafeFiles.canonical(parent).resolve(absolute.getFileName());
  }

  private void checkAll(MountOptions options) throws VaultException {
    Vault.at(options.vault(), home).checkEnrolled(options.readOnly());
    check(options);
  }
}
