package coffer.journal;

import coffer.posix.Place;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * Every segment of a journal, verified.
 *
 * @param segments those that hold, each once, by stream and then by sequence
 */
public record Chains(List<Segment> segments, List<Fault> faults) {
  /** The English of {@link Fault#forged}, which the first release made public. */
  public static final String FORGED = "a segment's signature is forged";

  /** A segment whose signature and body hold. */
  public record Segment(Envelope envelope, Body body) {}

  /**
   * Something wrong with the journal.
   *
   * @param certain false if a sync that has not finished could explain it
   */
  public record Fault(String storedPath, String problem, boolean certain) {
    public static Fault forged(String storedPath) {
      return new Fault(storedPath, Messages.get("segment.forged"), true);
    }
  }

  /** Verifies a body, and returns as much of it as is wanted. */
  interface Bodies {
    Body read(Place file, Envelope envelope) throws IOException;
  }

  /** {@code read} is how far this device has read each stream, which the files have to reach. */
  static Chains verify(Segments files, Bodies bodies, Roster roster, List<Position> read)
      throws IOException {
    Chains chains = new Chains(new ArrayList<>(), new ArrayList<>());
    Map<Dot, Envelope> seen = new HashMap<>();
    for (Place file : files.list()) {
      try {
        chains.verify(file, files, bodies, roster, seen);
      } catch (IOException e) {
        chains.fault(file, String.valueOf(e.getMessage()), false);
      }
    }
    chains.segments.sort(
        Comparator.comparing((Segment segment) -> segment.envelope.stream())
            .thenComparingLong(segment -> segment.envelope.sequence()));
    chains.follow(roster, read);
    return chains;
  }

  private void verify(
      Place file, Segments files, Bodies bodies, Roster roster, Map<Dot, Envelope> seen)
      throws IOException {
    Envelope envelope =
        files.envelope(file).orElseThrow(() -> new IOException(Messages.get("segment.foreign")));
    Optional<Member> author = roster.member(envelope.member());
    if (author.isEmpty()) {
      fault(file, Messages.get("segment.unknownSigner"), false);
    } else if (!envelope.vaultId().equals(roster.vaultId())
        || !envelope.isSignedBy(author.get().signingKey())) {
      faults.add(Fault.forged(file.path()));
    } else if (Reader.isByReader(envelope, roster)) {
      faults.add(byReader(file, envelope, roster));
    } else if (Reader.isAccepted(envelope, roster)) {
      Segment segment = new Segment(envelope, bodies.read(file, envelope));
      Envelope twin = seen.putIfAbsent(new Dot(envelope.stream(), envelope.sequence()), envelope);
      if (twin == null) {
        segments.add(segment);
      } else if (!twin.hash().equals(envelope.hash())) {
        fault(file, Messages.get("segment.twice"), true);
      }
      if (!file.name().contains(envelope.hash())) {
        fault(file, Messages.get("segment.misnamed"), true);
      }
    }
  }

  /** A stream has to run unbroken from its start, or from where a checkpoint covers it. */
  private void follow(Roster roster, List<Position> read) {
    Map<UUID, Position> reach = new HashMap<>();
    Map<UUID, Position> needed = new HashMap<>();
    read.forEach(position -> extend(needed, position));
    for (Segment segment : segments) {
      Position own = Reader.reached(segment.envelope, segment.body, 0);
      extend(needed, own);
      segment.body.after().forEach(position -> extend(needed, position));
      if (segment.envelope.checkpoint()) {
        extend(reach, own);
        segment.body.positions().forEach(position -> extend(reach, position));
      }
    }
    for (Segment segment : segments) {
      Envelope next = segment.envelope;
      Position last =
          reach.getOrDefault(next.stream(), Position.start(next.stream(), next.member()));
      if (next.sequence() == last.sequence() + 1
          && next.member().equals(last.member())
          && next.previous().equals(last.hash())) {
        reach.put(next.stream(), Reader.reached(next, segment.body, 0));
      }
    }
    for (Position end : needed.values()) {
      long have = reach.getOrDefault(end.stream(), Position.start(end.stream(), "")).sequence();
      Optional<Member> author = roster.member(end.member());
      boolean out = author.isPresent() && !roster.mayWrite(end.member());
      if (have < end.sequence() && (!out || roster.pinned().contains(end.hash()))) {
        faults.add(
            new Fault(
                Segments.FOLDER,
                Messages.get(
                    "segment.gone",
                    have + 1,
                    end.sequence(),
                    author.map(Member::label).orElseGet(() -> Messages.get("device.unknown"))),
                false));
      }
    }
  }

  static Fault byReader(Place file, Envelope envelope, Roster roster) {
    String author =
        roster
            .member(envelope.member())
            .map(Member::label)
            .orElseGet(() -> Messages.get("device.unknown"));
    return new Fault(file.path(), Messages.get("segment.byReader", author), true);
  }

  static void extend(Map<UUID, Position> all, Position position) {
    all.merge(position.stream(), position, (a, b) -> a.sequence() >= b.sequence() ? a : b);
  }

  /** Unless the file has just been removed, as old segments are. */
  private void fault(Place file, String problem, boolean certain) throws IOException {
    if (file.statIfExists() != null) {
      faults.add(new Fault(file.path(), problem, certain));
    }
  }
}
