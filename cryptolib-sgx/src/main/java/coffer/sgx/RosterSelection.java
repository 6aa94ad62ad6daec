package coffer.sgx;

import static java.util.stream.Collectors.toSet;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The records that a device goes by, out of any number. They fit the enclave and leave room for a
 * revocation, whatever anyone has signed.
 *
 * @param complete false if a record that bears on who is a member had to be left out, so that
 *     nothing may be written under this roster
 */
public record RosterSelection(Roster roster, boolean complete) {
  /** Why a selection is not complete, for a message. */
  public static final String TOO_FULL = "a member has signed more than there is room for";

  /**
   * Fails as {@link Roster#verify} does.
   *
   * @param seen what this device has gone by before, and so cannot give up
   */
  public static RosterSelection of(
      String vaultId, Set<RosterRecord> seen, Collection<RosterRecord> found) {
    Set<RosterRecord> offered = new LinkedHashSet<>(seen);
    offered.addAll(found);
    List<RosterEntry> entries = RosterEntry.admitted(vaultId, offered);
    Roster whole = Roster.of(vaultId, entries);
    List<RosterEntry> taken = new RosterRoom(entries).fill(seen);
    if (taken.size() == entries.size()) {
      return new RosterSelection(whole, true);
    }
    Roster part = Roster.verify(vaultId, taken.stream().map(RosterEntry::record).toList());
    return new RosterSelection(
        part, standing(taken) == standing(entries) && active(part).equals(active(whole)));
  }

  private static long standing(List<RosterEntry> entries) {
    return entries.stream().filter(RosterEntry::stands).count();
  }

  private static Set<String> active(Roster roster) {
    return roster.members().stream().filter(Member::isActive).map(Member::id).collect(toSet());
  }
}
