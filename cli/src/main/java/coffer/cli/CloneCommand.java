package coffer.cli;

import coffer.mount.Syncs;
import coffer.sync.round.Round.Scope;
import coffer.vault.DeviceHome;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "clone",
    description = {
      "Fetch a vault from a remote, and keep it linked to that.",
      "It needs no password. If it is cut short, run it again."
    },
    footer = "%nExample:%n  coffer clone drive:vault ~/vault")
final class CloneCommand implements Callable<Integer> {
  @Parameters(
      index = "0",
      paramLabel = "REMOTE:PATH",
      description = "Anything that rclone takes, or a folder.")
  private String remote = "";

  @Parameters(index = "1", paramLabel = "VAULT", description = "A new or empty folder for it.")
  private Path vault = Path.of("");

  @Option(names = "--json", description = "Print what was done, and how the vault stands.")
  private boolean json;

  @Mixin private PasswordOptions password = new PasswordOptions();

  @Override
  public Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    password.setVault(vault);
    Syncs syncs = new Syncs(home, vault);
    syncs.linkEmpty(remote, _ -> {});
    SyncOutput.run(syncs, Scope.FULL, null, json);
    Vault fetched = Vault.at(vault, home);
    try {
      fetched.checkEnrolled();
    } catch (VaultException e) {
      if (e.reason() != VaultException.Reason.NOT_ENROLLED) {
        throw e;
      }
      Coffer.say(
          "To open it here, run `coffer device request %s`, or with the recovery key `coffer recover %s`."
              .formatted(vault, vault));
      return ExitCode.DONE;
    }
    if (password.isGiven()) { // With the keys, what has come is also checked.
      syncs.sync(Scope.SEND, password::current, _ -> {}).requireDone();
    }
    Coffer.say("Open it with `coffer mount " + vault + " DIR`.");
    return ExitCode.DONE;
  }
}
