package coffer.core.integrity;

import coffer.core.store.Entry;
import coffer.journal.Change;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Stat;
import coffer.sgx.Member;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Says which device made a stored version, by the record that names just those bytes. */
final class Origins {
  private record Scan(Stat stat, Version version) {}

  private final Journal journal;
  private final Comparison comparison;
  // By stored path. A window asks every second, and a scan reads a little of every block.
  private final Cache<String, Scan> scans = CacheBuilder.newBuilder().maximumSize(256).build();

  Origins(Journal journal, Comparison comparison) {
    this.journal = journal;
    this.comparison = comparison;
  }

  /** Null unless it is a newest version of its entry. */
  @Nullable String of(Entry entry) {
    if (comparison.keyOf(entry) instanceof Key key && scan(entry) instanceof Version found) {
      for (Head head : journal.heads(key)) {
        if (found.equals(head.version())) {
          return describe(head.change());
        }
      }
    }
    return null;
  }

  private String describe(Change change) {
    String done =
        switch (change.action()) {
          case TOUCH -> "last touched";
          case RENAME_TO -> "given the name";
          case ACCEPT -> "accepted";
          default -> "written";
        };
    return "was %s by %s at %s"
        .formatted(
            done,
            journal.author(change.dot()).map(Member::label).orElse("a device"),
            Instant.ofEpochMilli(change.time()).truncatedTo(ChronoUnit.SECONDS));
  }

  private @Nullable Version scan(Entry entry) {
    String path = entry.payload().path();
    try {
      Stat stat = entry.payload().stat();
      if (scans.getIfPresent(path) instanceof Scan last && last.stat.isSameVersion(stat)) {
        return last.version;
      }
      Version found = comparison.scan(entry);
      if (found != null) {
        scans.put(path, new Scan(stat, found));
      }
      return found;
    } catch (IOException _) {
      return null; // Reading it says why.
    }
  }
}
