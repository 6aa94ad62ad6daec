package coffer.core.history;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.NewHeader;
import coffer.core.content.OldBlockSink;
import coffer.core.content.Operation;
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
import com.google.common.collect.Iterables;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Is told of each change, and keeps the version before. It never fails a change, except one that a
 * restore makes: what it cannot keep, it reports.
 */
public final class Recorder implements VersionKeeper, Closeable {
  // A copy of less than this costs little, and depends on nothing.
  private static final long SMALL = 256 << 10;
  private static final int MOST_COPIES = 64;
  private static final long MOMENT_NANOS = 1_000_000_000;

  final HistoryStore store;
  final EventLog log;
  final Notes notes;
  final HistoryIndex index;
  final Trimmer trimmer;
  final Upkeep upkeep;
  final BackingStore backingStore;

  final Watch watch;

  /** The thread of the restore that is running, and the id of the directory that it drafts in. */
  volatile @Nullable Thread restoring;

  volatile @Nullable String scratch;

  final Geometry geometry;

  private final View view;
  private final NodeTable nodes;
  private final AttributeKeeper keeper;
  private final Consumer<DamageException> report;
  private final Semaphore copies = new Semaphore(MOST_COPIES, true);
  private final Set<Long> copying = ConcurrentHashMap.newKeySet(); // Inodes.

  /** {@code journal} is null in a vault without one. */
  public Recorder(
      Storage storage,
      View view,
      NodeTable nodes,
      @Nullable JournalObserver journal,
      StateFolder local,
      boolean readOnly,
      Consumer<DamageException> report) {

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
    trimmer = new Trimmer(store, index, log, notes.log, geometry);
    upkeep = new Upkeep(this);
    watch =
        readOnly
            ? Watch.NONE
            : journal == null
                ? new FingerprintWatch(this, view, nodes)
                : new JournalWatch(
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
      upkeep.start();
      if (afterCrash) {
        note(new Gap(log.now()));
      }
    } catch (IOException e) {
      warn(e);
    }
    watch.start();
  }

  @Override
  public Scope around(Directory... directories) {
    return watch.around(directories);
  }

  @Override
  public Scope around(Inode node) throws IOException {
    return watch.around(node);
  }

  @Override
  public void moving(Entry entry) {
    watch.touching(entry);
  }

  @Override
  public void dropping(Spot at) {
    watch.removed(at);
  }

  @Override
  public void wrote(Inode node, OpenFile file) {
    watch.wrote(node, file);
  }

  @Override
  public void made(Entry entry) {
    watch.made(entry);
    if (trimmer.isOn() && !entry.directory().id().equals(scratch)) {
      note(new Made(log.now(), new Spot(entry.directory().id(), entry.name().plain())));
    }
  }

