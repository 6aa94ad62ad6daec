package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.LocalScan;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds what has changed here, and which of the files that are gone were deleted on purpose. */
final class LocalChanges {
  private final LocalSide side;
  private final @Nullable Review review;
  private final boolean unsettled;
  private final LocalScan scan;

  LocalChanges(LocalSide side, @Nullable Review review, boolean unsettled) {
    this.side = side;
    this.review = review;
    this.unsettled = unsettled;
    this.scan = new LocalScan(side.local, side.table, side.sealed, side.progress::tick);
  }

  /**
   * Afterwards the segments that it has found record every deletion that it has found, and it has
   * found every file that they record.
   *
   * @param flush whether to record what programs have only just written
   * @param thorough whether to look beyond what an unlocked vault knows to have changed
   */
  void collect(boolean flush, boolean thorough) throws IOException {
    if (!(side.unlocked instanceof Unlocked vault)) {
      scan.records();
      var _ = scan.data(thorough ? null : List.of(), () -> Long.MAX_VALUE);
      explain();
      return;
    }
    vault.reviewAll |= thorough;
    if (flush && vault.replica.hasMoreToRecord()) {
      vault.replica.flush();
    }
    if (flush) {
      vault.replica.settleHistory();
    }
    boolean any = scanChanged(vault, thorough);
    if (review != null) {
      review.run();
    }
    explain();
    if (any && vault.replica.isWriting()) {
      vault.replica.flush();
    }
    scan.records();
    explain();
    // A file that a program has moved meanwhile may be in a folder that the scan had passed.
    if (review != null || (any && vault.hasUnscanned())) {
      var _ = scanChanged(vault, false);
      if (review == null && !vault.hasUnscanned()) {
        explain();
      }
    }
  }

  /** What this round has brought or recorded may have added to the history, or ended some. */
  void collectHistory() throws IOException {
    if (side.unlocked != null) {
      side.unlocked.replica.settleHistory();
    }
    if (side.records != null) {
      scan.history();
      explain();
    }
  }

  /** For the folders that records which have just arrived have changed. */
  void catchUp() throws IOException {
    if (review != null
        && side.unlocked != null
        && !side.unlocked.replica.isWriting()
        && side.unlocked.hasUnscanned()) {
      collect(false, false);
    }
  }

  private boolean scanChanged(Unlocked vault, boolean all) throws IOException {
    vault.takeChanges();
    Set<String> changed =
        scan.data(all || vault.scanAll ? null : List.copyOf(vault.unscanned), vault::writingSince);
    vault.written = false;
    vault.scanAll = false;
    vault.unscanned.clear();
    if (side.sealed) {
      vault.unreviewed.addAll(changed);
    } else {
      vault.unreviewed.clear();
    }
    return !changed.isEmpty();
  }

  private void explain() throws IOException {
    var emptied = new Emptied();
    boolean torn = !side.sealed && hasLostFolders();
    side.together(
        () ->
            side.table.forEachUnsent(
                file -> {
                  if (file.local == NONE && !file.is(Flag.DELETED)) {
                    Flag why = torn && file.is(Flag.OUTSIDE) ? Flag.LOST : explain(file, emptied);
                    if (why != null) {
                      file.set(why, true);
                      side.table.put(file);
                    }
                  }
                }));
  }

  /** Whoever deletes a directory removes its entry too. Folders that went without are a loss. */
  private boolean hasLostFolders() throws IOException {
    int[] excess = {0};
    side.table.forEachUnsent(
        file -> {
          if (file.local == NONE && file.is(Flag.OUTSIDE) && !file.is(Flag.DELETED)) {
            excess[0] +=
                file.path.endsWith("/dirid.c9r") ? 1 : file.path.endsWith("/dir.c9r") ? -1 : 0;
          }
        });
    return excess[0] > 0;
  }

  /** Null if only an unlocking can tell. */
  private @Nullable Flag explain(FileState file, Emptied emptied) throws IOException {
    boolean deleted =
        switch (file.kind) {
          case FIXED, ROSTER -> false;
          case REQUEST -> true;
          case HISTORY ->
              side.unlocked != null
                  && side.unlocked.replica.isDroppedFromHistory(
                      file.path.substring(file.path.indexOf('/') + 1));
          case SEGMENT -> side.records != null && side.records.journal.takePruned(file.path);
          case KEY_FILE -> !file.path.equals(Layout.MASTER_KEY) && !emptied.get();
          case COMPANION, PAYLOAD -> !emptied.get() && (!side.sealed || isRecorded(file));
        };
    if (unsettled && !file.kind.isRecord() && !emptied.get()) {
      return null;
    }
    return deleted ? Flag.DELETED : Flag.LOST;
  }

  private boolean isRecorded(FileState gone) throws IOException {
    if (side.records == null || review == null) {
      return false;
    }
    return !side.records.expects(gone.path, gone.baseVersion)
        || (gone.kind == Layout.Kind.PAYLOAD && !review.mayLack(gone));
  }

  /** Deleting everything through a mount still leaves the top directory's folder. */
  private final class Emptied {
    private @Nullable Boolean is;

    boolean get() throws IOException {
      if (is == null) {
        is = side.local.dataFolders().isEmpty() || hasNoFileLeft();
      }
      return is;
    }

    /** Other apps make no file for an empty top directory, and then only its folder tells. */
    private boolean hasNoFileLeft() throws IOException {
      for (String folder : side.local.dataFolders()) {
        if (!side.local.children(folder).isEmpty()) {
          return false;
        }
      }
      for (String folder : side.table.folders()) {
        if (side.table.below(folder).stream().noneMatch(file -> file.path.endsWith("/dirid.c9r"))) {
          return false;
        }
      }
      return true;
    }
  }
}
