package coffer.core.records;

import coffer.core.store.HistoryFolder;
import coffer.core.store.Storage;
import coffer.journal.Envelope;
import coffer.journal.Notary;
import coffer.journal.Position;
import coffer.journal.Segments;
import coffer.sgx.Roster;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Puts segments into the index, each after those that its author had read, and otherwise by time.
 * Where some are gone, a checkpoint stands for them until they turn up.
 */
public final class Intake {
  /**
   * A signed segment. Unless its body was {@code read}, only its envelope is known.
   *
   * @param announces whether it says that a checkpoint after it holds no change
   */
  record Waiting(
      StoredSegment stored,
      boolean read,
      boolean announces,
      List<Position> after,
      List<Position> positions,
      long time) {
    Envelope envelope() {
      return stored.envelope();
    }
  }

  /** How long a checkpoint waits, in the background, for the segments before it to arrive. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final RecordIndex index;
  private final HistoryFolder folder;
  private final Notary notary;
  private final SegmentFinder finder;
  private final SegmentRows rows;
  private final Map<String, Long> waitingSince = new HashMap<>();

  /** Grows whenever the index has been emptied. */
  private long generation;

  private boolean stalled;

  public Intake(RecordIndex index, HistoryFolder folder, Storage storage) {
    this.index = index;
    this.folder = folder;
    this.notary = Objects.requireNonNull(storage.format.notary());
    Segments journal = new Segments(storage.vault.place());
    finder = new SegmentFinder(index, folder, journal);
    rows = new SegmentRows(index, journal, storage.format.cryptor());
  }

  /** Whether the last catching up left a segment that is damaged, or needs one that is missing. */
  public boolean isStalled() {
    return stalled;
  }

  /** Whether the journal has a file that is not in the index, for whatever cause. */
  public boolean hasLeftAny() throws IOException {
    return stalled || finder.hasUnknown();
  }

  public long generation() {
    return generation;
  }

  /**
   * Returns whether it got to the end.
   *
   * @param patient whether nobody needs the result now
   */
  public boolean catchUp(boolean patient, BooleanSupplier mustStop) throws IOException {
    return Relisting.run(() -> takeAll(patient, mustStop));
  }

  private boolean takeAll(boolean patient, BooleanSupplier mustStop) throws IOException {
    Roster roster = notary.roster();
    List<StoredSegment> found = finder.find(roster);
    stalled = false;
    if (found.isEmpty()) {
      return true;
    }
    Map<UUID, NavigableMap<Long, Waiting>> waiting = accepted(found, roster);
    for (var stream : waiting.entrySet()) {
      Waiting first = stream.getValue().firstEntry().getValue();
      if (first.envelope().sequence() <= index.reached(stream.getKey()) && first.read) {
        reset(); // What a checkpoint stood for has turned up.
        waiting = accepted(finder.find(roster), roster);
        break;
      }
    }
    while (!waiting.isEmpty()) {
      if (mustStop.getAsBoolean()) {
        return false;
      }
      if (!takeNext(waiting, roster) && !bridge(waiting, patient)) {
        break;
      }
    }
    stalled = !waiting.isEmpty();
    Set<Envelope> tried = found.stream().map(StoredSegment::envelope).collect(Collectors.toSet());
    for (StoredSegment left : finder.find(roster)) { // That also notes the packs that are done.
      Envelope envelope = left.envelope();
      stalled |=
          tried.contains(envelope)
              && left.hasBody()
              && roster.mayWrite(envelope.member())
              && envelope.sequence() > index.reached(envelope.stream());
    }
    return true;
  }

  /** The next catching up starts from nothing. */
  public void reset() throws IOException {
    index.discard();
    forget();
  }

  /** The index may not be as it was left. */
  public void forget() {
    finder.forget();
    generation++;
  }

  /** Of a member that is out, only what was pinned, or led to a segment that counts. */
  private Map<UUID, NavigableMap<Long, Waiting>> accepted(List<StoredSegment> found, Roster roster)
      throws IOException {
    Map<String, Waiting> byHash = new HashMap<>();
    for (StoredSegment segment :
        found.stream().sorted(Comparator.comparing(one -> one.envelope().checkpoint())).toList()) {
      String hash = segment.envelope().hash();
      if (!(byHash.get(hash) instanceof Waiting had && had.stored.hasBody())
          && peek(segment, byHash.get(segment.envelope().previous())) instanceof Waiting read) {
        byHash.put(hash, read);
      }
    }
    Deque<Waiting> counting = new ArrayDeque<>();
    for (Waiting one : List.copyOf(byHash.values())) {
      if (roster.mayWrite(one.envelope().member())
          || roster.pinned().contains(one.envelope().hash())) {
        counting.add(Objects.requireNonNull(byHash.remove(one.envelope().hash())));
      }
    }
    Map<UUID, NavigableMap<Long, Waiting>> waiting = new HashMap<>();
    for (Waiting next = counting.poll(); next != null; next = counting.poll()) {
      waiting
          .computeIfAbsent(next.envelope().stream(), _ -> new TreeMap<>())
          .putIfAbsent(next.envelope().sequence(), next);
      List<String> before = new ArrayList<>(List.of(next.envelope().previous()));
      Iterables.concat(next.after, next.positions).forEach(at -> before.add(at.hash()));
      before.stream().map(byHash::remove).filter(Objects::nonNull).forEach(counting::add);
    }
    return waiting;
  }

