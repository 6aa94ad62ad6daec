package coffer.mount;

import coffer.fs.Alert;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Health;
import coffer.fs.Meter;
import coffer.internal.BytePaths;
import coffer.sgx.Password;
import coffer.sgx.internal.Messages;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Unlocks, finds and locks vaults. Every front end is a client of the vault processes by this. */
public final class Mounts {
  private final DeviceHome home;
  private final Consumer<String> notices;

  public Mounts(DeviceHome home) {
    this(home, _ -> {});
  }

  /** {@code notices} is told, in sentences for the user, what a new mount cannot do. */
  public Mounts(DeviceHome home, Consumer<String> notices) {
    this.notices = notices;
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
    VaultProcessLauncher.start(checked(options), null, home, password).forEach(notices);
  }

  /** The same with the keys in locked pages, since secret ones keep Linux from hibernating. */
  public void mountForHibernation(MountOptions options, PasswordSource password)
      throws VaultException {
    Map<String, String> environment = Map.of("COFFER_KEY_MEMORY", "locked");
    VaultProcessLauncher.start(checked(options), null, home, password, environment)
        .forEach(notices);
  }

  /**
   * The status of a vault that is mounted at that very path, and {@link MountStatus#needsPassword}.
   * This stays out of the mount, which may not answer.
   */
  public Optional<MountStatus> waitingAt(Path vault, Path mountPoint) throws VaultException {
    return status(vault)
        .filter(MountStatus::needsPassword)
        .filter(status -> Path.of(status.mountPoint()).equals(SafeFiles.canonical(mountPoint)));
  }

  /** Lets a vault that {@link MountStatus#needsPassword} go on. */
  public void resume(Path vault, PasswordSource source) throws VaultException {
    try (Password password = source.get()) {
      ControlClient.of(home, SafeFiles.canonical(vault)).resume(password);
    }
  }

  /**
   * Makes this process the vault process. It calls {@code ready} once the mount is usable, and
   * returns once the vault is locked; the process must then exit.
   */
  public void serve(MountOptions options, PasswordSource password, Runnable ready)
      throws VaultException {
    VaultProcess.run(
        checked(options),
        home,
        password,
        said -> {
          said.forEach(notices);
          ready.run();
        });
  }

  /**
   * Locks the vault at a mount point, or in a folder, and with the folder its past moments too.
   * Returns once all its data is on disk.
   */
  public void unmount(Path mountPointOrVault, boolean force) throws VaultException {
    Path path = SafeFiles.canonical(mountPointOrVault);
    boolean anyPast = false;
    for (MountTable.Mount mount : MountTable.read().reversed()) {
      if (mount.past() && (mount.mountPoint().equals(path) || mount.vault().equals(path))) {
        detach(mount, force);
        anyPast = true;
      }
    }
    if (!anyPast || MountTable.find(mount -> mount.vault().equals(path)).isPresent()) {
      lock(path, force);
    }
  }

  private void lock(Path path, boolean force) throws VaultException {
    List<MountStatus> listed = list();
    Map<Path, Path> served = missingFrom(listed);
    listed.forEach(status -> served.put(Path.of(status.vault()), Path.of(status.mountPoint())));
    for (var one : served.entrySet()) {
      if (one.getKey().equals(path) || one.getValue().equals(path)) {
        Control.Command command = force ? Control.Command.FORCE_LOCK : Control.Command.LOCK;
        if (ControlClient.of(home, one.getKey()).ask(command, null).isPresent()
            || MountTable.at(one.getValue()).isEmpty()) {
          return;
        }
      }
    }
    // Its process died, or answers to another COFFER_HOME.
    MountTable.Mount mount =
        MountTable.find(found -> found.mountPoint().equals(path) || found.vault().equals(path))
            .orElseThrow(() -> new VaultException(Messages.get("mount.none", path)));
    detach(mount, force);
    if (!force) {
      VaultLock.awaitRelease(mount.vault());
    }
  }

