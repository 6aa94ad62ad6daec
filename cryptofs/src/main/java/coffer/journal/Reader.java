package coffer.journal;

import coffer.journal.Streams.Written;
import coffer.posix.Place;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes in the segments that have arrived, in an order in which each follows what its author knew.
 * The {@link Journal}'s monitor guards it.
 */
final class Reader {
  /** One file with an envelope. */
  static final class Present {
    final Place file;
    final Envelope envelope;
    boolean described; // Whether it is known to need no reading for its attributes.
    private @Nullable Boolean signed;
    private @Nullable List<Position> after; // Known once it has had to wait.

    Present(Place file, Envelope envelope) {
      this.file = file;
      this.envelope = envelope;
    }
  }

  private static final int LEAST_CHANGE_BYTES = 100;
  private static final int EFFECTS = 1024;

  private final Segments segments;
  private final LedgerStore store;
  private final Ledger ledger;
  private final Streams streams;
  private final BatchCryptor cryptor;
  private final Notary notary;
  private final UUID writing;
  private final BooleanSupplier maySave;
  private final SkippedAttributes skipped;

  /** By path. */
  final Map<String, Present> present = new HashMap<>();

  final RevokedChanges claims;
  final Activity activity = new Activity();

  /** Set once it has met a segment of a later format. */
  boolean tooNew;

  /** What has arrived before there was a listener. */
  final List<Arrival> early = new ArrayList<>();

  Consumer<Arrival> listener = early::add;

  /** Whether to stop where more would have to be saved, which waits for the listener. */
  boolean sparing;

  /** Whether it has stopped for that. */
  boolean unfinished;

  /** Whether the ledger has been lost, so that all this member's segments are taken for its own. */
  boolean rebuilding;

  Reader(
      Segments segments,
      LedgerStore store,
      BatchCryptor cryptor,
      Notary notary,
      UUID writing,
      BooleanSupplier maySave) {
    this.segments = segments;
    this.store = store;
    this.ledger = store.ledger;
    this.streams = store.streams;
    this.maySave = maySave;
    this.cryptor = cryptor;
    this.notary = notary;
    this.writing = writing;
    this.skipped = new SkippedAttributes(segments, store, cryptor, maySave);
    this.claims = new RevokedChanges(segments, cryptor);
  }

  /**
   * Returns whether it took any in.
   *
   * @param now whether to look for a newer roster even if no segment has come
   */
  boolean catchUp(boolean now) throws IOException {
    Set<String> listed = new HashSet<>();
    boolean arrived = false;
    for (Place file : segments.list()) {
      listed.add(file.path());
      Present known = present.get(file.path());
      if (known == null || Boolean.FALSE.equals(known.signed)) {
        look(file, known);
      }
      arrived |= known == null && present.containsKey(file.path());
    }
    present.keySet().retainAll(listed);
    // The record that adds its author, or revokes it, may have come just before it.
    Roster roster = now || arrived ? notary.latestRoster() : notary.roster();
    List<Present> waiting = new ArrayList<>();
    Set<Present> refused = new HashSet<>();
    for (Present segment : present.values()) {
      if (isNew(segment) && isSigned(segment, roster)) {
        (isAccepted(segment.envelope, roster) ? waiting : refused).add(segment);
      }
    }
    refused.removeIf(segment -> roster.isReader(segment.envelope.member()));
    claims.offer(refused);
    waiting.sort(Comparator.comparingLong(segment -> segment.envelope.sequence()));
    boolean any = false;
    unfinished = false;
    while (applySome(waiting, roster) || (!unfinished && mergeOne(waiting))) {
      any = true;
    }
    for (Present segment : present.values()) {
      if (skipped.wants(
          segment, one -> isSigned(one, roster) && isAccepted(one.envelope, roster))) {
        unfinished |= sparing;
        if (!sparing) {
          skipped.take(segment);
        }
      }
    }
    // Past a gap, it no longer knows its own files, and must not refuse them all.
    streams.company |= rebuilding && !unfinished && waiting.stream().anyMatch(this::isNew);
    rebuilding &= unfinished;
    return any;
  }

  /** Files that claim to be a member's, and are not. */
  List<Place> forged() {
    return present.values().stream()
        .filter(segment -> Boolean.FALSE.equals(segment.signed))
        .map(segment -> segment.file)
        .toList();
  }

  /** How many of this device's own segments are gone, with no other's checkpoint to cover them. */
  int lost() {
    return gone().size();
  }

