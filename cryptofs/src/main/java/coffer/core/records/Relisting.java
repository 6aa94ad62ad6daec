package coffer.core.records;

import coffer.core.content.Operation;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;

/** Pruning and sync remove segments, packs and pieces between their listing and their reading. */
public final class Relisting {
  private static final int MOST_TRIES = 8;

  private Relisting() {}

  /** Runs work that lists files and reads them, and again if one of them has gone meanwhile. */
  public static <T> T run(Operation<T> work) throws IOException {
    for (int tries = 1; tries < MOST_TRIES; tries++) {
      try {
        return work.run();
      } catch (PosixException e) {
        e.throwUnless(Errno.ENOENT);
      }
    }
    return work.run();
  }
}
