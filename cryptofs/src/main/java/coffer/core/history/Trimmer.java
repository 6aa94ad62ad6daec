package coffer.core.history;

import coffer.core.content.Geometry;
import coffer.core.content.Step;
import coffer.core.history.Event.Kept;
import coffer.core.history.HistoryStore.Settings;
import coffer.core.history.VersionIndex.Stored;
import coffer.core.shared.SharedStore;
import coffer.fs.History.Quota;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the history within its quota. Its monitor is held by whoever reads or drops versions, and
 * is taken before every lock of the file system. Recording never takes it.
 *
 * <p>It goes through all versions only when it is about to free a tenth of the quota, or to sweep.
 */
final class Trimmer {
  private static final long HOUR = TimeUnit.HOURS.toMicros(1);
  private static final long DAY = 24 * HOUR;
  private static final long RECENT = 3 * DAY;
  private static final int BATCH = 4096;
  private static final int FEW_BASES = 100;

  private final HistoryStore store;
  private final HistoryIndex index;
  private final VersionIndex versions;
  private final VersionRemover remover;
  private final EventLog log;
  private final EventLog notes;
  private final @Nullable SharedStore shared;
  private volatile Settings settings = new Settings(new Quota(false, 0, 0), 0);
  // How much more may be kept, and until when, before it is time to look again.
  private final AtomicLong allowance = new AtomicLong();
  private volatile long nextLook;
  private volatile boolean active;
  private volatile boolean locking;

  Trimmer(
      HistoryStore store,
      HistoryIndex index,
      EventLog log,
      EventLog notes,
      Geometry geometry,
      @Nullable SharedStore shared) {
    this.shared = shared;
    this.store = store;
    this.index = index;
    this.versions = index.versions;
    this.remover = new VersionRemover(store, versions, geometry);
    this.log = log;
    this.notes = notes;
  }

  void load() throws IOException {
    settings = store.settings();
  }

  Settings settings() {
    return settings;
  }

  boolean isOn() {
    return settings.quota().on();
  }

  synchronized void set(Quota quota, long since) throws IOException {
    Settings next = new Settings(quota, since);
    store.save(next);
    settings = next;
  }

  void grew(long bytes) {
    allowance.addAndGet(-bytes);
    active = true;
  }

  boolean isDue() {
    return active && (allowance.get() < 0 || System.currentTimeMillis() >= nextLook);
  }

  /** Cuts short what can wait for another unlock. */
  void prepareToLock() {
    locking = true;
  }

  long usedBytes() throws IOException {
    return index.log.bytes() + versions.bytes() + baseBytes(false);
  }

  /** Returns whether the quota has cost a recent version. */
  synchronized boolean trim(long now) throws IOException {
    Quota quota = settings.quota();
    nextLook = System.currentTimeMillis() + TimeUnit.HOURS.toMillis(1);
    allowance.set(0);
    long oldest = now - quota.days() * DAY;
    Batch batch = new Batch(now - RECENT);
    dropping(
        () -> {
          versions.each(false, version -> version.time() < oldest && batch.add(version));
          batch.drop();
          fit(batch, now);
          forget(oldest, now);
        });
    return batch.costRecent;
  }

  /** Once in the time that versions are kept for, and after a crash. */
  synchronized void sweepIfDue(long now) throws IOException {
    if (isOn() && !locking && Math.abs(now - versions.number(VersionIndex.SWEPT)) > days(0)) {
      sweep();
    }
  }

  /** Deletes the files that the log does not name, and counts the others again. */
  synchronized void sweep() throws IOException {
    dropping(
        () -> {
          // Only an index that has just been built is believed that a file is no version.
          if (!store.each(HistoryStore.VERSIONS, name -> !locking && isKnown(name)) && !locking) {
            index.discard();
            dropUnknown();
          }
          versions.each(false, version -> !locking && versions.measure(version) >= 0);
          dropUnusedBases();
          // What a purge had to leave, since it was being written, must not stay for long.
          long early = store.isBusyBefore(settings.since()) ? days(0) - HOUR : 0;
          versions.set(VersionIndex.SWEPT, locking ? 0 : log.now() - early);
        });
  }

  synchronized void purge(Collection<Kept> unwanted) throws IOException {
    Batch batch = new Batch(0);
    dropping(
        () -> {
          for (Kept kept : unwanted) {
            if (versions.find(kept.time()) instanceof Stored version) {
              batch.add(version);
            } else {
              store.drop(store.place(HistoryStore.VERSIONS, kept.file()));
            }
          }
          batch.drop();
        });
  }

  /** Forgets everything, names included, but for the versions that are being written. */
  synchronized void purge() throws IOException {
    store.beginTrim();
    try {
      synchronized (index) {
        index.discard();
        log.clear();
        notes.clear();
      }
      for (String folder : List.of(HistoryStore.VERSIONS, HistoryStore.BASES)) {
        store.each(
            folder,
            name -> {
              store.drop(store.place(folder, name));
              return true;
            });
      }
    } finally {
      store.endTrim();
    }
    set(settings.quota(), log.now());
  }

  private void dropping(Step step) throws IOException {
    store.beginTrim();
    try {
      index.catchUp();
      for (Logged logged : index.log.waiting()) {
        if (logged.event() instanceof Kept kept) { // The index does not know that it needs this.
          store.hold(kept.base());
          store.release(kept.base());
        }
      }
      step.run();
    } finally {
      store.endTrim();
    }
  }

