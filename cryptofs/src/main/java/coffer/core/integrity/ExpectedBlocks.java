package coffer.core.integrity;

import coffer.core.content.BlockVerifier;
import coffer.core.content.Buffers;
import coffer.core.content.ContentFile;
import coffer.core.content.Geometry;
import coffer.core.nodes.Inode;
import coffer.core.store.Entry;
import coffer.journal.Attributes;
import coffer.journal.Change.Action;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The version that an open file ought to be, block by block, as reads check it and writes move it
 * on. Its monitor guards its fields, and is taken before the journal's.
 */
final class ExpectedBlocks implements BlockVerifier {
  /** What it cannot decide for itself. */
  interface Owner {
    void changed(ExpectedBlocks expected);

    /** Returns only if it has set what is expected to what is there. */
    void mismatched(ExpectedBlocks expected) throws IOException;
  }

  private final Geometry geometry;

  final Descriptor backing;

  // Each run's mark, by its first block.
  private final TreeMap<Long, Long> runs = new TreeMap<>();
  private long fileId;
  private long size;

  /** Null until the file has a name, and again once it has lost that. */
  @Nullable Entry entry;

  @Nullable Key key;

  /** Its file's other names. */
  List<Entry> others = List.of();

  /** What the next record is to tell of, besides the time of the last write. */
  Attributes attributes = Attributes.NONE;

  /** What the records last said of {@link #from}. */
  Attributes recorded = Attributes.NONE;

  @Nullable Owner owner;

  /** The version that the next record replaces. */
  @Nullable Version from;

  /** The backing file when it was opened. */
  @Nullable Stat opened;

  Action action = Action.WRITE;

  /** Whether every block has been compared, and not just the last. */
  boolean complete;

  /** Whether it has moved on since it was last recorded. */
  boolean dirty;

  /** Whether a write has ever begun, so that the backing file may be ahead of it. */
  volatile boolean written;

  ExpectedBlocks(Geometry geometry, Descriptor backing) {
    this.geometry = geometry;
    this.backing = backing;
  }

  static @Nullable ExpectedBlocks of(ContentFile contents) {
    return (ExpectedBlocks) contents.verifier;
  }

  /** Null unless the node is open. */
  static @Nullable ExpectedBlocks of(@Nullable Inode node) {
    return node == null ? null : (ExpectedBlocks) node.verifier();
  }

  /** Reads the start of every nonce, and authenticates nothing. Null if no file has this size. */
  static @Nullable Version scan(Geometry geometry, Descriptor file, FileKind kind, String id)
      throws IOException {
    long stored = file.place().stat().size();
    if (!geometry.isPossible(stored)) {
      return null;
    }
    ExpectedBlocks found = new ExpectedBlocks(geometry, file);
    found.size = geometry.size(stored);
    ByteBuffer bytes = Buffers.old().limit(geometry.header + Long.BYTES);
    file.read(bytes, 0);
    found.fileId = bytes.getLong(Geometry.FILE_ID);
    found.runs.put(0L, bytes.getLong(geometry.header));
    for (long index = 1; index < found.blocks() && !bytes.hasRemaining(); index++) {
      file.read(bytes.clear().limit(Long.BYTES), geometry.offsetOfBlock(index));
      if (bytes.getLong(0) != found.markAt(index)) {
        found.runs.put(index, bytes.getLong(0));
      }
    }
    return bytes.hasRemaining() ? null : found.version(kind, id);
  }

  @Override
  public synchronized void loaded(ByteBuffer headerAndTail, long newSize) {
    if (!complete) {
      fileId = headerAndTail.getLong(Geometry.FILE_ID);
      size = newSize;
      runs.clear();
      runs.put(0L, headerAndTail.getLong(geometry.header));
    }
  }

  /** Whether all that {@link #loaded} has seen fits this version. */
  synchronized boolean endsLike(Version version) {
    return version.kind() == FileKind.CONTENTS
        && version.fileId() == fileId
        && version.size() == size
        && version.mark(version.runs() - 1) == markAt(blocks() - 1);
  }

  synchronized void expect(Version version) {
    fileId = version.fileId();
    size = version.size();
    runs.clear();
    for (int run = 0; run < version.runs(); run++) {
      runs.put(version.start(run), version.mark(run));
    }
  }

  @Override
  public synchronized void verify(ByteBuffer stored, long first) throws IOException {
    Owner judge = mismatch(stored, first);
    if (judge != null) {
      judge.mismatched(this);
      if (mismatch(stored, first) != null) {
        judge.mismatched(this);
      }
    }
  }

  @Override
  public synchronized void wrote(ByteBuffer stored, long offset) {
    if (offset == 0) {
      fileId = stored.getLong(Geometry.FILE_ID);
      size = 0;
      runs.clear();
      complete = true;
    }
    long step = geometry.storedBlock;
    long first = offset == 0 ? 0 : (offset - geometry.header) / step;
    long index = first;
    long limit =
        first + Math.ceilDiv(offset + stored.limit() - geometry.offsetOfBlock(first), step);
    if (limit < blocks()) {
      runs.put(limit, markAt(limit));
    }
    runs.subMap(first, limit).clear();
    for (long last = 0; index < limit; index++) {
      long mark = stored.getLong((int) (geometry.offsetOfBlock(index) - offset));
      if (index == first || mark != last) {
        runs.put(index, mark);
      }
      last = mark;
    }
    attributes = attributes.withoutTime();
    markDirty();
  }

  @Override
  public synchronized void resized(long newSize) {
    if (newSize != size) {
      size = newSize;
      runs.tailMap(blocks()).clear();
      markDirty();
    }
  }

  synchronized Version version() {
    return version(FileKind.CONTENTS, "");
  }

  synchronized @Nullable Key key() {
    return key;
  }

  /** A list of the caller's own. */
  synchronized List<Entry> names() {
    List<Entry> names = new ArrayList<>(others);
    if (entry != null) {
      names.addFirst(entry);
    }
    return names;
  }

  synchronized void markDirty() {
    if (!dirty && owner != null) {
      dirty = true;
      owner.changed(this);
    }
  }

  private @Nullable Owner mismatch(ByteBuffer stored, long first) {
    for (int at = 0; owner != null && at < stored.limit(); at += geometry.storedBlock) {
      if (stored.getLong(at) != markAt(first + at / geometry.storedBlock)) {
        return owner;
      }
    }
    return null;
  }

  private Version version(FileKind kind, String directoryId) {
    long[] starts = new long[runs.size()];
    long[] marks = new long[runs.size()];
    int count = 0;
    for (Map.Entry<Long, Long> run : runs.entrySet()) {
      if (run.getKey() < blocks() && (count == 0 || marks[count - 1] != run.getValue())) {
        starts[count] = run.getKey();
        marks[count++] = run.getValue();
      }
    }
    return new Version(
        kind,
        fileId,
        size,
        count == starts.length ? starts : Arrays.copyOf(starts, count),
        count == marks.length ? marks : Arrays.copyOf(marks, count),
        directoryId);
  }

  private long markAt(long index) {
    Map.Entry<Long, Long> run = runs.floorEntry(index);
    return run == null ? 0 : run.getValue();
  }

  private long blocks() {
    return size / geometry.block + 1;
  }
}
