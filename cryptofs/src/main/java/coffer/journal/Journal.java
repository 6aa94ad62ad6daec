package coffer.journal;

import coffer.index.DamagedIndex;
import coffer.journal.Change.Action;
import coffer.posix.Place;
import coffer.posix.RefusedException;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Board;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One device's view of a vault's journal: what every device has recorded, and what this one has
 * confirmed. It knows entries only by their encrypted names, and never reads one.
 *
 * <p>Its monitor is the last lock to be taken, but for those of the cryptor.
 */
public final class Journal implements AutoCloseable {
  /** Changes that wait to be recorded until their data is durable. */
  public interface Group {
    /** If it fails or is never called, the next group has them again. */
    void write() throws IOException;
  }

  /** How far a ledger goes, as {@link #newest} and {@link #positions} give it. */
  public record Reach(List<Position> newest, List<Position> all) {}

  private static final long POLL_NANOS = 1_000_000_000;

  private final LedgerStore store;
  private final LedgerUpkeep upkeep;
  private final Ledger ledger;
  private final Streams streams;
  private final Segments segments;
  private final BatchCryptor cryptor;
  private final Notary notary;
  private final Reader reader;
  private final Writer writer;
  private final OwnChanges own;

  private long nextPoll;
  private int lost;
  private boolean unreviewed = true;
  private @Nullable RefusedException refusal;

  /** Reads {@code local}, the folder of this device's state, and catches up with the vault. */
  public Journal(Place vault, Path local, BatchCryptor cryptor, Notary notary) throws IOException {
    this(vault, local, true, cryptor, notary, _ -> {});
    reader.sparing = false;
    finishOpening();
  }

  /**
   * The same, but it may leave a flood of changes for {@link #finishOpening}.
   *
   * @param writable false if it is to change nothing in {@code local}
   * @param notices told, in words for a user, if the ledger has had to be rebuilt
   */
  public Journal(
      Place vault,
      Path local,
      boolean writable,
      BatchCryptor cryptor,
      Notary notary,
      Consumer<String> notices)
      throws IOException {
    this.segments = new Segments(vault);
    this.cryptor = cryptor;
    this.notary = notary;
    UUID stream = UUID.randomUUID();
    store = new LedgerStore(local, writable);
    ledger = store.ledger;
    streams = store.streams;
    reader = new Reader(segments, store, cryptor, notary, stream, this::maySave);
    writer = new Writer(this, stream, segments, store, reader, cryptor, notary);
    upkeep = new LedgerUpkeep(store, segments, reader, writer, notices);
    own = new OwnChanges(ledger, upkeep, writer);
    reader.sparing = true;
    try {
      upkeep.load();
      if (streams.devices == 0) { // A new ledger, or the first release's: those that it has read.
        Stream<String> members = upkeep.use(streams::positions).stream().map(Position::member);
        streams.devices = Stream.concat(members, Stream.of(notary.memberId())).distinct().count();
      }
      catchUpOrRefuse();
    } catch (IOException | RuntimeException e) {
      store.close();
      throw e;
    }
  }

  /** Catches up with the rest, once {@link #onArrival} has been called. */
  public synchronized void finishOpening() throws IOException {
    if (reader.unfinished) {
      catchUpOrRefuse();
    }
    upkeep.run(upkeep::saveIfDue);
  }

  private void catchUpOrRefuse() throws IOException {
    catchUp(true);
    if (refusal != null) {
      throw refusal;
    }
    // Under a board a later format takes a decision, or any one member could shut out the rest.
    if (reader.tooNew && notary.roster().board() == null) {
      throw RefusedException.tooNew(Messages.get("part.journal"));
    }
  }

  /** That of the state in {@code local}, which takes no key. */
  public static Reach reachOf(Path local) throws IOException {
    try (LedgerStore store = new LedgerStore(local, false)) {
      var _ = store.load();
      return new Reach(store.streams.newest(), store.streams.positions());
    } catch (DamagedIndex _) {
      return new Reach(List.of(), List.of()); // Unlocking rebuilds it.
    }
  }

