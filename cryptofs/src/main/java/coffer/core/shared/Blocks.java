package coffer.core.shared;

import coffer.core.content.Geometry;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Where some stored blocks of one file are.
 *
 * @param header the offset of that file's header
 * @param spans by their first blocks
 */
public record Blocks(Place file, long header, NavigableMap<Long, Span> spans) {
  /**
   * Blocks that follow each other in the file and here.
   *
   * @param mark that of each one's nonce; zero if only reading tells
   */
  public record Span(long first, long count, long mark, long offset, long length) {}

  /** One block's place. */
  record Extent(Place file, long offset, int size) {}

  public static Blocks of(Place file, long header, Iterable<Span> spans) {
    NavigableMap<Long, Span> byFirst = new TreeMap<>();
    spans.forEach(span -> byFirst.put(span.first, span));
    return new Blocks(file, header, byFirst);
  }

  /** Those of a stored file; none if it is not there. */
  public static List<Blocks> ofWhole(Geometry geometry, Place file) throws IOException {
    if (!(file.statIfExists() instanceof Stat stat
        && stat.isRegular()
        && stat.size() > geometry.header)) {
      return List.of();
    }
    Span all =
        new Span(
            0, geometry.blocks(stat.size()), 0, geometry.header, stat.size() - geometry.header);
    return List.of(of(file, 0, List.of(all)));
  }

  /** Of all of them, as they are stored. */
  long length() {
    return spans.values().stream().mapToLong(Span::length).sum();
  }

  /** Null if it has no such block, or is known to have it with another mark. Zero matches any. */
  @Nullable Extent find(Geometry geometry, long index, long mark) {
    if (!(spans.floorEntry(index) instanceof Map.Entry<Long, Span> entry)) {
      return null;
    }
    Span span = entry.getValue();
    if (index - span.first >= span.count || (span.mark != 0 && mark != 0 && span.mark != mark)) {
      return null;
    }
    long skipped = (index - span.first) * geometry.storedBlock;
    return new Extent(
        file, span.offset + skipped, Math.clamp(span.length - skipped, 0, geometry.storedBlock));
  }
}
