package coffer.core.integrity;

import coffer.core.content.Geometry;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.fs.Alert;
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

/** Decides whether a program may have what is stored, and raises an alert if not. */
public record ReadPolicy(
    Geometry geometry, Journal journal, Comparison comparison, AlertReporter reporter) {
  private static final int FEW_BLOCKS = 64;

  public void poll(boolean now) {
    if (journal.catchUp(now)) {
      reporter.announceJournal();
    }
  }

  /** The one record that what has been loaded fits, if reads can be left to check the rest. */
  @Nullable Version likeliest(Key key, ExpectedBlocks expected, Entry entry) {
    List<Head> heads = journal.heads(key);
    Head only = heads.size() == 1 && !entry.isMarked() ? heads.getFirst() : null;
    return only != null
            && only.confirmed()
            && only.version() instanceof Version version
            && expected.endsLike(version)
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
    comparison.examine(directory, names::contains).forEach(reporter::raise);
  }

  Version scanAndJudge(Entry entry, Key key, ExpectedBlocks expected) throws IOException {
    Version found = ExpectedBlocks.scan(geometry, expected.backing, FileKind.CONTENTS, "");
    if (found == null || !expected.endsLike(found)) {
      throw new PosixException(Errno.ESTALE); // It is being overwritten.
    }
    admit(entry, key, found);
    expected.complete = true;
    return found;
  }

  /** Fails unless a program may have this version. */
  void admit(Entry entry, Key key, @Nullable Version found) throws IOException {
    Difference difference = comparison.judge(entry, key, found);
    if (difference != null) {
      poll(true); // Its record may have come with it.
      difference = comparison.judge(entry, key, found);
    }
    if (difference == null
        || (comparison.isCopy(entry) && difference.kind() != Alert.Kind.UNRECORDED)) {
      return;
    }
    reporter.raise(difference);
    if (difference.blocksReading()
        || reporter.isWithheld(difference)
        || difference.kind() == Alert.Kind.UNRECORDED
        || (found != null && journal.judge(key, found) == Verdict.MIXED)) {
      throw reporter.refusal(difference);
    }
  }

  /** The same for an open file that has lost its name. The entry is not at fault, so no alert. */
  void admitFormer(Key key, @Nullable Version found) throws PosixException {
    Verdict verdict = found == null ? Verdict.STALE : journal.judge(key, found);
    if (verdict == Verdict.STALE || verdict == Verdict.MIXED) {
      throw new PosixException(Errno.ESTALE);
    }
  }
}
