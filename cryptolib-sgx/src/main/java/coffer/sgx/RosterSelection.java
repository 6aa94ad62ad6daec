package coffer.sgx;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingInt;
import static java.util.stream.Collectors.toSet;

import coffer.sgx.internal.Messages;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The records that a device goes by, out of any number. They fit the enclave and leave room for a
 * revocation, whatever anyone has signed.
 *
 * @param complete false if a record that bears on who is a member had to be left out, so that
 *     nothing may be written under this roster
 * @param undecided the vault has been given a board, and nothing tells which one to follow
 * @param contested a rival comes after the founding that this device had followed so far
 * @param rivals the foundings of a board that this device does not follow
 */
public record RosterSelection(
    Roster roster, boolean complete, boolean undecided, boolean contested, List<Proposal> rivals) {

  /**
   * Fails as {@link Roster#verify} does, and likewise without the pinned founding.
   *
   * @param pin the founding that this device has followed so far, if any
   * @param seen what this device has gone by before, and so cannot give up
   */
  public static RosterSelection of(
      String vaultId,
      @Nullable String pin,
      Set<RosterRecord> seen,
      Collection<RosterRecord> found) {
    Set<RosterRecord> offered = new LinkedHashSet<>(seen);
    offered.addAll(found);
    Set<String> seenIds = seen.stream().map(RosterRecord::id).collect(toSet());
    BoardChoice choice = BoardChoice.of(vaultId, pin, offered);
    RosterReading reading = RosterReading.of(vaultId, choice.admit(offered, seenIds));
    List<RosterEntry> entries = reading.entries();
    Roster whole = Roster.of(vaultId, reading);
    List<RosterEntry> taken = new RosterRoom(entries).fill(seenIds, reading.vital(seenIds));
    Roster part =
        taken.size() == entries.size() ? whole : Roster.verify(vaultId, reading.records(taken));
    boolean complete = standing(taken) == standing(entries) && active(part).equals(active(whole));
    return new RosterSelection(
        part, complete, choice.undecided(), choice.contested(), choice.rivals());
  }

  /** What a roster that a device goes by comes to with more records. */
  public static RosterSelection after(Roster roster, Collection<RosterRecord> more) {
    String pin = roster.board() instanceof Board board ? board.founding() : null;
    return of(roster.vaultId(), pin, new LinkedHashSet<>(roster.records()), more);
  }

  /** Why nothing may be written under this roster, for a message. */
  public Optional<String> obstacle() {
    return undecided
        ? Optional.of(Messages.get("roster.undecided"))
        : complete ? Optional.empty() : Optional.of(tooFull());
  }

  /** A board can end that by a vote, if it knows on whom. */
  private String tooFull() {
    if (roster.board() == null) {
      return Messages.get("roster.tooFull");
    }
    return RosterReading.of(roster.vaultId(), roster.records()).entries().stream()
        .filter(entry -> roster.mayWrite(entry.act().by()))
        .collect(
            groupingBy(
                entry -> entry.act().by(), summingInt(entry -> entry.record().sizeInRoster())))
        .entrySet()
        .stream()
        .max(Map.Entry.comparingByValue())
        .flatMap(most -> roster.member(most.getKey()))
        .map(member -> Messages.get("roster.tooFullBy", member.label()))
        .orElseGet(() -> Messages.get("roster.tooFull"));
  }

  private static long standing(List<RosterEntry> entries) {
    return entries.stream().filter(RosterEntry::stands).count();
  }

  private static Set<String> active(Roster roster) {
    return roster.members().stream().filter(Member::isActive).map(Member::id).collect(toSet());
  }
}
