package coffer.core.shared;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.content.Operation;
import coffer.core.integrity.JournalObserver;
import coffer.core.records.Archive;
import coffer.core.records.Bursts;
import coffer.core.records.Cut;
import coffer.core.records.Intake;
import coffer.core.records.RecordIndex;
import coffer.core.records.Recorded;
import coffer.core.records.RecordedTree;
import coffer.core.records.Relisting;
import coffer.core.shared.Statements.Keeper;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.HistoryFolder;
import coffer.core.store.StateFolder;
import coffer.core.store.Storage;
import coffer.core.view.View;
import coffer.fs.History;
import coffer.fs.History.Refusal;
import coffer.fs.SharedHistory;
import coffer.fs.SharedHistory.Notice;
import coffer.fs.SharedHistory.Setting;
import coffer.fs.SharedHistory.State;
import coffer.index.DamagedIndex;
import coffer.internal.JsonFormats;
import coffer.internal.WholeFiles;
import coffer.journal.Chains;
import coffer.journal.Journal;
import coffer.journal.Notary;
import coffer.journal.Segments;
import coffer.journal.Statement;
import coffer.journal.Statement.Reach;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Sets;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A sealed vault's records and pieces, and the work of keeping them. Its caller lets one thread at
 * a time use it, but for the methods that say otherwise.
 */
public final class SharedStore implements Closeable {
  private static final Duration AT_LOCK = Duration.ofSeconds(3);
  private static final long HOUR = TimeUnit.HOURS.toMicros(1);

  public final RecordIndex index;
  public final Archive archive;
  public final Statements statements;
  public final Contents contents;
  public final Moments moments;
  public final BurstHolds holds;

  final Storage storage;
  final HistoryFolder folder;
  final PieceIndex pieces;
  final Intake intake;
  final Retention retention;
  final SharedNotes notes;
  final LocalVersions local;

  private final Path vault;
  private final View view;
  private final Journal journal;
  private final StoredCopies copies;
  private final Notary notary;
  private final boolean writable;
  private String saved;
  private boolean swept;

  // Any thread may use these.
  private volatile State state;
  private volatile boolean due = true;
  private volatile long recorded;
  private volatile long lookedAt;
  private volatile String folders;
  private volatile boolean pinning;
  private volatile Runnable onSnapshot = () -> {};

  public SharedStore(
      Path vault,
      Storage storage,
      View view,
      JournalObserver observer,
      StateFolder state,
      LocalVersions local,
      boolean writable)
      throws IOException {
    this.vault = vault;
    this.storage = storage;
    this.view = view;
    journal = observer.journal;
    copies = new StoredCopies(view, observer);
    this.local = local;
    this.writable = writable;
    notary = Objects.requireNonNull(storage.format.notary());
    folder = new HistoryFolder(storage, state);
    notes = SharedNotes.read(folder.localPath(SharedNotes.FILE), notary.sharesHistory());
    saved = notes.stored ? JsonFormats.COMPACT.toJson(notes) : "";
    index = new RecordIndex(folder, writable);
    intake = new Intake(index, folder, storage);
    archive = new Archive(index, folder, storage);
    pieces = new PieceIndex(storage, folder, writable);
    statements = new Statements(index, storage, notes);
    moments = new Moments(index, intake, statements);
    holds = new BurstHolds(notes);
    contents = new Contents(storage, view, index, pieces, folder, local);
    retention = new Retention(this);
    pinning = !notes.snapshots.isEmpty();
    folders = notes.stored ? notes.folders : "";
    this.state = notes.state(vault);
  }

  public static SharedStore require(@Nullable SharedStore store) throws Refusal {
    if (store == null) {
      throw SharedHistory.noJournal();
    }
    return store;
  }

  // For any thread.

  public State lastState() {
    return state;
  }

  /** Whether the vault has a snapshot, which may hold whatever is replaced. */
  public boolean isPinning() {
    return pinning;
  }

  /** Whether a file of {@code history/} has been dropped by the rule, or purged. */
  public boolean isDropped(String name) {
    return retention.dropped.contains(name);
  }

  /** Every change that was made here until then is in a segment. */
  public void recorded(long time) {
    recorded = time;
    due = true;
  }

  public void changed() {
    due = true;
  }

  /** Keeps a segment for a pack. */
  public void leaving(Place segment) throws IOException {
    folder.keepLeaving(segment);
  }

  /** Signs it, durably. The index takes it in later. */
  public void stateOnly(Statement statement) throws IOException {
    journal.state(statement);
    storage.crashSafety.checkpoint();
  }

  /** {@code listener} is told when another device's snapshot has arrived. */
  public void onSnapshot(Runnable listener) {
    onSnapshot = listener;
  }

