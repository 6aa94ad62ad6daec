package coffer.core.shared;

import coffer.core.content.Buffers;
import coffer.core.shared.Blocks.Extent;
import coffer.core.shared.Blocks.Span;
import coffer.core.shared.Piece.Part;
import coffer.core.store.HistoryFolder;
import coffer.core.store.Storage;
import coffer.posix.Descriptor;
import coffer.sgx.FileKind;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Gathers blocks, and writes a piece whenever it has enough. It leaves out any that is damaged. */
final class PieceWriter {
  interface Listener {
    void wrote(String name) throws IOException;
  }

  private record Block(Blocks of, long index, long mark, Extent extent) {}

  private static final class Gathered {
    final List<Block> blocks = new ArrayList<>();
    final Set<List<Long>> marks = new HashSet<>();
    final List<Tail> tails = new ArrayList<>();
    FileKind kind = FileKind.CONTENTS;
  }

  private static final long MOST_BYTES = 16 << 20;

  /** So that the index stays within its limit. */
  private static final int MOST_ITEMS = 8192;

  private final Storage storage;
  private final HistoryFolder folder;
  private final Listener listener;
  private final Map<Long, Gathered> byFile = new LinkedHashMap<>();
  private long bytes;
  private int items;
  private long time;

  PieceWriter(Storage storage, HistoryFolder folder, Listener listener) {
    this.storage = storage;
    this.folder = folder;
    this.listener = listener;
  }

  boolean has(long fileId, long index, long mark) {
    return byFile.get(fileId) instanceof Gathered file && file.marks.contains(List.of(index, mark));
  }

  void add(long fileId, FileKind kind, long replaced, Blocks of, long index, long mark)
      throws IOException {
    Extent extent = Objects.requireNonNull(of.find(storage.geometry, index, 0));
    Gathered file = gather(fileId, replaced);
    file.kind = kind;
    file.blocks.add(new Block(of, index, mark, extent));
    file.marks.add(List.of(index, mark));
    bytes += extent.size();
  }

  void add(long fileId, long replaced, Tail tail) throws IOException {
    gather(fileId, replaced).tails.add(tail);
  }

  void flush() throws IOException {
    if (byFile.isEmpty()) {
      return;
    }
    try {
      if (!HistoryFolder.hasRoom(storage.vault, bytes)) {
        throw new IOException(Messages.get("shared.diskFull"));
      }
      listener.wrote(folder.add(HistoryFolder.PIECE, this::write));
    } finally {
      byFile.clear();
      bytes = 0;
      items = 0;
      time = 0;
    }
  }

  private Gathered gather(long fileId, long replaced) throws IOException {
    if (bytes >= MOST_BYTES || items >= MOST_ITEMS) {
      flush();
    }
    items++;
    time = Math.max(time, replaced);
    return byFile.computeIfAbsent(fileId, _ -> new Gathered());
  }

  private void write(Descriptor piece) throws IOException {
    piece.write(Buffers.old().put(Piece.PREAMBLE.duplicate()).flip(), 0);
    long at = Piece.PREAMBLE.limit();
    List<Part> parts = new ArrayList<>();
    for (var entry : byFile.entrySet()) {
      Gathered file = entry.getValue();
      long header = 0;
      List<Span> spans = new ArrayList<>();
      try (BlockOpener opener = new BlockOpener(storage)) {
        for (Block block : file.blocks) {
          ByteBuffer stored = opener.stored(block.extent);
          if (opener.open(block.of, entry.getKey(), file.kind, block.index, stored) == null) {
            continue;
          }
          long start = header == 0 ? at + storage.geometry.header : at;
          int size = stored.limit();
          piece.write(stored, start);
          if (header == 0) {
            header = at;
            piece.write(
                opener.stored(
                    new Extent(block.of.file(), block.of.header(), storage.geometry.header)),
                at);
          }
          extend(spans, new Span(block.index, 1, block.mark, start, size));
          at = start + size;
        }
      }
      // A part has each block once, and an edit may have replaced one several times.
      RangeSet<Long> taken = TreeRangeSet.create();
      List<Span> some = new ArrayList<>();
      for (Span span : spans) {
        Range<Long> range = Range.closedOpen(span.first(), span.first() + span.count());
        if (taken.intersects(range)) {
          parts.add(new Part(entry.getKey(), header, List.copyOf(some), List.of()));
          some.clear();
          taken.clear();
        }
        taken.add(range);
        some.add(span);
      }
      parts.add(new Part(entry.getKey(), header, some, file.tails));
    }
    new Piece(time, parts).writeIndex(storage.format.cryptor(), piece, at);
  }

  private void extend(List<Span> spans, Span next) {
    Span last = spans.isEmpty() ? null : spans.getLast();
    if (last != null
        && last.mark() == next.mark()
        && last.first() + last.count() == next.first()
        && last.length() == last.count() * storage.geometry.storedBlock) {
      spans.set(
          spans.size() - 1,
          new Span(
              last.first(),
              last.count() + 1,
              last.mark(),
              last.offset(),
              last.length() + next.length()));
    } else {
      spans.add(next);
    }
  }
}
