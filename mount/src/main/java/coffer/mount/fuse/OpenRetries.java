package coffer.mount.fuse;

import coffer.fs.FileHandle;
import coffer.fs.Node;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The threads whose open met a file that sync had replaced. On ESTALE the kernel looks the name up
 * again, but only once, and sync can replace the file again before the second open. So that lookup
 * holds the file open, and the thread gets the version that was there during its call.
 */
final class OpenRetries {
  /** Ends a retry that never came to an open, as when the kernel refused it for the file's mode. */
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private record Retry(long began, @Nullable FileHandle held) {}

  // Whoever removes a retry closes its file.
  private final Map<Integer, Retry> byThread = new ConcurrentHashMap<>();
  private final LongSupplier nanos;

  OpenRetries(LongSupplier nanos) {
    this.nanos = nanos;
  }

  /** Nearly always false, and cheaper than asking the bridge for a request's thread. */
  boolean any() {
    return !byThread.isEmpty();
  }

  /** Returns the error that makes the kernel try again. */
  PosixException begin(int thread) {
    byThread.putIfAbsent(thread, new Retry(nanos.getAsLong(), null));
    return new PosixException(Errno.ESTALE);
  }

  boolean has(int thread) throws IOException {
    for (var entry : byThread.entrySet()) {
      if (nanos.getAsLong() - entry.getValue().began > PATIENCE.toNanos()) {
        end(entry.getKey());
      }
    }
    return byThread.containsKey(thread);
  }

  /** Returns false if the node has been replaced already, and the name has to be found anew. */
  boolean hold(int thread, Node node) throws IOException {
    FileHandle held = null;
    try {
      held = node.open(false, false);
      held.markNotHandedOut();
    } catch (IOException e) {
      // Any other failure is for the open itself to meet. One that empties the file may not.
      if (e instanceof PosixException posix && posix.errno() == Errno.ESTALE) {
        return false;
      }
    }
    close(byThread.put(thread, new Retry(nanos.getAsLong(), held)));
    return true;
  }

  void end(int thread) throws IOException {
    close(byThread.remove(thread));
  }

  private static void close(@Nullable Retry retry) throws IOException {
    if (retry != null && retry.held != null) {
      retry.held.close();
    }
  }
}
