package coffer.cli;

import coffer.mount.Mounts;
import coffer.vault.DeviceHome;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** A command that takes a vault, and may need its password. */
abstract class VaultCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "VAULT", description = "The vault's encrypted folder.")
  Path vault = Path.of("");

  @Mixin PasswordOptions password = new PasswordOptions();

  abstract void run(DeviceHome home, Mounts mounts) throws VaultException;

  /** Only a command that can do with reading takes a key file. */
  KeyFileOption keyFile() {
    return new KeyFileOption();
  }

  /** Whether it records changes in the journal, of which a witness has to be told. */
  boolean changesFiles() {
    return false;
  }

  @Override
  public final Integer call() throws VaultException {
    password.setVault(vault);
    try (KeyFileOption key = keyFile()) {
      DeviceHome home = key.open(vault, password);
      try {
        run(home, new Mounts(home, Coffer::say));
      } catch (VaultException e) {
        if (key.isGiven() && e.reason() == VaultException.Reason.DAMAGED) {
          Coffer.say(
              "Note: A key file only reads, so any step that mends the vault is for a device that"
                  + " writes.");
        }
        throw new LinkedVault(home, vault).sendProposal(e);
      }
      if (changesFiles()) {
        WitnessOutput.requireToldOfChanges(vault, home);
      }
    }
    return ExitCode.DONE;
  }
}
