package coffer.fs;

import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides whether a program may have what is stored, and raises the alarm if not. */
final class Gate {
  private static final int FEW_BLOCKS = 64;

  private final Geometry geometry;
  private final Journal journal;
  private final Comparison comparison;
  private final Alarms alarms;

  Gate(Geometry geometry, Journal journal, Comparison comparison, Alarms alarms) {
    this.geometry = geometry;
    this.journal = journal;
    this.comparison = comparison;
    this.alarms = alarms;
  }

  void poll(boolean now) {
    if (journal.catchUp(now)) {
      alarms.announceJournal();
    }
  }

  /** The one record that what has been loaded fits, if reads can be left to check the rest. */
  @Nullable Version likeliest(Key key, Trace trace, Entry entry) {
    List<Head> heads = journal.heads(key);
    Head only = heads.size() == 1 && !entry.isMarked() ? heads.getFirst() : null;
    return only != null
            && only.confirmed()
            && only.version() instanceof Version version
            && trace.endsLike(version)
            && !isWorthAScan(version)
        ? version
        : null;
  }

  /**
   * What another device may have changed is best judged at once: by a later read it may have been
   * replaced, and then look stale. Opening has already seen all of a file of one block.
   */
  private boolean isWorthAScan(Version version) {
    long blocks = version.size() / geometry.block + 1;
    return blocks > 1 && blocks <= FEW_BLOCKS && !journal.isAlone();
  }

  void missed(Directory directory, Set<String> names) throws IOException {
    poll(true);
    comparison.examine(directory, names::contains).forEach(alarms::raise);
  }

  Version scanAndJudge(Entry entry, Key key, Trace trace) throws IOException {
    Version found = Trace.scan(geometry, trace.backing, FileKind.CONTENTS, "");
    if (found == null || !trace.endsLike(found)) {
      throw new PosixException(Errno.ESTALE); // It is being overwritten.
    }
    admit(entry, key, found);
    trace.complete = true;
    return found;
  }

  /** Fails unless a program may have this version. */
  void admit(Entry entry, Key key, @Nullable Version found) throws IOException {
    Difference difference = comparison.judge(entry, key, found);
    if (difference != null) {
      poll(true); // Its record may have come with it.
      difference = comparison.judge(entry, key, found);
    }
    if (difference == null || comparison.isCopy(entry)) {
      return;
    }
    alarms.raise(difference);
    if (difference.kind().blocksReading()
        || (found != null && journal.judge(key, found) == Verdict.MIXED)) {
      throw alarms.refusal(difference);
    }
  }

  /** The same for an open file that has lost its name. The entry is not at fault, so no alarm. */
  void admitFormer(Key key, @Nullable Version found) throws PosixException {
    Verdict verdict = found == null ? Verdict.STALE : journal.judge(key, found);
    if (verdict == Verdict.STALE || verdict == Verdict.MIXED) {
      throw new PosixException(Errno.ESTALE);
    }
  }
}
