package coffer.core.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.VersionClaim;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The bytes of the records that have no header; docs/crashes.md has their layout. */
final class Claims {
  // In the place of a block's index.
  static final long INODE = 0;
  static final long SUCCESSOR = 1;
  static final long VERSION = 2;

  private static final int TAKES = 1;
  private static final int EARLY = 2;
  private static final int FIXED = 1 + 2 * Long.BYTES;

  /** A file that goes on under another id. */
  record Successor(long formerId, long id) {}

  private Claims() {}

  static ByteBuffer encodeSuccessor(long formerId, long id) {
    return ByteBuffer.allocate(2 * Long.BYTES).putLong(formerId).putLong(id).flip();
  }

  static @Nullable Successor decodeSuccessor(ByteBuffer bytes) {
    return bytes.limit() == 2 * Long.BYTES
        ? new Successor(bytes.getLong(0), bytes.getLong(Long.BYTES))
        : null;
  }

  static ByteBuffer encode(VersionClaim claim) {
    ByteBuffer entry = UTF_8.encode(claim.directoryId() + "/" + claim.name());
    return ByteBuffer.allocate(FIXED + entry.limit())
        .put((byte) ((claim.takes() ? TAKES : 0) | (claim.early() ? EARLY : 0)))
        .putLong(claim.digest())
        .putLong(claim.fileId())
        .put(entry)
        .flip();
  }

  static @Nullable VersionClaim decode(ByteBuffer bytes) {
    if (bytes.remaining() < FIXED) {
      return null;
    }
    int flags = bytes.get();
    long digest = bytes.getLong();
    long fileId = bytes.getLong();
    String entry = UTF_8.decode(bytes).toString();
    int slash = entry.lastIndexOf('/');
    return slash < 0
        ? null
        : new VersionClaim(
            (flags & TAKES) != 0,
            (flags & EARLY) != 0,
            digest,
            fileId,
            entry.substring(0, slash),
            entry.substring(slash + 1));
  }
}
