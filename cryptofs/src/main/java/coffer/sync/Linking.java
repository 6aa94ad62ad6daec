package coffer.sync;

import coffer.fs.Meter;
import coffer.internal.ClientFiles;
import coffer.posix.Descriptor;
import coffer.sgx.internal.Messages;
import coffer.sync.local.Layout;
import coffer.sync.local.LocalFolder;
import coffer.sync.local.StateTable;
import coffer.sync.remote.Rclone;
import coffer.sync.remote.Remote;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.remote.RemoteFolder;
import coffer.sync.remote.RemoteName;
import coffer.sync.round.LocalSide;
import coffer.sync.round.Round;
import coffer.sync.round.WrongRemote;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.SafeFiles;
import coffer.vault.SyncedFolders;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;

/** Makes and undoes links. Paths have their links resolved. */
public final class Linking {
  private static final String TRIAL = "trial.db";

  private Linking() {}

  /** It tries the remote first, and any earlier link stays if that fails. */
  public static void link(DeviceHome home, Path folder, String typed, Meter meter)
      throws VaultException {
    Vault vault = Vault.at(folder, home);
    Rclone.Options options = options(home, folder, typed);
    if (vault.mode() == Mode.CRYPTOMATOR && Files.notExists(folder.resolve(Layout.MASTER_KEY))) {
      throw new VaultException(Messages.get("link.noKeyFile"));
    }
    try {
      requireColon(typed, options);
      save(home, folder, vault.mode(), options, Rclone.probe(options, watcher(meter)), meter);
    } catch (IOException e) {
      throw Syncer.explain(e, folder);
    }
  }

  /** Links a new or empty folder to the vault that a remote holds. A sync then fills it. */
  public static void linkEmpty(DeviceHome home, Path folder, String typed, Meter meter)
      throws VaultException {
    Rclone.Options options = options(home, folder, typed);
    boolean resumes =
        existing(home, folder).filter(link -> link.remote().equals(options.name())).isPresent();
    try {
      if (!resumes
          && SafeFiles.list(folder).stream()
              .anyMatch(file -> !ClientFiles.isMarker(file.getFileName().toString()))) {
        throw new VaultException(
            Messages.get(Vault.exists(folder) ? "clone.isVault" : "clone.notEmpty", folder));
      }
      requireColon(typed, options);
      Remote.Abilities abilities = Rclone.probe(options, watcher(meter));
      Mode mode =
          WrongRemote.modeOf(new Rclone(options, abilities, watcher(meter)))
              .orElseThrow(() -> new VaultException(Messages.get("clone.noVault", options.name())));
      if (!Vault.exists(folder)) {
        unlink(home, folder, meter);
      }
      Files.createDirectories(folder);
      save(home, folder, mode, options, abilities, meter);
    } catch (IOException e) {
      throw Syncer.explain(e, folder);
    }
  }

  /** Whether the folder holds any directory, as it must to be unlocked. */
  public static boolean hasFiles(Path vault) {
    try (Descriptor top = Descriptor.openDirectory(vault)) {
      return !new LocalFolder(top.place(), () -> {}).dataFolders().isEmpty();
    } catch (IOException _) {
      return false;
    }
  }

  /** It leaves the vault and the remote as they are. Returns whether there was a link. */
  public static boolean unlink(DeviceHome home, Path vault, Meter meter) throws VaultException {
    var _ = existing(home, vault); // It may have to follow the vault first.
    Path folder = Link.folderOf(home, vault);
    try {
      if (!Files.isDirectory(folder)) {
        return false;
      }
      boolean was = Files.deleteIfExists(folder.resolve(Link.FILE)); // Which stops a round.
      try (var _ = LinkLock.acquire(folder, meter)) {
        empty(folder);
        Files.delete(folder);
      }
      return was;
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.remove", folder), e);
    }
  }

