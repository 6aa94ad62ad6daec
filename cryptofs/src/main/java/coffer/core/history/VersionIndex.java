package coffer.core.history;

import coffer.core.history.Event.Form;
import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Kept;
import coffer.core.history.Logged.Position;
import coffer.fs.History.Cause;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The versions that the store holds, and what they cost. A chain is the versions of one base, from
 * the first that holds only some blocks.
 */
final class VersionIndex {
  /**
   * One version's row.
   *
   * @param chain a hash of its base, or zero if it is in no chain
   * @param life for how long it had been current; -1 until that is looked up
   */
  record Stored(long time, Position at, long cost, long chain, boolean restored, long life) {
    String file() {
      return HistoryStore.name(time);
    }
  }

  /** Returns whether to go on. */
  interface Visitor {
    boolean visit(Stored version) throws IOException;
  }

  // The numbers that its kinds of row begin with.
  private static final long VERSIONS = 1; // A time: the rest of a Stored.
  private static final long CHAINS = 2; // A chain and a position: the time, and whether partial.
  private static final long GROWING = 3; // The time of a version whose cost is not final.
  private static final long BYTES = 4;

  /** What the bases cost when they were last counted. */
  static final long BASE_BYTES = 5;

  /** When the store was last swept; zero if a gap in the log has come since. */
  static final long SWEPT = 6;

  private static final int LARGEST_PAGE = 512;

  private final HistoryIndex index;
  private final Rows rows;
  private final HistoryStore store;

  VersionIndex(HistoryIndex index, HistoryStore store) {
    this.index = index;
    this.rows = index.rows;
    this.store = store;
  }

  long bytes() throws IOException {
    return number(BYTES);
  }

  long number(long which) throws IOException {
    return index.ask(() -> rows.number(which));
  }

  void set(long which, long number) throws IOException {
    index.change(() -> rows.add(which, number - rows.number(which)));
  }

  @Nullable Stored find(long time) throws IOException {
    return index
        .ask(() -> Optional.ofNullable(rows.get(VERSIONS, time)).map(row -> of(time, row)))
        .orElse(null);
  }

  /** By time. The index is free while the visitor runs. */
  void each(boolean newestFirst, Visitor visitor) throws IOException {
    long from = newestFirst ? -1 : 0;
    for (int size = 1; ; size = Math.min(8 * size, LARGEST_PAGE)) {
      List<Stored> page = page(from, newestFirst, size);
      for (Stored version : page) {
        if (!visitor.visit(version)) {
          return;
        }
      }
      if (page.size() < size) {
        return;
      }
      from = page.getLast().time + (newestFirst ? 0 : 1);
    }
  }

  Kept event(Stored version) throws IOException {
    if (index.log.at(version.at) instanceof Kept kept) {
      return kept;
    }
    throw new IOException(Messages.get("history.logDamaged"));
  }

  /** The time of the oldest, if there is one. */
  long earliest() throws IOException {
    List<Stored> first = page(0, false, 1);
    return first.isEmpty() ? Long.MAX_VALUE : first.getFirst().time;
  }

  /** The next version of a base that has a chain, even if its event has yet to be written. */
  @Nullable Logged after(String base, Position at) throws IOException {
    long[] start = {CHAINS, chain(base)[1], at.file(), at.frame(), at.event() + 1};
    if (first(start, false, _ -> true) instanceof Stored next) {
      return new Logged(next.at, event(next));
    }
    return index.log.waiting().stream()
        .filter(logged -> logged.at().compareTo(at) > 0)
        .filter(logged -> logged.event() instanceof Kept kept && kept.base().equals(base))
        .findFirst()
        .orElse(null);
  }

  /** The version just before it in its chain, or just after. */
  @Nullable Stored neighbour(Stored version, boolean before) throws IOException {
    Position at = version.at;
    long[] start = {CHAINS, version.chain, at.file(), at.frame(), at.event() + (before ? 0 : 1)};
    return first(start, before, _ -> true);
  }

  /** Whether any version takes blocks from a base. */
  boolean needs(String base) throws IOException {
    return first(chain(base), false, value -> value[1] == 1) != null;
  }

