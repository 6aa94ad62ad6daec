package coffer.vault;

import static java.util.stream.Collectors.joining;

import coffer.fs.SharedHistory;
import coffer.heads.Setting;
import coffer.sgx.Board;
import coffer.sgx.BoardPolicy;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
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
    return roster.member(member).map(Member::label).orElse("member " + member.substring(0, 8));
  }

  /** Such as "2 of a (…), b (…), c (…)". */
  public static String policy(Roster roster, BoardPolicy policy) {
    return "%d of %s%s"
        .formatted(
            policy.approvals(),
            labels(roster, policy.members()),
            policy.vetoes().isEmpty()
                ? ""
                : ", with a veto for " + labels(roster, policy.vetoes()));
  }

  /** All that it would change, a sentence for each. The first can stand for the whole. */
  public static List<String> changes(Roster roster, Proposal proposal) {
    List<String> lines = new ArrayList<>(List.of(summary(roster, proposal)));
    if (proposal.state() == Proposal.State.OPEN && roster.board() instanceof Board board) {
      lines.addAll(replaced(roster, board, proposal.change()));
    }
    if (proposal.change() instanceof Proposal.ReplaceRecoveryKey) {
      lines.add(
          "Its words were shown on %s. Whoever has them can read everything and overrule the board."
              .formatted(label(roster, proposal.act().by())));
    }
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().equals(Attestations.SETTING)) {
      lines.addAll(AttestationText.details(roster, setting.value()));
    }
    if (proposal.change() instanceof Proposal.SetSetting setting
        && setting.name().equals(WITNESS)
        && Setting.decode(setting.value()).orElse(null) instanceof Setting witness) {
      lines.add("Its key is " + witness.key() + ".");
      if (Setting.of(roster).isEmpty() && roster.hasReaders()) {
        lines.add("It will protect only those key files from rollback that are made afterwards.");
      }
    }
    for (String id : proposal.undoes()) {
      Optional.ofNullable(roster.board())
          .flatMap(board -> board.proposal(id))
          .ifPresent(
              undone ->
                  lines.add(
                      "It undoes what has passed with that member's vote since: "
                          + summary(roster, undone)
                          + (undone.change() instanceof Proposal.ReplaceRecoveryKey
                              ? " Neither the old key nor the new one then works, and nothing is"
                                  + " written, until the board approves that again."
                              : "")));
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
      lines.add("It is now " + history(now.setting()));
      if (!next.equals(next.longest(now.setting()))) {
        lines.add("So less will be kept.");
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
        parts.add("the approval of " + labels(roster, vetoes));
      }
      if (more > others.size()) {
        parts.add("more members than the board has left (see `coffer board set --recover`)");
      } else if (more > 0) {
        parts.add(more + " more of " + labels(roster, others));
      }
    }
    return "it needs " + String.join(", and ", parts);
  }

  static String whyClosed(Proposal proposal) {
    return switch (proposal.state()) {
      case DECIDED -> "That proposal has passed already, and needs no more votes.";
      case REJECTED -> "That proposal has been rejected or withdrawn. If need be, propose it anew.";
      default ->
          "That proposal has lapsed: a later decision has overtaken it, or its author is out. If"
              + " need be, propose it anew.";
    };
  }

  private static String summary(Roster roster, Proposal proposal) {
    return switch (proposal.change()) {
      case Proposal.SetBoard set -> "Make the board " + policy(roster, set.policy()) + ".";
      case Proposal.Enrol enrol ->
          "Let in %s (%s) as a %s. It can then read everything."
              .formatted(
                  enrol.name().replaceAll("\\p{Cc}", "?"),
                  enrol.member().substring(0, 8),
                  role(enrol.reader()));
      case Proposal.Revoke revoke -> "Revoke " + label(roster, revoke.member()) + ", for good.";
      case Proposal.SetRole set ->
          "Make " + label(roster, set.member()) + " a " + role(set.reader()) + ".";
      case Proposal.ReplaceRecoveryKey key ->
          "Replace the recovery key with a new one (" + key.member().substring(0, 8) + ").";
      case Proposal.SetSetting setting ->
          meaning(setting)
              .orElse(
                  "Set %s, which this Coffer cannot read, to a value with the SHA-256 %s."
                      .formatted(setting.name(), Hashing.sha256().hashBytes(setting.value())));
    };
  }

  /** What is in force in its place. */
  private static List<String> replaced(Roster roster, Board board, Proposal.Change change) {
    return switch (change) {
      case Proposal.SetBoard _ ->
          board.policies().stream().map(now -> "It is now " + policy(roster, now) + ".").toList();
      case Proposal.SetSetting setting when setting.name().equals(WITNESS) ->
          Setting.of(roster).stream()
              .map(
                  now ->
                      "The vault now uses the one at %s, %s."
                          .formatted(now.url(), now.strict() ? "strictly" : "not strictly"))
              .toList();
      default -> List.of();
    };
  }

  private static Optional<String> meaning(Proposal.SetSetting setting) {
    if (setting.name().startsWith(RUN_POLICY)) {
      return Optional.of("Let a policy of `coffer run` be used, as `coffer board vote` shows it.");
    }
    if (setting.name().startsWith(PURGE)) {
      return Optional.of(
          "Purge from the shared history the versions under a path, which `coffer board vote`"
              + " shows.");
    }
    return switch (setting.name()) {
      case SharedHistory.Setting.NAME ->
          SharedHistory.Setting.decode(setting.value())
              .map(next -> "Shared history is to be " + history(next));
      case Setting.NAME ->
          Arrays.equals(setting.value(), Setting.encode(null))
              ? Optional.of("Stop using a witness.")
              : Setting.decode(setting.value()).map(BoardText::witness);
      case Attestations.SETTING -> AttestationText.meaning(setting.value());
      default -> Optional.empty();
    };
  }

  private static String history(SharedHistory.Setting setting) {
    return String.format(
        Locale.ROOT,
        "%s, with up to %,d bytes for %d days, and signed changes are kept for %d days.",
        setting.on() ? "on" : "off",
        setting.bytes(),
        setting.days(),
        setting.auditDays());
  }

  private static String witness(Setting setting) {
    return "Use the witness at %s, %s."
        .formatted(
            setting.url(),
            setting.strict() ? "strictly: no device opens the vault without it" : "not strictly");
  }

  private static String role(boolean reader) {
    return reader ? "reader" : "writer";
  }

  private static String labels(Roster roster, Collection<String> members) {
    return members.stream().map(id -> label(roster, id)).sorted().collect(joining(", "));
  }
}