  public boolean isDue(long now) {
    return writable && (due || Math.abs(now - lookedAt) > HOUR || isBehind());
  }

  /** Whether a segment or a piece has come or gone since the last look that got to its end. */
  public boolean isBehind() {
    return !(stampOf(Segments.FOLDER) + stampOf(HistoryFolder.NAME)).equals(folders);
  }

  // For one thread at a time.

  public RecordedTree now() {
    return at(Cut.NOW);
  }

  public RecordedTree at(Cut cut) {
    return new RecordedTree(index, view, cut);
  }

  /** What is wrong with the journal, if the index may lack records for that. */
  public List<Chains.Fault> faults() throws IOException {
    return intake.hasLeftAny() ? journal.faults() : List.of();
  }

  /** A reader has the notices and the space used as its device last saw them. */
  public State state() {
    return notes.state(vault);
  }

  public String nameOf(String member) {
    return notary.roster().member(member).map(Member::name).orElse("unknown");
  }

  public boolean isOwn(Recorded record) throws IOException {
    return index.memberOf(record.stream()).equals(notary.memberId());
  }

  public boolean hasOthersChangesAfter(long time) throws IOException {
    return index.hasChangesAfter(time, notary.memberId());
  }

  public String label(Recorded record) throws IOException {
    return statements.label(index.memberOf(record.stream()));
  }

  /** Whether a version that was kept here then has yet to be shared. */
  public boolean awaits(long time) throws IOException {
    return (notes.setting.on() || pinning)
        && (time > notes.sharedUpTo
            || (pinning
                && pieces.tables.number(
                        "SELECT count(*) FROM waiting WHERE time = ? AND due = 0", time)
                    > 0));
  }

  /** Takes in all that has arrived, and runs work on it. That may be run twice. */
  public <T> T use(long now, Operation<T> work) throws IOException {
    return rebuilding(
        () -> {
          var _ = catchUp(now, false, () -> false);
          return work.run();
        });
  }

  /**
   * Takes in what has arrived, shares what has been replaced, and drops what is no longer wanted.
   *
   * @param patient false if someone is waiting for the result
   */
  public void look(long now, boolean patient, boolean locking) throws IOException {
    due = false;
    lookedAt = now;
    String segments = stampOf(Segments.FOLDER);
    if (!storage.folders.isPresent()) {
      return;
    }
    long upTo = recorded;
    long deadline = System.nanoTime() + AT_LOCK.toNanos();
    Operation<SharedStore> work =
        () -> {
          boolean mayStop =
              locking
                  && local.between(notes.sharedUpTo, upTo).isEmpty()
                  && folder.keptSegments().isEmpty();
          if (catchUp(now, patient, () -> mayStop && System.nanoTime() - deadline > 0)) {
            keep(now, upTo, locking, segments);
          }
          return this;
        };
    rebuilding(() -> Relisting.run(work));
  }

  /** Which of these files of {@code history/} no device can have dropped by the rule. */
  public Set<String> needed(Set<String> names, long now) throws IOException {
    return Sets.intersection(names, retention.surelyWanted(now));
  }

  /** Signs it, and takes it in. Damage ends here, or {@link #use} would have it signed again. */
  public void state(Statement statement) throws IOException {
    stateOnly(statement);
    var _ = use(History.micros(Instant.now()), () -> statement);
  }

  public void addSnapshot(String name, long now, List<Reach> reaches) throws IOException {
    UUID id = UUID.randomUUID();
    notes.snapshots.add(id.toString()); // Nothing that it holds has been replaced yet.
    state(new Statement.Snapshot(id, now, statements.encrypt(name), reaches));
  }

  /** Signs what each conflict copy is called, for a snapshot that follows. */
  public void stateCopies() throws IOException {
    List<Statement.CopyName> all = copies.all();
    if (!all.isEmpty()) {
      all.forEach(journal::state);
      storage.crashSafety.checkpoint();
    }
  }

  /** After a restore from that snapshot, its burst needs no more notice. */
  public void restoredFrom(String snapshot) {
    holds.restoredFrom(snapshot);
    due = true;
  }

  /** The same for every burst that a restore of the whole vault has undone. */
  public void restoredTo(long time) {
    holds.restoredTo(time);
    due = true;
  }

  /** From now on, whatever is replaced is kept until it is known whether a snapshot holds it. */
  public void expectSnapshot(long now) {
    if (!notes.setting.on() && !pinning) {
      notes.sharedUpTo = now;
    }
    pinning = true;
  }

  public void delete(Snapshot snapshot, long now) throws IOException {
    if (snapshot.keeper() == Keeper.AFTER_BURST) {
      holds.end(snapshot.id());
    } else {
      state(new Statement.SnapshotDeleted(snapshot.id(), now));
    }
  }

