package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Roster;
import coffer.vault.BoardText;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "follow",
    description = {
      "Say which board is the vault's, where its records contradict each other.",
      "Take the id from `coffer board show` on a member that you trust, and never from the vault's"
          + " folder: whoever has set a board decides who gets the keys."
    },
    footer = "%nExample:%n  coffer board follow ~/Dropbox/vault none")
final class BoardFollowCommand implements Callable<Integer> {
  @Parameters(index = "0", paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private Path vault = Path.of("");

  @Parameters(
      index = "1",
      paramLabel = "ID",
      description = "The board's whole id, or none if the vault has never been given one.")
  private String id = "";

  @Override
  public Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    new Mounts(home).requireLocked(vault);
    new LinkedVault(home, vault).fetchRoster();
    sealed.decisions().follow(id);
    Roster roster = sealed.devices().roster();
    if (roster.board() == null) {
      Coffer.say("This device follows no board.");
    } else {
      roster
          .board()
          .policies()
          .forEach(one -> Coffer.say("This device follows " + BoardText.policy(roster, one) + "."));
    }
    return ExitCode.DONE;
  }
}
