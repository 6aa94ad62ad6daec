package coffer.journal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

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
  record Written(UUID stream, long sequence, long size, boolean checkpoint, boolean covered) {}

  final Map<UUID, Position> positions = new HashMap<>();

  /** Those that were begun with this very state: not those of a clone, or of a lost home. */
  final Set<UUID> own = new HashSet<>();

  /** Those whose last segment no later one follows. The next of our own names them. */
  final Set<UUID> frontier = new HashSet<>();

  /** Oldest first. */
  final List<Written> written = new ArrayList<>();

  /** Whether another device, or a clone of this one, may be writing too. */
  boolean company;

  /** How many devices the roster has ever had, as far as {@link #company} allows for them. */
  long devices;

  /** What has moved since it was last saved. */
  final Set<UUID> unsaved = new HashSet<>();

  long sequence(UUID stream) {
    Position position = positions.get(stream);
    return position == null ? 0 : position.sequence();
  }

  boolean covers(Dot dot) {
    Position position = positions.get(dot.stream());
    return position != null && dot.number() <= position.lastNumber();
  }

  /** Takes in a segment that came after these others. */
  void advance(Position reached, List<Position> after) {
    for (Position earlier : after) {
      if (sequence(earlier.stream()) <= earlier.sequence() && frontier.remove(earlier.stream())) {
        unsaved.add(earlier.stream());
      }
    }
    if (reached.sequence() >= sequence(reached.stream())) {
      positions.put(reached.stream(), reached);
      unsaved.add(reached.stream());
    }
    frontier.add(reached.stream());
  }
}