  /** Whether one of the last segments that were read is gone. */
  boolean isBehind() {
    Set<Dot> here = here();
    return streams.frontier.stream()
        .anyMatch(of -> !here.contains(new Dot(of, streams.sequence(of))));
  }

  void forgetLost() {
    streams.written.removeAll(gone());
  }

  /** Takes note of a segment that has just been written here. */
  void wrote(Place file, Envelope envelope) {
    present.put(file.path(), new Present(file, envelope));
  }

  /** A forgery may be half a file, but its signature is verified again only if it has changed. */
  private void look(Place file, @Nullable Present known) throws IOException {
    Optional<Envelope> found = segments.envelope(file);
    if (found.isEmpty()) {
      present.remove(file.path());
      tooNew |= segments.isNewer(file);
    } else if (known == null || !known.envelope.equals(found.get())) {
      present.put(file.path(), new Present(file, found.get()));
    }
  }

  private Set<Dot> here() {
    Set<Dot> here = new HashSet<>();
    present.values().forEach(p -> here.add(new Dot(p.envelope.stream(), p.envelope.sequence())));
    return here;
  }

  private List<Written> gone() {
    Set<Dot> here = here();
    List<Written> gone = new ArrayList<>(streams.written);
    gone.removeIf(own -> own.covered() || here.contains(own.place()));
    return gone;
  }

  private boolean isNew(Present segment) {
    UUID stream = segment.envelope.stream();
    return (rebuilding || !stream.equals(writing))
        && segment.envelope.sequence() > streams.sequence(stream);
  }

  /** An unknown member's stays undecided, since the record that adds it may be late. */
  private static boolean isSigned(Present segment, Roster roster) {
    Optional<Member> author = roster.member(segment.envelope.member());
    if (segment.signed == null && author.isPresent()) {
      segment.signed =
          segment.envelope.vaultId().equals(roster.vaultId())
              && segment.envelope.isSignedBy(author.get().signingKey());
    }
    return Boolean.TRUE.equals(segment.signed);
  }

  /** Of a reader or a member that is out, only what its revocation pinned. */
  static boolean isAccepted(Envelope envelope, Roster roster) {
    return roster.mayWrite(envelope.member()) || roster.pinned().contains(envelope.hash());
  }

  /** A revoked member's may be its honest last work. A reader knows that it may not write. */
  static boolean isByReader(Envelope envelope, Roster roster) {
    return roster.isReader(envelope.member()) && !isAccepted(envelope, roster);
  }

  /** The segments that readers have signed. */
  List<Chains.Fault> byReaders() {
    Roster roster = notary.roster();
    return present.values().stream()
        .filter(segment -> isByReader(segment.envelope, roster) && isSigned(segment, roster))
        .map(segment -> Chains.byReader(segment.file, segment.envelope, roster))
        .toList();
  }

  private boolean applySome(List<Present> waiting, Roster roster) {
    boolean any = false;
    for (Present segment : waiting) {
      Envelope envelope = segment.envelope;
      Position last =
          Objects.requireNonNullElse(
              streams.position(envelope.stream()),
              Position.start(envelope.stream(), envelope.member()));
      if (envelope.sequence() != last.sequence() + 1
          || !envelope.previous().equals(last.hash())
          || !envelope.member().equals(last.member())
          || (segment.after != null && !areMet(segment.after, waiting, roster))) {
        continue;
      }
      if (sparing && store.isLarge()) {
        unfinished = true;
        break;
      }
      if (body(segment, _ -> {}) instanceof Body body) {
        segment.after = body.after();
        if (areMet(body.after(), waiting, roster)) {
          apply(segment, body, last);
          any = true;
        }
      }
    }
    return any;
  }

  private void apply(Present segment, Body body, Position last) {
    reclaim(last);
    boolean own = streams.isOwn(last.stream());
    long now = System.currentTimeMillis();
    for (Change change : body.changes()) {
      var _ = ledger.apply(change, own, now);
    }
    body.descriptions().forEach(told -> ledger.attributes.take(told, own));
    if (!segment.envelope.checkpoint()) {
      skipped.taken(segment);
    }
    finish(segment, body, last.lastNumber());
    if (store.isLarge() && maySave.getAsBoolean()) {
      store.trySave();
    }
  }

  private void reclaim(Position position) {
    if (rebuilding && position.member().equals(notary.memberId())) {
      streams.claim(position.stream(), position.member());
    }
  }

  private boolean areMet(List<Position> needed, List<Present> waiting, Roster roster) {
    return needed.stream().allMatch(one -> isMet(one, waiting, roster));
  }

