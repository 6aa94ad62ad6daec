package coffer.core.integrity;

import coffer.core.store.Entries;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.core.store.VersionClaim;
import coffer.core.view.View;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Stat;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells which version a change of entries replaces, without reading any if it can. */
record ReplacedVersions(
    Storage storage, View view, Journal journal, Comparison comparison, ReadPolicy policy) {

  /** What has gone missing under a name is given up once something else is made there. */
  @Nullable Version inTheWay(Entry entry) {
    return journal.isAlone()
        ? expected(JournalObserver.keyOf(entry.directory(), entry.name()))
        : null;
  }

  /** An entry whose name is damaged is still known by its contents. */
  @Nullable Key sourceOf(Entry entry, @Nullable Version version) {
    Key key = comparison.keyOf(entry);
    return key != null || version == null ? key : journal.holder(version.fileId());
  }

  /** The version that a change to this entry replaces. For what is refused, the expected one. */
  @Nullable Version identify(Entry entry) {
    Key key = comparison.keyOf(entry);
    if (key != null && !entry.isMarked() && journal.isAlone()) {
      return expected(key);
    }
    if (key != null && !entry.isMarked() && storage.backingStore.isRemote()) {
      policy.poll(true);
      if (unread(entry, key) instanceof Version recorded) {
        return recorded;
      }
    }
    Version found = scanIfPossible(entry);
    if (key == null || entry.isMarked()) {
      return found;
    }
    Verdict verdict = found == null ? Verdict.STALE : journal.judge(key, found);
    if (verdict == Verdict.UNCONFIRMED) {
      policy.poll(true);
    }
    return verdict == Verdict.STALE || verdict == Verdict.MIXED ? expected(key) : found;
  }

  /** Logs that this version is about to leave its name, which sync may fill again. */
  void leaving(Entry entry, @Nullable Version version) {
    if (version != null && needsClaim(entry)) {
      claim(entry, version, /* takes= */ true, comparison.isBeingWritten(entry));
    }
  }

  /** Logs that this version is about to be written to: a crash can lose that it was seen here. */
  void changing(Entry entry, Version version) {
    if (needsClaim(entry)) {
      claim(entry, version, /* takes= */ entry.isMarked(), /* own= */ false);
    }
  }

  private boolean needsClaim(Entry entry) {
    return entry.isMarked() || !journal.isAlone();
  }

  private void claim(Entry entry, Version version, boolean takes, boolean own) {
    if (sourceOf(entry, version) instanceof Key key) {
      List<Head> heads = journal.heads(key);
      long digest = version.digest();
      boolean early = !own && !ClaimedVersions.isRecorded(heads, digest);
      // Only the log tells a conflict that was settled here from one that sync has cut short.
      // A write waits for the disk anyway.
      storage.crashSafety.claimVersion(
          new VersionClaim(takes, early, digest, version.fileId(), key.directoryId(), key.name()),
          /* durably= */ takes && (entry.isMarked() || heads.size() > 1));
    }
  }

  /** Reading would download it, so the one record that fits its size and its time will do. */
  private @Nullable Version unread(Entry entry, Key key) {
    List<Head> heads = journal.heads(key);
    try {
      Stat stat = entry.payload().stat();
      return heads.size() == 1
              && heads.getFirst().version() instanceof Version version
              && stat.size() == storage.geometry.storedSize(version.size())
              && stat.modified().seconds() <= heads.getFirst().change().time() / 1000 + 2
          ? version
          : null;
    } catch (IOException _) {
      return null;
    }
  }

  /** Whether it is a client's copy of a version that is still under its own name too. */
  boolean isSpare(Entry entry) {
    try {
      return entry.isMarked()
          && !entry.name().isLost()
          && view.entries.find(entry.directory(), entry.name()) instanceof Entries.Existing named
          && scanIfPossible(entry) instanceof Version version
          && version.equals(scanIfPossible(named.entry()));
    } catch (IOException _) {
      return false;
    }
  }

  @Nullable Version expected(Key key) {
    Version any = null;
    for (Head head : journal.heads(key)) {
      any = head.version() != null && (any == null || head.confirmed()) ? head.version() : any;
    }
    return any;
  }

  @Nullable Version scanIfPossible(Entry entry) {
    try {
      return comparison.scanDespiteMode(entry);
    } catch (IOException _) {
      return null; // The change itself goes ahead, and a check shows what the journal lacks.
    }
  }
}