  public void set(Setting setting, long now) throws IOException {
    if (notary.roster().board() != null) {
      if (setting.equals(notes.setting)) {
        return;
      }
      throw new Refusal(Messages.get("shared.needsBoard"));
    }
    Statement.Setting last = statements.newestSetting();
    long time = Math.max(now, last == null ? 0 : last.time() + 1);
    Setting before = notes.setting;
    state(
        new Statement.Setting(
            time, setting.on(), setting.days(), setting.bytes(), setting.auditDays()));
    notes.accepted = Settings.agreed(notes.accepted, before, setting);
    notes.sharingSince = Math.min(notes.sharingSince, now);
    notes.trouble = null;
  }

  public void confirm(long now) {
    notes.accepted = notes.setting;
    notes.heard.replaceAll((_, _) -> 0L);
    notes.confirmedAt = now;
    notes.trouble = null;
  }

  public void acceptLosses(long now) {
    notes.lossesAcceptedAt = now;
  }

  /** Returns how many of the files a snapshot holds, and so are left. Null stands for all. */
  public int purge(@Nullable Set<Long> fileIds, long now) throws IOException {
    return new Purger(this).run(fileIds, now);
  }

  /** A reader lets go, since a writer's logs cannot shrink while it looks. */
  public void rest() {
    if (!writable) {
      close();
      intake.forget();
    }
  }

  @Override
  public void close() {
    index.close();
    pieces.tables.close();
  }

  boolean hasOtherDevices() {
    return notary.roster().active(Member.Role.DEVICE).size() > 1;
  }

  boolean hasHadOtherDevices() {
    return notary.roster().members().stream()
            .filter(one -> one.role() == Member.Role.DEVICE)
            .count()
        > 1;
  }

  private <T> T rebuilding(Operation<T> work) throws IOException {
    try {
      return work.run();
    } catch (DamagedIndex _) {
      intake.reset();
      pieces.tables.discard();
    }
    try {
      return work.run();
    } catch (DamagedIndex e) {
      throw new IOException(e.getMessage(), e); // So that no work around this starts again.
    }
  }

  private boolean catchUp(long now, boolean patient, BooleanSupplier mustStop) throws IOException {
    boolean whole = intake.catchUp(patient, mustStop);
    pieces.catchUp(now);
    if (writable && whole) {
      holds.follow(new Bursts(index, now(), notary.memberId()), now);
    }
    statements.update(intake.generation(), now);
    return whole;
  }

  private void keep(long now, long upTo, boolean locking, String segments) throws IOException {
    followSnapshots();
    copies.noteIn(index.copies());
    List<Notice> notices = new ArrayList<>();
    try {
      if (storage.format.cryptor().canWrite() && !journal.hasLostSegments()) {
        if (!swept) {
          folder.sweep();
          swept = true;
        }
        if (notes.setting.on() || pinning) {
          new Sharer(this, now, locking).run(upTo);
        }
        if (archive.pack(now)) {
          var _ = intake.catchUp(true, () -> false);
        }
        notices.addAll(retention.run(now));
      }
    } finally {
      notices.addAll(0, statements.notices());
      if (folder.isOverfull()) {
        notices.add(new Notice(now, Messages.get("shared.tooManyFiles")));
      }
      if (notes.trouble instanceof Notice trouble && now - trouble.time() < 3 * Statements.DAY) {
        notices.add(trouble);
      }
      notes.notices = notices;
      notes.folders = segments + stampOf(HistoryFolder.NAME);
      state = notes.state(vault);
      folders = notes.folders;
      save();
    }
  }

  /** What another's snapshot holds may have been replaced here before that arrived. */
  private void followSnapshots() {
    Set<String> ids = new TreeSet<>();
    for (Snapshot snapshot : statements.keptByAll()) {
      ids.add(snapshot.id().toString());
      if (!notes.snapshots.contains(snapshot.id().toString())) {
        notes.sharedUpTo = 0;
        onSnapshot.run();
      }
    }
    notes.snapshots = ids;
    pinning = !ids.isEmpty();
  }

  private void save() throws IOException {
    String json = JsonFormats.COMPACT.toJson(notes);
    if (!json.equals(saved)) {
      folder.makeLocalFolder();
      WholeFiles.replace(folder.localPath(SharedNotes.FILE), json.getBytes(UTF_8));
      saved = json;
      notes.stored = true;
    }
  }

  private String stampOf(String name) {
    try {
      return storage.vault.place().resolve(name).statIfExists() instanceof Stat stat
          ? name + History.micros(stat.changed())
          : "";
    } catch (PosixException _) {
      return ""; // Reading the vault says what is wrong with it.
    }
  }
}