  private static Rclone.Options options(DeviceHome home, Path vault, String typed)
      throws VaultException {
    home.requireOutside(vault);
    if (typed.isBlank() || typed.chars().anyMatch(Character::isISOControl)) {
      throw new VaultException(Reason.USAGE, Messages.get("link.noRemote"));
    }
    if (SyncedFolders.fromEnvironment().around(vault).orElse(null)
        instanceof SyncedFolders.Folder synced) {
      throw new VaultException(
          Messages.get("link.syncedFolder", vault, synced.path(), synced.service()));
    }
    RemoteName name = RemoteName.of(typed);
    if (name.folder().map(SafeFiles::canonical).orElse(null) instanceof Path plain
        && (plain.startsWith(vault) || vault.startsWith(plain))) {
      throw new VaultException(Reason.USAGE, Messages.get("link.nested"));
    }
    String config = System.getenv("RCLONE_CONFIG");
    boolean named = config != null && !config.isEmpty();
    return new Rclone.Options(
        name, named ? Path.of(config).toAbsolutePath().toString() : null, null);
  }

  /** Without it, {@code drive/vault} is a folder here, and would pass for a copy in the cloud. */
  private static void requireColon(String typed, Rclone.Options options)
      throws IOException, VaultException {
    String first = typed.replaceFirst("/.*", "");
    if (options.name().folder().isPresent() && Rclone.knows(options, first)) {
      throw new VaultException(
          Reason.USAGE,
          Messages.get("link.localFolder", first, typed.replaceFirst("[^/]*/?", ""), typed));
    }
  }

  private static void save(
      DeviceHome home,
      Path vault,
      Mode mode,
      Rclone.Options options,
      Remote.Abilities abilities,
      Meter meter)
      throws IOException, VaultException {
    Optional<Link> old = existing(home, vault);
    Path folder = SafeFiles.createPrivateDirectories(Link.folderOf(home, vault));
    Link link =
        new Link(
            folder,
            vault,
            new Link.Stored(
                Link.VERSION,
                vault.toString(),
                Link.inodeOf(vault),
                mode,
                options.name().text(),
                options.config(),
                abilities,
                options.name().folder().map(RemoteFolder::driveOf).orElse(null),
                old.map(Link::settings).orElse(Link.Settings.DEFAULT)));
    if (old.filter(one -> one.remote().equals(link.remote()) && one.stored().mode() == mode)
        .isPresent()) {
      link.save();
      return;
    }
    try (var _ = LinkLock.acquire(folder, meter)) {
      try (StateTable table = new StateTable(folder.resolve(TRIAL), true);
          Descriptor top = Descriptor.openDirectory(vault)) {
        table.index.discard();
        LocalSide side = new LocalSide(vault, top.place(), mode, table, null, meter);
        Remote remote = new Rclone(link.options(), abilities, side.progress());
        new Round(side, remote, new StoredMembers(home, vault), Round.Scope.ROSTER)
            .run(link.poll());
      }
      for (Path file : SafeFiles.list(folder)) {
        if (!file.endsWith(TRIAL)) {
          Files.delete(file);
        }
      }
      Files.move(
          folder.resolve(TRIAL), folder.resolve(Syncer.STATE), StandardCopyOption.ATOMIC_MOVE);
      link.save();
    } catch (RemoteFailure | WrongRemote e) {
      if (old.isEmpty()) {
        empty(folder);
        Files.delete(folder);
      }
      throw e;
    }
  }

  private static Optional<Link> existing(DeviceHome home, Path vault) {
    try {
      return Link.find(home, vault);
    } catch (VaultException _) {
      return Optional.empty(); // Damaged, and about to be replaced.
    }
  }

  private static void empty(Path folder) throws IOException {
    for (Path file : SafeFiles.list(folder)) {
      Files.deleteIfExists(file);
    }
  }

  private static Remote.Watcher watcher(Meter meter) {
    return (_, _) -> meter.show(Meter.Reading.COUNTING);
  }
}
