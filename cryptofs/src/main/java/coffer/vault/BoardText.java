package coffer.vault;

import static java.util.stream.Collectors.joining;

import coffer.fs.SharedHistory;
import coffer.heads.Setting;
import coffer.sgx.Board;
import coffer.sgx.BoardPolicy;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A board and its proposals in words, the same for the command and the app. */
public final class BoardText {
  /** How the names of the settings that approve a policy of {@code coffer run} start. */
  public static final String RUN_POLICY = "run/";

  /** Likewise for those that purge a path from the shared history. */
  public static final String PURGE = "purge/";

  /** The name of the setting that is the vault's witness. */
  public static final String WITNESS = Setting.NAME;

  private static final int SHORT_ID = 12;

  private BoardText() {}

  public static String shortId(Proposal proposal) {
    return proposal.id().substring(0, SHORT_ID);
  }

  public static String label(Roster roster, String member) {
    return roster
        .member(member)
        .map(Member::label)
        .orElseGet(() -> Messages.get("board.member", member.substring(0, 8)));
  }

  /** Such as "2 of a (…), b (…), c (…)". */
  public static String policy(Roster roster, BoardPolicy policy) {
    return policy.vetoes().isEmpty()
        ? Messages.get("board.policy", policy.approvals(), labels(roster, policy.members()))
        : Messages.get(
            "board.policyWithVeto",
            policy.approvals(),
            labels(roster, policy.members()),
            labels(roster, policy.vetoes()));
  }

