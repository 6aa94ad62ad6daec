package coffer.core.integrity;

import coffer.core.nodes.LinkIndex;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.view.View;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** In a sealed vault the names of one file are among the entries that are recorded with its id. */
public record JournalLinks(View view, JournalObserver observer) implements LinkIndex {
  @Override
  public List<Entry> relatives(Entry entry) throws IOException {
    Journal journal = observer.journal;
    Set<Key> keys = new LinkedHashSet<>();
    if (observer.comparison.keyOf(entry) instanceof Key own) {
      for (Head head : journal.heads(own)) {
        if (head.version() instanceof Version version) {
          keys.addAll(journal.holders(version.fileId()));
        }
      }
    }
    List<Entry> found = new ArrayList<>();
    for (Key key : keys) {
      Directory directory = view.directories.withId(key.directoryId());
      if (journal.heads(key).size() > 1) { // It may have become a conflict copy.
        for (Entry stored : observer.comparison.entriesIn(directory)) {
          if (stored.kind() == entry.kind() && key.equals(observer.comparison.keyOf(stored))) {
            found.add(stored);
          }
        }
      } else if (view.names.decrypted(directory, key.name()) instanceof EntryName name) {
        found.add(new Entry(directory, name, entry.kind()));
      }
    }
    return found;
  }
}
