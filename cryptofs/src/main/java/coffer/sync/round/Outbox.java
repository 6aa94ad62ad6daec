package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.core.integrity.StoredRecords.Judgement;
import coffer.core.integrity.StoredRecords.Standing;
import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.LocalFolder;
import coffer.sync.round.Outcome.Left;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Makes the copies that are uploaded, so that what programs write meanwhile tears none. */
record Outbox(LocalSide side, @Nullable Review review, boolean insists) {
  /** Unless somebody waits for it, a file of this size is left until its writing has paused. */
  private static final long BULKY = 64 << 20;

  private static final long PAUSE_MILLIS = 5000;

  /** Returns whether a whole copy of it is there, with its mark in the state. */
  boolean add(FileState file) throws IOException {
    if (!insists
        && side.local.stat(file.path) instanceof Stat stat
        && stat.size() >= BULKY
        && side.unlocked != null
        && side.unlocked.replica.isWriting()
        && LocalFolder.isRecent(stat, PAUSE_MILLIS)) {
      side.outcome.leave(Left.BUSY, file.path);
      return false;
    }
    Place copy = side.work.outbox(file.path);
    Standing standing = side.local.copy(file, copy) ? judge(file, copy) : null;
    if ((standing == null || standing == Standing.DAMAGED)
        && file.local != NONE
        && side.unlocked != null) {
      copy.unlink();
      standing =
          side.unlocked.replica.withWritesHeld(() -> side.local.copy(file, copy))
              ? judge(file, copy)
              : null;
    }
    if (standing == null && file.local != NONE) {
      side.outcome.leave(Left.BUSY, file.path);
    } else if (standing == Standing.DAMAGED) {
      file.setVersion(FileState.DAMAGED);
      file.set(Flag.CURRENT, false);
      side.outcome.leave(Left.BROKEN, file.path);
    }
    // A program may have replaced it since it was copied, and that version follows.
    return standing != null && standing != Standing.DAMAGED;
  }

  private Standing judge(FileState file, Place copy) throws IOException {
    if (review == null || side.records == null || file.kind.isRecord()) {
      return Standing.UNKNOWN;
    }
    Judgement found = side.records.judge(file.path, copy, true);
    if (found.standing() != Standing.DAMAGED) {
      review.note(file, found);
    }
    return found.standing();
  }
}
