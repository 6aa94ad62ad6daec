package coffer.heads;

import coffer.heads.Memory.Book;
import coffer.sgx.Member;
import coffer.witness.Wire;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A verified head.
 *
 * @param by null if the roster does not know its key
 * @param received by the witness's clock
 */
record Told(@Nullable Member by, Weight weight, Report report, long received) {
  /** How far its author is believed. */
  enum Weight {
    /** An active member that writes. */
    FULL,
    /** Only on revocations: whoever has shut it out may be the thief that it had revoked. */
    CONTESTED,
    NONE
  }

  static List<Told> all(Collection<Wire.Held> heads, Members members, Book book) {
    List<Told> all = new ArrayList<>();
    for (Wire.Held held : heads) {
      var head = held.head().read();
      Member by = members.withKey(head.member()).orElse(null);
      Weight weight = by == null ? Weight.NONE : weigh(by, members, book);
      // Or a reader could stop everyone with changes that it has made up.
      if (by == null || weight != Weight.NONE || !members.roster().isReader(by.id())) {
        all.add(new Told(by, weight, Report.in(head), held.received()));
      }
    }
    return all;
  }

  private static Weight weigh(Member by, Members members, Book book) {
    if (by.isActive() && !members.roster().isReader(by.id())) {
      return Weight.FULL;
    }
    // It takes no vote to found a board, so one that is new here may be the thief's too.
    boolean unvoted = members.roster().board() == null || book.beforeBoard;
    boolean bySelf = by.revoked() instanceof Member.Act act && act.by().equals(members.self().id());
    return unvoted && !bySelf && !book.givenUpMembers.contains(by.id())
        ? Weight.CONTESTED
        : Weight.NONE;
  }

  boolean counts() {
    return weight == Weight.FULL;
  }

  String teller() {
    return by == null ? "" : by.id();
  }

  /**
   * The revocations that are known of and have not arrived. While a record is missing, a key that
   * the roster does not know may be the one that it adds, so that one's word counts too.
   */
  static Set<String> awaitedRevocations(Members members, Book book) {
    List<Told> heads = all(book.heads.values(), members, book);
    Set<String> givenUp = book.givenUpRecords;
    boolean behind = heads.stream().anyMatch(head -> !head.missing(members, givenUp).isEmpty());
    return heads.stream()
        .filter(head -> head.weight != Weight.NONE || (behind && head.by == null))
        .flatMap(head -> head.report.revocations().stream())
        .filter(id -> !members.records().contains(id) && !givenUp.contains(id))
        .collect(Collectors.toSet());
  }

  /** The roster records that it names, if it has any weight, and that have not arrived. */
  List<String> missing(Members members, Set<String> givenUp) {
    return report.roster().stream()
        .filter(
            id -> weight != Weight.NONE && !members.records().contains(id) && !givenUp.contains(id))
        .toList();
  }
}