  private static void detach(MountTable.Mount mount, boolean force) throws VaultException {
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

  /**
   * The mount points of this device's vaults that {@link #list} lacks, by vault: their processes
   * are stopped, or too busy to have answered.
   */
  public Map<Path, Path> missingFrom(List<MountStatus> listed) throws VaultException {
    Map<Path, Path> missing = new TreeMap<>();
    for (MountTable.Mount mount : MountTable.read()) {
      if (!mount.past()
          && listed.stream().noneMatch(status -> Path.of(status.vault()).equals(mount.vault()))
          && ControlClient.of(home, mount.vault()).isListening()) {
        missing.putIfAbsent(mount.vault(), mount.mountPoint());
      }
    }
    return missing;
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
          VaultException.Reason.BUSY, Messages.get("vault.unlocked", vault, at.get()));
    }
  }

  /** Whether the vault's process died, and left a mount that answers nothing. */
  public boolean hasDeadMount(Path vault) throws VaultException {
    Path path = SafeFiles.canonical(vault);
    return MountTable.find(mount -> mount.vault().equals(path) && mount.isDead()).isPresent();
  }

  /** The programs that keep a mount busy, each as {@code name (pid N)}. */
  public List<String> holders(Path mountPoint) {
    return BusyPrograms.of(SafeFiles.canonical(mountPoint));
  }

  /**
   * Translates a stored file's path into a plain one, from the top of the vault; and a plain path,
   * from there or through the mount point, into that of its stored file. Asks for the password only
   * if the vault is locked.
   */
  public String locate(Path folder, Path path, PasswordSource password) throws VaultException {
    Vault vault = Vault.at(folder, home);
    Optional<Path> stored = PlainPaths.stored(vault.path(), path);
    if (stored.isPresent()) {
      return translate(vault, Control.Command.TO_PLAIN, stored.get(), password);
    }
    Path plain = PlainPaths.fromTop(vault.path(), path);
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
    Vault vault = Vault.at(folder, home);
    Health found = Jobs.run(vault, home, new CheckJob(repair), password, meter);
    if (found.count(Health.Severity.DAMAGE) == found.repaired()
        && found.count(Health.Severity.UNCHECKED) == 0) {
      new KnownDamage(home, vault.path()).forgetAll();
    }
    return new Witnesses(home).judge(vault, found).and(vault.plainFiles(true));
  }

  /**
   * Takes what is at a plain path, and below it, for the current version on every device. The top
   * of the vault also makes a second copy writable. Asks for the password only if it is locked.
   *
   * @return the differences that have ended by this
   */
  public List<Alert> accept(Path folder, Path path, PasswordSource password) throws VaultException {
    Vault vault = Vault.at(folder, home);
    if (vault.mode() != Mode.SEALED) {
      throw AcceptJob.noJournal();
    }
    String plain = BytePaths.text(PlainPaths.fromTop(vault.path(), path));
    PasswordSource source = password;
    if (vault.isSecondCopy() && (plain.isEmpty() || plain.equals("/"))) {
      requireLocked(vault.path());
      source = () -> adopt(vault, password);
    }
    return Jobs.run(vault, home, new AcceptJob(plain), source, _ -> {}).alerts();
  }

  /** The same for the last work of a revoked device, which has this name or start of an id. */
  public List<Alert> acceptWorkOf(Path folder, String device, PasswordSource password)
      throws VaultException {
    if (!(Vault.at(folder, home) instanceof SealedVault vault)) {
      throw AcceptJob.noJournal();
    }
    AcceptWorkJob job = new AcceptWorkJob(vault.devices().revoked(device).id());
    return Jobs.run(vault, home, job, password, _ -> {}).alerts();
  }

  /** Only once the password has proved right. Returns that. */
  private static Password adopt(Vault copy, PasswordSource source) throws VaultException {
    try (Password password = source.get()) {
      copy.unlockToMend(password, true, _ -> {}).close();
      copy.adoptCopy();
      return new Password(password.chars());
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.close", copy.path()), e);
    }
  }

  private String translate(Vault vault, Control.Command direction, Path path, PasswordSource source)
      throws VaultException {
    Optional<String> answer =
        ControlClient.of(home, vault.path())
            .ask(direction, BytePaths.text(path))
            .map(Control.Reply::text);
    if (answer.isPresent()) {
      return answer.get();
    }
    vault.checkEnrolled(true);
    try (Password password = source.get();
        CryptoFileSystem fs = vault.unlock(password, true, _ -> {})) {
      return PathLookup.locate(fs, direction, BytePaths.text(path));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.close", vault.path()), e);
    }
  }

  /** A backup must not drift from its vault unawares, so it opens read-only. */
  private MountOptions checked(MountOptions asked) throws VaultException {
    Vault vault = Vault.at(asked.vault(), home);
    boolean readOnly = asked.readOnly() || vault.isSecondCopy() || vault.isReader();
    vault.checkEnrolled(readOnly);
    check(asked);
    return new MountOptions(
        asked.vault(),
        asked.mountPoint(),
        readOnly,
        asked.allowOther(),
        asked.idleLock(),
        asked.noExec());
  }
}
