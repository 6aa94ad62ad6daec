package coffer.core.current;

import coffer.core.content.Step;
import coffer.core.current.Refresher.Outcome;
import coffer.core.integrity.JournalObserver;
import coffer.core.nodes.NodeTable;
import coffer.core.store.EntryName;
import coffer.core.store.StateFolder;
import coffer.core.store.Storage;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.index.DamagedIndex;
import coffer.journal.Key;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a spare of each stored file. Requests only note what they change, on any thread. All else
 * is for one thread at a time, which follows those notes later.
 */
public final class Spares implements Closeable {
  /** How much time there is. */
  public enum Pace {
    /** Nothing is being written. */
    IDLE,
    /** Something is, so large files wait. */
    BUSY,
    /** Too many changes wait for any to be copied. */
    FLOOD,
    /** Nothing may wait, and someone is waiting. */
    HURRIED
  }

  private sealed interface Note {
    Spot at();

    default boolean needsSpare() {
      return this instanceof Saved || this instanceof Moved;
    }
  }

  private record Saved(Spot at, long time) implements Note {}

  private record Moving(Spot at) implements Note {}

  private record Moved(Spot from, Spot at, long time) implements Note {}

  /** {@code stays} if it is edited. A mark of zero stands for any file. */
  private record Replaced(Spot at, long mark, long size, boolean stays) implements Note {}

  private static final int MOST_NOTES = 60_000;
  private static final int MOST_ARRIVALS = 10_000;
  private static final long WHILE_BUSY = 8 << 20;
  private static final long WHEN_HURRIED = 256 << 20;
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  private final Storage storage;
  private final View view;
  private final boolean hasJournal;
  private final SpareStore store;
  private final Refresher refresher;
  private final SpareSurvey survey;
  private final SpareKeeper keeper;

  // All guarded by the first.
  private final List<Note> notes = new ArrayList<>();
  private final Set<Spot> noted = new HashSet<>();
  private final Set<Key> arrived = new HashSet<>();
  private boolean tooManyArrived;
  private boolean newSaves; // Until a run has got to each of them.

  // By when this device saved them; and by when their records came.
  private final SequencedMap<Spot, Long> unsaved = new LinkedHashMap<>();
  private final Map<Spot, Long> late = new HashMap<>();
  private boolean sweeps;
  private boolean notedAll;
  private volatile boolean unfinished = true;
  private volatile boolean locking;

  public Spares(
      Storage storage,
      View view,
      NodeTable nodes,
      @Nullable JournalObserver observer,
      StateFolder local,
      boolean writable,
      SpareKeeper keeper) {
    this.storage = storage;
    this.view = view;
    this.keeper = keeper;
    hasJournal = observer != null;
    store = new SpareStore(local, view, writable);
    refresher = new Refresher(storage, view, nodes, observer, store, keeper, this::isNoted);
    survey = new SpareSurvey(view, store);
  }

  // For any thread.

  /** A file has been made, written or given other attributes. */
  public void saved(Spot at, long time) {
    note(new Saved(at, time));
  }

  public void moving(Spot from) {
    note(new Moving(from));
  }

  public void moved(Spot from, Spot to, long time) {
    note(new Moved(from, to, time));
  }

  /** A file is about to be changed, and the history has been offered it. */
  public void changing(Spot at, long mark, long size) {
    note(new Replaced(at, mark, size, true));
  }

  /** The same for one that is about to go. Its link goes now, since that is to free its space. */
  public void leaving(Spot at, long mark, Stat stored) throws IOException {
    note(new Replaced(at, mark, stored.size(), false));
    if (stored.links() > 1) {
      store.link(stored.inode()).unlink();
    }
  }

  /** Whether one of a stored file's links is its spare. */
  public boolean hasLinkTo(Stat stored) {
    try {
      return store.link(stored.inode()).statIfExists() instanceof Stat link
          && link.isSameVersion(stored);
    } catch (IOException _) {
      return false;
    }
  }

