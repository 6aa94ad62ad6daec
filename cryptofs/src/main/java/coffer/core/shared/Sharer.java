package coffer.core.shared;

import coffer.core.records.Life;
import coffer.core.shared.Blocks.Span;
import coffer.core.shared.FileFates.Fate;
import coffer.core.shared.LocalVersions.Local;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.RecentCache;
import coffer.core.view.Spot;
import coffer.fs.SharedHistory.Notice;
import coffer.index.DamagedIndex;
import coffer.index.ReopenedIndex;
import coffer.journal.Key;
import coffer.journal.Statement;
import coffer.journal.Version;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Copies into pieces the blocks of this device's versions that the vault does not have. */
final class Sharer {
  private interface Taker {
    void take(Blocks of, long index, long mark) throws IOException;
  }

  /** How long another device has to share what it replaced, before this one does. */
  private static final long GRACE = TimeUnit.MINUTES.toMicros(15);

  private static final int FILES_KEPT = 256;

  private final SharedStore store;
  private final SharedNotes notes;
  private final ReopenedIndex tables;
  private final PieceWriter ordinary;
  private final PieceWriter pinned;
  private final List<Snapshot> snapshots;
  private final Map<Long, Long> purgedUntil = new HashMap<>(); // By file; zero stands for all.
  private final Map<Long, Long> purgedUntilHere = new HashMap<>();
  private final Map<Long, Long> waiting = new HashMap<>();
  private final List<Long> passing = new ArrayList<>();
  private final FileFates fates;
  private final long now;
  private final boolean locking;
  private long room;
  // Until the next piece, so that a file with many versions has its parts read once.
  private RecentCache<Long, Marks> shared = new RecentCache<>(FILES_KEPT);

  Sharer(SharedStore store, long now, boolean locking) {
    this.store = store;
    this.now = now;
    this.locking = locking;
    notes = store.notes;
    tables = store.pieces.tables;
    snapshots = store.statements.keptByAll();
    fates = new FileFates(store.index, snapshots);
    ordinary = new PieceWriter(store.storage, store.folder, this::wrote);
    pinned =
        new PieceWriter(
            store.storage,
            store.folder,
            name -> {
              wrote(name);
              store.pieces.set(name, "pin", store.retention.pinOf(name, snapshots));
            });
    for (var seen : store.statements.purges().entrySet()) {
      Statement.Purge purge = seen.getKey();
      for (long file : purge.fileIds().isEmpty() ? List.of(0L) : purge.fileIds()) {
        purgedUntil.merge(file, purge.time(), Math::max);
        purgedUntilHere.merge(file, seen.getValue(), Math::max);
      }
    }
  }

  /** {@code recorded} is the time up to which every change made here is in a segment. */
  void run(long recorded) throws IOException {
    List<Long> times =
        new ArrayList<>(
            tables.query(
                "SELECT time FROM waiting WHERE due <= ?",
                row -> row.number(0),
                locking ? Long.MAX_VALUE : now));
    List<Long> waited = List.copyOf(times);
    times.addAll(store.local.between(notes.sharedUpTo, recorded));
    if (!times.isEmpty()) {
      room = store.retention.room(now);
      try {
        for (long time : times) {
          if (store.local.at(time) instanceof Local version) {
            share(version);
          }
        }
        pinned.flush();
        ordinary.flush();
      } catch (DamagedIndex e) {
        throw e;
      } catch (IOException e) {
        notes.trouble = new Notice(now, Messages.get("shared.notAllShared", e.getMessage()));
        if (!snapshots.isEmpty()) {
          return; // They stay on this device until it works.
        }
      }
      tables.transaction(
          () -> {
            for (long time : waited) {
              tables.update("DELETE FROM waiting WHERE time = ?", time);
            }
            for (var later : waiting.entrySet()) {
              tables.update("REPLACE INTO waiting VALUES (?, ?)", later.getKey(), later.getValue());
            }
          });
      store.local.drop(passing);
      notes.sharedUpTo = Math.max(notes.sharedUpTo, recorded);
    }
  }

  private void share(Local version) throws IOException {
    if (version.growing()) {
      waiting.put(version.time(), 0L);
      return;
    }
    if (version.passing()) {
      passing.add(version.time());
    }
    Fate fate = fates.of(version.fileId());
    boolean whole = isWanted(version, fate);
    if (whole && version.outside() && !locking && now - version.time() < GRACE) {
      waiting.put(version.time(), version.time() + GRACE);
      whole = false;
    }
    if (whole || !fate.held.isEmpty()) {
      copy(version, fate.current, fate.held, whole);
    }
  }

