package coffer.heads;

import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.RosterRecord;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A roster as one member sees it, with what is costly to work out.
 *
 * @param records the id of each
 * @param forgetful whether that member is a key file
 */
public record Members(
    Roster roster, Member self, Set<String> records, @Nullable Setting setting, boolean forgetful) {
  /** The roster has to know that member. */
  public static Members of(Roster roster, String memberId) {
    return new Members(
        roster,
        roster.member(memberId).orElseThrow(),
        roster.records().stream().map(RosterRecord::id).collect(Collectors.toSet()),
        Setting.of(roster).orElse(null),
        false);
  }

  /** A key file cannot remember since when it is behind, so to it every witness is strict. */
  public Members asKeyFile() {
    Setting strict = setting == null ? null : new Setting(setting.url(), setting.key(), true);
    return new Members(roster, self, records, strict, true);
  }

  Members after(Roster next) {
    return forgetful ? of(next, self.id()).asKeyFile() : of(next, self.id());
  }

  Optional<Member> withKey(String signingKey) {
    return roster.members().stream().filter(m -> m.signingKey().equals(signingKey)).findFirst();
  }

  /** Whether every device is to read it: of a reader or a revoked member, only what is pinned. */
  boolean counts(Mark mark) {
    return roster.mayWrite(mark.member()) || roster.pinned().contains(mark.hash());
  }

  /** The active devices that report: a reader has nothing to tell. */
  List<Member> writers() {
    return roster.active(Member.Role.DEVICE).stream()
        .filter(one -> !roster.isReader(one.id()))
        .toList();
  }
}