  @Override
  public void moved(Spot from, Spot to, Entry now) {
    watch.moved(from, to);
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
    watch.replacing(entry, true);
    watch.removed(at);
    if (!trimmer.isOn() || at.directory().equals(scratch)) {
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
      } else {
        keepWhole(entry, at, restores ? Cause.RESTORED : cause, others.isEmpty());
      }
    } catch (IOException e) {
      if (restores) {
        throw e;
      }
      warn(e);
    }
  }

  @Override
  public @Nullable OldBlockSink changing(Inode node, Descriptor backing, boolean emptying) {
    node.names().forEach(name -> watch.replacing(name, emptying));
    watch.writing(node);
    if (!trimmer.isOn()) {
      return null;
    }
    long time = log.now();
    store.hold(HistoryStore.name(time));
    try {

      Stat stat = backing.place().stat();
      boolean fetches = emptying && backingStore.isRemote();
      ByteBuffer header = fetches ? ByteBuffer.allocate(0) : header(backing);
      Delta delta = null;
      Form form = Form.NONE;
      String digest = "";
      try {
        Place place = store.toWrite(HistoryStore.VERSIONS).resolve(HistoryStore.name(time));
        if (fetches) {
          digest = Kept.REMOTE;
        } else if (emptying || stat.size() <= SMALL || node.names().size() > 1) {
          requireRoom(stat.size());
          HistoryStore.copy(backing, place);
          form = Form.COPY;
        } else {
          digest = Delta.digest(geometry, backing, stat.size());
          delta = Delta.create(geometry, place, header, stat.size());
          form = Form.BLOCKS;
        }
      } catch (IOException e) {
        warn(e);
      }
      view.lock.shared().lock(); // So that the log has this and any rename in their real order.
      try {
        Entry entry = Objects.requireNonNull(node.entry());
        Kept kept = kept(time, shownAs(entry), entry, Cause.CHANGED, form, stat, header, digest);
        Edit edit = delta == null ? null : edit(kept, delta, backing, entry.payload());
        record(kept);
        for (Entry other : Iterables.skip(node.names(), 1)) {
          keepAgain(kept, other, stat, header);
        }
        return edit;
      } finally {
        view.lock.shared().unlock();
      }
    } catch (IOException e) {
      warn(e);
      return null;
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  @Override
  public boolean needs(Stat removed) {
    return removed.links() > 0 || copying.contains(removed.inode());
  }

  void awaitCopies() {
    copies.acquireUninterruptibly(MOST_COPIES);
    copies.release(MOST_COPIES);
  }

  /** A history that cannot be written does not keep a vault from locking. */
  @Override
  public void close() {
    awaitCopies();
    notes.close();
    upkeep.close();
  }

  /** A link keeps the other blocks when a sync client replaces or deletes the file. */
  private Edit edit(Kept kept, Delta delta, Descriptor backing, Place payload) {
    store.hold(kept.file());
    store.hold(kept.base());
    boolean linked;
    try {
      Place base = store.toWrite(HistoryStore.BASES).resolve(kept.base());
      linked = base.statIfExists() != null || payload.linkAs(base);
    } catch (IOException _) {
      linked = false;
    }
    return new Edit(this, kept, delta, backing, linked);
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

  /** The same version under another name of its file. */
  private void keepAgain(Kept first, Entry other, Stat stat, ByteBuffer header) throws IOException {
    long time = log.now();
    store.hold(HistoryStore.name(time));
    try {
      Place place = store.place(HistoryStore.VERSIONS, HistoryStore.name(time));
      Place copy = store.place(HistoryStore.VERSIONS, first.file());
      if (first.form() == Form.COPY && !copy.linkAs(place)) {
        try (Descriptor from = HistoryStore.open(copy)) {
          HistoryStore.copy(from, place);
        }
      }
      record(
          kept(
              time,
              shownAs(other),
              other,
              Cause.CHANGED,
              first.form(),
              stat,
              header,
              first.digest()));
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  /** {@code isLast} is false if the file can still be changed under another name. */
  private void keepWhole(Entry entry, Spot at, Cause cause, boolean isLast) throws IOException {
    long time = log.now();
    if (cause != Cause.RESTORED && backingStore.isRemote()) {
      Stat stat = entry.payload().stat();
      ByteBuffer unread = ByteBuffer.allocate(0);
      record(kept(time, at, entry, cause, Form.NONE, stat, unread, Kept.REMOTE));
      return;
    }
    store.hold(HistoryStore.name(time));
    try (Descriptor file = HistoryStore.open(entry.payload())) {
      Stat stat = file.place().stat();
      Form form = Form.NONE;
      try {
        form = keep(entry.payload(), stat, time, cause == Cause.RESTORED, isLast);
      } catch (IOException e) {
        if (cause == Cause.RESTORED) {
          throw e;
        }
        warn(e);
      }
      record(kept(time, at, entry, cause, form, stat, header(file), ""));
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  private Form keep(Place payload, Stat stat, long time, boolean must, boolean mayLink)
      throws IOException {
    Place place = store.toWrite(HistoryStore.VERSIONS).resolve(HistoryStore.name(time));
    if (!must) {
      requireFit(stat.size());
      requireRoom(0); // On a full disk, deleting has to free something.
    }
    // Programs go on writing to temporary files that they have removed while still empty.
    if (mayLink && stat.size() > geometry.storedSize(0) && payload.linkAs(place)) {
      return Form.LINK;
    }
    if (!must) {
      requireRoom(stat.size());
    }
    Descriptor file = HistoryStore.open(payload);
    if (must || stat.size() <= SMALL || !copies.tryAcquire()) {
      try (file) {
        HistoryStore.copy(file, place);
      }
      return Form.COPY;
    }
    store.hold(place.name());
    copying.add(stat.inode());
    upkeep.execute(
        () -> {
          try (file) {
            HistoryStore.copy(file, place);
          } catch (IOException e) {
            warn(e);
          } finally {
            copying.remove(stat.inode());
            store.release(place.name());
            copies.release();
          }
        });
    return Form.COPY;
  }

  Spot shownAs(Entry entry) throws IOException {
    return new Spot(entry.directory().id(), view.listings.nameOf(entry));
  }

  private Kept kept(
      long time,
      Spot at,
      Entry entry,
      Cause cause,
      Form form,
      Stat stat,
      ByteBuffer header,
      String digest) {
    long mark = header.limit() < Long.BYTES ? 0 : NewHeader.mark(header);
    // A number that a rename or a remount can change would part a file from its own versions.
    long inode = stat.isOnFuseStore() ? 0 : stat.inode();
    String base = HistoryStore.name(mark) + HistoryStore.name(inode);
    Inode node = nodes.at(entry);
    Stat shown = keeper.shown(entry, node, stat);
    return new Kept(
        time,
        at,
        entry.kind(),
        cause,
        form,
        shown.permissions(),
        shown.modified(),
        stat.size(),
        base,
        digest,
        stat.modified(),
        readable(() -> keeper.extended(entry, node, stat)));
  }

  /** The version is worth keeping without them. */
  private ExtendedAttributes readable(Operation<ExtendedAttributes> read) {
    try {
      return read.run();
    } catch (IOException e) {
      warn(e);
      return ExtendedAttributes.NONE;
    }
  }

  private ByteBuffer header(Descriptor file) throws IOException {
    ByteBuffer header = file.readAt(0, geometry.header, Buffers.old());
    return ByteBuffer.allocate(header.limit()).put(header).flip();
  }

  /** At once, so that killing the process loses no version. */
  private void record(Kept kept) throws IOException {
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
      if (trimmer.isOn() && log.add(event)) {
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
      throw new History.Refusal("its disk is nearly full");
    }
  }

  private void requireFit(long bytes) throws IOException {
    if (bytes > trimmer.settings().quota().bytes()) {
      throw new History.Refusal("one is larger than its quota");
    }
  }

  void warn(IOException e) {
    warn(String.valueOf(e.getMessage()));
  }

  void warn(String why) {
    String problem =
        "the history could not keep every old version (" + why + "); see `coffer history`";
    report.accept(new DamageException(DamageException.Category.NOTICE, "", problem));
  }
}
