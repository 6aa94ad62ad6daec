package coffer.core.past;

import coffer.core.history.Recorder;
import coffer.core.records.Cut;
import coffer.core.records.RecordedTree;
import coffer.core.shared.Assembly;
import coffer.core.shared.SharedStore;
import coffer.fs.DamageException;
import coffer.fs.History.Refusal;
import coffer.index.DamagedIndex;
import coffer.journal.Version;
import coffer.sgx.internal.Messages;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reads one moment of a vault that another process may be writing. It has the indexes open only
 * while it is busy, and opens them anew to find blocks that have moved. Any thread may use it.
 */
final class PastReader implements Closeable {
  interface Query<T> {
    T run(RecordedTree tree) throws IOException;
  }

  private static final Duration OPEN_FOR = Duration.ofSeconds(5);

  private final Recorder recorder;
  private final SharedStore store;
  private final RecordedTree tree;
  private final boolean alone;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1,
          Thread.ofPlatform().name("past").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());

  // Guarded by this.
  private boolean isOpen;

  /** Unless it is {@code alone}, it takes turns with the rest of this process. */
  PastReader(Recorder recorder, SharedStore store, Cut cut, boolean alone) {
    this.alone = alone;
    this.recorder = recorder;
    this.store = store;
    tree = store.at(cut);
  }

  /** The query may be run twice. */
  synchronized <T> T ask(Query<T> query) throws IOException {
    if (!alone) {
      isOpen = true;
      return recorder.inTurn(() -> store.use(recorder.now(), () -> query.run(tree)));
    }
    try {
      if (isOpen) {
        return query.run(tree);
      }
    } catch (DamagedIndex _) {
      // The store builds it again.
    }
    isOpen = true;
    Future<?> _ = timer.schedule(this::rest, OPEN_FOR.toMillis(), TimeUnit.MILLISECONDS);
    return store.use(recorder.now(), () -> query.run(tree));
  }

  /**
   * Fills a buffer from a version, and returns what to ask for more of it.
   *
   * @param last what the last call for that version returned, if any
   */
  synchronized Assembly read(Version version, @Nullable Assembly last, long offset, ByteBuffer into)
      throws IOException {
    try {
      return fill(last != null ? last : store.contents.open(version), offset, into);
    } catch (Refusal _) {
      rest();
      if (!alone) {
        var _ = recorder.withShared(() -> true); // The version may only just have been replaced.
      }
    }
    try {
      return fill(store.contents.open(version), offset, into);
    } catch (Refusal e) {
      throw new DamageException("", Messages.get("past.unreadable", e.getMessage()));
    }
  }

  @Override
  public synchronized void close() {
    timer.shutdownNow();
    rest();
  }

  /** Each attempt fills it from its start. */
  private Assembly fill(Assembly from, long offset, ByteBuffer into) throws IOException {
    try {
      return ask(
          _ -> {
            from.read(offset, into.rewind());
            return from;
          });
    } catch (IOException e) {
      from.close();
      throw e;
    }
  }

  private synchronized void rest() {
    if (isOpen) {
      isOpen = false;
      recorder.rest();
    }
  }
}
