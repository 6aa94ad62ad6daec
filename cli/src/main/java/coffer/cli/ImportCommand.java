package coffer.cli;

import coffer.convert.Outcome;
import coffer.convert.Outcome.Kind;
import coffer.mount.Imports;
import coffer.mount.Text;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description = {
      "Copy what a folder holds into a vault, and verify it.",
      "SOURCE is only read, and nothing in VAULT is lost. If the copy is interrupted, the same"
          + " command goes on with it. Asks for the password only if the vault is locked."
    },
    footer = "%nExample:%n  coffer import ~/old-gocryptfs-mount ~/Dropbox/vault --to archive")
final class ImportCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "SOURCE",
      description = "A folder, such as a mounted gocryptfs or EncFS one.")
  private Path source = Path.of("");

  @Parameters(index = "1", paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private Path vault = Path.of("");

  @Option(
      names = "--to",
      paramLabel = "PATH",
      description = "A folder in the vault, made if it is missing. The default is the top.")
  private String to = "/";

  @Mixin private PasswordOptions password = new PasswordOptions();

  @Override
  public Integer call() throws VaultException {
    if (to.isEmpty()) {
      throw Coffer.misuse("The path is empty. For the top of the vault, leave out --to.");
    }
    DeviceHome home = DeviceHome.fromEnvironment();
    password.setVault(vault);
    if (Vault.exists(source) && !Vault.exists(vault)) {
      throw Coffer.misuse(
          source + " is a vault, and " + vault + " is not. Give the folder first, then the vault.");
    }
    Outcome outcome;
    try (ProgressBar bar = new ProgressBar("Copying")) {
      outcome = Imports.run(source, vault, to, home, password::current, bar);
    }
    CopyReport.print(outcome, vault, "the vault");
    if (isEncrypted(source)) {
      Coffer.say(
          "Warning: "
              + source
              + " looks like an encrypted folder, and was copied as it is stored. For the files in"
              + " it, mount it and import the mount point.");
    }
    requireWhole(outcome);
    Coffer.say(source + " is unchanged.");
    WitnessOutput.requireToldOfChanges(vault, home);
    return ExitCode.DONE;
  }

  private void requireWhole(Outcome outcome) throws VaultException {
    long lacking =
        outcome.notes().stream()
            .filter(note -> note.kind() != Kind.KEPT_BOTH && note.kind() != Kind.ALREADY_THERE)
            .map(Outcome.Note::path)
            .distinct()
            .count();
    if (lacking > 0) {
      throw new VaultException(
          outcome.count(Kind.DAMAGED) > 0 ? Reason.DAMAGED : Reason.FAILED,
          "Could not copy "
              + Text.count(lacking, "item")
              + " exactly, as listed above. Keep "
              + source
              + " if you need what is missing, or mend the cause and run this again.");
    }
  }

  private static boolean isEncrypted(Path folder) {
    return Vault.exists(folder)
        || Stream.of("gocryptfs.conf", ".encfs6.xml").map(folder::resolve).anyMatch(Files::exists);
  }
}
