package coffer.heads;

import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Since when each device's changes have been missing. A lag lasts while the first thing that was
 * missed is: a device that writes all day is always a little ahead, and that is not one long delay.
 */
final class Lags {
  /**
   * It began with either a segment or a roster record.
   *
   * @param posted by the witness's clock
   * @param noticed by this device's
   */
  record Lag(@Nullable Mark segment, @Nullable String record, long posted, long noticed) {}

  private record Stored(@Nullable Map<String, Lag> lags) {}

  private final Path file;
  private final Map<String, Lag> before;
  private final Map<String, Lag> now = new TreeMap<>();

  /** Apart from the memory, since a status must not wait for a call to end. */
  Lags(Path folder) {
    file = folder.resolve("lags.json");
    before =
        MemoryFile.parse(MemoryFile.text(file), Stored.class).map(Stored::lags).orElse(Map.of());
  }

  Lag of(String subject, Lag fresh, Predicate<Lag> lasts) {
    Lag lag = before.get(subject) instanceof Lag known && lasts.test(known) ? known : fresh;
    now.put(subject, lag);
    return lag;
  }

  /** Only an open journal can tell that one has ended. */
  void save(boolean endsOthers) {
    if (!endsOthers) {
      before.forEach(now::putIfAbsent);
    }
    if (!now.equals(before)) {
      var _ = MemoryFile.write(file, new Stored(now));
    }
  }
}
