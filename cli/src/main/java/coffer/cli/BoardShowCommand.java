package coffer.cli;

import coffer.attest.Finding;
import coffer.mount.Text;
import coffer.sgx.Board;
import coffer.sgx.BoardPolicy;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import coffer.vault.BoardNotices;
import coffer.vault.BoardText;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "show",
    description = "Show a vault's board, and the proposals that are open. Needs no password.",
    footer = "%nExample:%n  coffer board show ~/Dropbox/vault")
final class BoardShowCommand implements Callable<Integer> {
  /** The JSON output, which programs depend on: add to it, and change nothing. */
  private record Report(
      String vaultId,
      int format,
      @Nullable String id,
      List<Policy> policies,
      List<Listed> proposals,
      @Nullable List<Listed> decided,
      List<Listed> rivals,
      List<String> warnings,
      @Nullable List<SortedMap<String, List<String>>> attestation) {}

  private record Policy(int approvals, List<Seat> members) {}

  private record Seat(String id, String name, boolean veto, boolean active) {}

  private record Listed(
      String id,
      String kind,
      String author,
      String time,
      List<String> changes,
      List<String> approvals,
      List<String> rejections,
      @Nullable Finding attestation) {}

  @Parameters(paramLabel = "VAULT", description = "The vault's encrypted folder.")
  private Path vault = Path.of("");

  @Option(names = "--json", description = "Print one object.")
  private boolean json;

  @Option(names = "--decided", description = "Also list what has passed, and who approved it.")
  private boolean listsDecided;

  @Override
  public Integer call() throws VaultException {
    DeviceHome home = DeviceHome.fromEnvironment();
    SealedVault sealed = DeviceCommand.sealed(vault, home);
    new LinkedVault(home, vault).fetchRoster();
    Roster roster = sealed.devices().roster();
    Optional<Board> board = sealed.decisions().board();
    List<Proposal> open =
        board.map(Board::proposals).orElse(List.of()).stream()
            .filter(proposal -> proposal.state() == Proposal.State.OPEN)
            .sorted(Comparator.comparing(proposal -> proposal.act().time()))
            .toList();
    List<Proposal> decided =
        board.map(Board::proposals).orElse(List.of()).stream()
            .filter(proposal -> proposal.state() == Proposal.State.DECIDED)
            .toList();
    List<Proposal> rivals = sealed.decisions().rivals();
    List<String> warnings =
        sealed.decisions().notices().list().stream().map(BoardNotices.Notice::problem).toList();
    BoardEvidence evidence = new BoardEvidence(sealed.devices().attestations(), roster, open);
    if (json) {
      Json.print(
          new Report(
              roster.vaultId(),
              board.isPresent() ? 2 : 1,
              board.map(Board::founding).orElse(null),
              board.map(Board::policies).orElse(List.of()).stream()
                  .map(policy -> policy(roster, policy))
                  .toList(),
              open.stream().map(proposal -> listed(roster, proposal, evidence)).toList(),
              listsDecided
                  ? decided.stream().map(proposal -> listed(roster, proposal, evidence)).toList()
                  : null,
              rivals.stream().map(proposal -> listed(roster, proposal, evidence)).toList(),
              warnings,
              evidence.stored()));
      return ExitCode.DONE;
    }
    board.ifPresentOrElse(
        found -> print(roster, found, open, evidence),
        () ->
            line("board", rivals.isEmpty() ? "none: each member decides alone" : "none followed"));
    for (Proposal one : listsDecided ? decided : List.<Proposal>of()) {
      line("decided", BoardText.shortId(one));
      describe(roster, one);
      one.approvals().stream()
          .map(id -> BoardText.label(roster, id))
          .sorted()
          .forEach(voter -> line("", "signed by " + voter));
    }
    for (Proposal rival : rivals) {
      line("not followed", rival.id());
      describe(roster, rival);
    }
    warnings.forEach(warning -> line("warning", warning));
    return ExitCode.DONE;
  }

  private static void print(
      Roster roster, Board board, List<Proposal> open, BoardEvidence evidence) {
    for (BoardPolicy policy : board.policies()) {
      line("board", BoardText.policy(roster, policy));
      policy.members().stream()
          .filter(member -> !roster.mayWrite(member))
          .forEach(
              member -> line("", BoardText.label(roster, member) + " is out, and has no vote"));
    }
    if (board.policies().size() > 1) {
      line("", "these were set at once, so a change needs them all until one is set anew");
    }
    line("id", board.founding());
    String label = "attestation";
    for (String said : evidence.policyLines()) {
      line(label, said);
      label = "";
    }
    if (open.isEmpty()) {
      line("proposals", "none");
    }
    for (Proposal proposal : open) {
      line("proposal", BoardText.shortId(proposal));
      describe(roster, proposal);
      if (evidence.of(proposal) instanceof Finding finding) {
        line("", finding.line());
      }
      proposal.rejections().forEach(id -> line("", BoardText.label(roster, id) + " has said no"));
      line("", BoardText.needs(roster, proposal));
    }
  }

  private static void describe(Roster roster, Proposal proposal) {
    BoardText.changes(roster, proposal).forEach(change -> line("", change));
    line("", "by " + BoardText.label(roster, proposal.act().by()) + " at " + proposal.act().time());
  }

  private static Policy policy(Roster roster, BoardPolicy policy) {
    return new Policy(
        policy.approvals(),
        policy.members().stream()
            .map(
                id ->
                    new Seat(
                        id,
                        roster.member(id).map(Member::name).orElse(""),
                        policy.vetoes().contains(id),
                        roster.mayWrite(id)))
            .toList());
  }

  private static Listed listed(Roster roster, Proposal proposal, BoardEvidence evidence) {
    String kind =
        switch (proposal.change()) {
          case Proposal.SetBoard _ -> "board";
          case Proposal.Enrol _ -> "enrol";
          case Proposal.Revoke _ -> "revoke";
          case Proposal.SetRole _ -> "role";
          case Proposal.ReplaceRecoveryKey _ -> "recovery-key";
          case Proposal.SetSetting _ -> "setting";
        };
    return new Listed(
        proposal.id(),
        kind,
        proposal.act().by(),
        proposal.act().time().toString(),
        BoardText.changes(roster, proposal),
        proposal.approvals().stream()
            .filter(
                id ->
                    proposal.state() == Proposal.State.DECIDED
                        || (roster.board() instanceof Board board && board.seats(id)))
            .sorted()
            .toList(),
        proposal.rejections().stream().sorted().toList(),
        evidence.of(proposal));
  }

  private static void line(String label, String value) {
    System.out.printf("%-13s %s%n", label, Text.printable(value));
  }
}
