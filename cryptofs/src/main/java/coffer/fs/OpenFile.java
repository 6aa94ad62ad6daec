package coffer.fs;

import coffer.posix.Descriptor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** What all the handles on one backing inode share. */
final class OpenFile {
  final Descriptor backing;
  final ContentFile contents;

  /** Guards {@link #contents}. */
  final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

  /**
   * Held, inside {@link #lock}, while a write that has been accepted is still being stored. Whoever
   * goes to the backing file without that lock waits for this one, which is never held for long.
   */
  final ReentrantLock storing = new ReentrantLock(true);

  /** Set once such a write has failed: later ones would turn its place into zeros. */
  volatile boolean lostWrite;

  // Both guarded by the node's monitor.
  int handles = 1;
  boolean writable;

  OpenFile(Descriptor backing, ContentFile contents, boolean writable) {
    this.backing = backing;
    this.contents = contents;
    this.writable = writable;
  }

  /** The backing file, once it holds every write accepted so far. */
  @SuppressWarnings("LockNotBeforeTry") // Nothing runs between the two calls.
  Descriptor settled() {
    storing.lock();
    storing.unlock();
    return backing;
  }
}
