package coffer.cli;

import coffer.fs.History;
import coffer.fs.History.Restored;
import coffer.fs.History.Wish;
import coffer.mount.Histories;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = {
      "Bring back a file's last version, a folder's deleted files, or either as it was at a time.",
      "What it replaces or removes is kept, so it can be undone. Asks for the password only if the"
          + " vault is locked."
    },
    footer =
        "%nExamples:%n  coffer restore ~/Dropbox/vault docs/tax.pdf --version 3%n"
            + "  coffer restore ~/Dropbox/vault / --at '2h ago'")
final class RestoreCommand extends VaultCommand {
  @Parameters(index = "1", paramLabel = "PATH", description = "A file or folder in the vault.")
  private String path = "";

  @Option(
      names = "--version",
      paramLabel = "N",
      description = "The number that `coffer history` shows.")
  private @Nullable Integer version;

  @Option(
      names = "--at",
      paramLabel = "TIME",
      converter = Times.class,
      description = "Such as '2026-03-01 14:30' or '2h ago'. Removes what came later.")
  private @Nullable Long at;

  @Option(
      names = "--to",
      paramLabel = "DEST",
      description = "A new path in the vault, to leave PATH as it is.")
  private @Nullable String to;

  // The standard options are not inherited, since --version is taken.
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help message and exit.")
  boolean help;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (version != null && at != null) {
      throw Coffer.misuse("Give either --version or --at.");
    }
    if (path.isEmpty() || "".equals(to)) {
      throw Coffer.misuse("The path is empty. For the whole vault, give /.");
    }
    Restored done =
        new Histories(home, vault, password::current).restore(new Wish(path, version, at, to));
    for (History.Failure failure : done.failures()) {
      System.out.println(Text.printable(failure.path() + ": not restored: " + failure.problem()));
    }
    Coffer.say(
        "Restored "
            + Text.count(done.written(), "file")
            + (done.removed() > 0 ? ", and removed " + done.removed() + " that came later." : "."));
    if (done.written() + done.removed() > 0 && to == null) {
      Coffer.say("To undo it, restore the same path with --at " + History.instant(done.undoAt()));
    }
    if (done.incomplete()) {
      Coffer.say(
          "Since that time there was a crash, an upgrade or a copying of the vault, or the history"
              + " was off or had no room. Some changes may have gone unnoticed, and not been"
              + " undone.");
    }
    if (!done.failures().isEmpty()) {
      throw new VaultException(
          "Could not restore "
              + Text.count(done.failures().size(), "item")
              + ". What another device changed, restore on that device. Or try another version, a"
              + " backup or your provider's version history.");
    }
  }
}
