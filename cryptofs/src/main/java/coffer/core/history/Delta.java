package coffer.core.history;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.StoredBytes;
import coffer.internal.WholeFiles;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * A version that is stored as the blocks in which it differs from the next: its header, and then
 * each block's index, size and ciphertext. One thread at a time may use it.
 */
final class Delta implements Closeable {
  /** Where a block's ciphertext is. */
  record Extent(Place file, long offset, int size) {}

  private static final int FRAME = Long.BYTES + Integer.BYTES;
  static final int NONCE = 12;

  private final Geometry geometry;
  private final Descriptor file;
  private final long storedSize;
  private final RangeSet<Long> saved = TreeRangeSet.create();
  private long end;

  private Delta(Geometry geometry, Descriptor file, long storedSize) {
    this.geometry = geometry;
    this.file = file;
    this.storedSize = storedSize;
  }

  static Delta create(Geometry geometry, Place place, ByteBuffer header, long storedSize)
      throws IOException {
    Descriptor file =
        WholeFiles.begin(
            place, 0600, made -> made.write(Buffers.old().put(header.duplicate()).flip(), 0));
    Delta delta = new Delta(geometry, file, storedSize);
    delta.end = geometry.header;
    return delta;
  }

  /** One that takes no space until it is given a block. */
  static Delta createEmpty(Geometry geometry, Place place, long storedSize) throws IOException {
    return new Delta(geometry, place.create(0600), storedSize);
  }

  /** Opens one to take in the blocks of a later version that is about to be dropped. */
  static Delta reopen(Geometry geometry, Place place, long storedSize) throws IOException {
    Map<Long, Extent> blocks = index(geometry, place);
    Delta delta = new Delta(geometry, place.open(Place.Access.READ_WRITE), storedSize);
    delta.end = place.stat().size() < geometry.header ? 0 : geometry.header;
    blocks.forEach(
        (index, extent) -> {
          delta.saved.add(Range.closedOpen(index, index + 1));
          delta.end = Math.max(delta.end, extent.offset + extent.size);
        });
    return delta;
  }

  /** Its blocks by index, up to the first that is torn. */
  static Map<Long, Extent> index(Geometry geometry, Place place) throws IOException {
    Map<Long, Extent> blocks = new HashMap<>();
    try (Descriptor file = HistoryStore.open(place)) {
      long length = file.place().stat().size();
      ByteBuffer frame = Buffers.old();
      for (long at = geometry.header; at + FRAME <= length; ) {
        file.read(frame.clear().limit(FRAME), at);
        int size = frame.getInt(Long.BYTES);
        at += FRAME;
        if (size <= 0 || size > Math.min(geometry.storedBlock, length - at)) {
          break;
        }
        blocks.putIfAbsent(frame.getLong(0), new Extent(place, at, size));
        at += size;
      }
    }
    return blocks;
  }

  /** To anyone without the key, a block's nonce stands for one version of it. */
  static void addNonce(Hasher digest, ByteBuffer block) {
    digest.putBytes(block.slice(0, Math.min(NONCE, block.limit())));
  }

  static Hasher newDigest() {
    return Hashing.sha256().newHasher();
  }

  /** Takes a small read for each block. */
  static String digest(Geometry geometry, Descriptor backing, long storedSize) throws IOException {
    Hasher digest = newDigest();
    ByteBuffer nonce = Buffers.old();
    for (long index = 0; index < geometry.blocks(storedSize); index++) {
      backing.read(nonce.clear().limit(NONCE), geometry.offsetOfBlock(index));
      addNonce(digest, nonce.flip());
    }
    return digest.hash().toString();
  }

  /**
   * Saves those of a stored file's blocks that it lacks, and returns their size. The last may have
   * grown.
   */
  long save(StoredBytes from, long first, long limit) throws IOException {
    long before = end;
    for (long index = first; index < Math.min(limit, geometry.blocks(storedSize)); index++) {
      save(index, from, geometry.offsetOfBlock(index), geometry.storedBlock);
    }
    return end - before;
  }

  /** {@code from} starts with the file's header. */
  void save(long index, StoredBytes from, long offset, int size) throws IOException {
    if (!saved.contains(index) && index < geometry.blocks(storedSize)) {
      if (end == 0) {
        ByteBuffer header = Buffers.old().limit(geometry.header);
        from.read(header, 0);
        file.write(header.flip(), 0);
        end = geometry.header;
      }
      ByteBuffer frame = Buffers.old().limit(FRAME + size).position(FRAME);
      from.read(frame, offset);
      frame.putLong(0, index).putInt(Long.BYTES, frame.position() - FRAME);
      file.write(frame.flip(), end);
      end += frame.limit();
      saved.add(Range.closedOpen(index, index + 1));
    }
  }

  void sync() throws IOException {
    file.sync(false);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
