package coffer.core.content;

import coffer.posix.Descriptor;
import coffer.posix.PosixException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * Which version of each block of a file has been read or written here, by the start of its nonce.
 * When a client rewrites a file in place, old and new blocks all authenticate; this tells them
 * apart, whatever became of the file's times. It takes 8 bytes for each 32 KiB.
 */
public final class SeenBlocks {
  private static final int PAGE = 64;
  private static final long UNSEEN = 0;

  private final Geometry geometry;

  // All guarded by this. Most files have one block, and so need no page.
  private long header = UNSEEN;
  private long first = UNSEEN;
  private final Map<Long, long[]> pages = new HashMap<>();

  public SeenBlocks(Geometry geometry) {
    this.geometry = geometry;
  }

  /** Notes stored bytes that were read. Returns false if they contradict what was seen before. */
  synchronized boolean read(ByteBuffer stored, long offset) {
    if (offset == 0 && header == UNSEEN) {
      header = digest(stored);
    }
    for (long index = blockFrom(offset); holds(stored, offset, index); index++) {
      long nonce = nonce(stored, offset, index);
      if (get(index) == UNSEEN) {
        set(index, nonce);
      } else if (get(index) != nonce) {
        return false;
      }
    }
    return true;
  }

  /** Notes stored bytes that were written, or of which an unknown part was. */
  synchronized void wrote(ByteBuffer stored, long offset, boolean whole) {
    if (offset == 0) {
      header = whole ? digest(stored) : UNSEEN;
    }
    for (long index = blockFrom(offset); holds(stored, offset, index); index++) {
      set(index, whole ? nonce(stored, offset, index) : UNSEEN);
    }
  }

  public synchronized boolean hasSeen(long index) {
    return get(index) != UNSEEN;
  }

  /** Whether a file of this size still holds all that was seen. Takes a read for each block. */
  public synchronized boolean agreeWith(Descriptor backing, long storedSize) throws PosixException {
    ByteBuffer stored = Buffers.stored().limit(geometry.header);
    backing.read(stored, 0);
    if (stored.hasRemaining() || (header != UNSEEN && header != digest(stored.flip()))) {
      return false;
    }
    for (long index = 0; geometry.offsetOfBlock(index) < storedSize; index++) {
      if (get(index) != UNSEEN) {
        backing.read(stored.clear().limit(Long.BYTES), geometry.offsetOfBlock(index));
        if (stored.hasRemaining() || stored.getLong(0) != get(index)) {
          return false;
        }
      }
    }
    return true;
  }

  private long blockFrom(long offset) {
    return Math.max(0, Math.ceilDiv(offset - geometry.header, geometry.storedBlock));
  }

  private boolean holds(ByteBuffer stored, long offset, long index) {
    return geometry.offsetOfBlock(index) + Long.BYTES <= offset + stored.remaining();
  }

  private long nonce(ByteBuffer stored, long offset, long index) {
    return stored.getLong(stored.position() + (int) (geometry.offsetOfBlock(index) - offset));
  }

  /** Every header has random bytes, so folding it is enough. */
  private long digest(ByteBuffer stored) {
    long folded = 0;
    for (int at = 0; at + Long.BYTES <= geometry.header; at += Long.BYTES) {
      folded ^= stored.getLong(stored.position() + at);
    }
    return folded;
  }

  private long get(long index) {
    if (index == 0) {
      return first;
    }
    long[] page = pages.get(index / PAGE);
    return page == null ? UNSEEN : page[(int) (index % PAGE)];
  }

  private void set(long index, long nonce) {
    if (index == 0) {
      first = nonce;
    } else {
      pages.computeIfAbsent(index / PAGE, _ -> new long[PAGE])[(int) (index % PAGE)] = nonce;
    }
  }
}
