package coffer.core.history;

import coffer.core.content.Geometry;
import coffer.core.content.OldBlockSink;
import coffer.core.content.Operation;
import coffer.core.crash.UndoLog;
import coffer.core.current.Spares;
import coffer.core.history.Event.FolderRemoved;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.integrity.JournalObserver;
import coffer.core.nodes.AttributeKeeper;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.nodes.OpenFile;
import coffer.core.nodes.VersionKeeper;
import coffer.core.shared.SharedStore;
import coffer.core.store.BackingStore;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.StateFolder;
import coffer.core.store.Storage;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.ExtendedAttributes;
import coffer.fs.History;
import coffer.fs.History.Cause;
import coffer.fs.Kind;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Is told of each change, and keeps the version before. It never fails a change, except one that a
 * restore makes: what it cannot keep, it reports.
 */
public final class Recorder implements VersionKeeper, Closeable {
  private static final long MOMENT_NANOS = 1_000_000_000;

  final HistoryStore store;
  final EventLog log;
  final Notes notes;
  final HistoryIndex index;
  final Trimmer trimmer;
  final Upkeep upkeep;
  final BackingStore backingStore;

  final ChangeDetector detector;
  final Spares spares;

  /** Null in a vault without a journal. */
  public final @Nullable SharedStore shared;

  final @Nullable JournalObserver journal;
  final Storage storage;

  /** Told of each stored file whose change time a spare has moved. */
  public volatile Consumer<Entry> onTouch = _ -> {};

  /** The thread of the restore that is running, and the id of the directory that it drafts in. */
  volatile @Nullable Thread restoring;

  volatile @Nullable String scratch;

  final Geometry geometry;

  private final boolean readOnly;
  private final OldVersions versions;
  private final View view;
  private final NodeTable nodes;
  private final AttributeKeeper keeper;
  private final Consumer<DamageException> report;

  /** {@code journal} is null in a vault without one. */
  public Recorder(
      Path vault,
      Storage storage,
      View view,
      NodeTable nodes,
      @Nullable JournalObserver journal,
      StateFolder local,
      boolean readOnly,
      Consumer<DamageException> report)
      throws IOException {
    this.storage = storage;
    this.journal = journal;
    this.readOnly = readOnly;
    this.geometry = storage.geometry;
    this.view = view;
    this.nodes = nodes;
    this.keeper = journal == null ? AttributeKeeper.NONE : journal.attributes;
    this.backingStore = storage.backingStore;
    this.report = report;
    store = new HistoryStore(local);
    log = new EventLog(store, HistoryStore.LOG, storage);
    notes = new Notes(this, storage);
    index = new HistoryIndex(store, log, notes.log, storage, view.directories, !readOnly);
    spares = new Spares(storage, view, nodes, journal, local, !readOnly, new OutsideVersions(this));
    shared =
        journal == null
            ? null
            : new SharedStore(
                vault, storage, view, journal, local, new KeptBlocks(this), !readOnly);
    trimmer = new Trimmer(store, index, log, notes.log, geometry, shared);
    upkeep = new Upkeep(this);
    versions = new OldVersions(this, view, nodes, keeper);
    detector =
        readOnly
            ? ChangeDetector.NONE
            : journal == null
                ? new FingerprintDetector(this, view, nodes)
                : new JournalDetector(
                    this,
                    view,
                    journal,
                    Objects.requireNonNull(storage.format.notary()).memberId());
  }

  /** Whether this thread's changes are a restore's. */
  public boolean isRestoring() {
    return Thread.currentThread().equals(restoring);
  }

  /** Until this it records nothing. */
  public void start(boolean afterCrash) {
    try {
      trimmer.load();
      if (journal != null
          && hasSpares()
          && spares.isNew()
          && journal.journal.isEmpty(Directory.ROOT_ID)) {
        spares.startEmpty();
      }
      upkeep.start();
      if (afterCrash) {
        note(new Gap(log.now()));
        spares.afterCrash();
      }
    } catch (IOException e) {
      warn(e);
    }
    if (journal != null && shared != null) {
      journal.journal.onPruning(this::keepSegment);
      shared.recorded(log.now());
    }
    detector.start();
  }

  /** Called while nothing is being changed. Returns what to run once all until now is recorded. */
  public Runnable cut() {
    long time = log.now();
    return () -> {
      if (shared != null) {
        shared.recorded(time);
      }
      upkeep.lookSoon();
    };
  }

