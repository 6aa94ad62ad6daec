package coffer.cli;

import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import picocli.CommandLine.Command;

@Command(
    name = "witness",
    description = "Use or run a witness, which shows what a provider withholds.",
    subcommands = {
      WitnessSetCommand.class,
      WitnessShowCommand.class,
      WitnessOffCommand.class,
      WitnessRequireCommand.class,
      WitnessServeCommand.class
    })
final class WitnessCommand {
  private WitnessCommand() {}

  static SealedVault sealed(Path folder, DeviceHome home) throws VaultException {
    if (Vault.at(folder, home) instanceof SealedVault sealed) {
      return sealed;
    }
    throw new VaultException(
        "This is a Cryptomator vault, which has no journal for a witness to vouch for. Copy it into"
            + " a sealed vault with `coffer convert`.");
  }

  static VaultException noWitness() {
    return new VaultException("This vault has no witness. Give it one with `coffer witness set`.");
  }
}
