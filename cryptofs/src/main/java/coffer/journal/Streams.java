package coffer.journal;

import coffer.journal.Tables.StreamRow;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far this device has read each stream, and what it has written itself. The {@link Journal}'s
 * monitor guards it.
 */
final class Streams {
  /**
   * One of this device's own segments, which nobody else has any reason to remove.
   *
   * @param covered whether another device's checkpoint has made it dispensable
   */
  record Written(UUID stream, long sequence, long size, boolean checkpoint, boolean covered) {
    Dot place() {
      return new Dot(stream, sequence);
    }
  }

  /** Those whose last segment no later one follows. The next of our own names them. */
  final Set<UUID> frontier = new HashSet<>();

  /** Oldest first. */
  final List<Written> written = new ArrayList<>();

  /** Whether another device, or a clone of this one, may be writing too. */
  boolean company;

  /** How many devices the roster has ever had, as far as {@link #company} allows for them. */
  long devices;

  /** Whether the ledger has been rebuilt, and no user is known to have been told. */
  boolean rebuilt;

  /** Whether a ledger or a checkpoint with no attributes has stood for any segment. */
  boolean skipped;

  /** Whether this device may have written entries whose modes no record tells of. */
  boolean bare;

  /** How many there are. */
  long count;

  // One for each unlocking that has written, on any device. A merge needs them all.
  private final Table<UUID, StreamRow> rows;

  Streams(Table<UUID, StreamRow> rows) {
    this.rows = rows;
  }

  @Nullable Position position(UUID stream) {
    return rows.get(stream) instanceof StreamRow row ? row.position() : null;
  }

  List<Position> positions() {
    List<Position> all = new ArrayList<>();
    rows.all().forEach(row -> all.add(row.getValue().position()));
    return all;
  }

  List<Position> newest() {
    return Stream.concat(
            written.reversed().stream().limit(1).map(Written::stream), frontier.stream().sorted())
        .distinct()
        .flatMap(stream -> Stream.ofNullable(position(stream)))
        .filter(at -> at.sequence() > 0)
        .toList();
  }

  long sequence(UUID stream) {
    return position(stream) instanceof Position position ? position.sequence() : 0;
  }

  boolean covers(Dot dot) {
    return position(dot.stream()) instanceof Position at && dot.number() <= at.lastNumber();
  }

  /** Whether it was begun with this very state: not by a clone, or with a lost home. */
  boolean isOwn(UUID stream) {
    return rows.get(stream) instanceof StreamRow row && row.own();
  }

  void claim(UUID stream, String member) {
    put(position(stream) instanceof Position at ? at : Position.start(stream, member), true);
  }

  void put(Position position, boolean own) {
    count += rows.get(position.stream()) == null ? 1 : 0;
    rows.put(position.stream(), new StreamRow(position, own));
  }

  /** Takes in a segment that came after these others. */
  void advance(Position reached, List<Position> after) {
    for (Position earlier : after) {
      if (frontier.contains(earlier.stream()) && sequence(earlier.stream()) <= earlier.sequence()) {
        frontier.remove(earlier.stream());
      }
    }
    if (reached.sequence() >= sequence(reached.stream())) {
      put(reached, isOwn(reached.stream()));
    }
    frontier.add(reached.stream());
  }

  /** Notes one of this device's own segments, unless that has been done. */
  void wrote(Written segment) {
    if (written.stream().noneMatch(known -> known.place().equals(segment.place()))) {
      written.add(segment);
    }
  }

  DeviceRow toRow(long checkpointSize) {
    return new DeviceRow(
        checkpointSize,
        count,
        devices,
        company,
        rebuilt,
        skipped,
        bare,
        List.copyOf(frontier),
        List.copyOf(written));
  }

  void take(DeviceRow row) {
    count = row.streams();
    devices = row.devices();
    company = row.company();
    rebuilt = row.rebuilt();
    skipped = row.skipped();
    bare = row.bare();
    frontier.clear();
    frontier.addAll(row.frontier());
    written.clear();
    written.addAll(row.written());
  }
}