  /** Does now what would be done in the background, as before sync uploads. */
  public void settle() {
    if (!readOnly) {
      upkeep.settle();
    }
  }

  /** Has that done soon, and waits no longer than this for it. */
  public void awaitLook(Duration patience) {
    if (!readOnly) {
      upkeep.awaitLook(patience);
    }
  }

  /** Runs work on the records and pieces, with all of this device's changes in them. */
  public <T> T withShared(Operation<T> work) throws IOException {
    synchronized (upkeep.turn()) {
      trimmer.load();
      awaitCopies();
      try {
        recordAll();
        index.catchUp();
        return shared == null ? work.run() : shared.use(log.now(), work);
      } finally {
        upkeep.rest();
      }
    }
  }

  /** A reader lets go of the indexes, and opens them again when it next needs them. */
  public void rest() {
    synchronized (upkeep.turn()) {
      upkeep.rest();
    }
  }

  /** Runs work on the indexes as they are, while no other thread uses them. */
  public <T> T inTurn(Operation<T> work) throws IOException {
    synchronized (upkeep.turn()) {
      return work.run();
    }
  }

  /** Work in the background gives way while this holds. */
  public void giveWayWhile(BooleanSupplier isBusy) {
    upkeep.throttle.isBusy = isBusy;
  }

  public long now() {
    return log.now();
  }

  private void recordAll() throws IOException {
    try {
      if (shared != null && storage.crashSafety.isChanging() && storage.folders.isPresent()) {
        storage.crashSafety.checkpoint();
      }
    } catch (UndoLog.Postponed _) {
      // As on a full disk, which has been reported.
    }
  }

  private void keepSegment(Place segment) {
    try {
      Objects.requireNonNull(shared).leaving(segment);
    } catch (IOException e) {
      String problem = Messages.get("history.auditNotKept", e.getMessage());
      report.accept(new DamageException(DamageException.Category.NOTICE, "", problem));
    }
  }

  /** Whether it keeps spares. On a remote store that would download every file. */
  boolean hasSpares() {
    return !readOnly && trimmer.isOn() && !backingStore.isRemote();
  }

  /** Whether a snapshot may hold what is replaced, so that no setting of this device's counts. */
  boolean isPinning() {
    return shared != null && shared.isPinning();
  }

  private boolean isKeeping() {
    return trimmer.isOn() || isPinning();
  }

  private void saved(List<Entry> names) {
    try {
      for (Entry name : hasSpares() ? names : List.<Entry>of()) {
        if (name.kind() != Kind.DIRECTORY && !name.directory().id().equals(scratch)) {
          spares.saved(shownAs(name), log.now());
          upkeep.lookSoon();
        }
      }
    } catch (IOException _) {
      // It has no spare until it is next saved.
    }
  }

  @Override
  public Scope around(Directory... directories) {
    return detector.around(directories);
  }

  @Override
  public Scope around(Inode node) throws IOException {
    Scope watching = detector.around(node);
    return () -> {
      watching.close();
      saved(node.isRemoved() || node.isOpenToWrite() ? List.of() : node.names());
    };
  }

  @Override
  public void moving(Entry entry) {
    detector.touching(entry);
    if (hasSpares() && entry.kind() != Kind.DIRECTORY) {
      spares.moving(new Spot(entry.directory().id(), entry.name().plain()));
    }
  }

  @Override
  public void dropping(Spot at) {
    detector.removed(at);
  }

  @Override
  public void wrote(Inode node, OpenFile file) {
    detector.wrote(node, file);
    saved(node.isRemoved() ? List.of() : node.names());
  }

  @Override
  public void made(Entry entry) {
    detector.made(entry);
    saved(List.of(entry));
    if (trimmer.isOn() && !entry.directory().id().equals(scratch)) {
      note(new Made(log.now(), new Spot(entry.directory().id(), entry.name().plain())));
    }
  }

  @Override
  public void moved(Spot from, Spot to, Entry now) {
    detector.moved(from, to);
    if (hasSpares() && now.kind() != Kind.DIRECTORY) {
      spares.moved(from, to, log.now());
    }
    try {
      if (from.directory().equals(scratch)) {
        note(new Made(log.now(), to));
      } else if (trimmer.isOn()) {
        String folder = now.kind() == Kind.DIRECTORY ? view.directories.of(now).id() : "";
        note(new Moved(log.now(), from, to, folder));
      }
    } catch (IOException _) {
      note(new Gap(log.now()));
    }
  }

