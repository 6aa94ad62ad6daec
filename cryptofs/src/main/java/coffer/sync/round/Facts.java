package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.posix.Place;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import java.time.Duration;

/**
 * What the rules go by for one path, with or without keys. The three marks are known.
 *
 * @param here the mark of the file in the vault's folder
 * @param stamp that file's
 * @param there that of the remote's
 * @param theirs where the remote's is, if it is {@link #isAtHand}
 */
record Facts(
    FileState file,
    long here,
    long stamp,
    long there,
    Notes.Heard heard,
    Place theirs,
    Memory memory) {
  boolean isAtHand() {
    return file.fetched != NONE;
  }

  /** Whether a later look at the file here, as judging it takes, has found it written. */
  boolean isOutdated() {
    return file.localStamp != stamp && (file.local != here || here == FileState.UNKNOWN);
  }

  boolean changedHere() {
    return here != file.base;
  }

  boolean changedThere() {
    return there != file.base;
  }

  /** Whether a note announces what the remote has. */
  boolean isAnnounced() {
    return heard.announces(there);
  }

  /** Separating two files of one name is announced by nobody. */
  boolean isSeparatedCopy() {
    return file.path.contains(" (") && file.path.equals(Layout.copyOf(file.path, there));
  }

  /** Whether an upload to this path has not ended, so that the remote may have half a file. */
  boolean isUnfinished() {
    return heard.isOpen() || file.sending != NONE;
  }

  /** Whether whoever changed the remote may not have seen what is here. */
  boolean isCrossed() {
    if (here == NONE || heard.replaces(here)) {
      return false;
    }
    boolean allSaid = !Memory.isWithin(memory.gapAt, Duration.ofHours(1));
    return changedHere()
        || file.is(Flag.CONTESTED)
        || (file.is(Flag.OURS) && isAnnounced() && allSaid);
  }

  boolean hasLasted(Duration span) {
    return !Memory.isWithin(file.since, span);
  }
}
