package coffer.journal;

import coffer.journal.LedgerFile.Snapshot;
import coffer.journal.Streams.Written;
import coffer.posix.Place;
import coffer.sgx.BatchCryptor;
import coffer.sgx.EnclaveException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Writes this device's changes in groups: the segment, then the ledger's file, and only then does
 * it remove old segments. The {@link Journal}'s monitor guards it, but not while it waits for a
 * disk.
 */
final class Writer {
  /**
   * Segments since the last checkpoint that bring on the next; as many again are kept for audits.
   */
  private static final int SEGMENTS = 128;

  private static final long BYTES = 2 << 20;
  // Rough sizes in a segment, which is all that the policy needs.
  private static final int CHANGE_BYTES = 200;
  private static final int RUN_BYTES = 16;

  /** Changes that no segment has yet, by number. */
  final Map<Long, Change> pending = new LinkedHashMap<>();

  /** Each unlocking has its own, so that a clone or a restored home can never fork one. */
  final UUID stream;

  /** Whether to write a checkpoint now. */
  boolean checkpointWanted;

  /** Whether the next segment, whenever there is one, has to be a checkpoint. */
  boolean mendWanted;

  // Takes back what is left of the last group, whether that failed or was never tried.
  private volatile Runnable unwritten = () -> {};

  private final Object lock;
  private final Segments segments;
  private final Ledger ledger;
  private final Streams streams;
  private final LedgerFile file;
  private final Reader reader;
  private final BatchCryptor cryptor;
  private final Notary notary;

  Writer(
      Object lock,
      UUID stream,
      Segments segments,
      Ledger ledger,
      Streams streams,
      LedgerFile file,
      Reader reader,
      BatchCryptor cryptor,
      Notary notary) {
    this.lock = lock;
    this.stream = stream;
    this.segments = segments;
    this.ledger = ledger;
    this.streams = streams;
    this.file = file;
    this.reader = reader;
    this.cryptor = cryptor;
    this.notary = notary;
  }

  /** Takes what there is now. Only one group may be on its way at a time. */
  Journal.Group cut() {
    unwritten.run();
    List<Change> changes = List.copyOf(pending.values());
    pending.clear();
    Position last =
        streams.positions.getOrDefault(stream, Position.start(stream, notary.memberId()));
    boolean writes = !changes.isEmpty() || checkpointWanted;
    boolean checkpoint = writes && (checkpointWanted || mendWanted || isCheckpointDue());
    Body body =
        new Body(
            positions(streams.frontier),
            changes,
            checkpoint ? List.copyOf(streams.positions.values()) : List.of(),
            checkpoint ? heads() : List.of());
    Snapshot snapshot = file.snapshot(ledger);
    List<Position> moved =
        positions(snapshot.whole() ? streams.positions.keySet() : streams.unsaved);
    streams.unsaved.clear();
    unwritten = () -> giveBack(changes, snapshot, moved);
    return () -> {
      if (writes) {
        write(last, body, checkpoint);
        unwritten = () -> giveBack(List.of(), snapshot, moved);
      }
      if (writes || !snapshot.isEmpty() || !moved.isEmpty()) {
        save(snapshot, moved, checkpoint);
      }
      unwritten = () -> {};
    };
  }

  private void write(Position last, Body body, boolean checkpoint) throws IOException {
    if (last.sequence() == 0) { // First, so that after a crash the segment is known for our own.
      byte[] claim;
      synchronized (lock) {
        streams.own.add(stream);
        claim = LedgerFile.encode(streams, List.of(last), streams.written);
      }
      file.save(new Snapshot(false, List.of(), List.of(), new long[0]), claim);
      segments.sweep();
    }
    Envelope envelope;
    try {
      envelope = segments.write(last, body, checkpoint, cryptor, notary);
    } catch (EnclaveException e) { // SGX may have lost the enclave.
      throw new IOException("The enclave failed", e);
    }
    synchronized (lock) {
      streams.advance(Reader.reached(envelope, body, last.lastNumber()), body.after());
      streams.written.add(
          new Written(stream, envelope.sequence(), sizeOf(body), checkpoint, false));
      reader.wrote(segments.place(envelope), envelope);
      checkpointWanted &= !checkpoint;
      mendWanted &= !checkpoint;
    }
  }

