package coffer.core.records;

import coffer.journal.Statement.Reach;
import java.util.UUID;

/**
 * A segment whose records are in the index.
 *
 * @param number of the last change in its stream so far
 * @param time of its latest record, in microseconds since 1970
 * @param first the id of its first record, and {@code limit} one more than that of its last
 * @param displacing how many of its changes replace or delete something
 * @param entries roughly how many the vault had before it
 */
public record IndexedSegment(
    long id,
    UUID stream,
    long sequence,
    String hash,
    long number,
    long time,
    long first,
    long limit,
    long flags,
    long displacing,
    long entries) {
  static final long CHECKPOINT = 1;

  /** It says that a checkpoint after it holds no change. */
  static final long ANNOUNCES = 2;

  /** It is such a checkpoint. */
  static final long ANNOUNCED = 4;

  /** It is a checkpoint that stands for segments which are gone. */
  static final long BRIDGE = 8;

  /** It is dated well before a segment that led to it. */
  static final long MISDATED = 16;

  boolean isCheckpoint() {
    return (flags & CHECKPOINT) != 0;
  }

  public boolean isBridge() {
    return (flags & BRIDGE) != 0;
  }

  /** Whether its envelope alone will do. */
  boolean needsNoBody() {
    return (flags & ANNOUNCED) != 0;
  }

  public Reach reach() {
    return new Reach(stream, sequence, number);
  }
}
