package coffer.sgx;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a vault's records come to. It is public knowledge, read without any key.
 *
 * @param records those that members have signed, without junk, forgeries or orphans
 * @param members all that there have ever been, oldest first
 * @param pinned the hashes of those journal segments of revoked members that still count
 * @param board null in format 1
 */
public record Roster(
    String vaultId,
    List<RosterRecord> records,
    List<Member> members,
    Set<String> pinned,
    @Nullable Board board) {
  /** One of format 1. */
  public Roster(
      String vaultId, List<RosterRecord> records, List<Member> members, Set<String> pinned) {
    this(vaultId, records, members, pinned, null);
  }

  /**
   * Fails with an {@link EnclaveException} without the first record, or if it is too new. It
   * follows the first founding of a board that it is given, as the enclave does, and {@link
   * #records} keeps that one first. So records from a vault's folder go to {@link RosterSelection}.
   */
  public static Roster verify(String vaultId, Collection<RosterRecord> found) {
    return of(vaultId, RosterReading.of(vaultId, found));
  }

  static Roster of(String vaultId, RosterReading reading) {
    List<RosterEntry> entries = reading.entries();
    Set<String> pinned = new HashSet<>();
    Map<String, Member> added = new LinkedHashMap<>();
    Map<String, Member.Act> revoked = new HashMap<>();
    for (RosterEntry entry : entries) {
      entry.added().forEach(member -> added.putIfAbsent(member.id(), member));
      for (String id : entry.revoked()) {
        revoked.merge(id, entry.act(), (a, b) -> a.time().isAfter(b.time()) ? b : a);
      }
      pinned.addAll(entry.stands() ? entry.pinned() : List.of());
    }
    List<Member> members = new ArrayList<>();
    for (Member m : added.values()) {
      Member.Act act = revoked.get(m.id());
      members.add(
          act == null
              ? m
              : new Member(
                  m.id(),
                  m.role(),
                  m.name(),
                  Member.State.REVOKED,
                  m.added(),
                  act,
                  m.signingKey()));
    }
    members.sort(
        Comparator.comparing((Member m) -> m.added().time())
            .thenComparing(Member::role)
            .thenComparing(Member::id));
    return new Roster(
        vaultId,
        reading.records(entries),
        List.copyOf(members),
        Set.copyOf(pinned),
        reading.board());
  }

  /** Whether that member may only read, or could when it was revoked. */
  public boolean isReader(String id) {
    return board != null && board.readers().contains(id);
  }

  /** Whether an active member may only read. */
  public boolean hasReaders() {
    return active(Member.Role.DEVICE).stream().anyMatch(member -> isReader(member.id()));
  }

  /** Whether what that member records from now on counts. */
  public boolean mayWrite(String id) {
    return member(id).filter(Member::isActive).isPresent() && !isReader(id);
  }

  public Optional<Member> member(String id) {
    return members.stream().filter(member -> member.id().equals(id)).findFirst();
  }

  /** The member that the last standing record to do either has added, or else revoked. */
  public Member lastChanged() {
    Map<String, Integer> depths = new HashMap<>();
    List<RosterEntry> entries = RosterReading.of(vaultId, records).entries();
    for (RosterEntry entry : entries) {
      depths.put(
          entry.id(),
          1 + entry.parents().stream().mapToInt(id -> depths.getOrDefault(id, 0)).max().orElse(0));
    }
    return entries.stream()
        .filter(RosterEntry::stands)
        .sorted(
            Comparator.comparingInt((RosterEntry entry) -> depths.getOrDefault(entry.id(), 0))
                .thenComparing(entry -> entry.act().time())
                .reversed())
        .flatMap(
            entry ->
                Stream.concat(entry.added().stream().map(Member::id), entry.revoked().stream()))
        .flatMap(id -> member(id).stream())
        .findFirst()
        .orElse(members.getFirst());
  }

  /** Of the records of some kind, those that no other of that kind descends from. */
  public List<RosterRecord> newest(Predicate<RosterRecord> kind) {
    Map<String, List<String>> parents = new HashMap<>();
    records.forEach(record -> parents.put(record.id(), record.parents()));
    List<RosterRecord> found = records.stream().filter(kind).toList();
    Deque<String> left = new ArrayDeque<>();
    found.forEach(record -> left.addAll(record.parents()));
    Set<String> followed = new HashSet<>();
    while (left.poll() instanceof String id) {
      if (followed.add(id)) {
        left.addAll(parents.getOrDefault(id, List.of()));
      }
    }
    return found.stream().filter(record -> !followed.contains(record.id())).toList();
  }

  /** Without those that a revocation of their author, or of whoever added that, did not know of. */
  public Set<RosterRecord> standing() {
    return RosterReading.of(vaultId, records).entries().stream()
        .filter(RosterEntry::stands)
        .map(RosterEntry::record)
        .collect(Collectors.toSet());
  }

  /**
   * The ids of those whom a standing record revokes, and of all whom they have added without its
   * knowing. A revoked member's late records put nobody else among them.
   */
  public Set<String> shutOut() {
    List<RosterEntry> entries = RosterReading.of(vaultId, records).entries();
    List<RosterEntry> standing = entries.stream().filter(RosterEntry::stands).toList();
    Set<String> unknown = new HashSet<>();
    for (RosterEntry entry : entries) { // Parents come first.
      String by = entry.act().by();
      if (!entry.stands()
          && !entry.added().isEmpty()
          && (unknown.contains(by)
              || standing.stream()
                  .anyMatch(one -> one.revoked().contains(by) && !knowsOf(one, entry)))) {
        entry.added().forEach(member -> unknown.add(member.id()));
      }
    }
    return Stream.concat(unknown.stream(), standing.stream().flatMap(one -> one.revoked().stream()))
        .filter(id -> member(id).filter(Member::isActive).isEmpty())
        .collect(Collectors.toSet());
  }

  private boolean knowsOf(RosterEntry later, RosterEntry earlier) {
    return !newest(Set.of(later.record(), earlier.record())::contains).contains(earlier.record());
  }

  public List<Member> active(Member.Role role) {
    return members.stream().filter(member -> member.isActive() && member.role() == role).toList();
  }
}
