package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.core.content.Operation;
import coffer.core.integrity.StoredRecords;
import coffer.core.integrity.StoredRecords.Expected;
import coffer.core.integrity.StoredRecords.Judgement;
import coffer.core.integrity.StoredRecords.Standing;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.LocalFolder;
import coffer.sync.round.Outcome.Left;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Holds the stored files here against the journal: which are replaced, and which are missing. */
final class Review {
  /** A file that was written within this may only look damaged. */
  private static final long SETTLING_MILLIS = 2000;

  /** For a file that changed while it was judged. No entry has that path. */
  static final Judgement BUSY = new Judgement(Standing.UNKNOWN, 0, "?");

  private final LocalSide side;
  private final Unlocked vault;
  private final StoredRecords records;

  private String lastAsked = "";

  Review(LocalSide side, Unlocked vault, StoredRecords records) {
    this.side = side;
    this.vault = vault;
    this.records = records;
  }

  /** Goes through the folders that have changed, here or by a record. */
  void run() throws IOException {
    lastAsked = "";
    vault.takeChanges();
    if (vault.reviewAll) {
      vault.unreviewed.addAll(side.table.folders());
      vault.unreviewed.addAll(records.allFolders());
      vault.reviewAll = false;
    }
    List<String> folders = List.copyOf(vault.unreviewed);
    side.together(
        () -> {
          for (String folder : folders) {
            folder(folder);
          }
        });
    vault.unreviewed.clear();
  }

  /** Returns the newest versions that the directory with this folder lacks. */
  List<Expected> folder(String folder) throws IOException {
    side.progress.tick();
    List<String> places = records.foldersWith(folder);
    List<Expected> expected = records.expectedIn(folder);
    Set<String> exact =
        expected.stream().map(one -> one.path() + one.version()).collect(Collectors.toSet());
    Set<Long> present = new HashSet<>();
    for (String place : places) {
      for (FileState file : side.table.below(place)) {
        if (file.local != NONE && examine(file, exact, expected.isEmpty())) {
          present.add(file.version);
        }
      }
    }
    List<Expected> known = vault.missing.getOrDefault(places.getFirst(), List.of());
    List<Expected> missing = new ArrayList<>();
    for (Expected one : expected) {
      if (!present.contains(one.version()) && isStillMissing(one, present)) {
        missing.add(one);
        if (!known.contains(one)) {
          lookFor(one);
        }
      }
    }
    if (missing.isEmpty()) {
      vault.missing.remove(places.getFirst());
    } else {
      vault.missing.put(places.getFirst(), missing);
    }
    return missing;
  }

