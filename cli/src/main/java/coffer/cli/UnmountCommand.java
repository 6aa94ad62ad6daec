package coffer.cli;

import coffer.mount.Mounts;
import coffer.mount.Syncs;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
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
  @Parameters(paramLabel = "DIR", description = "The mount point, or the vault's own folder.")
  private Path mountPoint = Path.of("");

  @Option(
      names = "--force",
      description = "Lock even if busy. Those programs lose what they have not saved.")
  private boolean force;

  @Option(names = "--no-wait", description = "Do not wait for the upload, but say what is unsent.")
  private boolean noWait;

  @Override
  public Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    Optional<Path> vault = Syncs.mountedAt(mountPoint);
    try {
      new Mounts(home).unmount(mountPoint, force);
    } catch (VaultException e) {
      throw e.reason() == VaultException.Reason.BUSY
          ? new VaultException(e.reason(), e.getMessage() + " To force it, add --force.")
          : e;
    }
    if (vault.isPresent()) {
      new LinkedVault(home, vault.get()).finishUpload(!noWait);
    }
    return ExitCode.DONE;
  }
}
