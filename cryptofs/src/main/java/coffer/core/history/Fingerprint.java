package coffer.core.history;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import com.google.common.hash.Hasher;
import java.io.IOException;

/**
 * Tells one state of a stored file or folder from another, where there is no journal.
 *
 * @param contents a hash of its size, its header and its blocks' nonces
 * @param modified its stored modification time, if not every nonce has been read; else zero
 */
record Fingerprint(long contents, long modified) {
  /** Of what is gone. */
  static final Fingerprint NONE = new Fingerprint(0, 0);

  private static final int MOST_BLOCKS = 64;

  /** For a folder, and for a file that reading would download. */
  static Fingerprint unread(Stat stat) {
    return new Fingerprint(stat.isDirectory() ? 1 : stat.size() + 1, nanos(stat));
  }

  static Fingerprint read(Geometry geometry, Place place, Stat stat) throws IOException {
    Hasher hash = Delta.newDigest().putLong(stat.size());
    long blocks = geometry.blocks(stat.size());
    long step = Math.ceilDiv(blocks, MOST_BLOCKS);
    try (Descriptor file = HistoryStore.open(place)) {
      hash.putBytes(file.readAt(0, geometry.header + Delta.NONCE, Buffers.old()));
      for (long index = blocks - 1; index > 0; index -= step) {
        hash.putBytes(file.readAt(geometry.offsetOfBlock(index), Delta.NONCE, Buffers.old()));
      }
    }
    return new Fingerprint(hash.hash().asLong() | 1, step > 1 ? nanos(stat) : 0);
  }

  private static long nanos(Stat stat) {
    return (stat.modified().seconds() * 1_000_000_000 + stat.modified().nanos()) | 1;
  }
}
