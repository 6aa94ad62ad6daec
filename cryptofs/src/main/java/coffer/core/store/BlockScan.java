package coffer.core.store;

import coffer.core.content.Buffers;
import coffer.core.content.Geometry;
import coffer.fs.Health.Gap;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.BatchCryptor;
import coffer.sgx.FileKind;
import coffer.sgx.MissingKeyException;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.cryptomator.cryptolib.api.AuthenticationFailedException;
import org.cryptomator.cryptolib.api.FileHeader;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stored file past its damage, which {@code ContentFile} rightly refuses to. It takes no
 * lock, so a file that is being written can look damaged.
 */
public final class BlockScan {
  /** Takes the bytes that authenticate, in order. The buffer is this thread's own. */
  public interface Sink {
    void take(long offset, ByteBuffer plain) throws IOException;
  }

  /** What is wrong with one version of a stored file; nothing, if there are no gaps. */
  public record Loss(Stat version, long readable, List<Gap> gaps, boolean lacksKey) {
    private static final int SPELLED_OUT = 8;

    static Loss ofAll(Stat version) {
      return new Loss(version, 0, List.of(new Gap(0, null)), false);
    }

    public boolean isNone() {
      return gaps.isEmpty();
    }

    public boolean hasHoles() {
      return gaps.getFirst().length() != null;
    }

    public String explain() {
      if (readable == 0) {
        return Messages.get("loss.all");
      }
      String first =
          gaps.stream().limit(SPELLED_OUT).map(Loss::spell).collect(Collectors.joining(", "));
      int more = gaps.size() - SPELLED_OUT;
      return more > 0
          ? Messages.get("loss.manyRanges", first, more)
          : Messages.get("loss.ranges", first);
    }

    public static String spell(Gap gap) {
      Long length = gap.length();
      return length == null
          ? Messages.get("loss.rest", gap.offset())
          : Messages.get("loss.range", gap.offset(), gap.offset() + length - 1);
    }
  }

  private final BatchCryptor cryptor;
  private final Geometry geometry;
  private final Descriptor file;
  private final Stat version;
  private final Sink sink;
  private final List<Gap> gaps = new ArrayList<>();
  private long readable;

  private BlockScan(Storage storage, Descriptor file, Sink sink) throws IOException {
    this.cryptor = storage.format.cryptor();
    this.geometry = storage.geometry;
    this.file = file;
    this.version = file.place().stat();
    this.sink = sink;
  }

  public static Loss whole(Storage storage, Place payload, FileKind kind, Sink sink)
      throws IOException {
    return part(storage, payload, kind, 0, Long.MAX_VALUE, sink);
  }

  /** Reads the blocks from {@code first} up to {@code limit}, or to the file's end. */
  public static Loss part(
      Storage storage, Place payload, FileKind kind, long first, long limit, Sink sink)
      throws IOException {
    Stat stat = payload.stat();
    if (!stat.isRegular()) {
      return Loss.ofAll(stat);
    }
    try (Descriptor file = payload.open(Access.READ)) {
      BlockScan scan = new BlockScan(storage, file, sink);
      try {
        return scan.run(kind, first, limit);
      } catch (MissingKeyException _) {
        return new Loss(scan.version, 0, List.of(new Gap(0, null)), true);
      }
    }
  }

  private Loss run(FileKind kind, long first, long limit) throws IOException {
    FileHeader header = readHeader(kind);
    if (header == null) {
      return Loss.ofAll(version);
    }
    long blocks = geometry.blocks(version.size());
    long end = Math.min(limit, blocks);
    int run = Buffers.MAX_REQUEST / geometry.block;
    boolean lastIsWhole = true;
    for (long at = first; at < end; at += run) {
      long runEnd = Math.min(at + run, end);
      lastIsWhole = true;
      if (!read(header, at, runEnd)) {
        for (long block = at; block < runEnd; block++) {
          lastIsWhole = read(header, block, block + 1);
          if (!lastIsWhole) {
            addGap(block * geometry.block, (long) geometry.block);
          }
        }
      }
    }
    if (end == blocks && !(lastIsWhole && geometry.isPossible(version.size()))) {
      addGap(blocks * geometry.block, null); // A cut looks the same as a damaged last block.
    }
    return new Loss(version, readable, List.copyOf(gaps), false);
  }

  private @Nullable FileHeader readHeader(FileKind kind) throws IOException {
    ByteBuffer stored = readStored(0, geometry.header);
    try {
      return stored == null ? null : cryptor.readHeader(stored, kind);
    } catch (MissingKeyException e) {
      throw e;
    } catch (AuthenticationFailedException _) {
      return null;
    }
  }

  private boolean read(FileHeader header, long first, long limit) throws IOException {
    long start = geometry.offsetOfBlock(first);
    ByteBuffer stored = readStored(start, Math.min(geometry.offsetOfBlock(limit), version.size()));
    if (stored == null) {
      return false;
    }
    ByteBuffer plain = Buffers.plain();
    try {
      cryptor.open(header, first, stored, plain);
    } catch (MissingKeyException e) {
      throw e;
    } catch (AuthenticationFailedException _) {
      return false;
    }
    readable += plain.flip().remaining();
    sink.take(first * geometry.block, plain);
    return true;
  }

  /** Null if the file ends sooner, or the disk has a bad sector there. */
  private @Nullable ByteBuffer readStored(long start, long end) throws IOException {
    ByteBuffer stored = Buffers.stored().limit((int) (end - start));
    try {
      file.read(stored, start);
    } catch (PosixException e) {
      e.throwUnless(Errno.EIO);
    }
    return stored.hasRemaining() ? null : stored.flip();
  }

  private void addGap(long offset, @Nullable Long length) {
    Gap last = gaps.isEmpty() ? null : gaps.getLast();
    Long before = last == null ? null : last.length();
    if (last != null && before != null && last.offset() + before == offset) {
      gaps.set(gaps.size() - 1, new Gap(last.offset(), length == null ? null : before + length));
    } else {
      gaps.add(new Gap(offset, length));
    }
  }
}
