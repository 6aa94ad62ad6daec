package coffer.cli;

import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import picocli.CommandLine.Command;

@Command(
    name = "device",
    description = "Add, list and revoke the devices that open a sealed vault.",
    subcommands = {
      DeviceRequestCommand.class,
      DeviceApproveCommand.class,
      DeviceListCommand.class,
      DeviceRevokeCommand.class,
      DeviceRoleCommand.class,
      DeviceAddKeyCommand.class
    })
final class DeviceCommand {
  private DeviceCommand() {}

  static SealedVault sealed(Path folder, DeviceHome home) throws VaultException {
    if (Vault.at(folder, home) instanceof SealedVault sealed) {
      return sealed;
    }
    throw new VaultException(
        "This is a Cryptomator vault, which has no devices: its password opens it anywhere. To get"
            + " them, copy it into a sealed vault with `coffer convert`.");
  }
}
