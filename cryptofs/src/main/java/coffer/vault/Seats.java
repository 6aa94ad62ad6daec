package coffer.vault;

import static java.util.stream.Collectors.toCollection;

import coffer.sgx.Board;
import coffer.sgx.BoardPolicy;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException.Reason;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Who can sit on a vault's board, and whom it cannot do without. */
record Seats(Roster roster) {
  BoardPolicy policy(List<String> members, int approvals, List<String> vetoes)
      throws VaultException {
    Set<String> seats = new HashSet<>();
    for (String name : members) {
      Member member = device(name);
      if (roster.isReader(member.id())) {
        throw usage(Messages.get("board.reader", member.label()));
      }
      if (!seats.add(member.id())) {
        throw usage(Messages.get("board.namedTwice", member.label()));
      }
    }
    Set<String> required = new HashSet<>();
    for (String name : vetoes) {
      Member member = device(name);
      if (!seats.contains(member.id())) {
        throw usage(Messages.get("board.vetoOutside", member.label()));
      }
      required.add(member.id());
    }
    int count = seats.size();
    if (count == 0 || count > BoardPolicy.MOST_MEMBERS) {
      throw usage(Messages.get("board.size", BoardPolicy.MOST_MEMBERS));
    }
    if (approvals > count || approvals <= count / 2) {
      throw usage(Messages.get("board.noMajority", count / 2 + 1, count));
    }
    return new BoardPolicy(approvals, seats, required);
  }

  /** Refuses to revoke a member without whom nothing could be decided any more. */
  void requireSpare(Member member) throws VaultException {
    Set<String> left =
        roster.active(Member.Role.DEVICE).stream()
            .map(Member::id)
            .collect(toCollection(HashSet::new));
    left.remove(member.id());
    if (roster.board() instanceof Board board && board.seats(member.id()) && !board.isMetBy(left)) {
      throw new VaultException(Messages.get("board.needsMember", member.label()));
    }
  }

  Member device(String nameOrId) throws VaultException {
    List<Member> found =
        Devices.named(roster, nameOrId).stream()
            .filter(member -> member.isActive() && member.role() == Member.Role.DEVICE)
            .toList();
    if (found.size() != 1) {
      throw new VaultException(
          Messages.get(found.isEmpty() ? "device.noneActive" : "device.severalActive", nameOrId));
    }
    return found.getFirst();
  }

  private static VaultException usage(String message) {
    return new VaultException(Reason.USAGE, message);
  }
}
