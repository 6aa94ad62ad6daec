package coffer.core.integrity;

import coffer.core.store.Entry;
import coffer.journal.Version;
import coffer.posix.Stat;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which versions some stored files are, since finding out reads a little of each block.
 */
final class Scans {
  private record Scan(Stat stat, Version version) {}

  private final Comparison comparison;
  private final Cache<String, Scan> byPath = CacheBuilder.newBuilder().maximumSize(1024).build();

  Scans(Comparison comparison) {
    this.comparison = comparison;
  }

  /** Null if it cannot be told. Reading the file says why. */
  @Nullable Version of(Entry entry) {
    String path = entry.payload().path();
    try {
      Stat stat = entry.payload().stat();
      if (byPath.getIfPresent(path) instanceof Scan last && last.stat.isSameVersion(stat)) {
        return last.version;
      }
      Version found = comparison.scan(entry);
      if (found != null) {
        byPath.put(path, new Scan(stat, found));
      }
      return found;
    } catch (IOException _) {
      return null;
    }
  }
}
