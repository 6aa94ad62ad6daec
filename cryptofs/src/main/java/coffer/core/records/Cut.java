package coffer.core.records;

import coffer.journal.Statement.Reach;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** The records that count at one moment. */
public sealed interface Cut {
  Cut NOW = new ByTime(Long.MAX_VALUE, Map.of());

  boolean has(Recorded record);

  /** By the authors' clocks, but without some streams from a segment on. */
  record ByTime(long time, Map<UUID, Long> without) implements Cut {
    @Override
    public boolean has(Recorded record) {
      return record.time() <= time
          && (without.isEmpty()
              || record.sequence() < without.getOrDefault(record.stream(), Long.MAX_VALUE));
    }
  }

  /** By how far each stream had got, and so the same on every device. */
  record ByReach(Map<UUID, Reach> reaches) implements Cut {
    public ByReach(List<Reach> reaches) {
      this(reaches.stream().collect(Collectors.toMap(Reach::stream, reach -> reach, (a, _) -> a)));
    }

    @Override
    public boolean has(Recorded record) {
      if (record instanceof Recorded.Changed changed
          && changed.basis() != Recorded.Basis.INFERRED) {
        return reaches.get(record.stream()) instanceof Reach reach
            && changed.change().dot().number() <= reach.number();
      }
      return has(record.stream(), record.sequence());
    }

    public boolean has(UUID stream, long sequence) {
      return reaches.get(stream) instanceof Reach reach && sequence <= reach.sequence();
    }
  }
}
