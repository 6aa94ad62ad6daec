package coffer.journal;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Says what a stored version is, going by the ledger, which it only reads. */
record Judge(Ledger ledger) {
  Verdict verdict(Key key, Version found) {
    List<Version> known = new ArrayList<>();
    boolean held = false;
    boolean sameFile = false;
    for (Head head : ledger.heads(key)) {
      if (head.version() instanceof Version version) {
        if (version.equals(found)) {
          return leadsElsewhere(version, found) ? Verdict.STALE : Verdict.CURRENT;
        }
        known.add(version);
        held |= head.confirmed();
        sameFile |= head.confirmed() && version.fileId() == found.fileId();
      }
      known.addAll(head.earlier());
    }
    if (known.contains(found)) {
      return leadsElsewhere(known.get(known.indexOf(found)), found)
          ? Verdict.STALE
          : Verdict.PENDING;
    }
    Set<Long> marks = new HashSet<>();
    for (Version version : known) {
      for (int run = 0; version.fileId() == found.fileId() && run < version.runs(); run++) {
        marks.add(version.mark(run));
      }
    }
    boolean stale = false;
    for (int run = 0; run < found.runs(); run++) {
      if (isInAny(known, found, run)) {
        continue;
      }
      Integer where = ledger.retiredIn(found.mark(run));
      if (where != null && (sameFile || where == key.hashCode())) {
        stale = true;
      } else if (!marks.contains(found.mark(run))) {
        Key holder = ledger.holder(found.fileId());
        boolean foreign = where != null || (holder != null && !holder.equals(key));
        return held && !sameFile && foreign && !isEditOfRenamed(key, holder, found)
            ? Verdict.MISPLACED
            : Verdict.UNCONFIRMED;
      }
    }
    if (stale && !Ledger.versions(ledger.heads(key)).isEmpty() && ledger.wasDiscarded(key, found)) {
      return Verdict.MISPLACED;
    }
    return stale ? Verdict.STALE : Verdict.MIXED;
  }

  /** Whoever holds a key can seal another directory's id under the recorded nonce. */
  private static boolean leadsElsewhere(Version recorded, Version found) {
    return !recorded.directoryId().isEmpty()
        && !found.directoryId().isEmpty()
        && !recorded.directoryId().equals(found.directoryId());
  }

  /**
   * Whether it has new blocks of a file that was renamed away from here: the two may have crossed.
   */
  private boolean isEditOfRenamed(Key key, @Nullable Key holder, Version found) {
    for (Head head : holder == null ? List.<Head>of() : ledger.heads(holder)) {
      if (key.equals(head.change().other())
          && head.version() instanceof Version moved
          && moved.fileId() == found.fileId()) {
        return IntStream.range(0, found.runs())
            .anyMatch(
                run -> !moved.contains(found, run) && ledger.retiredIn(found.mark(run)) == null);
      }
    }
    return false;
  }

  private static boolean isInAny(List<Version> known, Version found, int run) {
    for (Version version : known) {
      if (version.contains(found, run)) {
        return true;
      }
    }
    return false;
  }
}
