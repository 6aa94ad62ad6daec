package coffer.core.crash;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.NewHeader;
import coffer.core.content.Step;
import coffer.core.content.StoredBytes;
import coffer.core.content.WriteGuard;
import coffer.posix.Descriptor;
import coffer.sgx.FileKind;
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
 * <p>Its monitor guards its fields against {@link #synced}; all else needs the file's lock too.
 */
final class UndoWriter implements WriteGuard {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);
  private static final int MOST_AHEAD = 32;
  private static final long SLOW_SYNC_NANOS = 50_000;

  private final UndoLog log;
  private final NewHeaders headers;
  private final Geometry geometry;
  private final Descriptor backing;

  private ByteBuffer header = NOTHING;
  private long inode;
  // The segment under which the two fields below hold, if any.
  private @Nullable UndoSegment covering;
  private long oldBlocks;
  private boolean endIsOpen;
  private final RangeSet<Long> saved = TreeRangeSet.create();
  private long nextInRow = -1;
  private int ahead;
  private long changes;
  // Whether some of the saved blocks may not be durable yet.
  private boolean prepared;
  private volatile boolean waits;
  // Whether the log names this file, and no sync has settled that.
  private boolean unsettled;

  UndoWriter(UndoLog log, NewHeaders headers, Geometry geometry, Descriptor backing) {
    this.log = log;
    this.headers = headers;
    this.geometry = geometry;
    this.backing = backing;
  }

  @Override
  public synchronized void loaded(ByteBuffer storedHeader) {
    header = ByteBuffer.allocate(storedHeader.remaining()).put(storedHeader.duplicate()).flip();
    covering = null;
    inode = 0;
  }

  @Override
  public void create(FileKind kind, boolean reset, Beginning step) throws IOException {
    UndoSegment segment = log.enter();
    try {
      NewHeader made = reset ? headers.make(kind) : headers.take(segment);
      ByteBuffer stored = made.stored();
      uncover();
      if (reset) {
        ByteBuffer old = backing.readAt(0, geometry.header, Buffers.old());
        segment.append(
            UndoSegment.Type.EMPTIED, backing.place().stat().lastingInode(), old, 0, stored);
        segment.sync();
      }
      step.run(made.header(), stored.duplicate());
      created(stored, segment);
    } finally {
      log.leave();
    }
  }

  /** Nothing under a new header is worth saving. */
  private synchronized void created(ByteBuffer newHeader, UndoSegment segment) {
    loaded(newHeader);
    cover(segment, 0);
    endIsOpen = true;
  }

  @Override
  public void write(StoredBytes old, long size, long first, long limit, Step step)
      throws IOException {
    change(
        segment -> {
          if (save(segment, old, size, first, limit) || prepared) {
            sync(segment);
          }
        },
        step);
  }

  @Override
  public void prepare(StoredBytes old, long size, long first, long limit) throws IOException {
    change(segment -> prepared |= save(segment, old, size, first, limit), () -> {});
  }

  @Override
  public synchronized boolean isReadyFor(long first, long limit) {
    return !prepared
        && covering != null
        && (first >= oldBlocks || saved.encloses(Range.closedOpen(first, limit)));
  }

  @Override
  public boolean waitsForDisk() {
    return waits;
  }

  @Override
  public void cut(long index, ByteBuffer end, Step step) throws IOException {
    change(
        segment -> {
          if (!segment.equals(covering) || !endIsOpen || index < oldBlocks) {
            // Finishing the cut is as good as undoing it, and takes one block rather than all.
            append(segment, UndoSegment.Type.OPEN_END, index, NOTHING);
            append(segment, UndoSegment.Type.BLOCK, index, end);
            sync(segment);
            if (!segment.equals(covering)) {
              cover(segment, index);
            }
            oldBlocks = index;
            endIsOpen = true;
          }
        },
        step);
  }

  @Override
  public synchronized long uncover() {
    covering = null;
    return ++changes;
  }

  @Override
  public void synced(long since) {
    if (!isUnsettled()) {
      return;
    }
    log.enterIfPossible();
    try {
      settle(log.keepsAll() ? null : log.current(), since);
    } finally {
      log.leave();
    }
  }

  @Override
  public void leftTorn() {
    log.keepAll();
  }

  @Override
  public boolean mayBeTorn() {
    return log.keepsAll();
  }

  private synchronized boolean isUnsettled() {
    return unsettled;
  }

  private interface Preparation {
    void run(UndoSegment segment) throws IOException;
  }

  private void change(Preparation preparation, Step step) throws IOException {
    UndoSegment segment = log.enter();
    try {
      synchronized (this) {
        changes++;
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

  private void sync(UndoSegment segment) throws IOException {
    long start = System.nanoTime();
    segment.sync();
    waits = System.nanoTime() - start > SLOW_SYNC_NANOS;
    prepared = false;
  }

  private synchronized void settle(@Nullable UndoSegment segment, long since) {
    try {
      if (segment != null && changes == since) {
        append(segment, UndoSegment.Type.SETTLED, 0, NOTHING);
        unsettled = false;
      }
    } catch (IOException _) {
      // The file is durable all the same.
    }
  }

  private boolean save(UndoSegment segment, StoredBytes old, long size, long first, long limit)
      throws IOException {
    long last = size / geometry.block;
    boolean appended = false;
    if (!segment.equals(covering)) {
      cover(segment, last + 1);
    }
    if (!endIsOpen && limit > last) {
      append(segment, UndoSegment.Type.OPEN_END, last, NOTHING);
      endIsOpen = true;
      appended = true;
    }
    long end = Math.min(limit, oldBlocks);
    if (first >= end || saved.encloses(Range.closedOpen(first, end))) {
      return appended;
    }
    // A file that is rewritten from front to back would otherwise wait for the disk at each block.
    ahead = first <= nextInRow && nextInRow < end ? Math.min(2 * ahead + 1, MOST_AHEAD) : 0;
    nextInRow = Math.min(end + ahead, endIsOpen ? oldBlocks : last);
    for (long index = first; index < nextInRow; index++) {
      if (!saved.contains(index)) {
        long offset = geometry.offsetOfBlock(index);
        long next = index == last ? geometry.storedSize(size) : geometry.offsetOfBlock(index + 1);
        ByteBuffer block = Buffers.old().limit((int) (next - offset));
        old.read(block, offset);
        append(segment, UndoSegment.Type.BLOCK, index, block.flip());
      }
    }
    saved.add(Range.closedOpen(first, nextInRow));
    return true;
  }

  private void cover(UndoSegment segment, long blocks) {
    covering = segment;
    unsettled = true;
    endIsOpen = false;
    oldBlocks = blocks;
    saved.clear();
  }

  private void append(UndoSegment segment, UndoSegment.Type type, long index, ByteBuffer bytes)
      throws IOException {
    if (inode == 0) {
      inode = backing.place().stat().lastingInode();
    }
    segment.append(type, inode, header, index, bytes);
  }
}
