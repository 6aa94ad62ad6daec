package coffer.fs;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Direct buffers for each thread, each large enough for any one request. */
final class Buffers {
  /** The most bytes that one read or one backing write carries. */
  static final int MAX_REQUEST = 1 << 20;

  // A block at either edge, the empty last block, and each block's nonce and tag.
  private static final int CAPACITY = MAX_REQUEST + (128 << 10);
  private static final ThreadLocal<Buffers> POOL = ThreadLocal.withInitial(Buffers::new);

  private final ByteBuffer plain = ByteBuffer.allocateDirect(CAPACITY);
  private final ByteBuffer stored = ByteBuffer.allocateDirect(CAPACITY);
  private @Nullable ByteBuffer old; // Most threads never overwrite anything.

  private Buffers() {}

  static ByteBuffer plain() {
    return POOL.get().plain.clear();
  }

  /** For stored bytes that are about to be overwritten. */
  static ByteBuffer old() {
    Buffers own = POOL.get();
    if (own.old == null) {
      own.old = ByteBuffer.allocateDirect(CAPACITY);
    }
    return own.old.clear();
  }

  static ByteBuffer stored() {
    return POOL.get().stored.clear();
  }
}
