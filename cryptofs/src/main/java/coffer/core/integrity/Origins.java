package coffer.core.integrity;

import coffer.core.store.Entry;
import coffer.journal.Change;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.sgx.Member;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Says which device made a stored version, by the record that names just those bytes. */
record Origins(Journal journal, Comparison comparison, Scans scans) {
  /** Null unless it is a newest version of its entry. */
  @Nullable String of(Entry entry) {
    if (comparison.keyOf(entry) instanceof Key key && scans.of(entry) instanceof Version found) {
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
}