  /** Another device's record has come. */
  public void arrived(Key key) {
    synchronized (notes) {
      tooManyArrived |= arrived.size() >= MOST_ARRIVALS;
      var _ = !tooManyArrived && arrived.add(key);
    }
  }

  public boolean isFlooded() {
    synchronized (notes) {
      return notes.size() > MOST_NOTES;
    }
  }

  /** Whether too many notes wait, or a file for its spare: nothing else protects it meanwhile. */
  public boolean isUrgent() {
    synchronized (notes) {
      return newSaves || isFlooded();
    }
  }

  public boolean hasWork() {
    synchronized (notes) {
      return unfinished || !notes.isEmpty() || !arrived.isEmpty();
    }
  }

  /** Cuts short what is only being done since there is time. */
  public void prepareToLock() {
    locking = true;
  }

  // For one thread at a time.

  /** A crash may have left files that nothing names, and changes that were never followed. */
  public void afterCrash() {
    sweeps = true;
  }

  /** Whether there is no index of spares yet. */
  public boolean isNew() {
    return !store.exists();
  }

  /** The vault has no file yet, so the notes will tell of every one, and no survey need. */
  public void startEmpty() {
    notedAll = true;
  }

  public void run(Pace pace) throws IOException {
    boolean isNew = isNew(); // The transaction makes it.
    working(
        () -> {
          if (sweeps || isNew) {
            store.sweep();
            survey.markDone(notedAll && !sweeps);
            sweeps = false;
          }
          notedAll = false;
          refresher.patient = pace == Pace.BUSY;
          refresher.allowance =
              switch (pace) {
                case IDLE -> keeper.budget();
                case BUSY -> WHILE_BUSY;
                case FLOOD -> 0;
                case HURRIED -> WHEN_HURRIED;
              };
          follow();
          // The newest first, so that they are the ones with copies if not all can be.
          for (Spot spot : List.copyOf(unsaved.sequencedKeySet().reversed())) {
            if (locking && pace != Pace.HURRIED) {
              return;
            }
            refresh(spot, false);
          }
          synchronized (notes) {
            newSaves = notes.stream().anyMatch(Note::needsSpare);
          }
          followArrivals();
          if (pace != Pace.FLOOD && hasJournal) {
            survey.goOn(spot -> refresh(spot, false));
          }
          refresher.shrinkTo(keeper.budget(), Integer.MAX_VALUE);
        });
    // Damage has it discard the index, which the next run makes anew.
    unfinished = !unsaved.isEmpty() || !late.isEmpty() || survey.isRunning() || isNew();
  }

  /** Whether it has a survey to go on with. */
  public boolean isSurveying() {
    return survey.isRunning();
  }

  /** Looks now at one name, and reads all of its file. */
  public void check(Spot spot) throws IOException {
    working(
        () -> {
          hurry();
          refresh(spot, true);
        });
  }

  /** Looks now at all of a directory's spares. */
  public void checkIn(String directory) throws IOException {
    working(
        () -> {
          hurry();
          for (Spot spot : store.in(directory)) {
            refresh(spot, false);
          }
        });
  }

  /** The file of a name's spare, if it has one. */
  public Optional<Place> fileOf(Spot spot) throws IOException {
    try {
      return store.get(spot) instanceof Spare spare
          ? Optional.of(store.file(spare))
          : Optional.empty();
    } catch (DamagedIndex _) {
      return Optional.empty(); // The next run starts afresh.
    }
  }

  /** Drops every spare. The next run makes links again. */
  public void clear() throws IOException {
    synchronized (notes) {
      notes.clear();
      noted.clear();
      arrived.clear();
      newSaves = false;
    }
    unsaved.clear();
    late.clear();
    survey.stop();
    notedAll = false;
    unfinished = false;
    if (store.exists()) {
      store.clear();
    }
  }

