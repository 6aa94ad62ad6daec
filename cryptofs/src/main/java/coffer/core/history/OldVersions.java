package coffer.core.history;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.NewHeader;
import coffer.core.content.OldBlockSink;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Origin;
import coffer.core.integrity.JournalObserver;
import coffer.core.nodes.AttributeKeeper;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.shared.Tail;
import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.History.Cause;
import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.hash.HashFunction;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts a file's version in the history before it goes: as a link, a copy, or its changed blocks.
 */
final class OldVersions {
  // A copy of less than this costs little, and depends on nothing.
  private static final long SMALL = 256 << 10;
  private static final int MOST_COPIES = 64;

  private final Recorder recorder;
  private final HistoryStore store;
  private final EventLog log;
  private final Geometry geometry;
  private final @Nullable JournalObserver journal;
  private final View view;
  private final NodeTable nodes;
  private final AttributeKeeper keeper;
  private final Supplier<HashFunction> tailHash;
  private final Semaphore copies = new Semaphore(MOST_COPIES, true);
  private final Set<Long> copying = ConcurrentHashMap.newKeySet(); // Inodes.

  OldVersions(Recorder recorder, View view, NodeTable nodes, AttributeKeeper keeper) {
    this.recorder = recorder;
    this.store = recorder.store;
    this.log = recorder.log;
    this.geometry = recorder.geometry;
    this.journal = recorder.journal;
    this.view = view;
    this.nodes = nodes;
    this.keeper = keeper;
    tailHash = Suppliers.memoize(() -> Tail.hashFunction(recorder.storage.format.cryptor()));
  }

