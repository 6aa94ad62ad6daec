package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.journal.LedgerStore.Snapshot;
import coffer.journal.Streams.Written;
import coffer.posix.Place;
import coffer.sgx.BatchCryptor;
import coffer.sgx.EnclaveException;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Writes this device's changes in groups: the segment, then the ledger, and only then does it
 * remove old segments. The {@link Journal}'s monitor guards it, but not while it waits for a disk.
 */
final class Writer {
  /** Changes that no group has yet, by number. */
  final Map<Long, Change> pending = new LinkedHashMap<>();

  /** The same for descriptions, by their subjects. */
  final Map<Description, Description> described = new LinkedHashMap<>();

  /** The same for statements. */
  final List<Statement> stated = new ArrayList<>();

  /** Told of each segment of ours that is about to be removed. */
  volatile Consumer<Place> pruning = _ -> {};

  /** Each unlocking has its own, so that a clone or a restored home can never fork one. */
  final UUID stream;

  /** How far that has been written. */
  volatile Position reached;

  /** Whether to write a checkpoint now. */
  boolean checkpointWanted;

  /** Whether the next segment, whenever there is one, has to be a checkpoint. */
  boolean mendWanted;

  // The segment from which to try a checkpoint again, after one that was too large.
  private long nextAttempt;

  // What the last group has yet to write, whether it is running, has failed or was never tried.
  private volatile List<Change> taken = List.of();
  private volatile List<Description> takenDescriptions = List.of();
  private volatile List<Statement> takenStatements = List.of();
  private volatile boolean busy;

  private final Object lock;
  private final Segments segments;
  private final LedgerStore store;
  private final Streams streams;
  private final Reader reader;
  private final BatchCryptor cryptor;
  private final Notary notary;

  Writer(
      Object lock,
      UUID stream,
      Segments segments,
      LedgerStore store,
      Reader reader,
      BatchCryptor cryptor,
      Notary notary) {
    this.lock = lock;
    this.stream = stream;
    this.segments = segments;
    this.store = store;
    this.streams = store.streams;
    this.reader = reader;
    this.cryptor = cryptor;
    this.notary = notary;
    reached = Position.start(stream, notary.memberId());
  }

  /** The changes that no segment has, in order. */
  List<Change> unwritten() {
    List<Change> all = new ArrayList<>(taken);
    all.addAll(pending.values());
    return all;
  }

  List<Description> unwrittenDescriptions() {
    List<Description> all = new ArrayList<>(takenDescriptions);
    all.addAll(described.values());
    return all;
  }

  boolean hasPending() {
    return !pending.isEmpty() || !described.isEmpty();
  }

  /** Whether every change is in a segment, and no group is on its way. */
  boolean isIdle() {
    return !busy && taken.isEmpty() && takenDescriptions.isEmpty() && !hasPending();
  }

  /** Takes what there is now. Only one group may be on its way at a time. */
  Journal.Group cut() {
    List<Position> after = new ArrayList<>();
    for (UUID other : streams.frontier) {
      if (!other.equals(stream) && streams.position(other) instanceof Position position) {
        after.add(position);
      }
    }
    if (hasDerived()) {
      store.ledger.attributes.takeDerived().forEach(one -> described.put(one.subject(), one));
    }
    taken = unwritten();
    takenDescriptions = unwrittenDescriptions();
    takenStatements = List.copyOf(Lists.newArrayList(Iterables.concat(takenStatements, stated)));
    pending.clear();
    described.clear();
    stated.clear();
    busy = true;
    boolean writes = hasTaken() || checkpointWanted;
    boolean due =
        mendWanted
            || CheckpointRule.isDue(
                streams.written,
                CheckpointRule.sizeOf(taken, takenDescriptions),
                store.checkpointSize(),
                reader.present.size());
    boolean checkpoint = checkpointWanted || (writes && due && reached.sequence() >= nextAttempt);
    return new Group(after, writes, checkpoint, checkpointWanted);
  }

  private boolean hasTaken() {
    return !taken.isEmpty() || !takenDescriptions.isEmpty() || !takenStatements.isEmpty();
  }

  boolean hasDerived() {
    return store.ledger.attributes.hasDerived()
        && reader.lost() == 0
        && notary.roster().mayWrite(notary.memberId());
  }

  private final class Group implements Journal.Group {
    private final Snapshot snapshot = store.snapshot();
    private final long checkpointSize = store.checkpointSize();
    private final List<Position> after;
    private final boolean writes;
    private final boolean checkpoint;
    private final boolean demanded;

    Group(List<Position> after, boolean writes, boolean checkpoint, boolean demanded) {
      this.after = after;
      this.writes = writes;
      this.checkpoint = checkpoint;
      this.demanded = demanded;
    }

    /** A {@link DamagedIndex} leaves its changes to the next group. */
    @Override
    public void write() throws IOException {
      try {
        boolean covered = writes && writeSegments();
        if (writes || !snapshot.isEmpty()) {
          save(covered);
        }
        if (demanded && !covered) {
          throw new IOException(Messages.get("checkpoint.tooManyFiles"));
        }
      } catch (UncheckedIOException e) {
        throw e.getCause();
      } finally {
        busy = false;
      }
    }

