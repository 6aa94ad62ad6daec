package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.Layout.Kind;
import coffer.sync.remote.Remote;
import coffer.sync.round.Outcome.Left;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Removes from the remote what has been deleted here, and the folders that this empties. */
final class Remover {
  /** Takes one page of deletions. */
  private interface Page {
    void take(List<FileState> files) throws IOException;
  }

  private final LocalSide side;
  private final Remote remote;
  private final Notes notes;
  private final Announcer announcer;
  private final Listings listings;

  Remover(LocalSide side, Remote remote, Notes notes, Announcer announcer, Listings listings) {
    this.side = side;
    this.remote = remote;
    this.notes = notes;
    this.announcer = announcer;
    this.listings = listings;
  }

  /** Others learn of deletions before the records that order them, and so leave them to us. */
  void announceAll() throws IOException {
    boolean waits = isNewFileLeft();
    forEachPage(
        file -> file.kind != Kind.REQUEST && (!waits || !isData(file)),
        files -> announcer.announce(files));
  }

  /** A renamed file keeps its old name there until it has the new, perhaps with other bytes. */
  void removeAll() throws IOException {
    boolean waits = isNewFileLeft();
    remove(file -> !waits || !isData(file), true);
  }

  /** For a full remote, which takes no note. What has only been renamed stays. */
  void makeRoom() throws IOException {
    Set<Long> sizes = new HashSet<>();
    forEachPage(_ -> true, files -> files.forEach(file -> sizes.add(file.remoteSize)));
    Set<Long> unsent = new HashSet<>();
    side.table.forEachUnsent(
        file -> {
          if (isNew(file) && sizes.contains(file.localSize)) {
            side.local.read(file);
            unsent.add(file.local);
          }
        });
    remove(
        file ->
            file.kind == Kind.PAYLOAD
                && !unsent.contains(file.base)
                && !side.local.goneUnsent.contains(file.remoteSize),
        false);
  }

  /**
   * @param announced false where a note is of no use, or cannot be written
   */
  void remove(Predicate<FileState> wanted, boolean announced) throws IOException {
    forEachPage(
        wanted,
        files -> {
          listings.around(
              files.stream()
                  .filter(file -> !file.kind.isRecord() && !listings.isFresh(file))
                  .map(file -> file.path)
                  .toList());
          List<FileState> still = new ArrayList<>();
          for (FileState file : files) {
            if (side.table.get(file.path) instanceof FileState now && isDeletion(now)) {
              still.add(now);
            }
          }
          delete(announced ? announcer.announce(still) : still);
        });
  }

  /** Makes room for entries whose type has changed. Returns whether it has made any. */
  boolean clear(Set<String> blockers) throws IOException {
    if (isNewFileLeft()) {
      return false;
    }
    long before = side.outcome.removedThere;
    remove(
        file -> blockers.contains(file.path) || blockers.contains(Layout.parentOf(file.path)),
        true);
    List<String> empty = new ArrayList<>();
    for (String path : blockers) {
      if (listings.isFolder(path) && isEmpty(path)) {
        empty.add(path);
      }
    }
    removeFolders(empty);
    return side.outcome.removedThere > before || !empty.isEmpty();
  }

  private boolean isNewFileLeft() throws IOException {
    for (String path : Sets.union(side.outcome.left(Left.FAILED), side.outcome.left(Left.BUSY))) {
      if (isNew(side.table.get(path))) {
        return true;
      }
    }
    return !side.local.goneUnsent.isEmpty();
  }

  private static boolean isNew(FileState file) {
    return isData(file) && file.local != NONE && file.base == NONE;
  }

  private static boolean isData(FileState file) {
    return file.kind == Kind.PAYLOAD || file.kind == Kind.COMPANION;
  }

  private void delete(List<FileState> files) throws IOException {
    if (files.isEmpty()) {
      return;
    }
    remote.delete(files.stream().map(file -> file.path).toList());
    Set<String> folders = new TreeSet<>();
    side.together(
        () -> {
          for (FileState file : files) {
            file.remoteStamp = NONE;
            file.rebase();
            side.table.put(file);
            side.outcome.removedThere += file.kind == Kind.PAYLOAD ? 1 : 0;
            String parent = Layout.parentOf(file.path);
            if (Layout.isEntry(parent) || file.kind == Kind.COMPANION) {
              folders.add(parent);
            }
          }
        });
    List<String> empty = new ArrayList<>();
    for (String folder : folders) {
      if (isEmpty(folder) && side.table.below(folder).isEmpty() && !notes.isAnyBelow(folder)) {
        empty.add(folder);
      }
    }
    removeFolders(empty);
  }

  private void removeFolders(List<String> folders) throws IOException {
    remote.removeEmpty(folders);
    folders.forEach(listings::removed);
  }

  private boolean isEmpty(String folder) throws IOException {
    return side.table.below(folder).stream().allMatch(file -> file.remoteStamp == NONE);
  }

  private void forEachPage(Predicate<FileState> wanted, Page page) throws IOException {
    for (List<FileState> due = side.table.dueAfter("");
        !due.isEmpty();
        due = side.table.dueAfter(due.getLast().path)) {
      List<FileState> files = new ArrayList<>();
      for (FileState file : due) {
        if (wanted.test(file) && isDeletion(file)) {
          files.add(file);
        }
      }
      if (!files.isEmpty()) {
        page.take(files);
      }
    }
  }

  /** One that another computer is about to make is left to it. */
  private boolean isDeletion(FileState file) throws IOException {
    if (!file.is(Flag.DELETED)
        || file.is(Flag.OUTSIDE)
        || file.local != NONE
        || file.base == NONE
        || file.remote() != file.base
        || side.local.stat(file.path) != null) {
      return false;
    }
    Notes.Heard heard = notes.about(file.path);
    return !(heard.isOpen() && heard.announces(NONE) && file.note <= side.memory.closed);
  }
}
