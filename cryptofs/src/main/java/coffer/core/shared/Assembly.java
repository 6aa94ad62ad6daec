package coffer.core.shared;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.core.content.Operation;
import coffer.core.shared.Blocks.Extent;
import coffer.core.store.BlockScan.Sink;
import coffer.core.store.Storage;
import coffer.fs.History.Refusal;
import coffer.journal.Version;
import coffer.sgx.internal.Messages;
import com.google.common.hash.HashFunction;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads one recorded version, from wherever its blocks are. Each has to authenticate, and to have
 * the nonce that the record names. One thread at a time may use it.
 */
public final class Assembly implements Closeable {
  /** What one kind of place has of a file. */
  record Supply(List<Blocks> blocks, List<Tail> tails) {}

  private final Version version;
  private final Geometry geometry;
  private final Supplier<HashFunction> tailHash;
  private final BlockOpener opener;
  private final Deque<Operation<Supply>> unasked;
  private final List<Blocks> sources = new ArrayList<>();
  private final List<Tail> tails = new ArrayList<>();

  /** Each of {@code places} is asked only when those before it do not suffice. */
  Assembly(
      Storage storage,
      Supplier<HashFunction> tailHash,
      Version version,
      List<Operation<Supply>> places) {
    this.version = version;
    this.geometry = storage.geometry;
    this.tailHash = tailHash;
    opener = new BlockOpener(storage);
    unasked = new ArrayDeque<>(places);
  }

  /** What the sink takes counts only if this returns. */
  public void readAll(Sink sink) throws IOException {
    ByteBuffer run = ByteBuffer.allocate((int) Math.min(version.size(), Buffers.MAX_REQUEST));
    for (long at = 0; at < version.size(); at += run.capacity()) {
      read(at, run.clear());
      sink.take(at, run.flip());
    }
  }

  /** Fills a buffer, which must be none of this thread's own, unless the version ends first. */
  public void read(long offset, ByteBuffer into) throws IOException {
    for (long at = offset; into.hasRemaining() && at < version.size(); ) {
      ByteBuffer plain = block(at / Version.BLOCK).position((int) (at % Version.BLOCK));
      plain.limit(Math.min(plain.limit(), plain.position() + into.remaining()));
      at += plain.remaining();
      into.put(plain);
    }
  }

  @Override
  public void close() throws IOException {
    opener.close();
  }

  private ByteBuffer block(long index) throws IOException {
    int size = (int) Math.min(Version.BLOCK, version.size() - index * Version.BLOCK);
    while (true) {
      for (int at = 0; at < sources.size(); at++) {
        if (from(sources.get(at), index, size) instanceof ByteBuffer plain) {
          Collections.swap(sources, 0, at); // The next is likely there too.
          return plain;
        }
      }
      if (unasked.isEmpty()) {
        throw new Refusal(notKept());
      }
      ask();
    }
  }

  private void ask() throws IOException {
    Supply more = unasked.element().run();
    unasked.remove();
    sources.addAll(more.blocks);
    more.tails.stream().filter(tail -> tail.isOf(version)).forEach(tails::add);
  }

  private @Nullable ByteBuffer from(Blocks source, long index, int size) throws IOException {
    long mark = version.markOf(index);
    boolean mayHaveGrown = size < Version.BLOCK && !tails.isEmpty();
    if (!(source.find(geometry, index, mayHaveGrown ? 0 : mark) instanceof Extent extent)) {
      return null;
    }
    ByteBuffer stored = opener.stored(extent);
    boolean exact = stored.limit() >= Long.BYTES && stored.getLong(0) == mark;
    ByteBuffer plain =
        exact || mayHaveGrown
            ? opener.open(source, version.fileId(), version.kind(), index, stored)
            : null;
    if (plain == null || plain.limit() < size || (exact && plain.limit() != size)) {
      return null;
    }
    plain.limit(size);
    String hash = exact ? "" : Tail.hash(tailHash.get(), plain);
    return exact || tails.stream().anyMatch(tail -> tail.hash().equals(hash)) ? plain : null;
  }

  public static String notKept() {
    return Messages.get("version.notShared");
  }
}
