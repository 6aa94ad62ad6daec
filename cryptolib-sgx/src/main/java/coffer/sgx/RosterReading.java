package coffer.sgx;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The records of both formats that count, as the enclave's rules read them.
 *
 * @param entries parents before their children; no proposal that lacks votes is among them
 * @param fresh the key records of writers that know of every revocation
 */
record RosterReading(List<RosterEntry> entries, @Nullable Board board, List<RosterEntry> fresh) {
  private record Judged(
      BoardFields fields,
      boolean live,
      boolean stands,
      boolean open,
      Set<String> voters,
      List<String> undoes) {
    static Judged next(RosterFields read) {
      return new Judged(
          BoardFields.next(read),
          read.flag(),
          read.flag(),
          read.flag(),
          Set.copyOf(read.list(read::id)),
          read.list(read::id));
    }
  }

  /** Fails as {@link Roster#verify} does. */
  static RosterReading of(String vaultId, Collection<RosterRecord> found) {
    List<RosterEntry> entries = new ArrayList<>(RosterEntry.admitted(vaultId, found));
    byte[] ofBoard =
        found.stream().anyMatch(RosterRecord::isOfBoard)
            ? BoardNative.read(HexFormat.of().parseHex(vaultId), RosterRecord.join(found))
            : new byte[0];
    return ofBoard.length == 0
        ? new RosterReading(entries, null, List.of())
        : withBoard(entries, new RosterFields(ofBoard));
  }

  /** The records of these entries, with the founding that is followed before any other. */
  List<RosterRecord> records(List<RosterEntry> some) {
    List<RosterEntry> ordered = new ArrayList<>(some);
    if (board != null) {
      ordered
          .subList(1, ordered.size())
          .sort(Comparator.comparing(entry -> !entry.id().equals(board.founding())));
    }
    return ordered.stream().map(RosterEntry::record).toList();
  }

  /** The boards, and one record with the key that a revocation calls for. */
  Set<String> vital(Set<String> seen) {
    Set<String> ids = new HashSet<>();
    for (Proposal decision : board == null ? List.<Proposal>of() : board.proposals()) {
      if (decision.state() == Proposal.State.DECIDED
          && decision.change() instanceof Proposal.SetBoard) {
        ids.add(decision.id());
      }
    }
    if (fresh.stream().noneMatch(entry -> seen.contains(entry.id()))) {
      fresh.stream()
          .min(Comparator.comparingInt(entry -> entry.record().sizeInRoster()))
          .ifPresent(entry -> ids.add(entry.id()));
    }
    return ids;
  }

  private static RosterReading withBoard(List<RosterEntry> entries, RosterFields read) {
    List<Proposal> missed = missed(entries);
    Set<String> active = Set.copyOf(read.list(read::id));
    Set<String> readers = Set.copyOf(read.list(read::id));
    List<String> boardIds = read.list(read::id);
    List<String> settingIds = read.list(read::id);
    Map<String, Judged> decisions = new LinkedHashMap<>();
    List<String> foundings = new ArrayList<>();
    for (Judged decision : read.list(() -> Judged.next(read))) {
      RosterEntry entry = decision.fields.entry(decision.live, decision.stands, active);
      entries.add(entry);
      decisions.put(entry.id(), decision);
      if (decision.live && decision.fields.isFounding()) {
        foundings.add(entry.id());
      }
    }
    List<Judged> undecided = read.list(() -> Judged.next(read));
    List<RosterEntry> fresh = new ArrayList<>();
    for (int left = read.in.getInt(); left > 0; left--) {
      BoardFields keys = BoardFields.next(read);
      boolean trusted = Sets.difference(active, readers).contains(keys.act().by());
      entries.add(keys.entry(true, trusted, active));
      if (read.flag() && trusted) {
        fresh.add(entries.getLast());
      }
    }
    SetMultimap<String, String> rejections = HashMultimap.create();
    for (BoardFields rejection : read.list(() -> BoardFields.next(read))) {
      rejections.put(rejection.record().parents().getFirst(), rejection.act().by());
    }
    List<BoardPolicy> policies =
        boardIds.stream().map(id -> fields(decisions, id).policy()).toList();
    List<Proposal> proposals = new ArrayList<>();
    for (Judged one : decisions.values()) {
      proposals.add(proposal(one, !one.live, policies, active, rejections));
    }
    undecided.forEach(one -> proposals.add(proposal(one, false, policies, active, rejections)));
    List<Proposal.SetSetting> settings =
        settingIds.stream()
            .map(id -> (Proposal.SetSetting) fields(decisions, id).change())
            .toList();
    return new RosterReading(
        entries, new Board(foundings, policies, readers, settings, proposals, missed), fresh);
  }

  private static List<Proposal> missed(List<RosterEntry> firstFormat) {
    List<Proposal> missed = new ArrayList<>();
    for (RosterEntry entry : firstFormat) {
      for (String member :
          entry.revoked().isEmpty() ? entry.record().revoked() : List.<String>of()) {
        missed.add(Proposal.dropped(entry.record(), entry.act(), new Proposal.Revoke(member)));
      }
    }
    return missed;
  }

  private static BoardFields fields(Map<String, Judged> decisions, String id) {
    return Objects.requireNonNull(decisions.get(id)).fields;
  }

  private static Proposal proposal(
      Judged one,
      boolean dropped,
      List<BoardPolicy> policies,
      Set<String> active,
      SetMultimap<String, String> rejections) {
    RosterRecord record = one.fields.record();
    Member.Act act = one.fields.act();
    Set<String> against = Set.copyOf(Sets.intersection(rejections.get(record.id()), active));
    Set<String> willing = Sets.difference(active, against);
    boolean rejected =
        against.contains(act.by())
            || policies.stream()
                .anyMatch(policy -> policy.isMetBy(active) && !policy.isMetBy(willing));
    Proposal.State state;
    if (one.stands) {
      state = Proposal.State.DECIDED;
    } else if (one.open) {
      state = rejected ? Proposal.State.REJECTED : Proposal.State.OPEN;
    } else {
      state = dropped ? Proposal.State.DROPPED : Proposal.State.LAPSED;
    }
    return new Proposal(
        record.id(), act, one.fields.change(), state, one.voters, against, one.undoes, record);
  }
}
