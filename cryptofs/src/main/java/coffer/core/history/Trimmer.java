package coffer.core.history;

import coffer.core.content.Geometry;
import coffer.core.history.Event.Form;
import coffer.core.history.Event.Kept;
import coffer.core.history.Event.Made;
import coffer.core.history.Event.Moved;
import coffer.core.history.HistoryStore.Settings;
import coffer.core.view.Spot;
import coffer.fs.History.Cause;
import coffer.fs.History.Quota;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * Keeps the history within its quota. Its monitor is held by whoever reads or drops versions, and
 * is taken before every lock of the file system. Recording never takes it.
 */
final class Trimmer {
  /** What the smallest file takes on a disk. */
  static final long LEAST_COST = 4096;

  private static final long HOUR = TimeUnit.HOURS.toMicros(1);
  private static final long DAY = 24 * HOUR;
  private static final long RECENT = 3 * DAY;

  private final HistoryStore store;
  private final EventLog log;
  private final EventLog notes;
  private final Geometry geometry;
  private volatile Settings settings = new Settings(new Quota(false, 0, 0), 0);
  // How much more may be kept, and until when, before it is time to look again.
  private final AtomicLong allowance = new AtomicLong();
  private volatile long nextLook;
  private volatile boolean active;

  Trimmer(HistoryStore store, EventLog log, EventLog notes, Geometry geometry) {
    this.notes = notes;
    this.store = store;
    this.log = log;
    this.geometry = geometry;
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

  /** A base counts once the vault has let go of it. */
  long usedBytes() throws IOException {
    return usedBy(HistoryStore.LOG) + usedBy(HistoryStore.VERSIONS) + usedBy(HistoryStore.BASES);
  }

  boolean trim() throws IOException {
    return trim(_ -> false, log.now());
  }

  /** Drops the unwanted versions too. Returns whether the quota has cost a recent one. */
  synchronized boolean trim(Predicate<Kept> unwanted, long now) throws IOException {
    Quota quota = settings.quota();
    nextLook = System.currentTimeMillis() + TimeUnit.HOURS.toMillis(1);
    allowance.set(0);
    store.beginTrim();
    long oldest = now - quota.days() * DAY;
    long forgotten = log.dropBefore(oldest);
    Stock stock = new Stock();
    List<Kept> expired = new ArrayList<>();
    List<Kept> candidates = new ArrayList<>();
    // Neither a flood of events nor what is written meanwhile may cost the versions found here.
    long used = Math.min(usedBy(HistoryStore.LOG), quota.bytes() / 10);
    for (Kept version : stock.versions.values()) {
      if (version.time() < oldest || unwanted.test(version)) {
        expired.add(version);
      } else if (version.cause() != Cause.RESTORED || version.time() <= now - DAY) {
        // The others are exempt, so that a restore can be undone and pushes nothing out.
        candidates.add(version);
      }
    }
    stock.drop(expired);
    for (Kept version : candidates) {
      used += cost(stock.place(version));
    }
    used += usedBy(HistoryStore.BASES);
    long target = used > quota.bytes() ? quota.bytes() - quota.bytes() / 10 : used;
    boolean costRecent = false;
    candidates.sort(stock.leastPreciousFirst(now));
    for (int next = 0; used > target && next < candidates.size(); ) {
      List<Kept> batch = stock.needed(candidates.subList(next, candidates.size()), used - target);
      used -= stock.drop(batch);
      costRecent |= batch.stream().anyMatch(version -> version.time() > now - RECENT);
      next += batch.size();
    }
    allowance.addAndGet(Math.max(quota.bytes() - used, quota.bytes() / 20));
    if (forgotten > settings.since()) {
      set(quota, forgotten);
    }
    // Dropping a link moves a file's change time, which only its older note can explain.
    var _ = notes.dropBefore(settings.since() - (quota.days() + 2) * DAY);
    store.endTrim();
    return costRecent;
  }

  /** Forgets everything, names included, but for the versions that are being written. */
  synchronized void purge() throws IOException {
    store.beginTrim();
    log.clear();
    notes.clear();
    trim();
    set(settings.quota(), log.now());
  }

  private long usedBy(String folder) throws IOException {
    long used = 0;
    for (Place place : store.list(folder)) {
      used += cost(place);
    }
    return used;
  }

  private static long cost(Place place) throws IOException {
    Stat stat = place.statIfExists();
    return stat == null || (stat.links() > 1 && place.parent().name().equals(HistoryStore.BASES))
        ? 0
        : Math.ceilDiv(stat.size(), LEAST_COST) * LEAST_COST;
  }

  /** The versions in the store. Making it drops whatever the log does not name. */
  private final class Stock {
    final Map<String, Kept> versions = new TreeMap<>();

    private final Set<Kept> shortLived = new HashSet<>();
    private final Map<String, NavigableMap<Integer, Kept>> chains = new HashMap<>(); // By base.
    private final Map<Kept, Integer> order = new HashMap<>();

    Stock() throws IOException {
      Set<String> present = new HashSet<>();
      store.list(HistoryStore.VERSIONS).forEach(place -> present.add(place.name()));
      Map<Spot, Long> written = new HashMap<>();
      if (!present.isEmpty()) {
        log.read(event -> take(event, written, present));
      }
      for (String name : present) {
        if (!versions.containsKey(name)) {
          store.drop(store.place(HistoryStore.VERSIONS, name));
        }
      }
      for (Place base : store.list(HistoryStore.BASES)) {
        dropIfUnused(base.name());
      }
    }

    /**
     * Old versions go first, oldest first. Recent ones go newest first, so that no flood of writes
     * pushes out what came before it; but among those, any that were current only briefly go before
     * the rest, so that no flood keeps out what comes after it either.
     */
    Comparator<Kept> leastPreciousFirst(long now) {
      return Comparator.<Kept>comparingInt(
              version -> version.time() <= now - RECENT ? 0 : shortLived.contains(version) ? 1 : 2)
          .thenComparingLong(
              version -> version.time() <= now - RECENT ? version.time() : -version.time());
    }

    Place place(Kept version) throws IOException {
      return store.place(HistoryStore.VERSIONS, version.file());
    }

    /** The first of these, as many as it takes at the least to free so many bytes. */
    List<Kept> needed(List<Kept> candidates, long bytes) throws IOException {
      Set<String> bases = new HashSet<>();
      int count = 0;
      for (long most = 0; most < bytes && count < candidates.size(); count++) {
        Kept version = candidates.get(count);
        most += cost(place(version));
        most +=
            bases.add(version.base()) ? cost(store.place(HistoryStore.BASES, version.base())) : 0;
      }
      return candidates.subList(0, count);
    }

    /**
     * Returns the bytes that this has freed. Oldest first, so that a run of versions has one heir
     * and waits for the disk once: a wait for each would fall behind a program that keeps writing.
     */
    long drop(List<Kept> doomed) throws IOException {
      long freed = 0;
      List<Kept> leaving = new ArrayList<>();
      Set<Kept> heirs = new HashSet<>();
      try {
        for (Kept version :
            doomed.stream().sorted(Comparator.comparingInt(this::position)).toList()) {
          NavigableMap<Integer, Kept> chain = chain(version.base());
          Map.Entry<Integer, Kept> before = chain.lowerEntry(position(version));
          Kept heir =
              before != null && before.getValue().form() == Form.BLOCKS ? before.getValue() : null;
          freed += cost(place(version));
          if (store.isBusy(version.file()) || (heir != null && store.isBusy(heir.file()))) {
            continue; // Its turn comes next time, and no more precious one goes in its place.
          }
          if (heir != null) {
            freed += cost(place(heir));
            handOver(version, heir);
            freed -= cost(place(heir));
            heirs.add(heir);
          }
          chain.remove(position(version));
          leaving.add(version);
        }
      } finally { // If the disk has filled meanwhile, these make room.
        freed += remove(leaving, heirs);
      }
      return freed;
    }

    /**
     * Removes nothing until the heirs are durable. Returns the bytes of the bases that went too.
     */
    private long remove(List<Kept> leaving, Set<Kept> heirs) throws IOException {
      for (Kept heir : heirs) {
        try (Descriptor file = HistoryStore.open(place(heir))) {
          file.sync(false);
        }
      }
      Set<String> bases = new HashSet<>();
      for (Kept version : leaving) {
        store.drop(place(version));
        bases.add(version.base());
        if (version.form() != Form.BLOCKS
            && chain(version.base()).higherEntry(position(version)) == null) {
          store.drop(
              store.place(HistoryStore.BASES, version.base())); // The heir has every block now.
        }
      }
      long freed = 0;
      for (String base : bases) {
        freed += dropIfUnused(base);
      }
      return freed;
    }

    private int position(Kept version) {
      return Objects.requireNonNull(order.get(version));
    }

    /** The version before shares blocks with this one, and needs them itself from now on. */
    private void handOver(Kept version, Kept heir) throws IOException {
      try (Delta delta = Delta.reopen(geometry, place(heir), heir.storedSize());
          Descriptor from = HistoryStore.open(place(version))) {
        if (version.form() == Form.BLOCKS) {
          for (var block : Delta.index(geometry, place(version)).entrySet()) {
            delta.save(
                block.getKey(), from::read, block.getValue().offset(), block.getValue().size());
          }
        } else {
          var _ = delta.save(from::read, 0, geometry.blocks(version.storedSize()));
        }
      }
    }

    private long dropIfUnused(String name) throws IOException {
      Place base = store.place(HistoryStore.BASES, name);
      long cost = cost(base);
      return chain(name).values().stream().noneMatch(version -> version.form() == Form.BLOCKS)
              && store.drop(base)
          ? cost
          : 0;
    }

    private NavigableMap<Integer, Kept> chain(String base) {
      return chains.computeIfAbsent(base, _ -> new TreeMap<>());
    }

    private void take(Event event, Map<Spot, Long> written, Set<String> present) {
      switch (event) {
        case Made made -> written.put(made.at(), made.time());
        case Event.FolderRemoved removed -> written.remove(removed.at());
        case Moved moved -> {
          Long time = written.remove(moved.from());
          written.compute(moved.to(), (_, _) -> time);
        }
        case Kept kept -> {
          Long since = written.remove(kept.at());
          if (kept.cause() == Cause.CHANGED) {
            written.put(kept.at(), kept.time());
          }
          if (present.contains(kept.file())) {
            versions.put(kept.file(), kept);
            order.put(kept, order.size());
            chain(kept.base()).put(order.size() - 1, kept);
            if (since != null && kept.time() - since < HOUR) {
              shortLived.add(kept);
            }
          }
        }
        default -> {}
      }
    }
  }
}