  /** Judges the file that is here, and notes that in its state. A spare copy is stale. */
  Judgement judge(FileState file, boolean authenticate) throws IOException {
    if (file.version == FileState.DAMAGED) {
      return new Judgement(Standing.DAMAGED, 0, "");
    }
    if (file.local == FileState.UNKNOWN
        && side.local.stat(file.path) instanceof Stat closed
        && (closed.permissions() & 0400) == 0) {
      side.local.read(file); // Lending it a mode moves its stamp, so only its mark can tell.
    }
    boolean thorough = authenticate || file.is(Flag.UNCHECKED);
    Judgement found;
    Operation<Judgement> judging =
        () -> records.judge(file.path, side.local.top.resolve(file.path), thorough);
    try {
      found = side.local.reading(file.path, judging);
      if (found.standing() == Standing.MOVED) { // A rename here may be yet to be recorded.
        var _ = side.withNamesHeld(() -> file);
        found = side.local.reading(file.path, judging);
      }
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR, Errno.EISDIR, Errno.ENXIO);
      return BUSY;
    }
    long before = file.local;
    Stat stat = side.local.stat(file.path);
    if (LocalFolder.stampOf(stat) != file.localStamp) {
      side.local.refresh(file); // Lending it a mode has moved its stamp, or a program has.
      if (file.local != before || before == FileState.UNKNOWN) {
        return BUSY;
      }
    }
    if (found.standing() == Standing.DAMAGED
        && !file.is(Flag.UNCHECKED)
        && stat != null
        && vault.replica.isWriting()
        && LocalFolder.isRecent(stat, SETTLING_MILLIS)) {
      return BUSY;
    }
    note(file, found);
    file.set(Flag.UNCHECKED, false);
    if (found.standing() == Standing.NEWEST && isSpare(file, found)) {
      file.set(Flag.CURRENT, false);
      return new Judgement(Standing.STALE, 0, "");
    }
    return found;
  }

  /** For a file that has just been judged to be this. */
  void note(FileState file, Judgement found) throws IOException {
    boolean newest = found.standing() == Standing.NEWEST;
    file.setVersion(found.standing() == Standing.DAMAGED ? FileState.DAMAGED : found.version());
    file.set(Flag.CURRENT, newest);
    if (newest && !file.is(Flag.RECORDED)) {
      file.set(Flag.RECORDED, true);
      if (hasTheName(file.path, found)) {
        records.confirm(file.path, found.version());
      }
    }
  }

  /** Whether what replaces a file, in its entry or under another name, has not come. */
  boolean isMissing(String path, Judgement replaced) {
    if (replaced.standing() == Standing.MOVED
        && allMissing().anyMatch(one -> one.version() == replaced.version())) {
      return true;
    }
    return missingBeside(path).stream()
        .anyMatch(one -> one.entry().equals(replaced.entry()) && !one.dispensable());
  }

  boolean isAnyMissing() {
    return allMissing().anyMatch(one -> !one.dispensable());
  }

  /** Whether what a file was when it went may be a newest version, which no other file here has. */
  boolean mayLack(FileState gone) throws IOException {
    String entry = records.entryAt(gone.path);
    String folder = Layout.folderOf(gone.path);
    if (!folder.equals(lastAsked)) { // It may have gone since the last review.
      lastAsked = folder;
      var _ = folder(folder);
    }
    return missingBeside(gone.path).stream()
        .anyMatch(
            one ->
                one.entry().equals(entry)
                    && (gone.baseVersion == 0 || one.version() == gone.baseVersion));
  }

  /** Tells of what is missing and has no other explanation. Returns what to ask others for. */
  List<Expected> report(boolean othersAreSending) throws IOException {
    List<Expected> wanted = new ArrayList<>();
    for (Expected one : allMissing().toList()) {
      FileState file = side.table.get(one.path());
      if (file.local != NONE
          && file.local != file.base
          && file.version != FileState.DAMAGED
          && !file.is(Flag.REVIEW)) {
        continue; // It is being written here.
      }
      wanted.add(one);
      if (!one.dispensable() && !side.outcome.isLeft(one.path())) {
        boolean hasRival =
            records.expectedIn(Layout.folderOf(one.path())).stream()
                .anyMatch(
                    other ->
                        other.entry().equals(one.entry()) && allMissing().noneMatch(other::equals));
        side.outcome.leave(
            hasRival ? Left.OTHER_SIDE : othersAreSending ? Left.ARRIVING : Left.MISSING,
            one.path());
      }
      if (wanted.size() == 1000) {
        break;
      }
    }
    return othersAreSending ? List.of() : wanted;
  }

  private List<Expected> missingBeside(String path) {
    String folder = records.foldersWith(Layout.folderOf(path)).getFirst();
    return vault.missing.getOrDefault(folder, List.of());
  }

  private Stream<Expected> allMissing() {
    return vault.missing.values().stream().flatMap(List::stream);
  }

  /** Returns whether it is a newest version. */
  private boolean examine(FileState file, Set<String> exact, boolean emptied) throws IOException {
    boolean asBefore =
        file.kind == Layout.Kind.COMPANION
            ? file.is(Flag.CURRENT) && !emptied
            : file.is(Flag.CURRENT) && exact.contains(file.path + file.version);
    if (!asBefore || file.is(Flag.UNCHECKED)) {
      side.local.refresh(file);
      if (file.local != NONE) {
        file.set(Flag.REVIEW, !judge(file, false).standing().isGood());
      }
      side.table.put(file);
    }
    return file.is(Flag.CURRENT);
  }

  /** What a program has written since the scan is the next round's. */
  private boolean isStillMissing(Expected one, Set<Long> present) throws IOException {
    FileState file = side.table.get(one.path());
    if (side.local.refresh(file) && file.local != NONE) {
      if (judge(file, false).standing() == Standing.NEWEST) {
        present.add(file.version);
      }
      side.table.put(file);
    }
    return !present.contains(one.version());
  }

  /** A stamp can be the same for two versions. */
  private void lookFor(Expected one) throws IOException {
    FileState file = side.table.get(one.path());
    boolean seenThere = file.remoteStamp == NONE || file.remoteStamp != file.baseStamp;
    if (file.remoteStamp == NONE || !seenThere) {
      file.set(Flag.LIST, true);
      file.set(Flag.VERIFY, !seenThere);
      side.table.put(file);
    }
  }

  private boolean isSpare(FileState file, Judgement found) throws IOException {
    if (file.kind != Layout.Kind.PAYLOAD || hasTheName(file.path, found)) {
      return false;
    }
    for (FileState other : side.table.below(Layout.folderOf(file.path))) {
      if (other.is(Flag.CURRENT)
          && other.version == found.version()
          && (hasTheName(other.path, found) || other.path.compareTo(file.path) < 0)
          && LocalFolder.stampOf(side.local.stat(other.path)) == other.localStamp
          && judgeAgain(other, found)) {
        return true;
      }
    }
    return false;
  }

  /** A state may be out of date, and the copy is then the only one. */
  private boolean judgeAgain(FileState other, Judgement same) throws IOException {
    return side.local
        .reading(
            other.path, () -> records.judge(other.path, side.local.top.resolve(other.path), true))
        .equals(same);
  }

  private static boolean hasTheName(String path, Judgement found) {
    return StoredRecords.hasTheName(path, found.entry());
  }
}
