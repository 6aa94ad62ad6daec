package coffer.journal;

import coffer.journal.Streams.Written;
import coffer.posix.Place;
import coffer.posix.RefusedException;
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
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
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
    private @Nullable Boolean signed;
    private @Nullable Body body; // Only while it waits.

    Present(Place file, Envelope envelope) {
      this.file = file;
      this.envelope = envelope;
    }
  }

  private final Segments segments;
  private final Ledger ledger;
  private final Streams streams;
  private final BatchCryptor cryptor;
  private final Notary notary;
  private final UUID writing;

  /** By path. */
  final Map<String, Present> present = new HashMap<>();

  final RevokedChanges claims;

  /** Set once it has met a segment of a later format. */
  boolean tooNew;

  /** What has arrived before there was a listener. */
  final List<Arrival> early = new ArrayList<>();

  Consumer<Arrival> listener = early::add;

  Reader(
      Segments segments,
      Ledger ledger,
      Streams streams,
      BatchCryptor cryptor,
      Notary notary,
      UUID writing) {
    this.segments = segments;
    this.ledger = ledger;
    this.streams = streams;
    this.cryptor = cryptor;
    this.notary = notary;
    this.writing = writing;
    this.claims = new RevokedChanges(segments, cryptor);
  }

  /** Returns whether it took any in. */
  boolean catchUp() throws IOException {
    Set<String> listed = new HashSet<>();
    for (Place file : segments.list()) {
      listed.add(file.path());
      Present known = present.get(file.path());
      if (known == null || Boolean.FALSE.equals(known.signed)) {
        look(file, known);
      }
    }
    present.keySet().retainAll(listed);
    Roster roster = notary.roster();
    List<Present> waiting = new ArrayList<>();
    Set<Present> refused = new HashSet<>();
    for (Present segment : present.values()) {
      if (isNew(segment) && isSigned(segment, roster)) {
        (isAccepted(segment.envelope, roster) ? waiting : refused).add(segment);
      }
    }
    claims.offer(refused);
    waiting.sort(Comparator.comparingLong(segment -> segment.envelope.sequence()));
    boolean any = false;
    while (applySome(waiting, roster) || mergeOne(waiting)) {
      any = true;
    }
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
    gone.removeIf(own -> own.covered() || here.contains(new Dot(own.stream(), own.sequence())));
    return gone;
  }

  private boolean isNew(Present segment) {
    UUID stream = segment.envelope.stream();
    return !stream.equals(writing) && segment.envelope.sequence() > streams.sequence(stream);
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

  /** Of a member that is out, only what its revocation pinned. */
  static boolean isAccepted(Envelope envelope, Roster roster) {
    return roster.member(envelope.member()).filter(Member::isActive).isPresent()
        || roster.pinned().contains(envelope.hash());
  }

  private boolean applySome(List<Present> waiting, Roster roster) {
    boolean any = false;
    for (Present segment : waiting) {
      Envelope envelope = segment.envelope;
      Position last =
          streams.positions.getOrDefault(
              envelope.stream(), Position.start(envelope.stream(), envelope.member()));
      if (envelope.sequence() == last.sequence() + 1
          && envelope.previous().equals(last.hash())
          && envelope.member().equals(last.member())
          && body(segment) instanceof Body body
          && body.after().stream().allMatch(needed -> isMet(needed, waiting, roster))) {
        boolean own = streams.own.contains(envelope.stream());
        long now = System.currentTimeMillis();
        body.changes().forEach(change -> ledger.apply(change, own, now));
        finish(segment, body, last.lastNumber());
        any = true;
      }
    }
    return any;
  }

  /** Nothing more of a member that is out will be taken than is waiting now. */
  private boolean isMet(Position needed, List<Present> waiting, Roster roster) {
    return streams.sequence(needed.stream()) >= needed.sequence()
        || (roster.member(needed.member()).filter(member -> !member.isActive()).isPresent()
            && !roster.pinned().contains(needed.hash())
            && waiting.stream()
                .noneMatch(
                    other -> other.envelope.stream().equals(needed.stream()) && isNew(other)));
  }

  private boolean mergeOne(List<Present> waiting) {
    for (Present segment : waiting.reversed()) {
      if (segment.envelope.checkpoint() && isNew(segment) && body(segment) instanceof Body body) {
        Streams theirs = new Streams();
        body.positions().forEach(position -> theirs.advance(position, List.of()));
        theirs.advance(reached(segment.envelope, body, lastNumberIn(theirs, segment)), List.of());
        ledger.merge(
            body.heads(),
            theirs::covers,
            dot -> dot.stream().equals(writing) || streams.covers(dot),
            System.currentTimeMillis());
        for (Position position : body.positions()) {
          if (position.sequence() > streams.sequence(position.stream())) {
            streams.advance(position, List.of());
          }
        }
        finish(segment, body, lastNumberIn(theirs, segment));
        return true;
      }
    }
    return false;
  }

  private static long lastNumberIn(Streams theirs, Present segment) {
    Position position = theirs.positions.get(segment.envelope.stream());
    return position == null ? 0 : position.lastNumber();
  }

  private void finish(Present segment, Body body, long lastNumber) {
    Envelope envelope = segment.envelope;
    streams.advance(
        reached(envelope, body, lastNumber),
        envelope.checkpoint() ? body.positions() : body.after());
    segment.body = null;
    listener.accept(new Arrival(segment.file, List.copyOf(ledger.effects)));
    ledger.effects.clear();
    if (streams.own.contains(envelope.stream())) { // Written just before a crash.
      streams.written.add(
          new Written(envelope.stream(), envelope.sequence(), 0, envelope.checkpoint(), false));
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
  private @Nullable Body body(Present segment) {
    try {
      if (segment.body == null) {
        segment.body = segments.body(segment.file, segment.envelope, cryptor);
      }
    } catch (RefusedException _) {
      tooNew = true;
    } catch (IOException _) {
      // A check says why, if it lasts.
    }
    return segment.body;
  }
}