  @Override
  public void leaving(Entry entry, Spot at, Cause cause, List<Entry> others) throws IOException {
    detector.replacing(entry, true);
    detector.removed(at);
    if (!isKeeping() || at.directory().equals(scratch)) {
      return;
    }
    boolean restores = isRestoring();
    try {
      if (entry.kind() == Kind.DIRECTORY) {
        Directory folder = view.directories.of(entry);
        int mode = keeper.shown(folder, folder.place().stat()).permissions();
        note(
            new FolderRemoved(
                log.now(), at, folder.id(), mode, readable(() -> keeper.extended(folder))));
      } else if (!restores && cause == Cause.DELETED && isRenaming(entry, others)) {
        note(new Moved(log.now(), at, shownAs(others.getFirst()), ""));
        if (hasSpares()) {
          spares.changing(at, 0, 0);
          spares.saved(at, log.now());
        }
      } else {
        versions.keepWhole(entry, at, restores ? Cause.RESTORED : cause, others.isEmpty());
      }
    } catch (IOException e) {
      if (restores) {
        throw e;
      }
      warn(e);
    }
  }

  @Override
  public @Nullable OldBlockSink changing(
      Inode node, Descriptor backing, boolean emptying, @Nullable ByteBuffer plainTail) {
    node.names().forEach(name -> detector.replacing(name, emptying));
    detector.writing(node);
    return isKeeping() ? versions.beforeChange(node, backing, emptying, plainTail) : null;
  }

  @Override
  public boolean needs(Stat removed) {
    return removed.links() > 0 || versions.isCopying(removed);
  }

  @Override
  public boolean hasLinkTo(Stat stored) {
    return spares.hasLinkTo(stored);
  }

  void awaitCopies() {
    versions.awaitCopies();
  }

  /** A history that cannot be written does not keep a vault from locking. */
  @Override
  public void close() {
    awaitCopies();
    notes.close();
    upkeep.close();
  }

  /**
   * Programs that must replace nothing rename a file by linking it, and then removing its old name.
   */
  private boolean isRenaming(Entry entry, List<Entry> others) {
    return others.size() == 1
        && nodes.at(entry) instanceof Inode node
        && node.linkedAt != 0
        && System.nanoTime() - node.linkedAt < MOMENT_NANOS
        && entry.payload().equals(Objects.requireNonNull(node.entry()).payload());
  }

  Spot shownAs(Entry entry) throws IOException {
    return new Spot(entry.directory().id(), view.listings.nameOf(entry));
  }

  /** The version is worth keeping without them. */
  ExtendedAttributes readable(Operation<ExtendedAttributes> read) {
    try {
      return read.run();
    } catch (IOException e) {
      warn(e);
      return ExtendedAttributes.NONE;
    }
  }

  /** At once, so that killing the process loses no version. */
  void record(Kept kept) throws IOException {
    note(kept);
    grew(
        HistoryStore.LEAST_COST
            + (kept.form() == Form.COPY || kept.form() == Form.LINK ? kept.storedSize() : 0));
    try {
      log.flush();
    } catch (IOException e) {
      if (kept.cause() == Cause.RESTORED) {
        throw e;
      }
      warn(e);
    }
  }

  void note(Event event) {
    try {
      if ((trimmer.isOn() || event instanceof Kept) && log.add(event)) {
        upkeep.flushSoon();
        grew(0);
      }
    } catch (IOException e) {
      warn(e);
    }
  }

  void grew(long bytes) {
    trimmer.grew(bytes);
    if (trimmer.isDue()) {
      upkeep.lookSoon();
    }
  }

  void requireRoom(long bytes) throws IOException {
    requireFit(bytes);
    if (!store.hasRoom(bytes)) {
      throw new History.Refusal(Messages.get("history.diskFull"));
    }
  }

  void requireFit(long bytes) throws IOException {
    if (bytes > trimmer.settings().quota().bytes() && !isPinning()) {
      throw new History.Refusal(Messages.get("history.overQuota"));
    }
  }

  void warn(IOException e) {
    warn(String.valueOf(e.getMessage()));
  }

  void warn(String why) {
    String problem = Messages.get("history.notAllKept", why);
    report.accept(new DamageException(DamageException.Category.NOTICE, "", problem));
  }
}
