package coffer.cli;

import coffer.fs.History;
import coffer.fs.SharedHistory.Exported;
import coffer.mount.Mounts;
import coffer.mount.Snapshots;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "export",
    description = {
      "Write a sealed vault's history as a git repository, which is NOT encrypted.",
      "Run again, it adds only what is new. Asks for the password only if the vault is locked."
    },
    footer = "%nExample:%n  coffer export ~/Dropbox/vault --git ~/thesis-history thesis")
final class ExportCommand extends VaultCommand {
  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PATH",
      description = "A file or folder in the vault. Default: all of it.")
  private String path = "/";

  @Option(
      names = "--git",
      required = true,
      paramLabel = "DIR",
      description = "A new or empty folder, or that of an earlier export.")
  private Path repository = Path.of("");

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (path.isEmpty()) {
      throw Coffer.misuse("The path is empty. For the whole vault, leave it out.");
    }
    Exported done =
        new Snapshots(home, vault, password::current).exportToGit(repository, path, _ -> {});
    Coffer.say(
        "Added %s and %s to %s."
            .formatted(
                Text.count(done.commits(), "commit"), Text.count(done.tags(), "tag"), repository));
    if (done.notKept() > 0) {
      Coffer.say(
          "Left out "
              + Text.count(done.notKept(), "version")
              + " that the history no longer has. Those files keep their earlier contents until"
              + " their next.");
    }
    Coffer.say(
        "WARNING: "
            + repository
            + " is not encrypted. It holds every exported version in plain form, also of deleted"
            + " files.");
    for (History.Failure failure : done.failures()) {
      System.out.println(
          Text.printable(
              (failure.path().isEmpty() ? "" : failure.path() + ": ") + failure.problem()));
    }
    if (!done.failures().isEmpty()) {
      throw new VaultException(
          "The export is incomplete, as listed above. Let the vault sync, and export again.");
    }
  }
}
