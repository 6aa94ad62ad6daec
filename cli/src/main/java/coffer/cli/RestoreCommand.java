package coffer.cli;

import coffer.fs.History;
import coffer.fs.History.Restored;
import coffer.fs.History.Wish;
import coffer.mount.Histories;
import coffer.mount.Mounts;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restore",
    description = {
      "Bring back a file's last version, a folder's deleted files, or either as it was at a time or"
          + " in a snapshot.",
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
      names = "--snapshot",
      paramLabel = "NAME",
      description = "As it was in that snapshot. Removes what came later.")
  private @Nullable String snapshot;

  @Option(
      names = "--dry-run",
      description = "List what it would restore and remove, and change nothing.")
  private boolean dryRun;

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
  boolean changesFiles() {
    return !dryRun;
  }

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    if (Stream.of(version, at, snapshot).filter(Objects::nonNull).count() > 1) {
      throw Coffer.misuse("Give either --version or --at or --snapshot.");
    }
    if (path.isEmpty() || "".equals(to)) {
      throw Coffer.misuse("The path is empty. For the whole vault, give /.");
    }
    Histories history = new Histories(home, vault, password::current);
    Wish wish = new Wish(path, version, at, to, snapshot);
    if (dryRun) {
      print(history.plan(wish));
      return;
    }
    Restored done = history.restore(wish);
    list(done.failures(), "not restored");
    if (snapshot != null
        && to == null
        && !done.failures().isEmpty()
        && done.written() + done.removed() == 0) {
      throw new VaultException(
          "This computer lacks part of that snapshot, so nothing has been changed. Let the vault"
              + " sync and try again, or get the rest with --to.");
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
    requireNo(done.failures(), "Could not restore ");
  }

  private static void print(History.Plan plan) throws VaultException {
    plan.written().forEach(file -> System.out.println("restore  " + Text.printable(file)));
    plan.removed().forEach(file -> System.out.println("remove   " + Text.printable(file)));
    list(plan.failures(), "cannot be restored");
    Coffer.say(
        "It would restore %s, and remove %d. Nothing has been changed."
            .formatted(Text.count(plan.written().size(), "file"), plan.removed().size()));
    requireNo(plan.failures(), "It could not restore ");
  }

  private static void list(List<History.Failure> failures, String verdict) {
    failures.forEach(
        one ->
            System.out.println(Text.printable(one.path() + ": " + verdict + ": " + one.problem())));
  }

  private static void requireNo(List<History.Failure> failures, String start)
      throws VaultException {
    if (!failures.isEmpty()) {
      throw new VaultException(
          start
              + Text.count(failures.size(), "item")
              + ". What another device changed, restore on that device. Or try another version, a"
              + " backup or your provider's version history.");
    }
  }
}
