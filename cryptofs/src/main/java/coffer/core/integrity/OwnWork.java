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
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Tells what this device did before a crash from what sync brought meanwhile. Recording another
 * device's version as its own would put that in conflict with its author's next one.
 */
record OwnWork(
    Storage storage,
    View view,
    Journal journal,
    Comparison comparison,
    Crash crash,
    ClaimedVersions claimed) {
  /** For a version that the entry's records lack. Never one that is known to be stale. */
  boolean includes(Entry entry, Key key, Version found) throws IOException {
    Verdict verdict = journal.judge(key, found);
    Stat stat = entry.payload().statIfExists();
    if (stat == null || verdict == Verdict.STALE || verdict == Verdict.PENDING) {
      return false;
    }
    return crash.wasChanging(stat)
        || (cameInTime(entry, stat)
            && (journal.isAlone() || showsItsMaker(entry, key, stat, found)));
  }

  private boolean cameInTime(Entry entry, Stat stat) throws IOException {
    if (crash.wasTouched(stat) && crash.wasBorn(entry.payload())) {
      return true;
    }
    // What is left is a rename, which moves an inode that was there before and writes nothing.
    return !crash.isLater(entry.payload(), stat)
        && (crash.wasTouched(stat) || crash.wasTouched(entry.directory().place()));
  }

  private boolean showsItsMaker(Entry entry, Key key, Stat stat, Version found) throws IOException {
    boolean recorded = false;
    List<Key> holders = journal.holders(found.fileId());
    for (Key holder : holders) {
      for (Head head : journal.heads(holder)) {
        if (found.equals(head.version())) {
          Set<Long> inodes = inodesWith(holder, found);
          if (inodes.isEmpty() ? hasLeft(head, key, stat) : inodes.equals(Set.of(stat.inode()))) {
            return true;
          }
          recorded = true;
        }
      }
    }
    if (recorded) {
      return false; // A rename here takes the file along, and a link shares it.
    }
    if (entry.kind() != Kind.FILE) {
      return !crash.wasCopied(entry.payload());
    }
    // An edit keeps the header, also on another device.
    return hasLoggedHeader(entry) && (holders.isEmpty() || !crash.wasCopied(entry.payload()));
  }

  /** Rather than that another device has moved it there from here, and sync has yet to follow. */
  private boolean hasLeft(Head head, Key key, Stat stat) {
    // A power cut can take the claim.
    return claimed.wasHere(head) || (crash.wasTouched(stat) && !key.equals(head.change().other()));
  }

  /** The stored files in which an entry has this version. */
  private Set<Long> inodesWith(Key holder, Version version) throws IOException {
    Set<Long> inodes = new HashSet<>();
    Directory directory = view.directories.withId(holder.directoryId());
    try {
      if (!(view.names.decrypted(directory, holder.name()) instanceof EntryName name)) {
        return inodes;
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
            && version.equals(comparison.scanDespiteMode(entry))) {
          inodes.add(other.inode());
        }
      }
      return inodes;
    } catch (DamageException _) {
      return inodes;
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
