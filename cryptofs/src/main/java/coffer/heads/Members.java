package coffer.heads;

import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A roster as one member sees it, with what is costly to work out.
 *
 * @param records the id of each
 */
public record Members(Roster roster, Member self, Set<String> records, @Nullable Setting setting) {
  /** The roster has to know that member. */
  public static Members of(Roster roster, String memberId) {
    return new Members(
        roster,
        roster.member(memberId).orElseThrow(),
        roster.records().stream().map(RosterRecord::id).collect(Collectors.toSet()),
        Setting.of(roster).orElse(null));
  }

  Optional<Member> withKey(String signingKey) {
    return roster.members().stream().filter(m -> m.signingKey().equals(signingKey)).findFirst();
  }

  boolean isActive(String memberId) {
    return roster.member(memberId).filter(Member::isActive).isPresent();
  }
}
