package coffer.app.vaults;

import coffer.app.core.Words;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import coffer.vault.BoardNotices;
import coffer.vault.BoardText;
import coffer.vault.DeviceHome;
import coffer.vault.SealedVault;
import coffer.vault.Vault;
import coffer.vault.VaultException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** What a vault's board has before it. Every call blocks. */
public final class Votes {
  private static final int SHOWN = 20;
  private static final Pattern ID = Pattern.compile(" \\([0-9a-f]{8}\\)");

  private Votes() {}

  /** The open proposals, oldest first. */
  public static List<Concern.Proposed> open(SealedVault vault) throws VaultException {
    Roster roster = vault.devices().roster();
    String self = vault.devices().self().orElse("");
    List<Proposal> open =
        vault.decisions().board().map(Board::proposals).orElse(List.of()).stream()
            .filter(one -> one.state() == Proposal.State.OPEN)
            .sorted(Comparator.comparing(one -> one.act().time()))
            .limit(SHOWN)
            .toList();
    List<Concern.Proposed> shown = new ArrayList<>();
    for (Proposal one : open) {
      shown.add(
          new Concern.Proposed(
              one.id(),
              plain(BoardText.label(roster, one.act().by()), roster, one),
              BoardText.changes(vault, roster, one).stream()
                  .map(line -> plain(line, roster, one))
                  .toList(),
              plain(BoardText.needs(roster, one), roster, one),
              one.change() instanceof Proposal.Enrol,
              roster.mayWrite(self)
                  && roster.board() instanceof Board board
                  && board.seats(self)
                  && !one.approvals().contains(self)
                  && !one.rejections().contains(self),
              one.act().by().equals(self),
              BoardText.isUnderstood(one) && !BoardText.isEncrypted(one)));
    }
    return shown;
  }

  /** Ids stay only where a name alone could mislead a voter, and a key is cut up to be compared. */
  private static String plain(String text, Roster roster, Proposal about) {
    List<String> names = new ArrayList<>();
    roster.active(Member.Role.DEVICE).forEach(member -> names.add(member.name()));
    if (about.change() instanceof Proposal.Enrol enrol) {
      names.add(enrol.name());
    }
    boolean clear =
        Set.copyOf(names).size() == names.size() && names.stream().noneMatch(ID.asPredicate());
    return Words.comparable(clear ? ID.matcher(text).replaceAll("") : text);
  }

  /** What happened without a vote, and the proposals that wait for this computer's. */
  static List<Concern> concerns(Path path, DeviceHome home) throws VaultException {
    List<Concern> all = new ArrayList<>();
    if (Vault.at(path, home) instanceof SealedVault vault) {
      for (BoardNotices.Notice one : vault.decisions().notices().list()) {
        String fact = ID.matcher(one.fact()).replaceAll("");
        all.add(new Concern.Overruled(new BoardNotices.Notice(one.id(), one.time(), fact)));
      }
      open(vault).stream().filter(Concern.Proposed::wantsVote).forEach(all::add);
    }
    return all;
  }
}