  /** Null if it cannot be read. A check says so of those in the journal. */
  private @Nullable Waiting peek(StoredSegment segment, @Nullable Waiting before)
      throws IOException {
    boolean onlyRepeats = before != null && before.announces && segment.envelope().checkpoint();
    if (!segment.hasBody() || onlyRepeats || isAnnounced(segment.envelope())) {
      return segment.envelope().checkpoint()
          ? new Waiting(segment, false, false, List.of(), List.of(), 0)
          : null;
    }
    return rows.peek(segment);
  }

  private boolean isAnnounced(Envelope envelope) throws IOException {
    return envelope.checkpoint()
        && index.segment(envelope.previous()) instanceof IndexedSegment before
        && (before.flags() & IndexedSegment.ANNOUNCES) != 0
        && index.reached(envelope.stream()) + 1 == envelope.sequence();
  }

  private boolean takeNext(Map<UUID, NavigableMap<Long, Waiting>> waiting, Roster roster)
      throws IOException {
    List<Waiting> firsts = new ArrayList<>();
    waiting.values().forEach(stream -> firsts.add(stream.firstEntry().getValue()));
    firsts.sort(Comparator.comparingLong(Waiting::time));
    for (Waiting next : firsts) {
      Envelope envelope = next.envelope();
      long reached = index.reached(envelope.stream());
      if (envelope.sequence() <= reached) { // Only its envelope, after one that is gone.
        remove(waiting, next);
        return true;
      }
      if (envelope.sequence() == reached + 1
          && follows(envelope)
          && areMet(next, waiting, roster)) {
        remove(waiting, next);
        boolean announced = isAnnounced(envelope);
        if (announced || next.read) {
          rows.take(next, announced);
          keep(next, announced);
        }
        return true;
      }
    }
    return false;
  }

  private boolean follows(Envelope envelope) throws IOException {
    String member = index.memberOf(envelope.stream());
    return (member.isEmpty() || member.equals(envelope.member()))
        && !(index.segment(envelope.stream(), envelope.sequence() - 1)
                instanceof IndexedSegment before
            && !before.hash().equals(envelope.previous()));
  }

  private boolean areMet(
      Waiting next, Map<UUID, NavigableMap<Long, Waiting>> waiting, Roster roster)
      throws IOException {
    for (Position needed : next.after) {
      if (index.reached(needed.stream()) < needed.sequence()
          && (roster.mayWrite(needed.member())
              || roster.pinned().contains(needed.hash())
              || waiting.containsKey(needed.stream()))) {
        return false;
      }
    }
    return true;
  }

  /** With the oldest checkpoint, so that as much as possible is played in order. */
  private boolean bridge(Map<UUID, NavigableMap<Long, Waiting>> waiting, boolean patient)
      throws IOException {
    for (NavigableMap<Long, Waiting> stream : waiting.values()) {
      stream.replaceAll(
          (_, one) ->
              one.read || !one.stored.hasBody()
                  ? one
                  : Objects.requireNonNullElse(rows.peek(one.stored), one));
    }
    Waiting checkpoint =
        waiting.values().stream()
            .flatMap(stream -> stream.values().stream())
            .filter(one -> one.envelope().checkpoint() && !one.positions.isEmpty())
            .min(Comparator.comparingLong(Intake::covered))
            .orElse(null);
    if (checkpoint == null) {
      return false;
    }
    long since = waitingSince.computeIfAbsent(checkpoint.envelope().hash(), _ -> System.nanoTime());
    if (patient && index.nextId() > 1 && System.nanoTime() - since < PATIENCE.toNanos()) {
      return false;
    }
    List<Waiting> before = new ArrayList<>();
    for (Position position : checkpoint.positions) {
      if (waiting.get(position.stream()) instanceof NavigableMap<Long, Waiting> stream) {
        long time = 0;
        for (Waiting one : stream.headMap(position.sequence(), true).values()) {
          time = Math.max(time, one.time);
          before.add(
              new Waiting(one.stored, one.read, one.announces, one.after, one.positions, time));
        }
      }
    }
    before.removeIf(one -> one.envelope().equals(checkpoint.envelope()));
    before.sort(Comparator.comparingLong(Waiting::time));
    before.forEach(one -> remove(waiting, one));
    remove(waiting, checkpoint);
    before.removeIf(one -> !one.read);
    rows.bridge(before, checkpoint);
    for (Waiting one : Iterables.concat(before, List.of(checkpoint))) {
      keep(one, false);
    }
    return true;
  }

  /** Another's, in case it is removed with no pack, as the first release does. */
  private void keep(Waiting taken, boolean envelopeAlone) {
    StoredSegment stored = taken.stored;
    if (index.tables.writable
        && stored.file().path().startsWith(Segments.FOLDER)
        && !taken.envelope().member().equals(notary.memberId())) {
      try {
        folder.keepStart(
            stored.file(),
            taken.envelope().fileName(),
            envelopeAlone ? Envelope.SIZE : stored.length());
      } catch (IOException _) {
        // It has been removed already, or the disk is full. An audit says what is gone.
      }
    }
  }

  private static long covered(Waiting checkpoint) {
    return checkpoint.positions.stream().mapToLong(Position::sequence).sum();
  }

  private static void remove(Map<UUID, NavigableMap<Long, Waiting>> waiting, Waiting one) {
    waiting.computeIfPresent(
        one.envelope().stream(),
        (_, stream) -> {
          stream.remove(one.envelope().sequence());
          return stream.isEmpty() ? null : stream;
        });
  }
}
