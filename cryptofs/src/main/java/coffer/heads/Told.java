package coffer.heads;

import coffer.sgx.Member;
import coffer.witness.Wire;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A verified head.
 *
 * @param by null if the roster does not know its key
 * @param received by the witness's clock
 */
record Told(@Nullable Member by, Report report, long received) {
  static List<Told> all(Collection<Wire.Held> heads, Members members) {
    List<Told> all = new ArrayList<>();
    for (Wire.Held held : heads) {
      var head = held.head().read();
      Optional<Member> by = members.withKey(head.member());
      // Or a reader could stop everyone with changes that it has made up.
      if (by.filter(member -> members.roster().isReader(member.id())).isEmpty()) {
        all.add(new Told(by.orElse(null), Report.in(head), held.received()));
      }
    }
    return all;
  }

  /** Whether it is an active member's, and so is to be believed. */
  boolean counts() {
    return by != null && by.isActive();
  }

  /**
   * Whether another device has revoked its author, who may still be the honest one of the two:
   * without a board, a thief can revoke whoever has revoked it.
   */
  boolean isContested(Members members, Set<String> givenUp) {
    return by != null
        && by.revoked() instanceof Member.Act revoking
        && members.roster().board() == null
        && !revoking.by().equals(members.self().id())
        && !givenUp.contains(by.id());
  }

  String teller() {
    return by == null ? "" : by.id();
  }

  /**
   * The revocations that are known of and have not arrived. While a record is missing, a key that
   * the roster does not know may be the one that it adds, so that one's word counts too.
   */
  static Set<String> awaitedRevocations(List<Told> heads, Members members, Set<String> givenUp) {
    Predicate<Told> heard = head -> head.counts() || head.isContested(members, givenUp);
    boolean behind =
        heads.stream().filter(heard).anyMatch(head -> !head.missing(members, givenUp).isEmpty());
    return heads.stream()
        .filter(heard.or(head -> behind && head.by == null))
        .flatMap(head -> head.report.revocations().stream())
        .filter(id -> !members.records().contains(id) && !givenUp.contains(id))
        .collect(Collectors.toSet());
  }

  /** The roster records that it names, and that have not arrived. */
  List<String> missing(Members members, Set<String> givenUp) {
    return report.roster().stream()
        .filter(id -> !members.records().contains(id) && !givenUp.contains(id))
        .toList();
  }
}