  /** Whether a vault has the last segment that was written with the state in {@code local}. */
  public static boolean hasLatestOf(Place vault, Path local) throws IOException {
    List<Streams.Written> written;
    try (LedgerStore store = new LedgerStore(local, false)) {
      if (!store.load()) {
        return false; // With nothing to go by, a backup must not pass for the vault.
      }
      written = store.streams.written;
    }
    if (written.isEmpty() || written.getLast().covered()) {
      return true;
    }
    Segments segments = new Segments(vault);
    for (Place file : segments.list()) {
      if (segments
          .envelope(file)
          .filter(
              found -> new Dot(found.stream(), found.sequence()).equals(written.getLast().place()))
          .isPresent()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Takes in the segments that have arrived.
   *
   * @param now whether to look even if it has within the last second
   * @return whether it has looked
   */
  public synchronized boolean catchUp(boolean now) {
    if (!now && System.nanoTime() - nextPoll < 0) {
      return false;
    }
    unreviewed |= upkeep.use(() -> read(now));
    // A device that came and went between two looks may have written all the same.
    Roster roster = notary.roster();
    long devices = roster.members().stream().filter(m -> m.role() == Member.Role.DEVICE).count();
    streams.company |= devices > streams.devices || roster.active(Member.Role.DEVICE).size() > 1;
    streams.devices = devices;
    nextPoll = System.nanoTime() + POLL_NANOS;
    return true;
  }

  /** Tells of each segment taken in since unlocking, and from now on, with this monitor held. */
  public synchronized void onArrival(Consumer<Arrival> listener) {
    reader.early.forEach(listener);
    reader.early.clear();
    reader.listener = listener;
    reader.sparing = false;
    upkeep.listening = true;
  }

  /** A user sees its notices, so no later unlocking need repeat them. */
  public synchronized void noticesAreShown() {
    upkeep.run(upkeep::noticesAreShown);
  }

  /** Whether nothing can be late, so that every difference from the records is a violation. */
  public synchronized boolean isAlone() {
    return !streams.company;
  }

  /** Whether a reader knows more than the stored ledger, which it cannot add to. */
  public synchronized boolean hasLearned() {
    return upkeep.hasLearned();
  }

  /** For a reader of a copy that another process may be writing. */
  public synchronized void expectCompany() {
    streams.company = true;
  }

  /** Whether segments that this device wrote are gone, as when the vault is put back as a whole. */
  public synchronized boolean hasLostSegments() {
    return lost > 0;
  }

  /**
   * Whether the newest segments that were read are gone, whoever wrote them. Sync can explain it.
   */
  public synchronized boolean isBehind() {
    return lost > 0 || reader.isBehind();
  }

  /** The files that bear a member's name without its signature. */
  public synchronized List<Place> forgeries() {
    return reader.forged();
  }

  /** The segments that members who may only read have signed. */
  public synchronized List<Chains.Fault> byReaders() {
    return reader.byReaders();
  }

  /** Whether a member that may not write holds the keys, so that only a record vouches for data. */
  public boolean hasReaders() {
    return notary.roster().board() instanceof Board board && !board.readers().isEmpty();
  }

  /** Verifies every segment that is here, and that together they reach as far as we have read. */
  public Chains verify() throws IOException {
    return verify((file, envelope) -> segments.body(file, envelope, cryptor));
  }

  /** The same, with no record kept in memory. */
  public List<Chains.Fault> faults() throws IOException {
    return verify((file, envelope) -> segments.read(file, envelope, cryptor, _ -> {}, _ -> {}))
        .faults();
  }

  private Chains verify(Chains.Bodies bodies) throws IOException {
    List<Position> read;
    synchronized (this) {
      catchUp(true);
      read = upkeep.use(streams::positions);
    }
    return Chains.verify(segments, bodies, notary.roster(), read);
  }

  /** Reads all of the ledger, and rebuilds it if it is damaged. */
  public void checkLedger() {
    if (!store.isFileSound()) {
      synchronized (this) {
        upkeep.run(store::verify);
      }
    }
  }

  public synchronized List<Head> heads(Key key) {
    return upkeep.use(() -> ledger.heads(key));
  }

  /** By encrypted name. */
  public synchronized Map<String, List<Head>> entries(String directoryId) {
    return upkeep.use(
        () -> {
          Map<String, List<Head>> byName = new HashMap<>();
          ledger
              .entries(directoryId)
              .forEach(entry -> byName.put(entry.getKey().name(), entry.getValue()));
          return byName;
        });
  }

  /** The keys of {@link #entries}, in a set that is the caller's own. */
  public synchronized Set<String> names(String directoryId) {
    return upkeep.use(
        () -> {
          Set<String> names = new HashSet<>();
          ledger.entries(directoryId).forEach(entry -> names.add(entry.getKey().name()));
          return names;
        });
  }

  public synchronized List<String> directoryIds() {
    return upkeep.use(ledger::directoryIds);
  }

  /**
   * The directories that hold entries and that nothing leads to: one device has deleted them while
   * another was changing them. Empty unless segments have been taken in since the last call.
   */
  public synchronized List<String> newlyStranded() {
    List<String> stranded = unreviewed ? upkeep.use(ledger::stranded) : List.of();
    unreviewed = false;
    return stranded;
  }

  /** Whether a directory holds entries, and nothing leads to it. */
  public synchronized boolean isStranded(String directoryId) {
    return upkeep.use(() -> ledger.isStranded(directoryId));
  }

  /** Whether the records leave no entry in a directory. */
  public synchronized boolean isEmpty(String directoryId) {
    return upkeep.use(() -> ledger.isEmpty(directoryId));
  }

  /** The entry from which a directory was last deleted or moved, if this device remembers one. */
  public synchronized @Nullable Key formerEntryOf(String directoryId) {
    return upkeep.find(() -> ledger.formerEntryOf(directoryId));
  }

  /** The entries that two devices have changed at once, and that should have both versions. */
  public synchronized List<Key> inConflict() {
    return upkeep.use(ledger::inConflict);
  }

  /** The revoked device whose records, which do not count, say that it made this version. */
  public synchronized Optional<Member> revokedMaker(Key key, Version found) {
    return reader.claims.maker(key, found).flatMap(notary.roster()::member);
  }

  /** The same for having replaced one of these; with {@code byNothing}, by deleting the entry. */
  public synchronized Optional<Member> revokedReplacer(
      Key key, List<Head> heads, boolean byNothing) {
    return reader.claims.replacer(key, heads, byNothing).flatMap(notary.roster()::member);
  }

  /** The entry that leads to a directory. */
  public synchronized @Nullable Key entryOf(String directoryId) {
    return upkeep.find(() -> ledger.entryOf(directoryId));
  }

  public synchronized @Nullable Key holder(long fileId) {
    return upkeep.find(() -> ledger.holder(fileId));
  }

  public synchronized List<Key> holders(long fileId) {
    return upkeep.use(() -> ledger.holders(fileId));
  }

  public synchronized Optional<Member> author(Dot dot) {
    Position position = upkeep.find(() -> streams.position(dot.stream()));
    return notary.roster().member(position == null ? notary.memberId() : position.member());
  }

  public String memberId() {
    return notary.memberId();
  }

  public synchronized Verdict judge(Key key, Version found) {
    return upkeep.use(() -> new Judge(ledger).verdict(key, found));
  }

  /** Whether a record has deleted this side of a conflict, and none has brought it back. */
  public synchronized boolean wasDiscarded(Key key, Version side) {
    return upkeep.use(() -> ledger.wasDiscarded(key, side));
  }

  /** The entry has been seen with a current version, or with none. */
  public synchronized void confirm(Key key, @Nullable Version seen) {
    upkeep.run(
        () -> {
          ledger.confirm(key, seen);
          upkeep.saveIfDue();
        });
  }

  /** For a folder that must have had a ledger, so that opening tells if that is gone. */
  public static void expectLedger(Path local) throws IOException {
    FormerLedgerFile mark = new FormerLedgerFile(local);
    if (mark.size() == 0) {
      mark.empty();
    }
  }

  /** Has the next group store the ledger even if it is empty, since it will be expected then. */
  public synchronized void beginLedger() {
    upkeep.run(store::begin);
  }

  /** Whether the entry's last change is still waiting for its group. */
  public synchronized boolean isPending(Key key) {
    return own.isPending(key);
  }

  /**
   * Notes a change that has just been made here.
   *
   * @param from the version that was replaced, as far as that is known
   * @param to null if the entry is gone
   */
  public synchronized void record(
      Action action, Key key, @Nullable Version from, @Nullable Version to, @Nullable Key other) {
    record(action, key, from, to, other, Attributes.NONE);
  }

  /** The same with attributes. Those that it is not given, it inherits. */
  public synchronized void record(
      Action action,
      Key key,
      @Nullable Version from,
      @Nullable Version to,
      @Nullable Key other,
      Attributes attributes) {
    own.record(action, key, from, to, other, attributes);
    reader.activity.changed(key, from, to);
    changedIn(key.directoryId());
  }

  /**
   * The latest modification time, in seconds, that another version of an entry can have been stored
   * with at this one's size. Empty if none has had that size.
   */
  public synchronized OptionalLong latestTimeAtSize(Key key, Version version) {
    return upkeep.use(() -> ledger.formerSizes.latest(key, version));
  }

  /** A current version has been given this modification time, which no record may tell of. */
  public synchronized void noteTime(Key key, long seconds) {
    for (Head head : heads(key)) {
      if (head.version() instanceof Version version && seconds > head.change().time() / 1000) {
        upkeep.run(() -> ledger.formerSizes.note(key, version, seconds));
      }
    }
  }

  /** Records a shifted time with the change that made this version, unless that is written. */
  public synchronized void shift(Key key, Version version, ShiftedTime shift) {
    if (!isPending(key)) {
      record(Action.TOUCH, key, version, version, null);
    }
    own.shift(key, version, shift);
  }

  /** Notes that {@code found} stands in place of these heads. */
  public synchronized void supersede(
      Action action, Key key, List<Head> heads, @Nullable Version found) {
    supersede(action, key, heads, found, Attributes.NONE);
  }

  /** The same with attributes. Those that it is not given, it inherits. */
  public synchronized void supersede(
      Action action, Key key, List<Head> heads, @Nullable Version found, Attributes attributes) {
    List<Dot> parents = heads.stream().map(head -> head.change().dot()).toList();
    own.add(action, key, parents, 0, found, null, attributes);
    reader.activity.changed(key, null, found);
    changedIn(key.directoryId());
  }

  /** Notes that a version which no record has yet told of has left its entry. */
  public synchronized void removeUnrecorded(Key key, long digest) {
    own.add(Action.SETTLE, key, List.of(), digest, null, null, Attributes.NONE);
  }

  /** The change that was recorded last was made to a conflict copy with this encrypted name. */
  public synchronized void nameCopy(String name) {
    own.nameCopy(name);
  }

  /** For the next group. */
  public synchronized void state(Statement statement) {
    writer.stated.add(statement);
  }

  /** How far each stream has been read or written. */
  public synchronized List<Position> positions() {
    return upkeep.use(streams::positions);
  }

  public synchronized @Nullable Position position(UUID stream) {
    return upkeep.find(() -> streams.position(stream));
  }

  /** This device's last segment, and those that no other follows. */
  public synchronized List<Position> newest() {
    return upkeep.use(streams::newest);
  }

  /** Tells of each of this device's segments before it removes that. No monitor is held then. */
  public void onPruning(Consumer<Place> listener) {
    writer.pruning = listener;
  }

  /** Has sync look at a directory again, whose stored files may have new change times. */
  public void touched(String directoryId) {
    reader.activity.changed(new Key(directoryId, ""), null, null);
  }

  public synchronized Attributes attributesOf(String directoryId) {
    return upkeep.use(() -> ledger.attributes.ofDirectory(directoryId));
  }

  /** Gives a current version other attributes. */
  public synchronized void describe(Key key, Version version, Attributes attributes) {
    own.describe(key, version, attributes);
  }

  /** The same for what no program here has set. Other devices are told with the next group. */
  public synchronized void derive(Key key, Version version, Attributes attributes) {
    upkeep.run(() -> ledger.attributes.takeAndDerive(Description.of(key, version, attributes)));
  }

  public synchronized void describe(String directoryId, Attributes attributes) {
    own.describe(Description.ofDirectory(directoryId, attributes));
  }

  /**
   * Tells, with this monitor held, of each entry that another device gives attributes. A directory
   * comes as its id and an empty name.
   */
  public synchronized void onAttributes(Consumer<Key> listener) {
    ledger.attributes.listener = listener;
  }

  /**
   * Whether this device is about to record something, and may have entries with no recorded mode.
   */
  public synchronized boolean mayLackModes() {
    return streams.bare && writer.hasPending();
  }

  /** Whether the next group would tell other devices what crossed changes have come to here. */
  public synchronized boolean hasDerivedAttributes() {
    return writer.hasDerived();
  }

  public synchronized void lacksNoMode() {
    streams.bare = false;
  }

  /** The user has taken the vault as it is: a checkpoint will stand for whatever is gone. */
  public synchronized void acceptLosses() {
    reader.forgetLost();
    lost = 0;
    writer.checkpointWanted = true;
    streams.company = notary.roster().active(Member.Role.DEVICE).size() > 1;
  }

  /**
   * The directories whose entries have changed, here or by a record, since they were last
   * forgotten. Null if any may have.
   */
  public @Nullable Set<String> changedDirectories(boolean forget) {
    return reader.activity.changedDirectories(forget);
  }

  /** Whether a segment has been removed here as needless since unlocking. It says so once. */
  public boolean takePruned(String path) {
    return reader.activity.takePruned(path);
  }

  /** Whether a checkpoint that was read since unlocking stands for this segment. */
  public boolean isCovered(Envelope segment) {
    return reader.activity.isCovered(segment);
  }

  /** Takes all changes so far. The caller makes their data durable, and then writes the group. */
  public synchronized Group cut() {
    Group group = upkeep.use(writer::cut);
    return () -> {
      try {
        group.write();
      } catch (DamagedIndex e) {
        Group again;
        synchronized (this) {
          again = upkeep.retry(e);
        }
        again.write();
      }
    };
  }

  /** Whether so many changes wait in memory that the next group should not. */
  public synchronized boolean isFull() {
    return store.isFull();
  }

  /** Changes that no group has written are dropped. */
  @Override
  public synchronized void close() {
    store.close();
  }

  private boolean read(boolean now) {
    try {
      boolean any = reader.catchUp(now);
      int before = lost;
      lost = reader.unfinished ? lost : reader.lost();
      // Other devices could not go on from segments that they may never have had.
      writer.mendWanted |= lost > before;
      return any;
    } catch (RefusedException e) {
      refusal = e; // That stops an unlocking, but not a vault that is in use.
    } catch (IOException _) {
      // Reading the files themselves says what is wrong with the folder.
    }
    return false;
  }

  private boolean maySave() {
    return upkeep.maySave();
  }

  private void changedIn(String directoryId) {
    unreviewed |= !directoryId.isEmpty() && streams.company && entryOf(directoryId) == null;
  }
}
