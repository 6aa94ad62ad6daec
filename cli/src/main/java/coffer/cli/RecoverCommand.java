package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.sgx.RecoveryKey;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "recover",
    description = {
      "Get into a vault with its recovery key.",
      "For a new computer or a forgotten password. A sealed vault enrols this device under the"
          + " password given; a Cryptomator vault takes that password for all devices."
    },
    footer = "%nExample:%n  coffer recover ~/Dropbox/vault")
final class RecoverCommand extends VaultCommand {
  @Option(
      names = "--recovery-key-file",
      paramLabel = "FILE",
      description = "Read the words from FILE instead of asking.")
  private @Nullable Path keyFile;

  @Mixin private ProtectionOption protection = new ProtectionOption();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    password.checkBeside(keyFile);
    Vault found = Vault.at(vault, home);
    protection.check(found.mode());
    Protection chosen = protection.chosen();
    try (RecoveryKey key = readKey(found.mode() == Mode.SEALED ? 24 : 48)) {
      found.checkRecoveryKey(key);
      try (Password next = password.chosen()) {
        found.recover(key, chosen, next);
      }
    }
    Coffer.say(
        found.mode() == Mode.SEALED
            ? "Enrolled this device, with " + chosen + " protection."
            : "Reset the password, for every device.");
    Coffer.say("Open the vault with `coffer mount` and the new password.");
    if (found.mode() == Mode.SEALED) {
      Coffer.say("If a computer was lost, find it in `coffer device list` and revoke it.");
    }
    PasswdCommand.nameOlderKeyFiles(found);
    SyncWarnings.give(home, keyFile);
  }

  private RecoveryKey readKey(int words) throws VaultException {
    SecretText text =
        keyFile != null
            ? SecretText.fromFile(keyFile)
            : Terminal.askWords(
                "The " + words + " words (an empty line ends them): ",
                words,
                "--recovery-key-file");
    return text.toRecoveryKey();
  }
}
