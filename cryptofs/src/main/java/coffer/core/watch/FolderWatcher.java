package coffer.core.watch;

import coffer.core.integrity.JournalObserver;
import coffer.core.nodes.ChangeWatcher;
import coffer.core.nodes.FileTree;
import coffer.core.nodes.Inode;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.StoredNames;
import coffer.core.watch.Watches.Watched;
import coffer.fs.Kind;
import coffer.fs.OutsideChange;
import coffer.journal.Key;
import coffer.journal.Segments;
import coffer.posix.Place;
import coffer.posix.PosixException;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Watches the stored folders of the directories in use, and the journal. It only makes changes show
 * sooner: nothing depends on its hearing of each one.
 */
public final class FolderWatcher implements ChangeWatcher, AutoCloseable {
  /** Events that come within this are taken together. */
  private static final Duration GATHERING = Duration.ofMillis(25);

  /** How long a change of this file system's own still counts, for the tidying that follows it. */
  private static final Duration SLACK = Duration.ofMillis(100);

  private static final int RETRY_MILLIS = 250;
  private static final long PATIENCE_NANOS = Duration.ofMinutes(1).toNanos();
  private static final int MOST_WAITING = 4096;

  /** Among more changes of its own than this, it looks for no other's at the same places. */
  private static final int FEW = 32;

  /** An entry's place, or the directory's own folder. */
  private record Target(Inode directory, Place place) {}

  private record Incomplete(int events, long since) {}

  private final FileTree tree;
  private final @Nullable JournalObserver journal;
  private final BooleanSupplier isRestoring;
  private final Consumer<OutsideChange> listener;
  private final Inotify inotify = new Inotify();
  private final Watches watches;
  private final int top;
  private final Map<String, Long> ownChanges = new ConcurrentHashMap<>(); // When, by path.
  private final BlockingQueue<Key> described = new ArrayBlockingQueue<>(MOST_WAITING);
  private volatile boolean isWaiting; // For events, with all that it has read dealt with.
  private boolean closed; // Guarded by this, which is held while the tree is looked at.

  // Only its thread uses these.
  private final Map<Target, Incomplete> incomplete = new HashMap<>();
  private int records;

  /**
   * @param isRestoring whether the thread that asks is making changes that no program has asked for
   */
  public FolderWatcher(
      FileTree tree,
      @Nullable JournalObserver journal,
      BooleanSupplier isRestoring,
      Consumer<OutsideChange> listener)
      throws PosixException {
    this.tree = tree;
    this.journal = journal;
    this.isRestoring = isRestoring;
    this.listener = listener;
    // With a journal, a stored file's own mode and time say nothing.
    int attributes = journal == null ? Inotify.ATTRIBUTES : 0;
    watches = new Watches(inotify, Inotify.CAME | Inotify.GONE | Inotify.WRITTEN | attributes);
    top = inotify.add(tree.storage.vault.place().resolve("."), Inotify.CAME);
    watchRecords();
  }

  public void start() {
    if (journal != null) {
      journal.journal.onAttributes(described::offer);
    }
    tree.outside = this;
    Thread.ofPlatform().name("watch").daemon().start(this::run);
  }

  @Override
  public void using(Inode directory) {
    if (folderOf(directory) instanceof Place folder) {
      watches.add(directory, folder, false);
    }
  }

  @Override
  public void using(Inode directory, Entry entry) {
    watches.add(directory, entry.place(), true);
  }

  @Override
  public void changed(Entry entry) {
    if (watches.at(entry.directory().regular()) != null) {
      noteOwn(entry.place());
    }
  }

  @Override
  public void described(Inode node) {
    if (journal == null && node.kind() != Kind.DIRECTORY) {
      node.names().forEach(this::changed);
    } else if (journal == null
        && folderOf(node) instanceof Place folder
        && watches.at(folder) != null) {
      noteOwn(folder);
    }
  }

  public boolean isWatching(Inode directory) {
    return folderOf(directory) instanceof Place folder
        && watches.at(folder) instanceof Watched watched
        && watched.number() >= 0;
  }

