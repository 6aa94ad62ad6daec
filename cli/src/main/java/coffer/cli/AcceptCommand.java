package coffer.cli;

import coffer.fs.Alert;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "accept",
    description = {
      "Take what you have restored from a backup for the current version, on every device.",
      "This ends its alerts, so accept only what you put there. `coffer check` lists them first."
    },
    footer = "%nExample:%n  coffer accept ~/Dropbox/vault taxes/2026.pdf")
final class AcceptCommand extends VaultCommand {
  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PATH",
      converter = Arguments.InVault.class,
      description =
          "A file or folder, from the top of the vault or through its mount point. Without it, the"
              + " whole vault, which also makes a backup copy writable.")
  private Path path = Path.of("/");

  @Option(
      names = "--from",
      paramLabel = "DEVICE",
      description = "Take only the last work of a revoked device, by its name or id.")
  private @Nullable String from;

  @Override
  boolean changesFiles() {
    return true;
  }

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (from != null && !path.equals(Path.of("/"))) {
      throw Coffer.misuse("Give either PATH or --from.");
    }
    boolean wasCopy = Vault.at(vault, home).isSecondCopy();
    List<Alert> accepted =
        from != null
            ? mounts.acceptWorkOf(vault, from, password::current)
            : mounts.accept(vault, path, password::current);
    for (Alert alert : accepted) {
      System.out.println(Text.printable(alert.path() + ": " + alert.problem()));
    }
    if (wasCopy) {
      Coffer.say("This copy of the vault is now writable.");
    }
    Coffer.say(
        accepted.isEmpty()
            ? "There was no difference to accept. A damaged file is for `coffer check --repair`."
            : "Accepted " + Text.count(accepted.size(), "difference") + ".");
  }
}
