package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "create",
    description = {
      "Make a vault in a new or empty folder.",
      "Without this computer, only its recovery key opens a sealed vault."
    },
    footer = "%nExample:%n  coffer create ~/Dropbox/vault")
final class CreateCommand extends VaultCommand {
  @Mixin private CreateOptions options = new CreateOptions();

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    options.check(vault, home);
    CreateOptions.confirmIfVanished(vault, home);
    try (Password chosen = password.chosen()) {
      options.create(vault, home, chosen);
    }
  }
}
