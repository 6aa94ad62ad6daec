package coffer.core.integrity;

import coffer.core.content.Buffers;
import coffer.core.crash.Crash;
import coffer.core.store.Directory;
import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells what this device did before a crash from what sync brought meanwhile. Recording another
 * device's version as its own would put that in conflict with its author's next one.
 */
record OwnWork(Storage storage, View view, Journal journal, Comparison comparison, Crash crash) {
  /** For a version that the entry's records lack. Never one that is known to be stale. */
  boolean includes(Entry entry, Key key, Version found) throws IOException {
    Verdict verdict = journal.judge(key, found);
    Stat stat = entry.payload().statIfExists();
    if (stat == null || verdict == Verdict.STALE || verdict == Verdict.PENDING) {
      return false;
    }
    return crash.wasChanging(stat)
        || (cameInTime(entry, stat) && (journal.isAlone() || showsItsMaker(entry, stat, found)));
  }

  private boolean cameInTime(Entry entry, Stat stat) throws IOException {
    if (crash.wasTouched(stat) && crash.wasBorn(entry.payload())) {
      return true;
    }
    // What is left is a rename, which moves an inode that was there before and writes nothing.
    return !crash.isLater(entry.payload(), stat)
        && (crash.wasTouched(stat) || crash.wasTouched(entry.directory().place()));
  }

  private boolean showsItsMaker(Entry entry, Stat stat, Version found) throws IOException {
    boolean recorded = false;
    for (Key holder : journal.holders(found.fileId())) {
      if (journal.heads(holder).stream().anyMatch(head -> found.equals(head.version()))) {
        if (!hasACopy(holder, stat, found)) {
          return true;
        }
        recorded = true;
      }
    }
    if (recorded) {
      return false; // A rename here takes the file along, and a link shares it.
    }
    return entry.kind() == Kind.FILE ? hasLoggedHeader(entry) : !crash.wasCopied(entry.payload());
  }

  /** Whether an entry has this version in another stored file. */
  private boolean hasACopy(Key holder, Stat stat, Version version) throws IOException {
    Directory directory = view.directories.withId(holder.directoryId());
    try {
      if (!(view.names.decrypted(directory, holder.name()) instanceof EntryName name)) {
        return false;
      }
      List<Entry> entries = new ArrayList<>();
      if (journal.heads(holder).size() > 1) { // It may be a conflict copy.
        comparison.entriesIn(directory).stream()
            .filter(one -> holder.equals(comparison.keyOf(one)))
            .forEach(entries::add);
      } else if (view.entries.find(directory, name) instanceof Existing there) {
        entries.add(there.entry());
      }
      for (Entry entry : entries) {
        if (entry.payload().statIfExists() instanceof Stat other
            && other.inode() != stat.inode()
            && version.equals(comparison.scanDespiteMode(entry))) {
          return true;
        }
      }
      return false;
    } catch (DamageException _) {
      return false;
    }
  }

  private boolean hasLoggedHeader(Entry entry) throws IOException {
    Place place = entry.payload();
    try (Descriptor file =
        Permissions.despiteMode(place, 0400, () -> place.open(Place.Access.READ))) {
      return crash.names(file.readAt(0, storage.geometry.header, Buffers.stored()));
    }
  }
}