  /**
   * Old versions go first, oldest first. Recent ones go newest first, so that no flood of writes
   * pushes out what came before it; but among those, any that were current only briefly go before
   * the rest, so that no flood keeps out what comes after it either.
   */
  private void fit(Batch batch, long now) throws IOException {
    long quota = settings.quota().bytes();
    // Neither a flood of events nor what is written meanwhile may cost the versions found here.
    long logged = Math.min(index.log.bytes(), quota / 10);
    long used = logged + versions.bytes() + baseBytes(!locking);
    if (used > quota) { // Nothing is dropped for a figure that may be out of date.
      dropUnusedBases();
      AtomicLong counted = new AtomicLong(logged + baseBytes(true));
      versions.each(
          false,
          version -> isExempt(version, now) || counted.addAndGet(versions.measure(version)) >= 0);
      used = counted.get();
    }
    if (used > quota) {
      long target = quota - quota / 10;
      long recent = now - RECENT;
      batch.wanted = used - target;
      versions.each(
          false,
          version -> version.time() <= recent && (isExempt(version, now) || batch.add(version)));
      for (boolean brief : List.of(true, false)) {
        versions.each(
            true,
            version ->
                batch.wanted > 0
                    && version.time() > recent
                    && (isExempt(version, now)
                        || (version.cost() == 0
                            && version.chain() != 0) // Only appending has followed it.
                        || (versions.life(version) < HOUR) != brief
                        || batch.add(version)));
      }
      batch.drop();
      used = target + batch.wanted;
    }
    allowance.addAndGet(Math.max(quota - used, quota / 20));
  }

  /** So that a restore, or another device's burst, can be undone, and pushes nothing out. */
  private boolean isExempt(Stored version, long now) {
    return (version.restored() && version.time() > now - DAY)
        || (shared != null && shared.holds.cover(version.time()));
  }

  /** Drops the old files of the logs, but none that a version in use is named in. */
  private void forget(long oldest, long now) throws IOException {
    List<LogIndex.File> old = index.log.before(Math.min(oldest, versions.earliest()), now);
    long forgotten = old.stream().mapToLong(LogIndex.File::latest).max().orElse(0);
    if (forgotten > settings.since()) {
      set(settings.quota(), forgotten);
    }
    for (LogIndex.File file : old) {
      index.log.drop(file);
    }
    // Dropping a link moves a file's change time, which only its older note can explain.
    for (LogIndex.File file : index.notes.before(settings.since() - days(2), now)) {
      index.notes.drop(file);
    }
  }

  /** The time that versions are kept for, and some days more. */
  private long days(int more) {
    return (settings.quota().days() + more) * DAY;
  }

  /** Only a look at each shows whether sync has let go of it, so many are not always counted. */
  private long baseBytes(boolean all) throws IOException {
    AtomicLong seen = new AtomicLong();
    AtomicLong bytes = new AtomicLong();
    if (store.each(
        HistoryStore.BASES,
        name -> {
          bytes.addAndGet(HistoryStore.costOfBase(store.place(HistoryStore.BASES, name)));
          return all || seen.incrementAndGet() <= FEW_BASES;
        })) {
      versions.set(VersionIndex.BASE_BYTES, bytes.get());
    }
    return versions.number(VersionIndex.BASE_BYTES);
  }

  private boolean isKnown(String name) throws IOException {
    return store.isBusy(name)
        || versions.find(HistoryStore.number(name)) != null
        || index.log.waiting().stream()
            .anyMatch(logged -> logged.event() instanceof Kept kept && kept.file().equals(name));
  }

  private void dropUnusedBases() throws IOException {
    store.each(HistoryStore.BASES, name -> !locking && remover.dropIfUnused(name) >= 0);
  }

  private void dropUnknown() throws IOException {
    store.each(
        HistoryStore.VERSIONS,
        name -> {
          if (!isKnown(name)) {
            store.drop(store.place(HistoryStore.VERSIONS, name));
          }
          return !locking;
        });
  }

  /** Gathers versions to drop: at a time, only as many as it takes at the least. */
  private final class Batch {
    long wanted = Long.MAX_VALUE / 2; // Bytes. An heir can grow by more than is freed.
    boolean costRecent;

    private final long recent; // Zero for a purge.
    private final List<Stored> doomed = new ArrayList<>();
    private final Set<Long> chains = new HashSet<>();
    private long most; // That they can free.

    Batch(long recent) {
      this.recent = recent;
    }

    /** Returns whether more are wanted. */
    boolean add(Stored listed) throws IOException {
      if (shared != null && recent > 0 && shared.awaits(listed.time())) {
        wanted -=
            listed.cost(); // Its turn comes next time, and no more precious one goes in its place.
        return wanted > 0;
      }
      // It may have become an heir since.
      Stored version =
          listed.chain() == 0
              ? listed
              : Objects.requireNonNullElse(versions.find(listed.time()), listed);
      doomed.add(version);
      most += version.cost();
      if (version.chain() != 0 && chains.add(version.chain())) {
        String base = versions.event(version).base();
        most += HistoryStore.costOfBase(store.place(HistoryStore.BASES, base));
      }
      costRecent |= version.time() > recent;
      if (most >= wanted || doomed.size() >= BATCH) {
        drop();
      }
      return wanted > 0;
    }

    void drop() throws IOException {
      wanted -= remover.drop(doomed);
      doomed.clear();
      chains.clear();
      most = 0;
    }
  }
}
