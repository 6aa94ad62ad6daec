package coffer.core.current;

import coffer.core.current.Spare.Stamp;
import coffer.core.integrity.JournalObserver;
import coffer.core.nodes.Inode;
import coffer.core.nodes.NodeTable;
import coffer.core.store.Directory;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.HistoryFolder;
import coffer.core.store.Storage;
import coffer.core.view.CopyNames;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.History;
import coffer.fs.Kind;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Place;
import coffer.posix.Stat;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Holds one name's spare against its stored file. It needs a transaction of the store's. */
final class Refresher {
  /** How a look has ended. */
  enum Outcome {
    DONE,
    /** The file is in use, or too large to copy now. */
    LATER
  }

  private static final int MOST_COPIES = 20_000;
  private static final long COARSE_MICROS = 2_000_000;

  /** How many more bytes may be copied now. */
  long allowance;

  /** Whether what is too large for that may wait, rather than be linked. */
  boolean patient;

  private final Storage storage;
  private final View view;
  private final NodeTable nodes;
  private final @Nullable JournalObserver observer;
  private final SpareStore store;
  private final SpareFiles files;
  private final SpareKeeper keeper;
  private final Predicate<Spot> isChanging;

  /** {@code isChanging} tells of this device's changes that the store has yet to follow. */
  Refresher(
      Storage storage,
      View view,
      NodeTable nodes,
      @Nullable JournalObserver observer,
      SpareStore store,
      SpareKeeper keeper,
      Predicate<Spot> isChanging) {
    this.storage = storage;
    this.view = view;
    this.nodes = nodes;
    this.observer = observer;
    this.store = store;
    this.keeper = keeper;
    this.isChanging = isChanging;
    files = new SpareFiles(storage, store);
  }

  /**
   * @param saved when this device last changed what is there, if it has since the last look; or
   *     zero
   * @param thorough whether to read all of a file that looks unchanged
   */
  Outcome refresh(Spot spot, long saved, boolean thorough) throws IOException {
    Existing live = find(spot);
    if (isChanging.test(spot)
        || (live != null && nodes.at(live.entry()) instanceof Inode node && node.isOpenToWrite())) {
      return Outcome.LATER;
    }
    Spare spare = store.get(spot);
    if (spare != null && store.file(spare).statIfExists() == null) {
      store.put(spot, spare, null);
      spare = null;
    }
    if (spare != null && !spare.outdated()) {
      if (live != null && isSame(spare, live, saved != 0, thorough)) {
        return follow(spot, spare, live, saved);
      }
      displace(spot, spare, live == null);
      spare = null;
    }
    if (live != null && isCurrent(live, saved)) {
      return adopt(spot, spare, live, saved);
    }
    if (spare != null) {
      store.remove(spot, spare);
    }
    return Outcome.DONE;
  }

  /** Whether an entry's record is ahead of what is stored. */
  boolean isLate(Spot spot) throws IOException {
    if (observer == null) {
      return false;
    }
    Existing live = find(spot);
    Key key = keyOf(spot);
    return live == null
        ? observer.journal.heads(key).stream()
            .anyMatch(
                head ->
                    head.version() instanceof Version version && version.directoryId().isEmpty())
        : !(observer.comparison.scanDespiteMode(live.entry()) instanceof Version found
            && observer.journal.judge(key, found) == Verdict.CURRENT);
  }

  /** Makes it an old version, unless another device has only renamed it. */
  void displace(Spot spot, Spare spare, boolean deleted) throws IOException {
    Place file = store.file(spare);
    if (file.statIfExists() instanceof Stat stat
        && stat.size() == spare.stored().size()
        && files.markOf(file) == spare.mark()) {
      Version version = observer == null ? null : observer.comparison.scan(file, spare.kind());
      if (version == null || !hasMoved(keyOf(spot), version)) {
        keeper.displaced(spot, spare, file, version, deleted);
      }
    }
    store.remove(spot, spare);
  }

  /** Until the copies take no more than this. Each gives way to a link. */
  void shrinkTo(long bytes, int count) throws IOException {
    while (store.bytes() > bytes || store.copies() > count) {
      Spot spot = Iterables.getFirst(store.oldestCopy(), null);
      if (spot == null || !(store.get(spot) instanceof Spare spare)) {
        return;
      }
      Existing live = find(spot);
      if (spare.outdated() || isChanging.test(spot)) {
        store.remove(spot, spare);
      } else if (live == null || !isSame(spare, live, false, false)) {
        displace(spot, spare, live == null);
      } else {
        store.remove(spot, spare);
        var _ = link(spot, live, spare.saved());
      }
    }
  }

  private boolean hasMoved(Key from, Version version) {
    Journal journal = Objects.requireNonNull(observer).journal;
    Predicate<Key> has =
        key -> journal.heads(key).stream().anyMatch(head -> version.equals(head.version()));
    return !has.test(from) && journal.holders(version.fileId()).stream().anyMatch(has);
  }

