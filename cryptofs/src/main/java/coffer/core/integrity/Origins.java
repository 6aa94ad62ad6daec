package coffer.core.integrity;

import coffer.core.nodes.ConflictOrigins.Deed;
import coffer.core.nodes.ConflictOrigins.Made;
import coffer.core.store.Entry;
import coffer.journal.Change;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Says which device made a stored version, by the record that names just those bytes. */
record Origins(Journal journal, Comparison comparison, Scans scans) {
  /** Null unless it is a newest version of its entry. */
  @Nullable Made of(Entry entry) {
    if (comparison.keyOf(entry) instanceof Key key && scans.of(entry) instanceof Version found) {
      for (Head head : journal.heads(key)) {
        if (found.equals(head.version())) {
          return describe(head.change());
        }
      }
    }
    return null;
  }

  private Made describe(Change change) {
    Deed deed =
        switch (change.action()) {
          case TOUCH -> Deed.TOUCHED;
          case RENAME_TO -> Deed.NAMED;
          case ACCEPT -> Deed.ACCEPTED;
          default -> Deed.WRITTEN;
        };
    return new Made(
        deed,
        journal.author(change.dot()).orElse(null),
        Instant.ofEpochMilli(change.time()).truncatedTo(ChronoUnit.SECONDS));
  }
}
