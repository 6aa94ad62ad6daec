package coffer.core.shared;

import coffer.core.integrity.JournalObserver;
import coffer.core.records.CopyRecords;
import coffer.core.records.Cut;
import coffer.core.store.Directory;
import coffer.core.view.Listed;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Statement.CopyName;
import coffer.journal.Version;
import coffer.posix.PosixException;
import com.google.common.collect.Multimaps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Finds which side of each conflict is stored as the copy. */
record StoredCopies(View view, JournalObserver observer) {
  List<CopyName> all() throws IOException {
    return of(observer.journal.inConflict());
  }

  /** Notes those of the conflicts that are new. */
  void noteIn(CopyRecords records) throws IOException {
    List<Key> fresh = new ArrayList<>();
    for (Key key : observer.journal.inConflict()) {
      int unnamed = 0;
      for (Head head : observer.journal.heads(key)) {
        unnamed += records.nameOf(head.change().dot(), Cut.NOW) == null ? 1 : 0;
      }
      if (unnamed > 1) {
        fresh.add(key);
      }
    }
    for (CopyName copy : of(fresh)) {
      records.seen(copy);
    }
  }

  private List<CopyName> of(List<Key> keys) throws IOException {
    List<CopyName> found = new ArrayList<>();
    for (var folder : Multimaps.index(keys, Key::directoryId).asMap().entrySet()) {
      try {
        addFrom(view.directories.withId(folder.getKey()), folder.getValue(), found);
      } catch (PosixException | DamageException _) {
        // It has yet to arrive, or a listing says what is wrong with it.
      }
    }
    return found;
  }

  private void addFrom(Directory directory, Collection<Key> keys, List<CopyName> found)
      throws IOException {
    for (Listed listed : view.lock.sharing(() -> view.listings.all(directory, _ -> {}))) {
      if (listed.isCopy()
          && observer.comparison.keyOf(listed.entry()) instanceof Key key
          && keys.contains(key)
          && observer.comparison.scanDespiteMode(listed.entry()) instanceof Version version) {
        String name = view.names.encrypt(directory, listed.name().plain()).encrypted();
        for (Head head : observer.journal.heads(key)) {
          if (version.equals(head.version())) {
            found.add(new CopyName(head.change().dot(), name));
          }
        }
      }
    }
  }
}
