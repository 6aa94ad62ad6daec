package coffer.sgx;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * An admitted record, as the enclave's rules read it. Ids are in hex.
 *
 * @param added each is active or void, whatever has revoked it
 * @param stands false if a revocation of its author, or of whoever added that, did not know of it
 */
record RosterEntry(
    RosterRecord record,
    String id,
    Member.Act act,
    boolean stands,
    List<Member> added,
    List<String> revoked,
    List<String> pinned,
    List<String> parents,
    List<String> epochs) {
  /** Parents come before their children. Fails as {@link Roster#verify} does. */
  static List<RosterEntry> admitted(String vaultId, Collection<RosterRecord> found) {
    Map<String, RosterRecord> files = Maps.uniqueIndex(Set.copyOf(found), RosterRecord::fileName);
    RosterFields read =
        new RosterFields(
            Native.readRoster(HexFormat.of().parseHex(vaultId), RosterRecord.join(found)));
    List<RosterEntry> entries = new ArrayList<>();
    while (read.in.hasRemaining()) {
      RosterRecord record = Objects.requireNonNull(files.get(read.id() + RosterRecord.SUFFIX));
      String id = read.id();
      Member.Act act = new Member.Act(read.id(), read.time());
      entries.add(
          new RosterEntry(
              record,
              id,
              act,
              read.flag(),
              read.list(() -> member(read, act)),
              read.list(read::id),
              read.list(read::id),
              read.list(read::id),
              read.list(read::epoch)));
    }
    return entries;
  }

  private static Member member(RosterFields read, Member.Act act) {
    String id = read.id();
    Member.Role role = read.role();
    String name = read.name();
    Member.State state = read.flag() ? Member.State.ACTIVE : Member.State.VOID;
    return new Member(id, role, name, state, act, null, read.publicKey());
  }
}