  /** Brings a row in line with its file, and returns the cost. One that is gone loses its row. */
  long measure(Stored version) throws IOException {
    Stat stat = place(version.time).statIfExists();
    long cost = stat == null ? 0 : HistoryStore.cost(stat.size());
    if (stat == null || cost != version.cost) {
      index.change(
          () -> {
            if (find(version.time) instanceof Stored was) {
              rows.add(BYTES, cost - was.cost);
              put(new Stored(was.time, was.at, cost, was.chain, was.restored, was.life));
              if (stat == null) {
                remove(was);
              }
            }
          });
    }
    return cost;
  }

  /** For how long it had been current, as far as the log tells. */
  long life(Stored version) throws IOException {
    if (version.life >= 0) {
      return version.life;
    }
    long life =
        switch (index.log.origin(event(version).at(), version.at)) {
          case Event.Made made -> Math.max(0, version.time - made.time());
          case Kept kept when kept.cause() == Cause.CHANGED ->
              Math.max(0, version.time - kept.time());
          case null, default -> Long.MAX_VALUE;
        };
    index.change(
        () -> {
          if (find(version.time) instanceof Stored was) {
            put(new Stored(was.time, was.at, was.cost, was.chain, was.restored, life));
          }
        });
    return life;
  }

  /** Needs the index's monitor. */
  void take(Logged logged) throws IOException {
    if (logged.event() instanceof Gap) {
      rows.remove(SWEPT);
    } else if (logged.event() instanceof Kept kept) {
      boolean growing = store.isHeld(kept.file()); // First, so that the size is final if not.
      Stat stat = place(kept.time()).statIfExists();
      if (stat != null || growing) {
        add(kept, logged.at(), stat == null ? 0 : HistoryStore.cost(stat.size()));
      }
      if (growing) {
        rows.put(new long[] {GROWING, kept.time()});
      }
    }
  }

  /** Needs the index's monitor. */
  void measureGrowing() throws IOException {
    rows.each(
        (key, _) -> {
          boolean growing = store.isHeld(HistoryStore.name(key[1]));
          if (find(key[1]) instanceof Stored version) {
            measure(version);
          }
          if (!growing) {
            rows.remove(key);
          }
          return true;
        },
        GROWING);
  }

  private void add(Kept kept, Position at, long cost) throws IOException {
    long[] chain = chain(kept.base());
    boolean partial = kept.form() == Form.BLOCKS;
    boolean chained = partial || first(chain, false, _ -> true) != null;
    Stored version =
        new Stored(
            kept.time(), at, cost, chained ? chain[1] : 0, kept.cause() == Cause.RESTORED, -1);
    put(version);
    rows.add(BYTES, cost);
    if (chained) {
      rows.put(link(version), version.time, partial ? 1 : 0);
    }
  }

  private void put(Stored version) {
    rows.put(
        new long[] {VERSIONS, version.time},
        version.at.file(),
        version.at.frame(),
        version.at.event(),
        version.cost,
        version.chain,
        version.restored ? 1 : 0,
        version.life + 1);
  }

  /** A file that is being copied in the background may have yet to appear. */
  private void remove(Stored version) throws IOException {
    if (!store.isHeld(version.file()) && place(version.time).statIfExists() == null) {
      rows.remove(VERSIONS, version.time);
      if (version.chain != 0) {
        rows.remove(link(version));
      }
    }
  }

  private List<Stored> page(long from, boolean backwards, int size) throws IOException {
    return index.ask(
        () -> {
          List<Stored> page = new ArrayList<>();
          rows.scan(
              new long[] {VERSIONS, from},
              1,
              backwards,
              (key, value) -> page.add(of(key[1], value)) && page.size() < size);
          return page;
        });
  }

  private @Nullable Stored first(long[] start, boolean backwards, Predicate<long[]> fits)
      throws IOException {
    List<Long> times =
        index.ask(
            () -> {
              List<Long> found = new ArrayList<>();
              rows.scan(
                  start, 2, backwards, (_, value) -> !(fits.test(value) && found.add(value[0])));
              return found;
            });
    return times.isEmpty() ? null : find(times.getFirst());
  }

  private long[] chain(String base) {
    return new long[] {CHAINS, index.wideHash(base) | 1};
  }

  private Place place(long time) throws IOException {
    return store.place(HistoryStore.VERSIONS, HistoryStore.name(time));
  }

  private static long[] link(Stored version) {
    Position at = version.at;
    return new long[] {CHAINS, version.chain, at.file(), at.frame(), at.event()};
  }

  private static Stored of(long time, long[] row) {
    return new Stored(time, Position.of(row, 0), row[3], row[4], row[5] == 1, row[6] - 1);
  }
}
