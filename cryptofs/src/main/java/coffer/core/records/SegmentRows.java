package coffer.core.records;

import coffer.core.records.Intake.Waiting;
import coffer.core.records.Recorded.Basis;
import coffer.core.records.Recorded.Changed;
import coffer.fs.History;
import coffer.index.Index;
import coffer.journal.Body;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import coffer.journal.Description;
import coffer.journal.Dot;
import coffer.journal.Envelope;
import coffer.journal.Position;
import coffer.journal.Segments;
import coffer.journal.Statement;
import coffer.journal.Version;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Reads one segment, and adds all of its records to the index or none. */
record SegmentRows(RecordIndex index, Segments reader, BatchCryptor cryptor) {
  private static final long SKEW = TimeUnit.MINUTES.toMicros(1);
  private static final String ENTRIES = "entries";

  private interface Taker {
    void take(Change change) throws IOException;
  }

  /** What is learned of a segment while its records are added. */
  private static final class Totals {
    long number;
    long time;
    long displacing;
    long growth;
  }

  /** Null if it cannot be read. */
  @Nullable Waiting peek(StoredSegment segment) {
    long[] latest = {0};
    try {
      Body body = segment.read(reader, cryptor, change -> latest[0] = change.time(), _ -> {});
      long time = latest[0] * 1000;
      for (Description told :
          segment.envelope().checkpoint() ? List.<Description>of() : body.descriptions()) {
        time = Math.max(time, Math.max(told.attributes().stamp(), told.attributes().dated()));
      }
      return new Waiting(segment, true, announces(body), body.after(), body.positions(), time);
    } catch (IOException _) {
      return null;
    }
  }

  void take(Waiting segment, boolean announced) throws IOException {
    whole(
        () -> {
          if (announced) {
            finish(segment, index.nextId(), new Totals(), IndexedSegment.ANNOUNCED);
          } else {
            add(segment, false);
          }
        });
  }

  /** Takes the segments that are left from before a checkpoint, and that for the rest. */
  void bridge(List<Waiting> before, Waiting checkpoint) throws IOException {
    whole(
        () -> {
          Map<Long, Long> gaps = new HashMap<>();
          for (Position at : checkpoint.positions()) {
            long reached = index.reached(at.stream());
            if (reached < at.sequence()) {
              gaps.put(index.streamId(at.stream(), at.member()), reached + 1);
            }
          }
          for (Waiting segment : before) {
            add(segment, false);
          }
          add(checkpoint, true);
          long id = Objects.requireNonNull(index.segment(checkpoint.envelope().hash())).id();
          for (var gap : gaps.entrySet()) {
            index.tables.update(
                "INSERT INTO gaps VALUES (?, ?, ?)", id, gap.getKey(), gap.getValue());
          }
          for (Position at : checkpoint.positions()) {
            advance(index.streamId(at.stream(), at.member()), at.sequence());
          }
        });
  }

  private void whole(Index.Work work) throws IOException {
    try {
      index.tables.transaction(work);
    } catch (IOException e) {
      index.forgetAuthors();
      throw e;
    }
  }

  private void add(Waiting segment, boolean bridges) throws IOException {
    Envelope envelope = segment.envelope();
    long stream = index.streamId(envelope.stream(), envelope.member());
    long first = index.nextId();
    Totals totals = new Totals();
    totals.time = segment.time();
    LongStream.Builder listed = LongStream.builder();
    Body body =
        read(
            segment.stored(),
            change -> {
              index.add(stream, envelope.sequence(), Basis.SIGNED, change);
              count(change, totals);
            },
            head -> {
              if (bridges) {
                listed.add(fingerprint(head.dot()));
                totals.time = Math.max(totals.time, head.time() * 1000);
                addListed(stream, envelope, head);
              }
            });
    if (bridges) {
      long[] dots = listed.build().sorted().toArray();
      for (Position at : body.positions()) {
        totals.number =
            Math.max(totals.number, at.stream().equals(envelope.stream()) ? at.lastNumber() : 0);
      }
      totals.time =
          Math.max(totals.time, index.tables.number("SELECT coalesce(max(time), 0) FROM segments"));
      inferDeletions(stream, envelope, body, dots, totals);
      index.note(ENTRIES, String.valueOf(dots.length - totals.growth));
    }
    // Any other checkpoint's only repeat what is known.
    for (Description told :
        envelope.checkpoint() && !bridges ? List.<Description>of() : body.descriptions()) {
      index.add(stream, envelope.sequence(), told);
    }
    for (Statement statement : body.statements()) {
      index.add(stream, envelope.sequence(), statement);
    }
    finish(
        segment,
        first,
        totals,
        (announces(body) ? IndexedSegment.ANNOUNCES : 0) | (bridges ? IndexedSegment.BRIDGE : 0));
  }

