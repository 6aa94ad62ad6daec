package coffer.core.integrity;

import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.journal.Attributes;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Stat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the record whose attributes a stored file has, as a rule without reading the file. */
record EntryAttributes(Storage storage, Journal journal, Comparison comparison, Scans scans) {
  /**
   * @param version the recorded one that they belong to; null if the entry has none
   * @param exact whether that is what is stored. If not, they have no time.
   */
  record Found(Attributes attributes, @Nullable Version version, boolean exact) {
    static final Found NONE = new Found(Attributes.NONE, null, false);
  }

  Found find(Entry entry, Key key, Stat stored) {
    List<Head> heads = journal.heads(key);
    return among(heads, entry, identify(entry, heads, stored));
  }

  Found find(Entry entry, Key key, Version stored) {
    return among(journal.heads(key), entry, stored);
  }

  private static Found among(List<Head> heads, Entry entry, @Nullable Version version) {
    Attributes exact = null;
    Head any = null;
    for (Head head : heads) {
      if (version != null && version.equals(head.version())) {
        Attributes its = head.change().attributes();
        exact = exact == null ? its : exact.merge(its);
      } else if (head.version() != null && (any == null || any.isDispensable())) {
        any = head;
      }
    }
    if (exact != null) {
      return new Found(exact, version, true);
    }
    return any == null || entry.isMarked() // A conflict copy has nothing of its original's.
        ? Found.NONE
        : new Found(any.change().attributes().withoutTime(), any.version(), false);
  }

  /** A record can come before its data, so what it replaces may still be here. */
  private @Nullable Version identify(Entry entry, List<Head> heads, Stat stored) {
    long size = storage.geometry.size(stored.size());
    Version fitting = null;
    boolean doubtful = false;
    for (Head head : heads) {
      if (head.version() instanceof Version version && version.size() == size) {
        doubtful |= fitting != null && !fitting.equals(version);
        fitting = version;
      }
    }
    for (Head head : heads) {
      for (Version earlier : head.earlier()) {
        doubtful |= earlier.size() == size && !Objects.equals(earlier, fitting);
      }
    }
    // Reading would download it.
    return fitting != null && (doubtful || entry.isMarked()) && !storage.backingStore.isRemote()
        ? scans.of(entry)
        : fitting;
  }
}
