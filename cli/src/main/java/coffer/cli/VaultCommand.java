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

  @Override
  public final Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    password.setVault(vault);
    run(home, new Mounts(home, Coffer::say));
    return ExitCode.DONE;
  }
}
