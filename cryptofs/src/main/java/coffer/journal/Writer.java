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
import java.util.function.Consumer;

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

  // The segment from which to try a checkpoint again, after one that was too large.
  private long nextAttempt;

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
    boolean demanded = checkpointWanted;
    boolean due = last.sequence() >= nextAttempt && (mendWanted || isCheckpointDue());
    boolean checkpoint = demanded || (writes && due);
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
      Consumer<List<Change>> left = rest -> unwritten = () -> giveBack(rest, snapshot, moved);
      boolean covered = writes && write(last, body, checkpoint, left);
      left.accept(List.of());
      if (writes || !snapshot.isEmpty() || !moved.isEmpty()) {
        save(snapshot, moved, covered);
      }
      unwritten = () -> {};
      if (demanded && !covered) {
        throw new IOException(
            "the vault has too many files for a checkpoint of its journal, so other devices may not"
                + " follow what was accepted. Move some of them to another vault.");
      }
    };
  }

  /**
   * Writes no segment that is too large to read. Returns whether it wrote a checkpoint.
   *
   * @param left told which changes are still to be written
   */
  private boolean write(Position start, Body body, boolean checkpoint, Consumer<List<Change>> left)
      throws IOException {
    long capacity = segments.capacity(cryptor);
    if (checkpoint && body.size() <= capacity) {
      write(start, body, true);
      return true;
    }
    Position last = start;
    List<Change> rest = body.changes();
    List<Position> positions = new ArrayList<>(body.positions());
    positions.removeIf(position -> position.stream().equals(stream));
    positions.add(start);
    boolean follows =
        checkpoint
            && !rest.isEmpty()
            && new Body(body.after(), List.of(), positions, body.heads()).size() <= capacity;
    List<Body> parts = body.split(capacity);
    requireRoom(parts.size(), follows);
    for (Body part : parts) {
      last = write(last, part, false);
      rest = rest.subList(part.changes().size(), rest.size());
      left.accept(rest);
    }
    if (follows) {
      positions.set(positions.size() - 1, last);
      write(last, new Body(body.after(), List.of(), positions, body.heads()), true);
    }
    if (follows || !checkpoint) {
      return follows;
    }
    // Readers take a checkpoint for every entry, so it cannot be split. The segments stay instead.
    synchronized (lock) {
      mendWanted |= checkpointWanted;
      checkpointWanted = false;
      nextAttempt = last.sequence() + SEGMENTS;
    }
    return false;
  }

  /** Only a journal that gets no checkpoint can fill its folder, which nobody could then unlock. */
  private void requireRoom(int files, boolean pruning) throws IOException {
    // Other devices write too, and a checkpoint needs room before it makes any.
    int reserved = pruning ? 1 : Limits.current.files() / 10;
    if (files > 0 && segments.room() - files < reserved) {
      synchronized (lock) {
        nextAttempt = 0; // Deleting files may make a checkpoint fit.
        mendWanted = true;
      }
      throw new IOException(
          "the journal's folder is full, and a checkpoint of so many files is too large to read."
              + " Move some of them to another vault.");
    }
  }

  private Position write(Position last, Body body, boolean checkpoint) throws IOException {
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
    Position reached = Reader.reached(envelope, body, last.lastNumber());
    synchronized (lock) {
      streams.advance(reached, body.after());
      streams.written.add(
          new Written(stream, envelope.sequence(), sizeOf(body), checkpoint, false));
      reader.wrote(segments.place(envelope), envelope);
      checkpointWanted &= !checkpoint;
      mendWanted &= !checkpoint;
      nextAttempt = checkpoint ? 0 : nextAttempt;
    }
    return reached;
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
