package coffer.mount;

import coffer.fs.SharedHistory.Moment;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Read-only mounts of a sealed vault's past. {@link Mounts#unmount} ends them. */
public final class PastMounts {
  private final DeviceHome home;

  public PastMounts(DeviceHome home) {
    this.home = home;
  }

  /** Their mount points, by vault. */
  public static Map<Path, List<Path>> list() throws VaultException {
    Map<Path, List<Path>> all = new TreeMap<>();
    for (MountTable.Mount mount : MountTable.read()) {
      if (mount.past() && !mount.isDead() && Files.isDirectory(mount.mountPoint())) {
        all.computeIfAbsent(mount.vault(), _ -> new ArrayList<>()).add(mount.mountPoint());
      }
    }
    return all;
  }

  /** Starts a process for it, and returns once the mount is usable. */
  public void mount(MountOptions options, Moment moment, PasswordSource password)
      throws VaultException {
    prepare(options, moment);
    var _ = VaultProcessLauncher.start(options, moment, home, password);
  }

  /** Serves it from this process, which must exit once that returns. */
  public void serve(MountOptions options, Moment moment, PasswordSource password, Runnable ready)
      throws VaultException {
    prepare(options, moment);
    PastProcess.run(options, moment, home, password, ready);
  }

  private void prepare(MountOptions options, Moment moment) throws VaultException {
    SealedVault vault = Snapshots.sealed(options.vault(), home);
    vault.checkEnrolled(true);
    Doctor.requireFuse(options.allowOther());
    MountPoint.check(options, home);
    if (ControlClient.of(home, vault.path()).answers()) {
      // Its own process records what was saved a moment ago, and knows a wrong name without a
      // password.
      var _ =
          Jobs.run(
              vault,
              home,
              new Snapshots.MomentJob(moment),
              () -> {
                throw Jobs.interrupted(vault.path());
              },
              _ -> {});
    }
  }
}
