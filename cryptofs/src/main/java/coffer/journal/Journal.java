package coffer.journal;

import coffer.journal.Change.Action;
import coffer.posix.Place;
import coffer.posix.RefusedException;
import coffer.sgx.BatchCryptor;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One device's view of a vault's journal: what every device has recorded, and what this one has
 * confirmed. It knows entries only by their encrypted names, and never reads one.
 *
 * <p>Its monitor is the last lock to be taken, but for those of the cryptor.
 */
public final class Journal {
  /** Changes that wait to be recorded until their data is durable. */
  public interface Group {
    /** If it fails or is never called, the next group has them again. */
    void write() throws IOException;
  }

  private static final long POLL_NANOS = 1_000_000_000;
  // Beyond these, a file's next version takes the place of its last in the group.
  private static final int MANY_RUNS = 256;
  private static final int MANY_CHANGES = 4096;

  private final Ledger ledger = new Ledger();
  private final Streams streams = new Streams();
  private final Segments segments;
  private final BatchCryptor cryptor;
  private final Notary notary;
  private final Reader reader;
  private final Writer writer;

  private long lastNumber;
  private long nextPoll;
  private int lost;
  private boolean unreviewed = true;
  private @Nullable RefusedException refusal;

  /** Reads {@code local}, the folder of this device's state, and catches up with the vault. */
  public Journal(Place vault, Path local, BatchCryptor cryptor, Notary notary) throws IOException {
    this.segments = new Segments(vault);
    this.cryptor = cryptor;
    this.notary = notary;
    UUID stream = UUID.randomUUID();
    LedgerFile file = new LedgerFile(local);
    file.load(ledger, streams);
    if (streams.devices
        == 0) { // A new ledger, or the first release's, allows for those it has read.
      streams.devices =
          1
              + streams.positions.values().stream()
                  .map(Position::member)
                  .filter(member -> !member.equals(notary.memberId()))
                  .distinct()
                  .count();
    }
    reader = new Reader(segments, ledger, streams, cryptor, notary, stream);
    writer = new Writer(this, stream, segments, ledger, streams, file, reader, cryptor, notary);
    catchUp(true);
    if (refusal != null) {
      throw refusal;
    }
    if (reader.tooNew) {
      throw RefusedException.tooNew("its journal");
    }
  }

