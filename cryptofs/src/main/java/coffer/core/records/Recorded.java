package coffer.core.records;

import coffer.journal.Change;
import coffer.journal.Description;
import coffer.journal.Key;
import java.util.UUID;

/** A record in the index. Each has a higher id than those that led to it. */
public sealed interface Recorded {
  /** How a change is known. */
  enum Basis {
    /** From its author's segment. */
    SIGNED,
    /** That is gone, and a checkpoint lists it. */
    LISTED,
    /** It is a deletion that stands for a checkpoint's not listing the entry. */
    INFERRED
  }

  long id();

  UUID stream();

  /** Of its segment; zero for a change that is only listed. */
  long sequence();

  Key key();

  /** In microseconds since 1970, by its author's clock. */
  long time();

  record Changed(long id, UUID stream, long sequence, Basis basis, Change change)
      implements Recorded {
    @Override
    public Key key() {
      return change.key();
    }

    @Override
    public long time() {
      return Math.clamp(change.time(), 0, Long.MAX_VALUE / 2000) * 1000;
    }

    boolean isInSegmentOf(Recorded other) {
      return basis == Basis.SIGNED && sequence == other.sequence() && stream.equals(other.stream());
    }
  }

  record Described(long id, UUID stream, long sequence, Description description)
      implements Recorded {
    @Override
    public Key key() {
      return description.key();
    }

    @Override
    public long time() {
      return Math.max(description.attributes().stamp(), description.attributes().dated());
    }
  }
}
