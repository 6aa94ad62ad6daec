package coffer.fs;

import coffer.fs.UndoSegment.Type;
import coffer.posix.Descriptor;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Has one open file's old ciphertext in the undo log, durably, before it is overwritten. Each block
 * pays once between one durable state of the file and the next, and a new file pays nothing.
 *
 * <p>Its monitor guards its fields against {@link #sync}; all else needs the file's lock too.
 */
final class Guard {
  /** Work on the backing file. */
  interface Step {
    void run() throws IOException;
  }

  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
  private static final int MOST_AHEAD = 32;

  private final @Nullable UndoLog log;
  private final Geometry geometry;
  private final Descriptor backing;

  private ByteBuffer header = NOTHING;
  private long inode;
  // The segment under which the two fields below hold, if any.
  private @Nullable UndoSegment covering;
  private long oldBlocks;
  private final RangeSet<Long> saved = TreeRangeSet.create();
  private long nextInRow = -1;
  private int ahead;
  // The last segment that has to do with this file, until a sync has settled that.
  private @Nullable UndoSegment unsettled;

  /** Without a log it guards nothing, as suits a file that is written once and in one piece. */
  Guard(@Nullable UndoLog log, Geometry geometry, Descriptor backing) {
    this.log = log;
    this.geometry = geometry;
    this.backing = backing;
  }

  /** The file has been read afresh, and may be another version now. */
  synchronized void loaded(ByteBuffer storedHeader) {
    header = ByteBuffer.allocate(storedHeader.remaining()).put(storedHeader.duplicate()).flip();
    covering = null;
    inode = 0;
  }

  /** Runs a step that fills an empty file, or empties one. Its header may be unreadable. */
  void create(ByteBuffer newHeader, boolean reset, Step step) throws IOException {
    change(
        segment -> {
          if (reset) {
            ByteBuffer old = Buffers.old().limit(geometry.header);
            backing.read(old, 0);
            long number = backing.place().stat().inode();
            segment.append(Type.EMPTIED, number, old.flip(), 0, NOTHING);
            segment.append(Type.OPEN_END, number, newHeader, 0, NOTHING);
            segment.sync();
          }
        },
        () -> {
          step.run();
          created(newHeader);
        });
  }

  /** Nothing under a new header is worth saving. */
  private synchronized void created(ByteBuffer newHeader) {
    loaded(newHeader);
    UndoSegment segment = log == null ? null : log.current();
    if (segment != null) {
      cover(segment, 0);
    }
  }

  /** Runs a step that writes the blocks from {@code first} up to {@code limit}. */
  void write(long size, long first, long limit, Step step) throws IOException {
    change(
        segment -> {
          if (save(segment, size, first, limit)) {
            segment.sync();
          }
        },
        step);
  }

  /** Runs a step that makes the file end with {@code end} as block {@code index}. */
  void cut(long index, ByteBuffer end, Step step) throws IOException {
    change(
        segment -> {
          if (!segment.equals(covering) || index < oldBlocks) {
            // Finishing the cut is as good as undoing it, and takes one block rather than all.
            append(segment, Type.OPEN_END, index, NOTHING);
            append(segment, Type.BLOCK, index, end);
            segment.sync();
            if (!segment.equals(covering)) {
              cover(segment, index);
            }
            oldBlocks = index;
          }
        },
        step);
  }

  /** Runs a step that makes the file durable. Writes may go on meanwhile. */
  void sync(Step step) throws IOException {
    UndoSegment known = uncover(); // What is written from here on must not harm what that covers.
    step.run();
    if (known != null && log != null) {
      log.enterIfPossible();
      try {
        settle(log.current());
      } finally {
        log.leave();
      }
    }
  }

  private interface Preparation {
    void run(UndoSegment segment) throws IOException;
  }

  private void change(Preparation preparation, Step step) throws IOException {
    if (log == null) {
      step.run();
      return;
    }
    UndoSegment segment = log.enter();
    try {
      synchronized (this) {
        preparation.run(segment);
      }
      step.run();
    } catch (IOException | RuntimeException e) {
      uncover(); // Neither the log nor the file is known to be as the fields say.
      throw e;
    } finally {
      log.leave();
    }
  }

  private synchronized @Nullable UndoSegment uncover() {
    covering = null;
    return unsettled;
  }

  /** Keeps a later mount from taking damage to this file for a torn write. */
  private synchronized void settle(@Nullable UndoSegment segment) {
    try {
      if (segment != null && covering == null) {
        append(segment, Type.SETTLED, 0, NOTHING);
        unsettled = null;
      }
    } catch (IOException _) {
      // The file is durable all the same.
    }
  }

  private boolean save(UndoSegment segment, long size, long first, long limit) throws IOException {
    long last = size / geometry.block;
    boolean appended = false;
    if (!segment.equals(covering)) {
      append(segment, Type.OPEN_END, last, NOTHING);
      cover(segment, last + 1);
      appended = true;
    }
    long end = Math.min(limit, oldBlocks);
    if (first >= end || saved.encloses(Range.closedOpen(first, end))) {
      return appended;
    }
    // A file that is rewritten from front to back would otherwise wait for the disk at each block.
    ahead = first <= nextInRow && nextInRow < end ? Math.min(2 * ahead + 1, MOST_AHEAD) : 0;
    nextInRow = Math.min(end + ahead, oldBlocks);
    for (long index = first; index < nextInRow; index++) {
      if (!saved.contains(index)) {
        long offset = geometry.offsetOfBlock(index);
        long next = index == last ? geometry.storedSize(size) : geometry.offsetOfBlock(index + 1);
        ByteBuffer old = Buffers.old().limit((int) (next - offset));
        backing.read(old, offset);
        append(segment, Type.BLOCK, index, old.flip());
      }
    }
    saved.add(Range.closedOpen(first, nextInRow));
    return true;
  }

  private void cover(UndoSegment segment, long blocks) {
    covering = segment;
    unsettled = segment;
    oldBlocks = blocks;
    saved.clear();
  }

  private void append(UndoSegment segment, Type type, long index, ByteBuffer bytes)
      throws IOException {
    if (inode == 0) {
      inode = backing.place().stat().inode();
    }
    segment.append(type, inode, header, index, bytes);
  }
}
