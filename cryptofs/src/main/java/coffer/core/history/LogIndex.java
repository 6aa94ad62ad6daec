package coffer.core.history;

import coffer.core.history.Event.Gap;
import coffer.core.history.Event.Moved;
import coffer.core.history.Logged.Position;
import coffer.core.view.Spot;
import coffer.fs.History;
import coffer.index.DamagedIndex;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the events of one log by name or by time. Its rows say only which frames to read, and it
 * answers as of the last {@link HistoryIndex#catchUp}.
 */
final class LogIndex {
  /** Is given each event once, as it is indexed. */
  interface Follower {
    void take(Logged logged) throws IOException;
  }

  /** As far as it is indexed. {@code latest} is the greatest time of its events. */
  record File(long number, long mark, long end, long frames, long latest) {
    private static File of(long number, long[] value) {
      return new File(number, value[0], value[1], value[2], value[3]);
    }
  }

  private static final int CACHED_FRAMES = 64;
  private static final long TORN = 0; // As an offset: the rest of the file cannot be read.

  private final HistoryIndex index;
  private final Rows rows;
  private final EventLog log;
  private final Follower follower;

  // The numbers that its kinds of row begin with.
  private final long files; // A file's number: the rest of its File.
  private final long frames; // File and frame: the offset, and the file's latest time so far.
  private final long mentions; // Hashes of a directory and a name, file and frame: nothing.
  private final long fileCount;
  private final long bytes;

  private final Cache<Position, List<Logged>> cache =
      CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(CACHED_FRAMES).build();
  private @Nullable LogFile reading; // The file of the last frame that was read.
  private List<Logged> waiting = List.of();
  private long indexed = -1; // Of the log's changes.

  LogIndex(HistoryIndex index, EventLog log, long firstKind, Follower follower) {
    this.index = index;
    this.rows = index.rows;
    this.log = log;
    this.follower = follower;
    files = firstKind;
    frames = firstKind + 1;
    mentions = firstKind + 2;
    fileCount = firstKind + 3;
    bytes = firstKind + 4;
  }

  /** What its files take on the disk. */
  long bytes() throws IOException {
    return index.ask(() -> rows.number(bytes));
  }

  /** The events that could not be written, or have not been yet. */
  List<Logged> waiting() throws IOException {
    return index.ask(() -> waiting);
  }

  /** In the order in which they happened, as all lists here are. */
  List<Logged> about(Spot spot) throws IOException {
    Spot key = spot.key();
    return mentioning(key::equals, mentions, index.hash(key.directory()), index.hash(key));
  }

  List<Logged> in(String directory) throws IOException {
    return mentioning(spot -> spot.directory().equals(directory), mentions, index.hash(directory));
  }

  @Nullable Logged lastAbout(Spot spot, Position before) throws IOException {
    return nearest(spot.key(), before, true);
  }

  @Nullable Logged nextAbout(Spot spot, Position after) throws IOException {
    return nearest(spot.key(), after, false);
  }

  /** Whether something after a time may be missing from it. */
  boolean hasGapAfter(long time) throws IOException {
    return about(HistoryIndex.GAPS).stream().anyMatch(gap -> gap.event().time() > time);
  }

  /** The last event about what a name held, under whichever name. Null if it was renamed away. */
  @Nullable Event origin(Spot spot, Position before) throws IOException {
    Logged last = lastAbout(spot, before);
    for (Spot name = spot; last != null && last.event() instanceof Moved moved; ) {
      if (!moved.to().key().equals(name.key())) {
        return null;
      }
      name = moved.from();
      last = lastAbout(name, last.at());
    }
    return last == null ? null : last.event();
  }

  /** Whether it has a change between two times. */
  boolean hasChangeBetween(long start, long end) throws IOException {
    Predicate<Logged> later =
        logged -> logged.event().time() > start && !(logged.event() instanceof Event.Restoring);
    return index.ask(
        () -> {
          for (File file : files(_ -> true)) {
            Optional<Logged> first = Optional.empty();
            for (long at = firstFrameAfter(file, start);
                first.isEmpty() && at < file.frames;
                at++) {
              first = frame(file.number, at).stream().filter(later).findFirst();
            }
            if (first.isPresent() && first.get().event().time() < end) {
              return true;
            }
          }
          return waiting.stream().filter(later).anyMatch(logged -> logged.event().time() < end);
        });
  }

  /** The time of the first event, if there is one. */
  long beginning() throws IOException {
    return index.ask(
        () -> {
          List<Logged> first = new ArrayList<>();
          rows.each((key, _) -> !first.addAll(frame(key[1], key[2])), frames);
          first.addAll(waiting);
          return first.isEmpty() ? Long.MAX_VALUE : first.getFirst().event().time();
        });
  }

  /** A gap or null, if its frame has turned out to be damaged. */
  @Nullable Event at(Position at) throws IOException {
    List<Logged> frame = index.ask(() -> frame(at.file(), at.frame()));
    return at.event() < frame.size() ? frame.get((int) at.event()).event() : null;
  }

  /** The oldest files, which hold nothing from a time on. One from the future holds up none. */
  List<File> before(long time, long now) throws IOException {
    return index.ask(() -> files(file -> file.latest < time || file.latest > now)).stream()
        .filter(file -> file.latest < time)
        .toList();
  }

  /** Deletes a file and its rows, unless it has grown. */
  void drop(File file) throws IOException {
    index.change(
        () -> {
          if (rows.get(files, file.number) == null) {
            return; // The index has been built again since the file was deleted.
          }
          try (LogFile from = open(file.number)) {
            if (log.drop(file.number, file.end)) {
              rows.each((key, value) -> forget(from, key, value), frames, file.number);
              // Last, so that after a crash before this the count does not fit.
              rows.remove(files, file.number);
              rows.add(fileCount, -1);
              rows.add(bytes, -HistoryStore.cost(file.end));
            }
          }
          reset();
        });
  }

  /** Its rows may have changed. Needs the index's monitor. */
  void reset() throws IOException {
    cache.invalidateAll();
    indexed = -1;
    closeFile();
  }

  private void closeFile() throws IOException {
    try (LogFile _ = reading) {
      reading = null;
    }
  }

  /** Needs the index's monitor. Rows that do not fit the log's files count as damage. */
  void catchUp() throws IOException {
    EventLog.State state = log.state(indexed);
    waiting = numbered(Position.WAITING, 0, state.waiting());
    if (state.changes() == indexed) {
      return;
    }
    closeFile(); // It may have grown.
    List<File> known = new ArrayList<>();
    rows.scan(new long[] {files, -1}, 1, true, (key, value) -> !known.add(File.of(key[1], value)));
    File last = known.isEmpty() ? null : known.getFirst();
    int count = last == null ? 0 : Collections.binarySearch(state.files(), last.number) + 1;
    if (count != rows.number(fileCount)) {
      throw new DamagedIndex(null);
    }
    for (long number : state.files().subList(Math.max(0, count - 1), state.files().size())) {
      try (LogFile from = open(number)) {
        long size = number == state.open() ? state.end() : from.stat.size();
        if (last == null || number != last.number) {
          rows.add(fileCount, 1);
          take(from, new File(number, from.mark, 0, 0, 0), size);
        } else if (size < last.end) {
          throw new DamagedIndex(null);
        } else if (size > last.end) {
          take(from, last, size);
        }
      }
    }
    indexed = state.changes();
  }

  private void take(LogFile from, File known, long size) throws IOException {
    File file = known;
    if (known.end == 0 && from.hasHeader()) {
      file = advance(known, from.start, 0, 0);
    }
    while (file.end < size || (file.end == 0 && file.frames == 0)) {
      LogFile.Frame frame = from.read(file.frames, file.end);
      List<Event> events =
          frame == null ? List.of(new Gap(History.micros(from.stat.modified()))) : frame.events();
      long latest = file.latest;
      mentionsOf(events, file.number, file.frames).forEach(rows::put);
      for (Logged logged : numbered(file.number, file.frames, events)) {
        latest = Math.max(latest, logged.event().time());
        follower.take(logged);
      }
      rows.put(
          new long[] {frames, file.number, file.frames}, frame == null ? TORN : file.end, latest);
      file = advance(file, frame == null ? size : frame.end(), file.frames + 1, latest);
      rows.saveIfMany();
    }
  }

  private File advance(File file, long end, long count, long latest) throws IOException {
    rows.add(bytes, HistoryStore.cost(end) - HistoryStore.cost(file.end));
    rows.put(new long[] {files, file.number}, file.mark, end, count, latest);
    return new File(file.number, file.mark, end, count, latest);
  }

  private boolean forget(LogFile from, long[] frame, long[] value) throws IOException {
    mentionsOf(events(from, frame[2], value), frame[1], frame[2]).forEach(rows::remove);
    rows.remove(frame);
    rows.saveIfMany();
    return true;
  }

  private List<long[]> mentionsOf(List<Event> events, long file, long frame) {
    Set<Spot> spots = new HashSet<>();
    events.forEach(event -> spots.addAll(index.subjects(event)));
    List<long[]> keys = new ArrayList<>();
    for (Spot spot : spots) {
      keys.add(new long[] {mentions, index.hash(spot.directory()), index.hash(spot), file, frame});
    }
    return keys;
  }

  /** From the first, up to one that does not fit. */
  private List<File> files(Predicate<File> fits) throws IOException {
    List<File> found = new ArrayList<>();
    rows.each(
        (key, value) -> fits.test(File.of(key[1], value)) && found.add(File.of(key[1], value)),
        files);
    return found;
  }

  private List<Logged> mentioning(Predicate<Spot> wanted, long... prefix) throws IOException {
    return index.ask(
        () -> {
          Set<Position> found = new TreeSet<>();
          rows.each(
              (key, _) -> {
                found.add(new Position(key[3], key[4], 0));
                return true;
              },
              prefix);
          return read(found, logged -> index.subjects(logged.event()).stream().anyMatch(wanted));
        });
  }

  private List<Logged> read(Collection<Position> starts, Predicate<Logged> wanted)
      throws IOException {
    List<Logged> found = new ArrayList<>();
    for (Position start : starts) {
      frame(start.file(), start.frame()).stream().filter(wanted).forEach(found::add);
    }
    waiting.stream().filter(wanted).forEach(found::add);
    return found;
  }

  private @Nullable Logged nearest(Spot key, Position from, boolean backwards) throws IOException {
    Comparator<Position> order = backwards ? Comparator.reverseOrder() : Comparator.naturalOrder();
    Predicate<Logged> fits =
        logged ->
            order.compare(logged.at(), from) > 0 && index.subjects(logged.event()).contains(key);
    long frame = from.frame() + (backwards ? 1 : 0);
    long[] start = {mentions, index.hash(key.directory()), index.hash(key), from.file(), frame};
    return index
        .ask(
            () -> {
              List<Logged> found = new ArrayList<>();
              rows.scan(
                  start,
                  3,
                  backwards,
                  (row, _) -> !found.addAll(frame(row[3], row[4]).stream().filter(fits).toList()));
              waiting.stream().filter(fits).forEach(found::add);
              return found.stream().min(Comparator.comparing(Logged::at, order));
            })
        .orElse(null);
  }

  private long firstFrameAfter(File file, long time) throws IOException {
    long low = file.latest > time ? 0 : file.frames;
    for (long high = file.frames; low < high; ) {
      long middle = (low + high) >>> 1;
      if (frameRow(file.number, middle)[1] > time) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private long[] frameRow(long fileNumber, long frame) throws IOException {
    if (rows.get(frames, fileNumber, frame) instanceof long[] row) {
      return row;
    }
    throw new DamagedIndex(null);
  }

  /** An earlier release may have deleted it, and begun another under its number. */
  private LogFile open(long number) throws IOException {
    long[] known = rows.get(files, number);
    LogFile file = log.read(number);
    if (file == null || (known != null && File.of(number, known).mark != file.mark)) {
      try (file) {
        throw new DamagedIndex(null);
      }
    }
    return file;
  }

  private List<Logged> frame(long file, long number) throws IOException {
    Position start = new Position(file, number, 0);
    List<Logged> events = cache.getIfPresent(start);
    if (events == null) {
      if (reading == null || reading.number != file) {
        closeFile();
        reading = open(file);
      }
      events = numbered(file, number, events(reading, number, frameRow(file, number)));
      cache.put(start, events);
    }
    return events;
  }

  /** If the log has been damaged since, indexing it again finds the gap. */
  private static List<Event> events(LogFile from, long number, long[] row) throws IOException {
    if (row[0] == TORN) {
      return List.of(new Gap(row[1]));
    }
    LogFile.Frame frame = from.read(number, row[0]);
    if (frame == null) {
      throw new DamagedIndex(null);
    }
    return frame.events();
  }

  private static List<Logged> numbered(long file, long frame, List<Event> events) {
    return IntStream.range(0, events.size())
        .mapToObj(at -> new Logged(new Position(file, frame, at), events.get(at)))
        .toList();
  }
}