  @Override
  public void close() {
    store.tables.close();
  }

  private void note(Note note) {
    synchronized (notes) {
      notes.add(note);
      noted.add(note.at());
      newSaves |= note.needsSpare();
      if (note instanceof Moved moved) {
        noted.add(moved.from);
      }
    }
  }

  private boolean isNoted(Spot spot) {
    synchronized (notes) {
      return noted.contains(spot);
    }
  }

  private void working(Step work) throws IOException {
    if (!storage.folders.isPresent()) {
      return;
    }
    try {
      store.tables.transaction(work::run);
    } catch (DamagedIndex _) {
      store.clear();
      survey.stop(); // What it has been through has no spares either now.
      unfinished = true;
    } catch (IOException e) {
      store.forgetCounts();
      sweeps = true;
      throw e;
    }
  }

  private void hurry() throws IOException {
    refresher.patient = false;
    refresher.allowance = WHEN_HURRIED;
    follow();
    unfinished |= !unsaved.isEmpty();
  }

  private void follow() throws IOException {
    List<Note> taken;
    synchronized (notes) {
      taken = List.copyOf(notes);
      notes.clear();
      noted.clear();
    }
    for (Note note : taken) {
      keeper.betweenFiles();
      switch (note) {
        case Saved saved -> unsaved.putLast(saved.at, saved.time);
        case Moving _ -> {}
        case Moved moved -> move(moved);
        case Replaced replaced -> replace(replaced);
      }
    }
  }

  private void move(Moved moved) throws IOException {
    unsaved.remove(moved.from);
    unsaved.putLast(moved.at, moved.time);
    if (store.get(moved.at)
        instanceof Spare left) { // Its file had gone, or the history would have been told.
      refresher.displace(moved.at, left, false);
    }
    if (store.get(moved.from) instanceof Spare spare) {
      store.put(moved.from, spare, null);
      store.put(moved.at, null, spare);
    }
  }

  private void replace(Replaced note) throws IOException {
    if (!(store.get(note.at) instanceof Spare spare)) {
      return;
    }
    if (!spare.outdated()
        && note.mark != 0
        && (note.mark != spare.mark() || note.size != spare.stored().size())) {
      refresher.displace(note.at, spare, false); // Something else had replaced it before.
    } else if (note.stays) {
      store.put(note.at, spare, spare.asOutdated());
    } else {
      store.remove(note.at, spare);
    }
  }

  private void refresh(Spot spot, boolean thorough) throws IOException {
    keeper.betweenFiles();
    try {
      if (refresher.refresh(spot, unsaved.getOrDefault(spot, 0L), thorough) == Outcome.DONE) {
        unsaved.remove(spot);
      }
    } catch (PosixException e) {
      unsaved.remove(spot);
      e.throwUnless(
          Errno.ENOENT, Errno.ENOTDIR, Errno.EACCES); // It has just gone, or is another's.
    }
  }

  private void followArrivals() throws IOException {
    List<Key> keys;
    boolean tooMany;
    synchronized (notes) {
      keys = List.copyOf(arrived);
      tooMany = tooManyArrived;
      arrived.clear();
      tooManyArrived = false;
    }
    if (tooMany) {
      survey.markDone(false);
      survey.stop();
    }
    long now = System.nanoTime();
    for (Key key : keys) {
      if (view.names.decrypted(view.directories.withId(key.directoryId()), key.name())
          instanceof EntryName name) {
        late.put(new Spot(key.directoryId(), name.plain()), now);
      }
    }
    for (var one : List.copyOf(late.entrySet())) {
      boolean waits = now - one.getValue() < PATIENCE.toNanos() && isLate(one.getKey());
      refresh(one.getKey(), false);
      if (!waits) {
        late.remove(one.getKey());
      }
    }
  }

  private boolean isLate(Spot spot) {
    try {
      return refresher.isLate(spot);
    } catch (IOException _) {
      return true;
    }
  }
}
