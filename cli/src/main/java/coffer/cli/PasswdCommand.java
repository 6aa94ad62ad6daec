package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "passwd",
    description = {
      "Change a vault's password.",
      "A sealed vault has one for each device. No file is encrypted anew."
    },
    footer = "%nExample:%n  coffer passwd ~/Dropbox/vault")
final class PasswdCommand extends VaultCommand {
  @Option(
      names = "--new-password-file",
      paramLabel = "FILE",
      description = "Read the new password from FILE instead of asking.")
  private @Nullable Path newFile;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    password.checkBeside(newFile);
    Vault found = Vault.at(vault, home);
    found.checkEnrolled();
    try (Password current = password.current();
        Password next =
            newFile != null
                ? SecretText.fromFile(newFile).toPassword()
                : PasswordOptions.askNew("--new-password-file")) {
      found.changePassword(current, next);
    }
    Coffer.say(
        found.mode() == Mode.SEALED
            ? "Changed the password on this device."
            : "Changed the password. The old one still opens the vault for anyone who has an old"
                + " copy of its key file, such as your provider's version history.");
    GuessLimit.say(found);
    nameOlderKeyFiles(found);
    if (found.mode() != Mode.SEALED) {
      new LinkedVault(home, vault).sendAll();
    }
  }

  static void nameOlderKeyFiles(Vault vault) throws VaultException {
    for (Path file : vault.olderKeyFiles()) {
      Coffer.say(
          "WARNING: "
              + file
              + " is another key file, which an earlier password may still open. Delete it, unless"
              + " it is another vault's.");
    }
  }
}