  /** Returns what takes the blocks that are about to be overwritten, unless it has copied all. */
  @Nullable OldBlockSink beforeChange(
      Inode node, Descriptor backing, boolean emptying, @Nullable ByteBuffer plainTail) {
    long time = log.now();
    store.hold(HistoryStore.name(time));
    try {
      Stat stat = backing.place().stat();
      boolean fetches = emptying && recorder.backingStore.isRemote() && !recorder.isPinning();
      ByteBuffer header = fetches ? ByteBuffer.allocate(0) : header(backing);
      Delta delta = null;
      Form form = Form.NONE;
      String digest = "";
      Tail tail = null;
      try {
        Place place = store.toWrite(HistoryStore.VERSIONS).resolve(HistoryStore.name(time));
        if (fetches) {
          digest = Kept.REMOTE;
        } else if (plainTail != null && geometry.size(stat.size()) > 0 && node.names().size() < 2) {
          digest = Delta.digest(geometry, backing, stat.size());
          tail = tailOf(backing, stat.size(), plainTail);
          delta = Delta.createEmpty(geometry, place, stat.size());
          form = Form.BLOCKS;
        } else if (emptying || stat.size() <= SMALL || node.names().size() > 1) {
          recorder.requireRoom(stat.size());
          HistoryStore.copy(backing, place);
          form = Form.COPY;
        } else {
          digest = Delta.digest(geometry, backing, stat.size());
          delta = Delta.create(geometry, place, header, stat.size());
          form = Form.BLOCKS;
        }
      } catch (IOException e) {
        recorder.warn(e);
      }
      view.lock.shared().lock(); // So that the log has this and any rename in their real order.
      try {
        Entry entry = Objects.requireNonNull(node.entry());
        Kept kept =
            kept(
                time,
                recorder.shownAs(entry),
                entry,
                Cause.CHANGED,
                form,
                stat,
                header,
                digest,
                tail);
        Edit edit = delta == null ? null : edit(kept, delta, backing, entry.payload());
        recorder.record(kept);
        for (Entry other : Iterables.skip(node.names(), 1)) {
          keepAgain(kept, other, stat, header);
        }
        return edit;
      } finally {
        view.lock.shared().unlock();
      }
    } catch (IOException e) {
      recorder.warn(e);
      return null;
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  boolean isCopying(Stat stored) {
    return copying.contains(stored.inode());
  }

  void awaitCopies() {
    copies.acquireUninterruptibly(MOST_COPIES);
    copies.release(MOST_COPIES);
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
    return new Edit(recorder, kept, delta, backing, linked);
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
      recorder.record(
          kept(
              time,
              recorder.shownAs(other),
              other,
              Cause.CHANGED,
              first.form(),
              stat,
              header,
              first.digest(),
              null));
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  /** {@code isLast} is false if the file can still be changed under another name. */
  void keepWhole(Entry entry, Spot at, Cause cause, boolean isLast) throws IOException {
    long time = log.now();
    if (cause != Cause.RESTORED && recorder.backingStore.isRemote() && !recorder.isPinning()) {
      Stat stat = entry.payload().stat();
      ByteBuffer unread = ByteBuffer.allocate(0);
      recorder.record(kept(time, at, entry, cause, Form.NONE, stat, unread, Kept.REMOTE, null));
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
        recorder.warn(e);
      }
      recorder.record(kept(time, at, entry, cause, form, stat, header(file), "", null));
    } finally {
      store.release(HistoryStore.name(time));
    }
  }

  private Form keep(Place payload, Stat stat, long time, boolean must, boolean mayLink)
      throws IOException {
    Place place = store.toWrite(HistoryStore.VERSIONS).resolve(HistoryStore.name(time));
    if (!must) {
      recorder.requireFit(stat.size());
      recorder.requireRoom(0); // On a full disk, deleting has to free something.
    }
    // Programs go on writing to temporary files that they have removed while still empty.
    if (mayLink && stat.size() > geometry.storedSize(0) && payload.linkAs(place)) {
      return Form.LINK;
    }
    if (!must) {
      recorder.requireRoom(stat.size());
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
    recorder.upkeep.execute(
        () -> {
          try (file) {
            HistoryStore.copy(file, place);
          } catch (IOException e) {
            recorder.warn(e);
          } finally {
            copying.remove(stat.inode());
            store.release(place.name());
            copies.release();
          }
        });
    return Form.COPY;
  }

  private Kept kept(
      long time,
      Spot at,
      Entry entry,
      Cause cause,
      Form form,
      Stat stat,
      ByteBuffer header,
      String digest,
      @Nullable Tail tail)
      throws IOException {
    long mark = header.limit() < Long.BYTES ? 0 : NewHeader.mark(header);
    // A number that a rename or a remount can change would part a file from its own versions.
    String base = HistoryStore.base(mark, stat.isOnFuseStore() ? 0 : stat.inode());
    if (recorder.hasSpares() && cause == Cause.CHANGED) {
      recorder.spares.changing(at, mark, stat.size());
    } else if (recorder.hasSpares()) {
      recorder.spares.leaving(at, mark, stat);
    }
    long fileId =
        journal == null || header.limit() < geometry.header ? 0 : header.getLong(Geometry.FILE_ID);
    Origin origin =
        new Origin(
            fileId, digestOf(entry, cause, fileId, stat), 0, false, !recorder.trimmer.isOn(), tail);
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
        recorder.readable(() -> keeper.extended(entry, node, stat)),
        origin);
  }

  /**
   * What a restore displaces may well be stale. Any other is taken for the version that is
   * recorded.
   */
  private long digestOf(Entry entry, Cause cause, long fileId, Stat stat) throws IOException {
    if (journal == null || fileId == 0 || !(journal.comparison.keyOf(entry) instanceof Key key)) {
      return 0;
    }
    List<Version> fitting = new ArrayList<>(1);
    for (Head head : journal.journal.heads(key)) {
      if (head.version() instanceof Version version
          && version.fileId() == fileId
          && geometry.storedSize(version.size()) == stat.size()) {
        fitting.add(version);
      }
    }
    if (cause == Cause.RESTORED || fitting.size() > 1) {
      return journal.comparison.scanDespiteMode(entry) instanceof Version found
          ? found.digest()
          : 0;
    }
    return fitting.isEmpty() ? 0 : fitting.getFirst().digest();
  }

  /** It has no nonce if the last stored block is whole, which appending leaves as it is. */
  private Tail tailOf(Descriptor backing, long storedSize, ByteBuffer plain) throws IOException {
    long size = geometry.size(storedSize);
    ByteBuffer start =
        backing.readAt(geometry.offsetOfBlock(size / geometry.block), Delta.NONCE, Buffers.old());
    byte[] nonce = new byte[start.limit()];
    start.get(nonce);
    return new Tail(size, HexFormat.of().formatHex(nonce), Tail.hash(tailHash.get(), plain));
  }

  private ByteBuffer header(Descriptor file) throws IOException {
    ByteBuffer header = file.readAt(0, geometry.header, Buffers.old());
    return ByteBuffer.allocate(header.limit()).put(header).flip();
  }
}
