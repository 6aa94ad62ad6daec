package coffer.journal;

import coffer.journal.Streams.Written;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * When a checkpoint takes the place of a device's segments. It lists every entry, so it waits until
 * they have cost as much: what is uploaded then stays in proportion to the changes.
 */
final class CheckpointRule {
  /** The fewest segments that bring on a checkpoint; as many again are kept for audits. */
  static final int SEGMENTS = 128;

  private static final long BYTES = 2 << 20;

  /** What a segment costs however small it is, as a file that each unlocking opens. */
  private static final long SEGMENT_BYTES = 64 << 10;

  // Rough sizes in a segment, which is all that the rule needs.
  static final int POSITION_BYTES = 100;
  private static final int CHANGE_BYTES = 200;
  private static final int RUN_BYTES = 16;
  private static final int ATTRIBUTES_BYTES = 40;

  private CheckpointRule() {}

  static long sizeOf(Version version) {
    return CHANGE_BYTES + (long) RUN_BYTES * version.runs();
  }

  static long sizeOf(Attributes attributes) {
    return attributes.isEmpty() ? 0 : ATTRIBUTES_BYTES + attributes.extended().remaining();
  }

  static long sizeOf(List<Change> changes, List<Description> descriptions) {
    long size = 0;
    for (Change change : changes) {
      size += change.version() instanceof Version version ? sizeOf(version) : CHANGE_BYTES;
      size += sizeOf(change.attributes());
    }
    for (Description description : descriptions) {
      size += CHANGE_BYTES / 2 + sizeOf(description.attributes());
    }
    return size;
  }

  /**
   * @param next the size of what is about to be written, so that a flood pays for its own
   * @param checkpoint how large one would be now
   * @param files how many the journal's folder holds
   */
  static boolean isDue(List<Written> written, long next, long checkpoint, int files) {
    long bytes = next;
    int count = 0;
    for (Written segment : written.reversed()) {
      if (segment.checkpoint()) {
        break;
      }
      bytes += segment.size();
      count++;
    }
    boolean crowded = files > Limits.current.files() / 2;
    return bytes > Math.max(BYTES, 2 * checkpoint)
        || (count >= SEGMENTS && (crowded || count * SEGMENT_BYTES >= checkpoint));
  }

  /** The checkpoint that has just been written, and the segments before it that stay. */
  static Set<Dot> kept(List<Written> written) {
    Set<Dot> kept = new HashSet<>();
    long bytes = 0;
    for (Written segment : written.reversed()) {
      bytes += kept.isEmpty() ? 0 : segment.size();
      if (kept.size() > SEGMENTS || bytes > BYTES) {
        break;
      }
      kept.add(segment.place());
    }
    return kept;
  }
}
