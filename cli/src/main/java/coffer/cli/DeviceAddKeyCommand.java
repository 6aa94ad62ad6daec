package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.Decisions;
import coffer.vault.DeviceHome;
import coffer.vault.SafeFiles;
import coffer.vault.VaultException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "add-key",
    description = {
      "Make a reader that is only a file, for build jobs. That takes a vault with a board.",
      "With --key-file, it opens the vault for ls, cat, get, run and a read-only mount."
    },
    footer = "%nExample:%n  coffer device add-key ~/Dropbox/vault --name ci --out ci.key")
final class DeviceAddKeyCommand extends VaultCommand {
  @Option(
      names = "--name",
      required = true,
      paramLabel = "NAME",
      description = "What `coffer device list` calls it. Your provider can read that.")
  private String name = "";

  @Option(
      names = "--out",
      required = true,
      paramLabel = "FILE",
      description = "The new file, which only you can read.")
  private Path out = Path.of("");

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    Decisions decisions = DeviceCommand.sealed(vault, home).decisions();
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    decisions.checkMayPropose();
    if (name.isBlank()) {
      throw Coffer.misuse("The name is empty. Give one that tells what the key is for.");
    }
    if (Files.exists(out, LinkOption.NOFOLLOW_LINKS)) {
      throw new VaultException(out + " already exists. Choose a new file name.");
    }
    if (SafeFiles.canonical(out).startsWith(SafeFiles.canonical(vault))) {
      throw new VaultException("The key must not be kept in " + vault + ". Save it elsewhere.");
    }
    try (Password current = password.current()) {
      decisions.addKey(
          name,
          out,
          current,
          request -> {
            advise();
            Coffer.say("Tell the voters its code, which they have to type: " + request.code());
          });
    }
    advise();
    var _ = linked.sendRoster();
    WitnessOutput.requireTold(DeviceCommand.sealed(vault, home));
  }

  private void advise() {
    Coffer.say(
        "The key is in "
            + out
            + ". Keep it out of your cloud folder: anyone who has both can read your files.");
  }
}