  /** Returns once it will look at the tree no more. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      watches.close();
      inotify.remove(top); // That is an event, and so wakes the thread.
    }
  }

  private void noteOwn(Place place) {
    if (!isRestoring.getAsBoolean()) {
      long now = System.nanoTime();
      ownChanges.put(place.path(), now);
      // With no event, no round would follow to drop it, and it would hide another's change.
      if (isWaiting && !inotify.await(0) && isWaiting) {
        ownChanges.remove(place.path(), now);
      }
    }
  }

  private void run() {
    while (true) {
      int patience = incomplete.isEmpty() ? -1 : RETRY_MILLIS;
      isWaiting = true;
      var _ = inotify.await(ownChanges.isEmpty() ? patience : (int) SLACK.toMillis());
      isWaiting = false;
      Uninterruptibles.sleepUninterruptibly(GATHERING);
      // The events of what was done by then are all read now, however late this thread is.
      long done = System.nanoTime() - SLACK.toNanos();
      List<OutsideChange> changes;
      synchronized (this) {
        if (closed) {
          inotify.close();
          return;
        }
        changes = examine(gather());
      }
      ownChanges.values().removeIf(when -> when - done < 0);
      changes.forEach(listener);
    }
  }

  /** The events that there have been at each place. */
  private Map<Target, Integer> gather() {
    Map<Target, Integer> events = new LinkedHashMap<>();
    boolean[] recorded = {false};
    inotify.read(
        (number, mask, name) -> {
          if (number == records || (number == top && name.equals(Segments.FOLDER))) {
            recorded[0] = true;
          } else if (watches.withNumber(number) instanceof Watched watched) {
            take(watched, mask, name, events);
          }
        });
    if (recorded[0] && journal != null) {
      watchRecords();
      journal.rescan();
    }
    List<Key> keys = new ArrayList<>();
    described.drainTo(keys);
    for (Key key : keys) {
      Directory directory = tree.view.directories.withId(key.directoryId());
      if (watches.at(directory.regular()) instanceof Watched watched) {
        String name = key.name().isEmpty() ? "" : tree.view.names.storedFor(key.name());
        take(watched, Inotify.ATTRIBUTES, name, events);
      }
    }
    incomplete.forEach((target, waiting) -> events.merge(target, waiting.events, (a, b) -> a | b));
    return events;
  }

  private void take(Watched watched, int mask, String name, Map<Target, Integer> events) {
    if ((mask & Inotify.ENDED) != 0 || !tree.nodes.isHeld(watched.directory())) {
      watches.remove(watched);
    } else if (watched.isEntry()
        ? StoredNames.payloadKind(name) != null
        : name.isEmpty() || StoredNames.holdsData(name)) {
      boolean itself = watched.isEntry() || name.isEmpty();
      Place place = itself ? watched.folder() : watched.folder().resolve(name);
      events.merge(new Target(watched.directory(), place), mask, (a, b) -> a | b);
    }
  }

  private List<OutsideChange> examine(Map<Target, Integer> events) {
    boolean busy = ownChanges.size() > FEW;
    PlainChanges changes = new PlainChanges(tree);
    for (var event : events.entrySet()) {
      Target target = event.getKey();
      if (busy && ownChanges.containsKey(target.place.path())) {
        continue;
      }
      Incomplete waiting = incomplete.remove(target);
      long began = waiting == null ? System.nanoTime() : waiting.since;
      try {
        if (!tree.view.lock.sharing(() -> examine(target, event.getValue(), changes))
            && System.nanoTime() - began < PATIENCE_NANOS
            && incomplete.size() < MOST_WAITING) {
          incomplete.put(target, new Incomplete(event.getValue(), began));
        }
      } catch (IOException | UncheckedIOException _) {
        // Whoever uses it is told what is wrong.
      }
    }
    return changes.found;
  }

  private boolean examine(Target target, int events, PlainChanges changes) throws IOException {
    boolean own = false;
    for (Place payload : PlainChanges.payloadsAt(target.place)) {
      if (tree.nodes.at(payload.path()) instanceof Inode node) {
        synchronized (node) { // Whoever is closing or describing it finishes first.
          own |= ownChanges.containsKey(target.place.path());
        }
      }
    }
    synchronized (target.directory) { // And whoever is making an entry in it.
      own |= ownChanges.containsKey(target.place.path());
      if (!target.place.equals(folderOf(target.directory))) {
        return changes.examine(target.directory, target.place, events, own);
      }
      if (!own && !target.directory.isRemoved()) {
        changes.described(target.directory);
      }
      return true;
    }
  }

  private void watchRecords() {
    Place folder = tree.storage.vault.place().resolve(Segments.FOLDER);
    records = journal == null ? -2 : inotify.add(folder, Inotify.CAME | Inotify.WRITTEN);
  }

  private static @Nullable Place folderOf(Inode directory) {
    try {
      return directory.directory().regular();
    } catch (PosixException _) {
      return null;
    }
  }
}
