package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.posix.Place;
import coffer.sync.local.FileState;
import coffer.sync.local.Layout;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tells, without keys, the first part of an announced file from a whole one that another program
 * has put there. Only a file that is new to the remote can be left so, and its note has its
 * <i>start</i> where others have the mark that they replace.
 */
record CutUploads(LocalSide side) {
  // The header and the first block's nonce, which every write to that block draws anew.
  private static final int SEALED_START = 48 + 12;
  private static final int CRYPTOMATOR_START = 68 + 12;

  /**
   * For a file that is about to be announced, and whose copy is in the outbox unless it is gone.
   */
  Notes.Line lineFor(FileState file) throws IOException {
    boolean isNew = file.kind == Layout.Kind.PAYLOAD && file.base == NONE && file.local != NONE;
    long replaced = isNew ? startOf(side.work.outbox(file.path)) : file.base;
    return new Notes.Line(file.path, file.local, file.localSize, replaced);
  }

  /**
   * Whether the remote has a part of what we or another computer have yet to finish uploading. A
   * note that is over does not count: that file was whole, and may have been shortened since.
   */
  boolean isOne(Facts facts) throws IOException {
    // After a gap, a note that announces the shorter file may have been missed.
    if (!facts.isAtHand() || Memory.isWithin(side.memory.gapAt, Notes.ABANDONED)) {
      return false;
    }
    FileState file = facts.file();
    long size = facts.theirs().stat().size();
    List<Long> starts =
        Stream.concat(
                new Notes(side).oursAbout(file.path).stream().filter(l -> l.mark() == file.sending),
                facts.heard().all().stream().filter(Notes.Said::open).map(Notes.Said::line))
            .filter(line -> isStart(line.replaced()) && line.size() > size)
            .map(Notes.Line::replaced)
            .toList();
    return !starts.isEmpty() && (size < length() || starts.contains(startOf(facts.theirs())));
  }

  /** Marks are odd. */
  static boolean isStart(long replaced) {
    return replaced != NONE && replaced % 2 == 0;
  }

  private long startOf(Place file) throws IOException {
    return side.local.markOfFirst(length(), file) & ~1L;
  }

  private int length() {
    return side.sealed ? SEALED_START : CRYPTOMATOR_START;
  }
}
