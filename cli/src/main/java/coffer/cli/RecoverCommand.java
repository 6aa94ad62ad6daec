package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "recover",
    description = {
      "Enrol this device in a sealed vault, with its recovery key.",
      "For a new computer or a forgotten password. The password given becomes this device's."
    },
    footer = "%nExample:%n  coffer recover ~/Dropbox/vault")
final class RecoverCommand extends VaultCommand {
  @Option(
      names = "--recovery-key-file",
      paramLabel = "FILE",
      description = "Read the 24 words from FILE instead of asking.")
  private @Nullable Path keyFile;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    password.checkBeside(keyFile);
    if (!(Vault.at(vault, home) instanceof SealedVault sealed)) {
      throw new VaultException(
          "This is a Cryptomator vault, which needs no enrolment. Mount it with its password.");
    }
    try (RecoveryKey key = readKey();
        Password chosen = password.chosen()) {
      sealed.recover(key, Protection.best(), chosen);
    }
    Coffer.say(
        "Enrolled this device, with "
            + Protection.best()
            + " protection. Open the vault with `coffer mount` and the new password.");
  }

  private RecoveryKey readKey() throws VaultException {
    SecretText text =
        keyFile != null
            ? SecretText.fromFile(keyFile)
            : Terminal.askSecret("The 24 words, on one line: ", "--recovery-key-file");
    return text.toRecoveryKey();
  }
}