  /** All that it would change, a sentence for each. The first can stand for the whole. */
  public static List<String> changes(Roster roster, Proposal proposal) {
    List<String> lines = new ArrayList<>(List.of(summary(roster, proposal)));
    if (proposal.state() == Proposal.State.OPEN && roster.board() instanceof Board board) {
      lines.addAll(replaced(roster, board, proposal.change()));
    }
    if (proposal.change() instanceof Proposal.ReplaceRecoveryKey) {
      lines.add(Messages.get("proposal.wordsShown", label(roster, proposal.act().by())));
    }
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().equals(Attestations.SETTING)) {
      lines.addAll(AttestationText.details(roster, setting.value()));
    }
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().equals(WITNESS)
        && Setting.decode(setting.value()).orElse(null) instanceof Setting witness) {
      lines.add(Messages.get("proposal.witnessKey", witness.key()));
      if (Setting.of(roster).isEmpty() && roster.hasReaders()) {
        lines.add(Messages.get("proposal.laterKeyFiles"));
      }
    }
    for (String id : proposal.undoes()) {
      Optional.ofNullable(roster.board())
          .flatMap(board -> board.proposal(id))
          .ifPresent(
              undone ->
                  lines.add(
                      Messages.get(
                          undone.change() instanceof Proposal.ReplaceRecoveryKey
                              ? "proposal.undoesRecoveryKey"
                              : "proposal.undoes",
                          summary(roster, undone))));
    }
    return lines;
  }

  /** The same for a voter, with what only its own device can tell. */
  public static List<String> changes(SealedVault vault, Roster roster, Proposal proposal)
      throws VaultException {
    List<String> lines = new ArrayList<>(changes(roster, proposal));
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().equals(SharedHistory.Setting.NAME)
        && SharedHistory.Setting.decode(setting.value()).orElse(null)
            instanceof SharedHistory.Setting next
        && vault.sharedHistory().orElse(null) instanceof SharedHistory.State now) {
      SharedHistory.Setting old = now.setting();
      lines.add(
          Messages.get(
              old.on() ? "proposal.historyNowOn" : "proposal.historyNowOff",
              old.bytes(),
              old.days(),
              old.auditDays()));
      if (!next.equals(next.longest(old))) {
        lines.add(Messages.get("proposal.keepsLess"));
      }
    }
    return lines;
  }

  /** Whether this Coffer can tell a voter what the change means. */
  public static boolean isUnderstood(Proposal proposal) {
    return !(proposal.change() instanceof Proposal.SetSetting setting)
        || meaning(setting).isPresent();
  }

  /** Whether it takes the vault's keys to show what it changes. */
  public static boolean isEncrypted(Proposal proposal) {
    return proposal.change() instanceof Proposal.SetSetting setting
        && (setting.name().startsWith(RUN_POLICY) || setting.name().startsWith(PURGE));
  }

  /** Whose votes it lacks, as a clause. */
  public static String needs(Roster roster, Proposal proposal) {
    List<String> parts = new ArrayList<>();
    Set<String> yes = proposal.approvals();
    for (BoardPolicy policy :
        roster.board() instanceof Board board ? board.policies() : List.<BoardPolicy>of()) {
      Set<String> vetoes = Sets.difference(policy.vetoes(), yes);
      List<String> others =
          Sets.difference(policy.members(), Sets.union(yes, vetoes)).stream()
              .filter(roster::mayWrite)
              .toList();
      int more =
          policy.approvals() - Sets.intersection(policy.members(), yes).size() - vetoes.size();
      if (!vetoes.isEmpty()) {
        parts.add(Messages.get("needs.vetoes", labels(roster, vetoes)));
      }
      if (more > others.size()) {
        parts.add(Messages.get("needs.tooMany"));
      } else if (more > 0) {
        parts.add(Messages.get("needs.more", more, labels(roster, others)));
      }
    }
    return Messages.get(
        "needs",
        parts.stream().reduce((one, other) -> Messages.get("needs.both", one, other)).orElse(""));
  }

  static String whyClosed(Proposal proposal) {
    return switch (proposal.state()) {
      case DECIDED -> Messages.get("proposal.passed");
      case REJECTED -> Messages.get("proposal.rejected");
      default -> Messages.get("proposal.lapsed");
    };
  }

  private static String summary(Roster roster, Proposal proposal) {
    return switch (proposal.change()) {
      case Proposal.SetBoard set -> Messages.get("proposal.setBoard", policy(roster, set.policy()));
      case Proposal.Enrol enrol ->
          Messages.get(
              enrol.reader() ? "proposal.enrolReader" : "proposal.enrolWriter",
              enrol.name().replaceAll("\\p{Cc}", "?"),
              enrol.member().substring(0, 8));
      case Proposal.Revoke revoke ->
          Messages.get("proposal.revoke", label(roster, revoke.member()));
      case Proposal.SetRole set ->
          Messages.get(
              set.reader() ? "proposal.makeReader" : "proposal.makeWriter",
              label(roster, set.member()));
      case Proposal.ReplaceRecoveryKey key ->
          Messages.get("proposal.replaceRecoveryKey", key.member().substring(0, 8));
      case Proposal.SetSetting setting ->
          meaning(setting)
              .orElseGet(
                  () ->
                      Messages.get(
                          "proposal.unknownSetting",
                          setting.name(),
                          Hashing.sha256().hashBytes(setting.value())));
    };
  }

  /** What is in force in its place. */
  private static List<String> replaced(Roster roster, Board board, Proposal.Change change) {
    return switch (change) {
      case Proposal.SetBoard _ ->
          board.policies().stream()
              .map(now -> Messages.get("proposal.boardNow", policy(roster, now)))
              .toList();
      case Proposal.SetSetting setting when setting.name().equals(WITNESS) ->
          Setting.of(roster).stream()
              .map(
                  now ->
                      Messages.get(
                          now.strict() ? "proposal.strictWitnessNow" : "proposal.witnessNow",
                          now.url()))
              .toList();
      default -> List.of();
    };
  }

  private static Optional<String> meaning(Proposal.SetSetting setting) {
    if (setting.name().startsWith(RUN_POLICY)) {
      return Optional.of(Messages.get("proposal.runPolicy"));
    }
    if (setting.name().startsWith(PURGE)) {
      return Optional.of(Messages.get("proposal.purge"));
    }
    return switch (setting.name()) {
      case SharedHistory.Setting.NAME ->
          SharedHistory.Setting.decode(setting.value()).map(BoardText::history);
      case Setting.NAME ->
          Arrays.equals(setting.value(), Setting.encode(null))
              ? Optional.of(Messages.get("proposal.noWitness"))
              : Setting.decode(setting.value()).map(BoardText::witness);
      case Attestations.SETTING -> AttestationText.meaning(setting.value());
      default -> Optional.empty();
    };
  }

  private static String history(SharedHistory.Setting setting) {
    return Messages.get(
        setting.on() ? "proposal.historyOn" : "proposal.historyOff",
        setting.bytes(),
        setting.days(),
        setting.auditDays());
  }

  private static String witness(Setting setting) {
    return Messages.get(
        setting.strict() ? "proposal.strictWitness" : "proposal.witness", setting.url());
  }

  private static String labels(Roster roster, Collection<String> members) {
    return members.stream().map(id -> label(roster, id)).sorted().collect(joining(", "));
  }
}
