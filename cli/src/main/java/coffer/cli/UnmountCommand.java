package coffer.cli;

import coffer.mount.MountStatus;
import coffer.mount.Mounts;
import coffer.mount.PastMounts;
import coffer.mount.Syncs;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "unmount",
    description = {
      "Lock a vault.",
      "Returns once everything is on disk, and for a linked vault on its remote. If programs still"
          + " use the vault, it names them and exits 6."
    },
    footer = "%nExample:%n  coffer unmount ~/Vault")
final class UnmountCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "The mount point, or the vault's own folder.")
  private @Nullable Path mountPoint;

  @Option(
      names = "--all",
      description = "Lock every vault, as before a screen locker starts. Takes no DIR.")
  private boolean all;

  @Option(
      names = "--force",
      description = "Lock even if busy. Those programs lose what they have not saved.")
  private boolean force;

  @Option(names = "--no-wait", description = "Do not wait for the upload, but say what is unsent.")
  private boolean noWait;

  @Override
  public Integer call() throws VaultException {
    if (all == (mountPoint != null)) {
      throw Coffer.misuse("Give either a DIR or --all. See `coffer unmount --help`.");
    }
    DeviceHome home = DeviceHome.fromEnvironment();
    List<VaultException> failures = new ArrayList<>();
    List<Path> locked = new ArrayList<>();
    for (Path at : mountPoint != null ? List.of(mountPoint) : everyMountPoint(home)) {
      try {
        lock(home, at).ifPresent(locked::add);
      } catch (VaultException e) {
        failures.add(e);
      }
    }
    // Only now, so that none stays open while another uploads.
    locked.forEach(vault -> new LinkedVault(home, vault).finishUpload(!noWait));
    for (Path vault : locked) {
      try {
        WitnessOutput.requireToldOfChanges(vault, home);
      } catch (VaultException e) {
        failures.add(e);
      }
    }
    if (!failures.isEmpty()) {
      failures.stream().skip(1).forEach(e -> Coffer.say("coffer: " + e.getMessage()));
      throw failures.getFirst();
    }
    return ExitCode.DONE;
  }

  /** Returns the vault, unless only a past moment of it was there. */
  private Optional<Path> lock(DeviceHome home, Path at) throws VaultException {
    Optional<Path> vault = Syncs.mountedAt(at);
    try {
      new Mounts(home).unmount(at, force);
      return vault;
    } catch (VaultException e) {
      throw e.reason() == VaultException.Reason.BUSY
          ? new VaultException(e.reason(), e.getMessage() + " To force it, add --force.")
          : e;
    }
  }

  private static List<Path> everyMountPoint(DeviceHome home) throws VaultException {
    List<Path> points = new ArrayList<>();
    PastMounts.list().values().forEach(points::addAll);
    Mounts mounts = new Mounts(home);
    List<MountStatus> listed = mounts.list();
    listed.forEach(status -> points.add(Path.of(status.mountPoint())));
    points.addAll(mounts.missingFrom(listed).values());
    return points;
  }
}