  private static void count(Change change, Totals totals) {
    boolean replaces = !change.parents().isEmpty() || change.base() != 0;
    totals.number = change.dot().number();
    totals.growth += (change.version() == null ? 0 : 1) - (replaces ? 1 : 0);
    totals.displacing += Bursts.displaces(change) ? 1 : 0;
  }

  private void addListed(long stream, Envelope checkpoint, Change head) throws IOException {
    for (Recorded known : index.of(head.key())) {
      if (known instanceof Changed had && had.change().dot().equals(head.dot())) {
        if (head.version() instanceof Version version
            && !head.attributes().equals(had.change().attributes())) {
          index.add(
              stream,
              checkpoint.sequence(),
              Description.of(head.key(), version, head.attributes()));
        }
        return;
      }
    }
    index.add(index.streamId(head.dot().stream(), ""), 0, Basis.LISTED, head);
  }

  /** What its author knew of and does not list has been replaced or deleted. */
  private void inferDeletions(
      long stream, Envelope checkpoint, Body body, long[] listed, Totals totals)
      throws IOException {
    Map<UUID, Long> known = new HashMap<>();
    body.positions().forEach(at -> known.put(at.stream(), at.lastNumber()));
    known.put(checkpoint.stream(), totals.number);
    index.eachEntry(
        records -> {
          for (Life life : Lives.at(records, Cut.NOW).heads()) {
            Dot dot = life.last().change().dot();
            if (dot.number() <= known.getOrDefault(dot.stream(), 0L)
                && Arrays.binarySearch(listed, fingerprint(dot)) < 0) {
              Change gone =
                  new Change(
                      new Dot(checkpoint.stream(), 0),
                      totals.time / 1000,
                      Action.DELETE,
                      life.last().key(),
                      List.of(dot),
                      0,
                      null,
                      null);
              index.add(stream, checkpoint.sequence(), Basis.INFERRED, gone);
            }
          }
          return true;
        });
  }

  private void finish(Waiting segment, long first, Totals totals, long flags) throws IOException {
    Envelope envelope = segment.envelope();
    long causes = latestOf(envelope.previous());
    for (Position cause : segment.after()) {
      causes = Math.max(causes, latestOf(cause.hash()));
    }
    boolean misdated = totals.time > 0 && totals.time < causes - SKEW;
    Place file = segment.stored().file();
    long arrived =
        file.path().startsWith(Segments.FOLDER) && file.statIfExists() instanceof Stat stat
            ? History.micros(stat.changed())
            : 0;
    long stream = index.streamId(envelope.stream(), envelope.member());
    IndexedSegment before = index.segment(envelope.previous());
    long entries = Objects.requireNonNullElse(Longs.tryParse(index.note(ENTRIES)), 0L);
    index.tables.update(
        "INSERT INTO segments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        stream,
        envelope.sequence(),
        envelope.hash(),
        Math.max(totals.number, before == null ? 0 : before.number()),
        Math.max(totals.time, before == null ? 0 : before.time()),
        first,
        index.nextId(),
        flags
            | (envelope.checkpoint() ? IndexedSegment.CHECKPOINT : 0)
            | (misdated ? IndexedSegment.MISDATED : 0),
        totals.displacing,
        entries,
        Math.max(causes, totals.time),
        arrived);
    index.note(ENTRIES, String.valueOf(entries + totals.growth));
    advance(stream, envelope.sequence());
  }

  /** The latest time of a segment, and of all that led to it. */
  private long latestOf(String hash) throws IOException {
    return index.tables.number("SELECT latest FROM segments WHERE hash = ?", hash);
  }

  private void advance(long stream, long sequence) throws IOException {
    index.tables.update(
        "UPDATE streams SET reached = max(reached, ?) WHERE id = ?", sequence, stream);
  }

  private Body read(StoredSegment segment, Taker changes, Taker heads) throws IOException {
    try {
      return segment.read(reader, cryptor, unchecked(changes), unchecked(heads));
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static Consumer<Change> unchecked(Taker taker) {
    return change -> {
      try {
        taker.take(change);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private static long fingerprint(Dot dot) {
    return dot.stream().getMostSignificantBits() + dot.number();
  }

  private static boolean announces(Body body) {
    return body.statements().contains(new Statement.CheckpointFollows());
  }
}
