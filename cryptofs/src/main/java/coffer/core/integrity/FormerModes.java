package coffer.core.integrity;

import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.view.View;
import coffer.journal.Attributes;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Records the modes and times of what this device wrote with the first release, which only its
 * stored files have. It adds them to groups that are written anyway, so reading writes nothing.
 */
final class FormerModes {
  private static final int FOR_ONE_GROUP = 30_000;

  private final View view;
  private final Journal journal;
  private final Comparison comparison;
  private final RecordedAttributes attributes;
  private @Nullable Deque<String> left; // The ids of directories.

  FormerModes(View view, Comparison comparison, Journal journal, RecordedAttributes attributes) {
    this.view = view;
    this.journal = journal;
    this.comparison = comparison;
    this.attributes = attributes;
  }

  /** Nothing may be changing the vault. */
  void recordSome() {
    if (!journal.mayLackModes()) {
      return;
    }
    Deque<String> ids = left != null ? left : new ArrayDeque<>(journal.directoryIds());
    left = ids;
    for (int count = 0; count < FOR_ONE_GROUP && !ids.isEmpty(); ) {
      try {
        count += recordIn(view.directories.withId(ids.remove()));
      } catch (IOException _) {
        // What is in it goes on showing its stored attributes.
      }
    }
    if (ids.isEmpty()) {
      journal.lacksNoMode();
      left = null;
    }
  }

  private int recordIn(Directory directory) throws IOException {
    Map<String, List<Head>> lacking = journal.entries(directory.id());
    lacking.values().removeIf(heads -> heads.size() != 1 || !lacksMode(heads.getFirst()));
    for (Entry entry : lacking.isEmpty() ? List.<Entry>of() : comparison.entriesIn(directory)) {
      if (!entry.isMarked()
          && comparison.keyOf(entry) instanceof Key key
          && lacking.get(key.name()) instanceof List<Head> heads
          && heads.getFirst().version() instanceof Version version) {
        record(entry, key, version, heads.getFirst().change().attributes());
      }
    }
    return lacking.size();
  }

  private boolean lacksMode(Head head) {
    return attributes.lacksOwnMode(head)
        && !(head.version() instanceof Version version
            && !version.directoryId().isEmpty()
            && journal.attributesOf(version.directoryId()).hasMode());
  }

  private void record(Entry entry, Key key, Version version, Attributes had) throws IOException {
    if (version.directoryId().isEmpty()) {
      if (entry.payload().statIfExists() instanceof Stat stored) {
        journal.describe(key, version, all(had, attributes.shown(entry, null, stored)));
      }
    } else if (view.directories.withId(version.directoryId()).place().statIfExists()
        instanceof Stat stored) {
      journal.describe(
          version.directoryId(), all(journal.attributesOf(version.directoryId()), stored));
    }
  }

  private static Attributes all(Attributes had, Stat stat) {
    Attributes with = had.with(stat.permissions(), had.extended());
    return had.modified() == null ? with.with(stat.modified()) : with;
  }
}
