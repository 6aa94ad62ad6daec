package coffer.core.crash;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A lease that takes no space, for removals while the undo log's disk is full: the times of access
 * and modification of an empty file. Without one, they could later pass for a provider's doing.
 */
public record SpareLease(Place file) {
  private static final Timestamp NONE = new Timestamp(0, 0);

  public static SpareLease beside(Place log) {
    return new SpareLease(log.parent().resolve("lease"));
  }

  /** Null unless it has been taken. It runs from the time of access to that of modification. */
  public @Nullable Stat taken() throws PosixException {
    Stat stat = file.statIfExists();
    // A file that was never set has the two times equal.
    return stat == null || stat.modified().seconds() <= stat.accessed().seconds() ? null : stat;
  }

  void prepare() {
    try {
      if (file.statIfExists() == null) {
        file.create(0600).close();
      }
    } catch (PosixException _) {
      // The next unlock tries again.
    }
  }

  void extend(long millis) {
    try (Descriptor open = file.open(Place.Access.READ)) {
      Instant until = Instant.now().plusMillis(millis);
      Timestamp start = taken() == null ? Timestamp.NOW : Timestamp.KEEP;
      file.setTimes(start, new Timestamp(until.getEpochSecond(), until.getNano()));
      open.sync(false);
    } catch (PosixException _) {
      // The change goes ahead all the same.
    }
  }

  void giveUp() throws PosixException {
    if (taken() != null) {
      file.setTimes(NONE, NONE);
    }
  }
}
