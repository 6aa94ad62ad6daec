package coffer.witness;

import java.util.List;
import java.util.Set;

/**
 * Who can shut a lock in a vault with a board. Each member is given by its {@link #name}.
 *
 * @param boards all of them have to agree
 * @param overruling the recovery keys, each of which is enough
 */
public record Guard(List<Quorum> boards, List<String> overruling) {
  private static final int NAME_SIZE = 16;

  /** One board. */
  public record Quorum(int approvals, List<String> members, List<String> vetoes) {
    public Quorum {
      members = names(members);
      vetoes = names(vetoes);
      if (approvals < 1) {
        throw new IllegalArgumentException("no approval is asked for");
      }
    }

    boolean isMetBy(Set<String> voters) {
      return voters.containsAll(vetoes)
          && members.stream().filter(voters::contains).count() >= approvals;
    }
  }

  public Guard {
    boards = List.copyOf(boards);
    overruling = names(overruling);
    if (boards.isEmpty()) {
      throw new IllegalArgumentException("there is no board");
    }
  }

  /** Shorter than a signing key, so that the largest board fits a request. */
  public static String name(String member) {
    return Hex.of(Crypto.sha256(Hex.bytes(member))).substring(0, 2 * NAME_SIZE);
  }

  public boolean isMetBy(Set<String> voters) {
    return overruling.stream().anyMatch(voters::contains)
        || boards.stream().allMatch(board -> board.isMetBy(voters));
  }

  public boolean hasSay(String name) {
    return overruling.contains(name)
        || boards.stream().anyMatch(board -> board.members.contains(name));
  }

  private static List<String> names(List<String> given) {
    given.forEach(name -> Hex.require(name, NAME_SIZE));
    return given.stream().distinct().sorted().toList();
  }
}
