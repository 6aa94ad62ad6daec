package coffer.core.content;

import coffer.posix.Descriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The stored bytes that one write replaces, read once for all who want them: the history, a block
 * that is written in part, the undo log, and putting them back. Good until the thread's next write.
 */
final class ReplacedBytes implements StoredBytes {
  private final Descriptor backing;
  private final long start;
  private final long end;
  private @Nullable ByteBuffer bytes; // Most appends ask for none.

  ReplacedBytes(Descriptor backing, long start, long end) {
    this.backing = backing;
    this.start = start;
    this.end = end;
  }

  @Override
  public void read(ByteBuffer into, long offset) throws IOException {
    if (offset < start || offset + into.remaining() > end) {
      backing.read(into, offset);
    } else {
      into.put(slice(offset, offset + into.remaining()));
    }
  }

  /** Shorter than asked for if the file ends first. */
  ByteBuffer slice(long from, long to) throws IOException {
    if (bytes == null) {
      int size = (int) (end - start);
      bytes = backing.readAt(start, size, Buffers.replaced(size));
    }
    int first = (int) Math.min(from - start, bytes.limit());
    return bytes.slice(first, (int) Math.min(to - start, bytes.limit()) - first);
  }
}
