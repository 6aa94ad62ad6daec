package coffer.sgx;

import com.google.common.collect.Maps;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Shares out the room of a roster: the bytes that the enclave takes, and those of the next record,
 * which has to name every head, member and epoch. Each record comes with all that it descends from.
 */
final class RosterRoom {
  private static final int KIB = 1 << 10;

  /** How full the roster, the next record and one author's share may be after a record. */
  private record Limits(int roster, int nextRecord, int author) {}

  private static final Limits SEEN =
      new Limits(RosterRecord.MAX_ROSTER_SIZE, Integer.MAX_VALUE, Integer.MAX_VALUE);
  private static final Limits REVOKING = new Limits(3584 * KIB, 42 * KIB, Integer.MAX_VALUE);
  private static final Limits SEEN_KEYS = new Limits(3072 * KIB, 32 * KIB, Integer.MAX_VALUE);
  // One author's share is more than the first release let all of them have.
  private static final Limits STANDING = new Limits(3072 * KIB, 32 * KIB, 2304 * KIB);
  // Enough for the keys that an honest device made before it heard of its revocation.
  private static final Limits DISOWNED = new Limits(2560 * KIB, 24 * KIB, 256 * KIB);

  // What a disowned record counts as at the least, and again for each epoch that it brings.
  private static final int LEAST_COST = 4 * KIB;

  // The bytes that each takes in a record.
  private static final int HEAD_SIZE = 38;
  private static final int WRAP_SIZE = 163;
  private static final int EPOCH_SIZE = 54;

  private static final String DISOWNED_BY = "disowned ";

  private final List<RosterEntry> entries;
  private final Map<String, RosterEntry> byId;
  private final Set<String> enrolled = new HashSet<>();
  private final Set<String> taken = new HashSet<>();
  private final Set<String> parents = new HashSet<>();
  private final Set<String> revoked = new HashSet<>();
  private final Set<String> epochs = new HashSet<>();
  private final Map<String, Long> spent = new HashMap<>();
  private long bytes;
  private long members;

  /** Parents come before their children. */
  RosterRoom(List<RosterEntry> entries) {
    this.entries = entries;
    this.byId = Maps.uniqueIndex(entries, RosterEntry::id);
    for (RosterEntry entry : entries) {
      entry.added().stream().filter(_ -> entry.stands()).forEach(m -> enrolled.add(m.id()));
    }
  }

  /**
   * Takes what matters most first, and returns all that it took, in the order given.
   *
   * @param seen by id, since a decision gains signatures
   * @param vital what matters as much as a revocation, by id
   */
  List<RosterEntry> fill(Set<String> seen, Set<String> vital) {
    Predicate<RosterEntry> isSeen = entry -> seen.contains(entry.id());
    take(entries.getFirst(), SEEN);
    takeAll(isSeen.and(RosterEntry::stands).and(this::shutsOut), SEEN);
    takeAll(isSeen.and(this::shutsOut), SEEN);
    takeAll(isSeen.and(RosterEntry::stands), SEEN);
    takeAll(entry -> entry.stands() && shutsOut(entry), REVOKING);
    takeAll(this::shutsOut, REVOKING);
    takeAll(entry -> vital.contains(entry.id()), REVOKING);
    // This device may have written under those keys, before it heard of the revocation.
    takeAll(isSeen.and(entry -> !epochs.containsAll(entry.epochs())), SEEN_KEYS);
    takeAll(RosterEntry::stands, STANDING);
    entries.stream()
        .filter(entry -> !entry.stands())
        .sorted(
            Comparator.comparing((RosterEntry entry) -> !isSeen.test(entry))
                .thenComparingInt(entry -> entry.record().sizeInRoster()))
        .forEach(entry -> take(entry, DISOWNED));
    return entries.stream().filter(entry -> taken.contains(entry.id())).toList();
  }

  /** Whether it revokes a member that nothing taken so far does. */
  private boolean shutsOut(RosterEntry entry) {
    return entry.revoked().stream().anyMatch(id -> enrolled.contains(id) && !revoked.contains(id));
  }

  private void takeAll(Predicate<RosterEntry> wanted, Limits limits) {
    for (RosterEntry entry : entries) {
      if (wanted.test(entry)) {
        take(entry, limits);
      }
    }
  }

  private void take(RosterEntry entry, Limits limits) {
    Addition addition = new Addition(entry);
    if (!addition.ids.isEmpty() && addition.fits(limits, entry.stands())) {
      addition.commit();
    }
  }

  /**
   * A member's disowned records have a share apart from its others. Void members have one in all.
   */
  private String account(RosterEntry entry) {
    String author = entry.act().by();
    return entry.stands() ? author : DISOWNED_BY + (enrolled.contains(author) ? author : "");
  }

  /** A record and those that it descends from, as far as they are not taken yet. */
  private final class Addition {
    private final Set<String> ids = new HashSet<>();
    private final Set<String> newParents = new HashSet<>();
    private final Set<String> newRevoked = new HashSet<>();
    private final Set<String> newEpochs = new HashSet<>();
    private final Map<String, Long> costs = new HashMap<>();

    private long newBytes;
    private long newMembers;

    Addition(RosterEntry entry) {
      for (Deque<String> left = new ArrayDeque<>(List.of(entry.id())); !left.isEmpty(); ) {
        RosterEntry next = Objects.requireNonNull(byId.get(left.pop()));
        if (!taken.contains(next.id()) && ids.add(next.id())) {
          count(next);
          left.addAll(next.parents());
        }
      }
    }

    /** What a member has built on is not held against it, since it could not know better. */
    boolean fits(Limits limits, boolean stands) {
      long heads = (long) taken.size() + ids.size() - parents.size() - newParents.size();
      long nextRecord =
          HEAD_SIZE * heads
              + WRAP_SIZE * (members + newMembers - revoked.size() - newRevoked.size())
              + (long) EPOCH_SIZE * (epochs.size() + newEpochs.size());
      return bytes + newBytes <= limits.roster
          && nextRecord <= limits.nextRecord
          && costs.entrySet().stream()
              .filter(cost -> !stands || !cost.getKey().startsWith(DISOWNED_BY))
              .allMatch(
                  cost -> spent.getOrDefault(cost.getKey(), 0L) + cost.getValue() <= limits.author);
    }

    void commit() {
      taken.addAll(ids);
      parents.addAll(newParents);
      revoked.addAll(newRevoked);
      epochs.addAll(newEpochs);
      costs.forEach((payer, cost) -> spent.merge(payer, cost, Long::sum));
      bytes += newBytes;
      members += newMembers;
    }

    private void count(RosterEntry entry) {
      int epochsBefore = newEpochs.size();
      entry.parents().stream().filter(id -> !parents.contains(id)).forEach(newParents::add);
      entry.epochs().stream().filter(name -> !epochs.contains(name)).forEach(newEpochs::add);
      entry.revoked().stream()
          .filter(id -> enrolled.contains(id) && !revoked.contains(id))
          .forEach(newRevoked::add);
      long size = entry.record().sizeInRoster();
      newBytes += size;
      newMembers += entry.stands() ? entry.added().size() : 0;
      long disowned =
          Math.max(size, LEAST_COST) + (long) LEAST_COST * (newEpochs.size() - epochsBefore);
      costs.merge(account(entry), entry.stands() ? size : disowned, Long::sum);
    }
  }
}
