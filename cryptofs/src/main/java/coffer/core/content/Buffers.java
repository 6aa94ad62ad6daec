package coffer.core.content;

import coffer.fs.FileHandle;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Direct buffers for each thread, each large enough for any one request. */
public final class Buffers {
  /** The most bytes that one read or one backing write carries. */
  public static final int MAX_REQUEST = FileHandle.MAX_READ;

  // A block at either edge, the empty last block, and each block's nonce and tag.
  private static final int CAPACITY = MAX_REQUEST + (128 << 10);
  private static final ThreadLocal<Buffers> POOL = ThreadLocal.withInitial(Buffers::take);
  // Direct memory is freed only by a collection, which a quiet vault can go days without. So a new
  // thread takes over from one that has ended. Guarded by itself.
  private static final Map<Thread, Buffers> OWNERS = new HashMap<>();

  private final ByteBuffer plain = ByteBuffer.allocateDirect(CAPACITY);
  private final ByteBuffer stored = ByteBuffer.allocateDirect(CAPACITY);
  private @Nullable ByteBuffer old; // Most threads never overwrite anything.
  private ByteBuffer replaced = ByteBuffer.allocateDirect(0);

  private Buffers() {}

  private static Buffers take() {
    synchronized (OWNERS) {
      Buffers own =
          OWNERS.keySet().stream()
              .filter(owner -> !owner.isAlive())
              .findAny()
              .map(OWNERS::remove)
              .orElseGet(Buffers::new);
      OWNERS.put(Thread.currentThread(), own);
      return own;
    }
  }

  public static ByteBuffer plain() {
    return POOL.get().plain.clear();
  }

  /** For copying or comparing stored bytes while the other buffers are in use. */
  public static ByteBuffer old() {
    Buffers own = POOL.get();
    if (own.old == null) {
      own.old = ByteBuffer.allocateDirect(CAPACITY);
    }
    return own.old.clear();
  }

  /** For {@link ReplacedBytes} alone. It grows on demand, since most overwrites are small. */
  static ByteBuffer replaced(int size) {
    Buffers own = POOL.get();
    if (own.replaced.capacity() <= size) {
      own.replaced = ByteBuffer.allocateDirect(Math.min(CAPACITY, 2 * size + 1));
    }
    return own.replaced.clear();
  }

  public static ByteBuffer stored() {
    return POOL.get().stored.clear();
  }
}
