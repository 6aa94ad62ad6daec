package coffer.cli;

import coffer.attest.Policy;
import coffer.files.Session;
import coffer.mount.Mounts;
import coffer.mount.Purges;
import coffer.mount.Sessions;
import coffer.secrets.ApprovedPolicies;
import coffer.sgx.Password;
import coffer.sgx.Proposal;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.vault.BoardText;
import coffer.vault.Decisions;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "vote",
    description = {
      "Approve or reject a proposal. It shows what would change, and then asks for the password.",
      "The vote that completes a proposal applies it. An earlier one exits 7."
    },
    footer = "%nExample:%n  coffer board vote ~/Dropbox/vault 3fa1c2d4e5f6")
final class BoardVoteCommand extends VaultCommand {
  @Parameters(
      index = "1",
      paramLabel = "PROPOSAL",
      description = "Its id, or the start of that, as `coffer board show` lists it.")
  private String id = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "CODE",
      description = "To let a device in: the code on its own screen. Without it, you are asked.")
  private @Nullable String code;

  @Option(names = "--reject", description = "Say no, or withdraw a proposal of this device's.")
  private boolean reject;

  @Override
  void run(DeviceHome home, Mounts mounts) throws VaultException {
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    LinkedVault linked = new LinkedVault(home, vault);
    linked.fetchRoster();
    Decisions decisions = sealed.decisions();
    Proposal proposal = decisions.votable(id, reject);
    Roster roster = sealed.devices().roster();
    Coffer.say(BoardText.label(roster, proposal.act().by()) + " proposes:");
    BoardText.changes(sealed, roster, proposal).forEach(line -> Coffer.say("  " + line));
    password.keep();
    if (reject) {
      reject(decisions, proposal);
    } else {
      review(sealed, home, proposal);
      if (proposal.change() instanceof Proposal.Enrol enrol
          && enrol.request() instanceof Request request) {
        EvidenceNotes.require(sealed.devices(), request, Policy.NONE, linked);
      }
      Purges purges = new Purges(sealed, home, password::current);
      String purged = purged(purges, proposal);
      try (Password current = password.current()) {
        decisions.approve(proposal, code, current);
      }
      if (purged != null) {
        var _ = purges.carryOut(purged);
      }
      Coffer.say("That has passed, and is in force on each device once it has synced.");
      sayWhatIsOpenAgain(sealed, proposal);
    }
    var _ = linked.sendRoster();
    if (!reject) {
      WitnessOutput.requireTold(sealed);
    }
  }

  private static void sayWhatIsOpenAgain(SealedVault sealed, Proposal passed)
      throws VaultException {
    Roster roster = sealed.devices().roster();
    for (Proposal one : sealed.decisions().board().orElseThrow().proposals()) {
      if (passed.undoes().contains(one.id())) {
        Coffer.say(
            "Warning: this no longer holds: %s %s"
                .formatted(
                    BoardText.changes(roster, one).getFirst(),
                    one.state() == Proposal.State.OPEN
                        ? "To bring it back, vote for " + BoardText.shortId(one) + "."
                        : "If need be, propose it anew."));
      }
    }
  }

  private void review(SealedVault sealed, DeviceHome home, Proposal proposal)
      throws VaultException {
    if (code != null && !(proposal.change() instanceof Proposal.Enrol)) {
      throw Coffer.misuse("That proposal lets no device in, so it has no code. Check its id.");
    }
    if (proposal.change() instanceof Proposal.Enrol && code == null) {
      code =
          Terminal.ask(
              "The code on the new device's own screen: ",
              "the code that the new device shows, as the last argument");
    }
    Decisions.checkCode(proposal, code);
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().equals(BoardText.WITNESS)) {
      sealed.witness().state(true).ifPresent(WitnessOutput::warnOfLocksAtStake);
    }
    if (!BoardText.isUnderstood(proposal)) {
      throw new VaultException(
          "This Coffer cannot show what that means, so it casts no vote for it. Upgrade Coffer.");
    }
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().startsWith(BoardText.RUN_POLICY)) {
      Sessions sessions = SessionCommand.sessions(home, vault, password::current);
      try (Session session = sessions.open(Session.Access.READ)) {
        new ApprovedPolicies(sealed, session).review(setting, home, Coffer::say, Terminal.isOn(2));
      }
      confirm("Approve this policy? [y/N] ");
    }
  }

  /** Null unless it is a purge. */
  private static @Nullable String purged(Purges purges, Proposal proposal) throws VaultException {
    if (!(proposal.change() instanceof Proposal.SetSetting setting)
        || !setting.name().startsWith(BoardText.PURGE)) {
      return null;
    }
    String path = purges.pathOf(setting);
    Coffer.say("  The path is " + path);
    Coffer.say("  If this vote completes it, this device's own versions there go too.");
    confirm("Approve purging that? [y/N] ");
    return path;
  }

  /** The password may have been typed before all could be shown. */
  private static void confirm(String question) throws VaultException {
    if (Terminal.isAttended() && !Terminal.confirm(question, "a terminal")) {
      throw new VaultException("No vote was cast.");
    }
  }

  private void reject(Decisions decisions, Proposal proposal) throws VaultException {
    try (Password current = password.current()) {
      Coffer.say(
          decisions.reject(proposal, current).state() == Proposal.State.REJECTED
              ? "Rejected. No device that has heard of that approves it any more."
              : "This device has said no. The others can still pass it.");
    }
  }
}