  private boolean isWanted(Local version, Fate fate) {
    // Another device's change is dated by its clock, as its purge is.
    Map<Long, Long> until = version.outside() ? purgedUntil : purgedUntilHere;
    long purged = Math.max(until.getOrDefault(0L, 0L), until.getOrDefault(version.fileId(), 0L));
    // This device may have found it replaced only after the purge.
    long replaced =
        version.outside() && fate.lastEnd != Long.MIN_VALUE ? fate.lastEnd : version.time();
    return notes.setting.on()
        && !version.passing()
        && replaced
            > Math.max(
                Math.max(notes.sharingSince, purged), now - notes.setting.days() * Statements.DAY)
        && fate.lasted;
  }

  private void copy(Local version, List<Life> current, List<Version> held, boolean wanted)
      throws IOException {
    long file = version.fileId();
    Marks had = new Marks(inPieces(file));
    List<Key> own =
        !current.isEmpty() && version.left() instanceof Spot left
            ? store.now().keysOf(left.directory(), left.name())
            : List.of();
    for (Life life : current) {
      if (version.outside() || (!own.isEmpty() && !own.contains(life.start().key()))) {
        had.add(life.version());
      }
    }
    List<Blocks> sources = new ArrayList<>(version.blocks());
    sources.addAll(current.isEmpty() ? version.base() : List.of());
    boolean whole = wanted && fits(file, sources, had, held);
    if (wanted && !whole) {
      notes.trouble = new Notice(now, Messages.get("shared.quotaFull"));
    }
    eachNew(
        file,
        sources,
        had,
        (of, index, mark) -> {
          if (isHeld(held, index, mark)) {
            pinned.add(file, version.kind(), version.time(), of, index, mark);
          } else if (whole) {
            room -= sizeOf(of, index);
            ordinary.add(file, version.kind(), version.time(), of, index, mark);
          }
        });
    if (version.tail() instanceof Tail tail && !had.has(tail)) {
      if (held.stream().anyMatch(tail::isOf)) {
        pinned.add(file, version.time(), tail);
      } else if (whole) {
        ordinary.add(file, version.time(), tail);
      }
    }
  }

  private Marks inPieces(long file) throws IOException {
    if (!(shared.get(file) instanceof Marks marks)) {
      Marks read = new Marks(store.pieces.partsOf(file));
      shared.put(file, read);
      return read;
    }
    return marks;
  }

  private void wrote(String piece) throws IOException {
    store.pieces.take(piece, now);
    store.retention.written.add(piece);
    shared = new RecentCache<>(FILES_KEPT);
  }

  /** It reads the blocks' marks only if there is no room for every one of them. */
  private boolean fits(long file, List<Blocks> sources, Marks had, List<Version> held)
      throws IOException {
    if (sources.stream().mapToLong(Blocks::length).sum() <= room) {
      return true;
    }
    long[] size = {0};
    eachNew(
        file,
        sources,
        had,
        (of, index, mark) -> size[0] += isHeld(held, index, mark) ? 0 : sizeOf(of, index));
    return size[0] <= room;
  }

  private void eachNew(long file, List<Blocks> sources, Marks had, Taker taker) throws IOException {
    try (BlockOpener opener = new BlockOpener(store.storage)) {
      for (Blocks source : sources) {
        for (Span span : source.spans().values()) {
          for (long index = span.first(); index < span.first() + span.count(); index++) {
            long mark =
                opener.markOf(
                    Objects.requireNonNull(source.find(store.storage.geometry, index, 0)));
            if (mark != 0
                && !had.has(index, mark)
                && !ordinary.has(file, index, mark)
                && !pinned.has(file, index, mark)) {
              taker.take(source, index, mark);
            }
          }
        }
      }
    }
  }

  private int sizeOf(Blocks of, long index) {
    return Objects.requireNonNull(of.find(store.storage.geometry, index, 0)).size();
  }

  /** A last block may be kept only as the start of a later form of it. */
  private static boolean isHeld(List<Version> held, long index, long mark) {
    for (Version version : held) {
      if (version.has(index, mark)
          || (index == version.size() / Version.BLOCK && version.size() % Version.BLOCK > 0)) {
        return true;
      }
    }
    return false;
  }
}
