package coffer.core.nodes;

import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.fs.DamageException;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** What all the handles on one version of a file share, and whether that version still exists. */
public final class OpenFile {
  final Descriptor backing;
  final ContentFile contents;

  /** Guards {@link #contents}. The first lock to be taken; whoever holds another only tries it. */
  final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();

  /**
   * Held, inside {@link #lock}, while a write that has been accepted is still being stored. Whoever
   * goes to the backing file without that lock waits for this one, which is never held for long.
   */
  final ReentrantLock storing = new ReentrantLock(true);

  /** Set once such a write has failed: later ones would turn its place into zeros. */
  volatile boolean lostWrite;

  /** Set when another program has touched the backing file, as renaming or deleting it does. */
  volatile boolean mayHaveMoved;

  /** How often blocks have been replaced by zeros. Guarded by {@link #lock}. */
  int losses;

  /** How many open handles have changed it. Guarded by {@link #lock}. */
  int writers;

  /** That of the {@link WriteGate} when its last version began; or -1. */
  volatile int generation = -1;

  /** Whether it has left its backing file to the history. Guarded by {@link #lock}. */
  boolean detached;

  // Both guarded by the node's monitor.
  int handles = 1;
  volatile boolean writable;

  // The backing file when it last agreed with the contents; null until those are usable.
  private volatile @Nullable Stat stamp;
  private volatile boolean overwritten;

  OpenFile(Descriptor backing, ContentFile contents, @Nullable Stat stamp, boolean writable) {
    this.backing = backing;
    this.contents = contents;
    this.stamp = stamp;
    this.writable = writable;
  }

  /** The backing file, once it holds every write accepted so far. */
  @SuppressWarnings("LockNotBeforeTry") // Nothing runs between the two calls.
  Descriptor settled() {
    storing.lock();
    storing.unlock();
    return backing;
  }

  @Nullable Stat stamp() {
    return stamp;
  }

  /** Like {@link #isIntact}, without the lock. While a write runs, that is for it to find out. */
  boolean isKnownOverwritten() throws PosixException {
    if (!lock.readLock().tryLock()) {
      return overwritten;
    }
    try {
      return !isIntact();
    } finally {
      lock.readLock().unlock();
    }
  }

  /** Those of the version that is open, even if another has been written over it. */
  Stat attributes() throws PosixException {
    Stat now = settled().place().stat();
    Stat known = stamp;
    return known != null && !known.isSameVersion(now) && isKnownOverwritten() ? known : now;
  }

  /** Runs a change of attributes, which must not be mistaken for another program's doing. */
  <T> T changeAttributes(Operation<T> change) throws IOException {
    if (!lock.readLock().tryLock()) {
      return change.run();
    }
    try {
      if (!isIntact()) {
        throw new PosixException(Errno.ESTALE);
      }
      T result = change.run();
      if (stamp != null) {
        restamp();
      }
      return result;
    } finally {
      lock.readLock().unlock();
    }
  }

  // The rest need the lock.

  /** Whether the backing file still holds all that was read from it or written to it here. */
  public boolean isIntact() throws PosixException {
    Stat known = stamp;
    if (known == null || overwritten) {
      return !overwritten;
    }
    Stat now = backing.place().stat();
    if (!known.isSameVersion(now)) {
      // Times alone prove nothing: clients set attributes, and network stores move times late.
      mayHaveMoved = true;
      if (known.size() == now.size() && contents.seen.agreeWith(backing, now.size())) {
        stamp = now;
      } else {
        overwritten = true;
      }
    }
    return !overwritten;
  }

  /** Fails with ESTALE rather than give bytes of another version. */
  ByteBuffer read(long offset, int length) throws IOException {
    if (contents.isInMemory(offset)) {
      return contents.read(offset, length);
    }
    try {
      ByteBuffer plain = contents.read(offset, length);
      if (isIntact()) { // Afterwards, since a write moves the times before it changes a byte.
        return plain;
      }
    } catch (DamageException e) {
      if (isStillOurs()) {
        throw e;
      }
    }
    throw new PosixException(Errno.ESTALE);
  }

  /** After a block has failed: whether that is damage, and not another version's block. */
  boolean isStillOurs() throws PosixException {
    Stat known = stamp;
    if (isIntact() && known != null && !contents.seen.agreeWith(backing, known.size())) {
      overwritten = true;
    }
    return !overwritten;
  }

  Stat load() throws IOException {
    Stat stat = contents.load();
    stamp = stat;
    return stat;
  }

  /** Takes the backing file as it is now for our own work. */
  void restamp() throws PosixException {
    stamp = backing.place().stat();
  }

  /** Goes on with a copy, whose backing file {@link #backing} has become. */
  void restart(ContentFile copy, boolean whole) throws IOException {
    boolean loaded = false;
    try {
      contents.seen = copy.seen;
      load();
      loaded = true;
    } finally {
      lostWrite |= !loaded; // Writing under the old header would ruin the copy.
      overwritten = !loaded;
      mayHaveMoved = false;
      losses += whole ? 0 : 1;
    }
  }
}
