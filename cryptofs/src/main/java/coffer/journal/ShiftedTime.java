package coffer.journal;

import coffer.posix.Timestamp;

/**
 * A modification time that a stored file does not have, since an earlier version of the same size
 * may have had it, and sync tools would then take the two for one.
 *
 * @param stored the whole seconds that the stored file has in its place
 */
public record ShiftedTime(long stored, Timestamp shown) {
  public Timestamp asStored() {
    return new Timestamp(stored, 0);
  }
}
