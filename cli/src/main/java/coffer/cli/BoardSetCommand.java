package coffer.cli;

import coffer.mount.Mounts;
import coffer.sgx.Board;
import coffer.sgx.BoardPolicy;
import coffer.sgx.Password;
import coffer.sgx.RecoveryKey;
import coffer.sgx.Roster;
import coffer.vault.BoardText;
import coffer.vault.Decisions;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "set",
    description = {
      "Say who votes on a vault's changes, and how many have to agree.",
      "The first time, this upgrades the vault, and older Coffers refuse it from then on. Later it"
          + " takes the board's own approval, or the recovery key."
    },
    footer = "%nExample:%n  coffer board set ~/Dropbox/vault --members ana,bo,cy --approvals 2")
final class BoardSetCommand extends VaultCommand {
  @Option(
      names = "--members",
      required = true,
      split = ",",
      paramLabel = "DEVICE",
      description = "The devices that vote, by the names or ids that `coffer device list` shows.")
  private List<String> members = new ArrayList<>();

  @Option(
      names = "--approvals",
      required = true,
      paramLabel = "N",
      description = "How many of them have to approve: more than half.")
  private int approvals;

  @Option(
      names = "--veto",
      split = ",",
      paramLabel = "DEVICE",
      description = "Members without whose approval nothing passes.")
  private List<String> vetoes = new ArrayList<>();

  @Option(names = "--yes", description = "Upgrade the vault without asking.")
  private boolean yes;

  @Option(
      names = "--recover",
      description = "End a deadlock: ask for the recovery key, and take no vote.")
  private boolean recover;

  @Option(
      names = "--recovery-key-file",
      paramLabel = "FILE",
      description = "The same, with the words from FILE.")
  private @Nullable Path keyFile;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    Decisions decisions = sealed.decisions();
    BoardPolicy policy = decisions.policy(stripped(members), approvals, stripped(vetoes));
    Roster roster = sealed.devices().roster();
    boolean overrules = recover || keyFile != null;
    if (roster.board() == null) {
      confirmUpgrade(roster, policy);
    } else if (overrules) {
      RosterNotes.sayNewestChange(roster);
    } else if (roster.board().policies().equals(List.of(policy))) {
      Coffer.say("The board is " + BoardText.policy(roster, policy) + " already.");
      return;
    }
    if (overrules) {
      try (RecoveryKey key = RecoverCommand.readKey(keyFile, 24)) {
        decisions.setBoard(policy, key);
      }
      Coffer.say("Every member is told that the recovery key has been used.");
    } else {
      try (Password current = password.current()) {
        decisions.setBoard(policy, current);
      }
    }
    Coffer.say("The board is now " + BoardText.policy(roster, policy) + ".");
    Roster after = sealed.devices().roster();
    if (after.hasReaders()
        && roster.board() instanceof Board was
        && after.board() instanceof Board now
        && !now.founding().equals(was.founding())) {
      Coffer.say(
          "Make key files anew: whoever made up the earlier board can still mislead or stop an"
              + " earlier one.");
    }
    var _ = linked.sendRoster();
    WitnessOutput.requireTold(sealed);
  }

  private void confirmUpgrade(Roster roster, BoardPolicy policy) throws VaultException {
    Coffer.say(
        "This upgrades the vault to format 2, for good. Older Coffers will refuse it, so update"
            + " every device first. No file is rewritten.");
    Coffer.say("Changes will then need " + BoardText.policy(roster, policy) + ".");
    Coffer.say("Whoever has the recovery key can overrule them.");
    RosterNotes.sayNewestChange(roster);
    if (!yes && !Terminal.confirm("Upgrade the vault? [y/N] ", "--yes")) {
      throw new VaultException("Nothing was changed.");
    }
  }

  /** People type a space after a comma. */
  private static List<String> stripped(List<String> names) {
    return names.stream().map(String::strip).filter(name -> !name.isEmpty()).toList();
  }
}
