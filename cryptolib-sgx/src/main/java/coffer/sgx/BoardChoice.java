package coffer.sgx;

import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which founding of a board a device comes to follow.
 *
 * @param chain from the upgrade to that one; empty for format 1
 */
record BoardChoice(
    boolean undecided, boolean contested, List<String> chain, List<Proposal> rivals) {
  static BoardChoice of(String vaultId, @Nullable String pin, Collection<RosterRecord> records) {
    if (pin == null && records.stream().noneMatch(RosterRecord::isOfBoard)) {
      return new BoardChoice(false, false, List.of(), List.of());
    }
    HexFormat hex = HexFormat.of();
    RosterFields read =
        new RosterFields(
            BoardNative.choose(
                hex.parseHex(vaultId),
                RosterRecord.join(records),
                pin == null ? new byte[Native.ID_SIZE] : hex.parseHex(pin)));
    return new BoardChoice(
        read.flag(),
        read.flag(),
        read.list(read::id),
        read.list(() -> rival(BoardFields.next(read))));
  }

  /**
   * The records without what is under another founding, and with the chosen one first. A founding
   * that was followed before stays, since files may have been written under its keys.
   */
  List<RosterRecord> admit(Collection<RosterRecord> records, Set<String> seen) {
    if (chain.isEmpty()) {
      return records.stream().filter(record -> !record.isOfBoard()).toList();
    }
    return records.stream()
        .filter(
            record ->
                !new BoardFields(record).isFounding()
                    || chain.contains(record.id())
                    || seen.contains(record.id()))
        .sorted(Comparator.comparing(record -> !record.id().equals(chain.getLast())))
        .toList();
  }

  private static Proposal rival(BoardFields founding) {
    return Proposal.dropped(founding.record(), founding.act(), founding.change());
  }
}