  /** Nothing more of a member that is out will be taken than is waiting now. */
  private boolean isMet(Position needed, List<Present> waiting, Roster roster) {
    return streams.sequence(needed.stream()) >= needed.sequence()
        || (roster.member(needed.member()).isPresent()
            && !roster.mayWrite(needed.member())
            && !roster.pinned().contains(needed.hash())
            && waiting.stream()
                .noneMatch(
                    other -> other.envelope.stream().equals(needed.stream()) && isNew(other)));
  }

  private boolean mergeOne(List<Present> waiting) throws IOException {
    for (Present segment : waiting.reversed()) {
      if (!segment.envelope.checkpoint() || !isNew(segment)) {
        continue;
      }
      if (sparing
          && segment.file.statIfExists() instanceof Stat stat
          && stat.size() > (long) Limits.current.rows() * LEAST_CHANGE_BYTES) {
        unfinished = true;
        return false;
      }
      try (Checkpoint checkpoint = new Checkpoint()) {
        if (body(segment, checkpoint::add) instanceof Body body) {
          store.inBulk(
              checkpoint.isLarge() && maySave.getAsBoolean(),
              pause -> merge(segment, body, checkpoint, pause));
          return true;
        }
      }
    }
    return false;
  }

  private void merge(Present segment, Body body, Checkpoint checkpoint, Runnable pause) {
    Envelope envelope = segment.envelope;
    Map<UUID, Position> theirs = new HashMap<>();
    body.positions().forEach(position -> Chains.extend(theirs, position));
    long before = theirs.get(envelope.stream()) instanceof Position own ? own.lastNumber() : 0;
    Chains.extend(theirs, reached(envelope, body, before));
    theirs.values().forEach(this::reclaim);
    ledger.merge(
        checkpoint,
        dot -> theirs.get(dot.stream()) instanceof Position at && dot.number() <= at.lastNumber(),
        dot -> (!rebuilding && dot.stream().equals(writing)) || streams.covers(dot),
        dot -> streams.isOwn(dot.stream()),
        () -> {
          if (ledger.effects.size() >= EFFECTS) {
            announce(segment);
          }
          pause.run();
        });
    body.descriptions().forEach(told -> ledger.attributes.take(told, false));
    streams.skipped |= body.descriptions().isEmpty(); // Any later release describes the top.
    skipped.taken(segment);
    for (Position position : body.positions()) {
      if (position.sequence() > streams.sequence(position.stream())) {
        streams.advance(position, List.of());
      }
    }
    finish(segment, body, before);
  }

  private void announce(Present segment) {
    Arrival arrival = new Arrival(segment.file, List.copyOf(ledger.effects));
    ledger.effects.clear();
    for (Arrival.Effect effect : arrival.effects()) {
      activity.changed(effect.change().key(), effect.before(), effect.change().version());
    }

    listener.accept(arrival);
  }

  private void finish(Present segment, Body body, long lastNumber) {
    Envelope envelope = segment.envelope;
    streams.advance(
        reached(envelope, body, lastNumber),
        envelope.checkpoint() ? body.positions() : body.after());
    activity.checkpointed(body.positions());
    announce(segment);
    if (streams.isOwn(envelope.stream())) { // Written just before a crash, or read for a rebuild.
      long size = CheckpointRule.sizeOf(body.changes(), body.descriptions());
      streams.wrote(
          new Written(envelope.stream(), envelope.sequence(), size, envelope.checkpoint(), false));
      return;
    }
    streams.company = true;
    // What another's checkpoint covers is safe, whatever becomes of our own segments.
    Map<UUID, Long> covered = new HashMap<>();
    body.positions().forEach(position -> covered.put(position.stream(), position.sequence()));
    streams.written.replaceAll(
        own ->
            own.sequence() > covered.getOrDefault(own.stream(), 0L)
                ? own
                : new Written(own.stream(), own.sequence(), own.size(), own.checkpoint(), true));
  }

  static Position reached(Envelope envelope, Body body, long lastNumber) {
    long last = body.changes().isEmpty() ? lastNumber : body.changes().getLast().dot().number();
    return new Position(
        envelope.stream(), envelope.member(), envelope.sequence(), envelope.hash(), last);
  }

  /** Null if it cannot be read yet. */
  private @Nullable Body body(Present segment, Consumer<Change> heads) {
    try {
      return segments.body(segment.file, segment.envelope, cryptor, heads);
    } catch (RefusedException _) {
      tooNew = true;
    } catch (IOException _) {
      // A check says why, if it lasts.
    }
    return null;
  }
}
