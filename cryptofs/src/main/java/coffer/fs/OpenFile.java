package coffer.fs;

import coffer.posix.Descriptor;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** What all the handles on one backing inode share. */
final class OpenFile {
  final Descriptor backing;
  final ContentFile contents;

  /** Guards {@link #contents}. No other lock is taken while it is held. */
  final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

  // Both guarded by the node's monitor.
  int handles = 1;
  boolean writable;

  OpenFile(Descriptor backing, ContentFile contents, boolean writable) {
    this.backing = backing;
    this.contents = contents;
    this.writable = writable;
  }
}
