package coffer.core.shared;

import coffer.core.shared.Blocks.Span;
import coffer.core.shared.PieceIndex.Found;
import coffer.journal.Version;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A set of one file's blocks, each known by its index and the mark of its nonce. */
final class Marks {
  private final Map<Long, RangeSet<Long>> byMark = new HashMap<>();
  private final RangeSet<Long> any = TreeRangeSet.create();
  private final Set<Tail> tails = new HashSet<>();

  private final @Nullable Marks base;

  /** Has what {@code base} has, which adding to it leaves alone. Not for {@link #make}. */
  Marks(Marks base) {
    this.base = base;
  }

  Marks(List<Found> parts) {
    base = null;
    for (Found found : parts) {
      for (Span span : found.part().spans()) {
        add(span.mark(), span.first(), span.first() + span.count());
      }
      tails.addAll(found.part().tails());
    }
  }

  void add(Version version) {
    for (int run = 0; run < version.runs() && version.start(run) < version.end(run); run++) {
      add(version.mark(run), version.start(run), version.end(run));
    }
  }

  boolean has(long index, long mark) {
    return (byMark.get(mark) instanceof RangeSet<Long> blocks && blocks.contains(index))
        || (base != null && base.has(index, mark));
  }

  boolean has(Tail tail) {
    return tails.contains(tail) || (base != null && base.has(tail));
  }

  /** An empty last block is not needed, and a tail stands for one that has grown. */
  boolean make(Version version) {
    long last = version.size() / Version.BLOCK;
    for (int run = 0; run < version.runs(); run++) {
      long end = Math.min(last, version.end(run));
      if (version.start(run) < end
          && !(byMark.get(version.mark(run)) instanceof RangeSet<Long> blocks
              && blocks.encloses(Range.closedOpen(version.start(run), end)))) {
        return false;
      }
    }
    return version.size() % Version.BLOCK == 0
        || has(last, version.markOf(last))
        || (any.contains(last) && tails.stream().anyMatch(tail -> tail.isOf(version)));
  }

  private void add(long mark, long first, long limit) {
    Range<Long> blocks = Range.closedOpen(first, limit);
    byMark.computeIfAbsent(mark, _ -> TreeRangeSet.create()).add(blocks);
    any.add(blocks);
  }
}