  /** Whether a vault has the last segment that was written with the state in {@code local}. */
  public static boolean hasLatestOf(Place vault, Path local) throws IOException {
    Streams streams = new Streams();
    new LedgerFile(local).load(new Ledger(), streams);
    if (streams.written.isEmpty() || streams.written.getLast().covered()) {
      return true;
    }
    Streams.Written last = streams.written.getLast();
    Segments segments = new Segments(vault);
    for (Place file : segments.list()) {
      if (segments
          .envelope(file)
          .filter(
              found -> found.stream().equals(last.stream()) && found.sequence() == last.sequence())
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
    try {
      unreviewed |= reader.catchUp();
      int before = lost;
      lost = reader.lost();
      // Other devices could not go on from segments that they may never have had.
      writer.mendWanted |= lost > before;
    } catch (RefusedException e) {
      refusal = e; // That stops an unlocking, but not a vault that is in use.
    } catch (IOException _) {
      // Reading the files themselves says what is wrong with the folder.
    }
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
  }

  /** Whether nothing can be late, so that every difference from the records is a violation. */
  public synchronized boolean isAlone() {
    return !streams.company;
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

  /** Verifies every segment that is here, and that together they reach as far as we have read. */
  public Chains verify() throws IOException {
    List<Position> read;
    synchronized (this) {
      catchUp(true);
      read = List.copyOf(streams.positions.values());
    }
    return Chains.verify(segments, cryptor, notary.roster(), read);
  }

  public synchronized List<Head> heads(Key key) {
    return ledger.heads(key);
  }

  /** By encrypted name. */
  public synchronized Map<String, List<Head>> entries(String directoryId) {
    return Map.copyOf(ledger.entries(directoryId));
  }

  public synchronized List<String> directoryIds() {
    return List.copyOf(ledger.directoryIds());
  }

  /**
   * The directories that hold entries and that nothing leads to: one device has deleted them while
   * another was changing them. Empty unless segments have been taken in since the last call.
   */
  public synchronized List<String> newlyStranded() {
    List<String> stranded = new ArrayList<>();
    for (String id : unreviewed ? ledger.directoryIds() : List.<String>of()) {
      if (isStranded(id)) {
        stranded.add(id);
      }
    }
    unreviewed = false;
    return stranded;
  }

  /** Whether a directory holds entries, and nothing leads to it. */
  public synchronized boolean isStranded(String directoryId) {
    return !directoryId.isEmpty() && ledger.entryOf(directoryId) == null && !isEmpty(directoryId);
  }

  /** Whether the records leave no entry in a directory. */
  public synchronized boolean isEmpty(String directoryId) {
    return ledger.entries(directoryId).values().stream()
        .flatMap(List::stream)
        .allMatch(head -> head.version() == null);
  }

  /** The entry from which a directory was last deleted or moved, if this device remembers one. */
  public synchronized @Nullable Key formerEntryOf(String directoryId) {
    return ledger.formerEntries.get(directoryId);
  }

  /** The entries that two devices have changed at once, and that should have both versions. */
  public synchronized List<Key> inConflict() {
    return List.copyOf(ledger.inConflict);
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
    return ledger.entryOf(directoryId);
  }

  public synchronized @Nullable Key holder(long fileId) {
    return ledger.holder(fileId);
  }

  public synchronized Optional<Member> author(Dot dot) {
    Position position = streams.positions.get(dot.stream());
    return notary.roster().member(position == null ? notary.memberId() : position.member());
  }

  public String memberId() {
    return notary.memberId();
  }

  public synchronized Verdict judge(Key key, Version found) {
    return ledger.judge(key, found);
  }

  /** The entry has been seen with a current version, or with none. */
  public synchronized void confirm(Key key, @Nullable Version seen) {
    ledger.confirm(key, seen);
  }

  /** Whether the entry's last change is still waiting for its group. */
  public synchronized boolean isPending(Key key) {
    for (Head head : ledger.heads(key)) {
      Dot dot = head.change().dot();
      if (dot.stream().equals(writer.stream) && writer.pending.containsKey(dot.number())) {
        return true;
      }
    }
    return false;
  }

  /**
   * Notes a change that has just been made here.
   *
   * @param from the version that was replaced, as far as that is known
   * @param to null if the entry is gone
   */
  public synchronized void record(
      Action action, Key key, @Nullable Version from, @Nullable Version to, @Nullable Key other) {
    List<Dot> parents = new ArrayList<>(1);
    boolean known = from == null;
    for (Head head : ledger.heads(key)) {
      if (from != null && from.equals(head.version())) {
        parents.add(head.change().dot());
        known = true;
      }
      known |= from != null && head.earlier().contains(from);
    }
    add(action, key, parents, known || from == null ? 0 : from.digest(), to, other);
  }

  /**
   * The latest modification time, in seconds, that another version of an entry can have been stored
   * with at this one's size. Empty if none has had that size.
   */
  public synchronized OptionalLong latestTimeAtSize(Key key, Version version) {
    return ledger.formerSizes.latest(key, version);
  }

  /** A current version has been given this modification time, which no record may tell of. */
  public synchronized void noteTime(Key key, long seconds) {
    for (Head head : ledger.heads(key)) {
      if (head.version() instanceof Version version && seconds > head.change().time() / 1000) {
        ledger.formerSizes.note(key, version, seconds);
      }
    }
  }

  /** Records a shifted time with the change that made this version, unless that is written. */
  public synchronized void shift(Key key, Version version, ShiftedTime shift) {
    if (!isPending(key)) {
      record(Action.TOUCH, key, version, version, null);
    }
    for (Head head : ledger.heads(key)) {
      Dot dot = head.change().dot();
      if (version.equals(head.version())
          && dot.stream().equals(writer.stream)
          && writer.pending.computeIfPresent(dot.number(), (_, change) -> change.with(shift))
              != null) {
        ledger.shift(key, dot, shift);
      }
    }
  }

  /** Notes that {@code found} stands in place of these heads. */
  public synchronized void supersede(
      Action action, Key key, List<Head> heads, @Nullable Version found) {
    add(action, key, heads.stream().map(head -> head.change().dot()).toList(), 0, found, null);
  }

  /** The user has taken the vault as it is: a checkpoint will stand for whatever is gone. */
  public synchronized void acceptLosses() {
    reader.forgetLost();
    lost = 0;
    writer.checkpointWanted = true;
    streams.company = notary.roster().active(Member.Role.DEVICE).size() > 1;
  }

  /** Takes all changes so far. The caller makes their data durable, and then writes the group. */
  public synchronized Group cut() {
    return writer.cut();
  }

  private void add(
      Action action,
      Key key,
      List<Dot> parents,
      long base,
      @Nullable Version to,
      @Nullable Key other) {
    long now = System.currentTimeMillis();
    Dot dot = new Dot(writer.stream, ++lastNumber);
    Change change = new Change(dot, now, action, key, List.copyOf(parents), base, to, other);
    ledger.apply(change, true, now);
    unreviewed |=
        !key.directoryId().isEmpty()
            && streams.company
            && ledger.entryOf(key.directoryId()) == null;
    boolean bulky = to != null && (to.runs() > MANY_RUNS || writer.pending.size() > MANY_CHANGES);
    if (bulky
        && action == Action.WRITE
        && parents.size() == 1
        && parents.getFirst().stream().equals(writer.stream)
        && writer.pending.get(parents.getFirst().number()) instanceof Change last
        && last.action() == Action.WRITE) {
      writer.pending.remove(last.dot().number());
      change = new Change(dot, now, action, key, last.parents(), last.base(), to, null);
    }
    writer.pending.put(dot.number(), change);
  }
}
