package coffer.vault;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import coffer.internal.Walk;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import coffer.sgx.RosterSelection;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What has happened to a vault's members without the board's vote. It stands until confirmed. */
public final class BoardNotices {
  /** {@code id} is that of the record, and {@code fact} goes on from "Warning:". */
  public record Notice(String id, Instant time, String fact) {
    /** With the next step, and without a final stop. */
    public String problem() {
      return Messages.get("notice.confirm", fact);
    }
  }

  private static final int MAX_SIZE = 1 << 20;

  private final SealedVault vault;

  BoardNotices(SealedVault vault) {
    this.vault = vault;
  }

  /** Oldest first. */
  public List<Notice> list() throws VaultException {
    Optional<String> self = vault.devices().self();
    if (self.isEmpty()) {
      return List.of();
    }
    RosterSelection selection = vault.selection();
    Roster roster = selection.roster();
    if (!(roster.board() instanceof Board board) || roster.member(self.get()).isEmpty()) {
      return List.of();
    }
    List<Notice> notices = new ArrayList<>();
    Set<String> before = beforeEnrolment(board, self.get());
    for (Proposal one : Iterables.concat(board.proposals(), board.missed())) {
      String what = BoardText.changes(roster, one).getFirst();
      if (one.state() == Proposal.State.DECIDED
          && isRecoveryKey(roster, one.act().by())
          && !before.contains(one.id())) {
        notices.add(notice(one, Messages.get("notice.recoveryKeyUsed", what)));
      } else if (one.state() == Proposal.State.DROPPED
          && one.change() instanceof Proposal.Revoke revoke
          && roster.mayWrite(one.act().by())
          && roster.member(revoke.member()).filter(Member::isActive).isPresent()) {
        notices.add(
            notice(
                one,
                Messages.get(
                    isRecoveryKey(roster, revoke.member())
                        ? "notice.lostKeyRevocation"
                        : "notice.lostRevocation",
                    what)));
      } else if (one.state() == Proposal.State.DROPPED
          && one.change() instanceof Proposal.ReplaceRecoveryKey key
          && roster.mayWrite(one.act().by())
          && roster.member(key.member()).filter(Member::isActive).isEmpty()) {
        notices.add(notice(one, Messages.get("notice.lostReplacement", what)));
      }
    }
    for (Proposal rival : selection.rivals()) {
      if (roster.member(rival.act().by()).filter(Member::isActive).isPresent()
          || isRecoveryKey(roster, rival.act().by())) {
        notices.add(
            notice(
                rival,
                Messages.get("notice.rivalBoard", BoardText.label(roster, rival.act().by()))));
      }
    }
    List<String> confirmed = notices.isEmpty() ? List.of() : confirmed();
    notices.removeIf(notice -> confirmed.contains(notice.id()));
    return notices;
  }

  /** Ends these on this device. */
  public void confirm(List<Notice> read) throws VaultException {
    if (read.isEmpty()) {
      return;
    }
    String lines =
        Stream.concat(confirmed().stream(), read.stream().map(Notice::id))
            .collect(joining("\n", "", "\n"));
    try {
      SafeFiles.replace(file(), lines.getBytes(US_ASCII));
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.writeFile", file()), e);
    }
  }

  /** The decision that let this device in, and all that it descends from. */
  private static Set<String> beforeEnrolment(Board board, String self) {
    Map<String, List<String>> parents = new HashMap<>();
    String own = "";
    for (Proposal one : board.proposals()) {
      parents.put(one.id(), one.record().parents());
      if (one.change() instanceof Proposal.Enrol enrol && enrol.member().equals(self)) {
        own = one.id();
      }
    }
    Walk<String> walk = Walk.breadthFirst(own, id -> id);
    for (String id : walk) {
      parents.getOrDefault(id, List.of()).forEach(walk::add);
    }
    return walk.reached();
  }

  private static boolean isRecoveryKey(Roster roster, String id) {
    return roster.member(id).filter(m -> m.role() == Member.Role.RECOVERY_KEY).isPresent();
  }

  private static Notice notice(Proposal about, String fact) {
    return new Notice(about.id(), about.act().time(), fact);
  }

  private List<String> confirmed() throws VaultException {
    try {
      byte[] bytes = SafeFiles.readIfPlain(file(), MAX_SIZE).orElse(new byte[0]);
      return new String(bytes, US_ASCII).lines().toList();
    } catch (IOException e) {
      throw VaultException.failed(Messages.get("cannot.read", file()), e);
    }
  }

  private Path file() throws VaultException {
    return vault.deviceFolder().resolve("board-confirmed");
  }
}