    /** Writes no segment that is too large to read. Returns whether it wrote a checkpoint. */
    private boolean writeSegments() throws IOException {
      long capacity = segments.capacity(cryptor);
      long room = checkpoint ? capacity - checkpoint(List.of()).size(snapshot.heads()) : -1;
      List<Statement> statements = new ArrayList<>(takenStatements);
      if (room >= 0 && hasTaken()) { // So that an audit can do without its body.
        statements.add(new Statement.CheckpointFollows());
      }
      Body changes = new Body(after, taken, List.of(), List.of(), takenDescriptions, statements);
      if (room >= changes.size(List.of()) && takenStatements.isEmpty() && segments.room() < 2) {
        write(checkpoint(taken), true);
        return true;
      }
      List<Body> parts = changes.split(capacity);
      requireRoom(parts.size(), room >= 0);
      for (Body part : parts) {
        write(part, false);
      }
      if (room >= 0) {
        write(checkpoint(List.of()), true);
      } else if (checkpoint) {
        // Readers take one for every entry, so it cannot be split. The segments stay instead.
        synchronized (lock) {
          mendWanted |= checkpointWanted;
          checkpointWanted = false;
          nextAttempt = reached.sequence() + CheckpointRule.SEGMENTS;
        }
      }
      return room >= 0;
    }

    private Body checkpoint(List<Change> changes) {
      List<Position> positions = Lists.newArrayList(snapshot.positions());
      positions.removeIf(at -> at.sequence() == 0 || at.stream().equals(stream));
      positions.add(reached);
      // The heads have what is described of entries.
      return new Body(
          after,
          changes,
          positions,
          List.of(),
          Lists.newArrayList(snapshot.directories()),
          List.of());
    }

    private void write(Body body, boolean isCheckpoint) throws IOException {
      if (reached.sequence() == 0) { // First, so that after a crash the segment is known for ours.
        snapshot.claim(reached);
        segments.sweep();
      }
      Iterable<byte[]> fields = body.fields(isCheckpoint ? snapshot.heads() : List.of());
      Envelope envelope;
      try {
        envelope = segments.write(reached, fields, isCheckpoint, cryptor, notary);
      } catch (EnclaveException e) { // SGX may have lost the enclave.
        throw new IOException(Messages.get("enclave.failed"), e);
      }
      List<Description> told = isCheckpoint ? List.of() : body.descriptions();
      long size = CheckpointRule.sizeOf(body.changes(), told) + (isCheckpoint ? checkpointSize : 0);
      synchronized (lock) {
        reached = Reader.reached(envelope, body, reached.lastNumber());
        taken = List.copyOf(taken.subList(body.changes().size(), taken.size()));
        takenDescriptions =
            isCheckpoint
                ? List.of()
                : List.copyOf(takenDescriptions.subList(told.size(), takenDescriptions.size()));
        takenStatements = body.statements().isEmpty() ? takenStatements : List.of();
        streams.wrote(new Written(stream, envelope.sequence(), size, isCheckpoint, false));
        reader.wrote(segments.place(envelope), envelope);
        checkpointWanted &= !isCheckpoint;
        mendWanted &= !isCheckpoint;
        nextAttempt = isCheckpoint ? 0 : nextAttempt;
        streams.put(reached, true);
        streams.advance(reached, after);
      }
    }

    private void save(boolean covered) throws IOException {
      List<Place> needless;
      synchronized (lock) {
        needless = covered ? forgetOldSegments() : List.of();
        snapshot.complete(reached);
      }
      snapshot.write();
      synchronized (lock) {
        snapshot.written();
      }
      for (Place segment : needless) {
        pruning.accept(segment);
        reader.activity.pruned(segment.path());
        segment.unlink();
      }
    }
  }

  /** Only a journal that gets no checkpoint can fill its folder, which nobody could then unlock. */
  private void requireRoom(int files, boolean prunes) throws IOException {
    // Other devices write too, and a checkpoint needs room before it makes any.
    int reserved = prunes ? 1 : Limits.current.files() / 10;
    if (files > 0 && segments.room() - files < reserved) {
      synchronized (lock) {
        nextAttempt = 0; // Deleting files may make a checkpoint fit.
        mendWanted = true;
      }
      throw new IOException(Messages.get("checkpoint.folderFull"));
    }
  }

  /** Returns the files of our own that the checkpoint just written makes needless. */
  private List<Place> forgetOldSegments() {
    if (reader.lost() > 0) { // One that is lost is remembered until the user has accepted that.
      return List.of();
    }
    Set<Dot> kept = CheckpointRule.kept(streams.written);
    streams.written.removeIf(own -> !kept.contains(own.place()));
    List<Place> needless = new ArrayList<>();
    for (Reader.Present segment : reader.present.values()) {
      UUID of = segment.envelope.stream();
      if (streams.isOwn(of) && !kept.contains(new Dot(of, segment.envelope.sequence()))) {
        needless.add(segment.file);
      }
    }
    return needless;
  }
}