  private boolean isSame(Spare spare, Existing live, boolean isOwn, boolean thorough)
      throws IOException {
    Stamp now = Stamp.of(live.payload());
    if (spare.isLink() && now.inode() == spare.stored().inode()) {
      return true; // Whatever has been written over it, the link has too.
    }
    if (now.equals(spare.stored()) || (isOwn && now.isNear(spare.stored()))) {
      return !thorough || files.isWhole(live.entry());
    }
    return files.areAlike(store.file(spare), live.entry().payload());
  }

  private Outcome follow(Spot spot, Spare spare, Existing live, long saved) throws IOException {
    Stamp now = Stamp.of(live.payload());
    if (spare.isLink() && !now.isNear(spare.stored())) {
      store.remove(spot, spare);
      var _ = link(spot, live, spare.saved());
    } else if (saved != 0 || !now.equals(spare.stored())) {
      store.put(
          spot,
          spare,
          describe(spare.copy(), spare.mark(), live.entry(), live.payload(), spare.saved()));
    }
    return Outcome.DONE;
  }

  /** Without a journal, only what this device has saved is known to be no rollback. */
  private boolean isCurrent(Existing live, long saved) throws IOException {
    long changed = History.micros(live.payload().changed());
    if (observer == null || live.entry().isMarked()) {
      return saved != 0 && changed <= saved + COARSE_MICROS;
    }
    if (saved != 0 && changed <= saved) {
      return true;
    }
    return observer.comparison.keyOf(live.entry()) instanceof Key key
        && observer.comparison.scanDespiteMode(live.entry()) instanceof Version found
        && Set.of(Verdict.CURRENT, Verdict.PENDING).contains(observer.journal.judge(key, found));
  }

  /**
   * A link does not outlast a client that writes in place, so this device's own saves are copied.
   */
  private Outcome adopt(Spot spot, @Nullable Spare old, Existing live, long saved)
      throws IOException {
    long size = HistoryFolder.cost(live.payload().size());
    boolean fits = size <= keeper.budget() / 2 && keeper.hasRoom(size);
    if (saved != 0 && fits && size > allowance && patient) {
      return Outcome.LATER;
    }
    boolean copies = saved != 0 && fits && size <= allowance;
    if (old != null && !copies) {
      store.remove(spot, old);
    }
    if (!copies && (link(spot, live, saved) || !fits || size > allowance)) {
      return Outcome.DONE;
    }
    Place payload = live.entry().payload();
    long mark = files.markOf(payload);
    long number = files.copy(payload, mark, copies ? old : null);
    allowance -= size;
    if (old != null && copies) {
      store.remove(spot, old);
    }
    if (!(payload.statIfExists() instanceof Stat after && after.isSameVersion(live.payload()))) {
      store.copy(number).unlink();
      return Outcome.LATER;
    }
    store.put(spot, null, describe(number, mark, live.entry(), after, saved));
    shrinkTo(keeper.budget(), MOST_COPIES);
    return Outcome.DONE;
  }

  private boolean link(Spot spot, Existing live, long saved) throws IOException {
    Entry entry = live.entry();
    if (!files.link(entry.payload(), live.payload())) {
      return false;
    }
    Place link = store.link(live.payload().inode());
    Stat stat = link.stat();
    if (stat.inode() != live.payload().inode()) { // It has just been replaced.
      link.unlink();
      return true;
    }
    keeper.touched(entry);
    store.put(spot, null, describe(0, files.markOf(link), entry, stat, saved));
    return true;
  }

  private Spare describe(long copy, long mark, Entry entry, Stat stored, long saved) {
    return new Spare(
        copy,
        entry.kind(),
        mark,
        Stamp.of(stored),
        stored.permissions(),
        stored.modified(),
        saved,
        false);
  }

  private Key keyOf(Spot spot) {
    return new Key(
        spot.directory(),
        view.names.encrypt(view.directories.withId(spot.directory()), spot.name()).encrypted());
  }

  /** Null for a directory too. */
  private @Nullable Existing find(Spot spot) throws IOException {
    Directory directory = view.directories.withId(spot.directory());
    view.lock.shared().lock();
    try {
      Existing found =
          CopyNames.isDerived(spot.name())
              ? view.find(directory, spot.name())
              : view.entries.find(directory, spot.name());
      if (found == null) {
        storage.folders.requirePresent();
      }
      return found == null || found.entry().kind() == Kind.DIRECTORY || !found.payload().isRegular()
          ? null
          : found;
    } catch (DamageException _) {
      storage.folders.requirePresent();
      return null;
    } finally {
      view.lock.shared().unlock();
    }
  }
}