  private void save(Snapshot snapshot, List<Position> moved, boolean checkpoint)
      throws IOException {
    byte[] encoded;
    List<Place> needless;
    synchronized (lock) {
      needless = checkpoint ? forgetOldSegments() : List.of();
      List<Position> all = new ArrayList<>(moved);
      if (streams.positions.get(stream) instanceof Position own) {
        all.add(own);
      }
      streams.unsaved.remove(stream);
      encoded = LedgerFile.encode(streams, all, streams.written);
    }
    file.save(snapshot, encoded);
    for (Place segment : needless) {
      segment.unlink();
    }
  }

  private void giveBack(List<Change> changes, Snapshot snapshot, List<Position> moved) {
    synchronized (lock) {
      List<Change> later = List.copyOf(pending.values());
      pending.clear();
      changes.forEach(change -> pending.put(change.dot().number(), change));
      later.forEach(change -> pending.put(change.dot().number(), change));
      LedgerFile.giveBack(snapshot, ledger);
      moved.forEach(position -> streams.unsaved.add(position.stream()));
    }
  }

  /** So that the journal stays within a few times its checkpoint's size, at a constant cost. */
  private boolean isCheckpointDue() {
    long bytes = 0;
    int count = 0;
    for (Written segment : streams.written.reversed()) {
      if (segment.checkpoint()) {
        return count >= SEGMENTS || bytes > Math.max(BYTES, segment.size());
      }
      bytes += segment.size();
      count++;
    }
    return count >= SEGMENTS || bytes > BYTES;
  }

  /** Returns the files of our own that the checkpoint just written makes needless. */
  private List<Place> forgetOldSegments() {
    Set<Dot> kept = new HashSet<>();
    long bytes = 0;
    for (Written segment : streams.written.reversed()) {
      bytes += kept.isEmpty() ? 0 : segment.size();
      if (kept.size() > SEGMENTS || bytes > BYTES) {
        break;
      }
      kept.add(new Dot(segment.stream(), segment.sequence()));
    }
    // One that is lost is remembered until the user has accepted that.
    boolean lost = reader.lost() > 0;
    streams.written.removeIf(own -> !lost && !kept.contains(new Dot(own.stream(), own.sequence())));
    List<Place> needless = new ArrayList<>();
    for (Reader.Present segment : lost ? List.<Reader.Present>of() : reader.present.values()) {
      UUID of = segment.envelope.stream();
      if (streams.own.contains(of) && !kept.contains(new Dot(of, segment.envelope.sequence()))) {
        needless.add(segment.file);
      }
    }
    return needless;
  }

  private List<Position> positions(Set<UUID> of) {
    List<Position> found = new ArrayList<>();
    for (UUID other : of) {
      if (!other.equals(stream) && streams.positions.get(other) instanceof Position position) {
        found.add(position);
      }
    }
    return found;
  }

  private List<Change> heads() {
    List<Change> all = new ArrayList<>();
    for (String id : ledger.directoryIds()) {
      for (List<Head> heads : ledger.entries(id).values()) {
        heads.stream().filter(head -> head.version() != null).forEach(h -> all.add(h.change()));
      }
    }
    return all;
  }

  private static long sizeOf(Body body) {
    long size = 0;
    for (List<Change> changes : List.of(body.changes(), body.heads())) {
      for (Change change : changes) {
        size += CHANGE_BYTES + (change.version() instanceof Version v ? RUN_BYTES * v.runs() : 0);
      }
    }
    return size;
  }
}
