package coffer.sync.round;

import coffer.posix.Place;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.WorkFolder.Hold;
import java.io.IOException;

/** Puts stored files in their places, and takes them out, holding what goes as it is told. */
record Replacer(LocalSide side) {
  /** Makes what was fetched the file at its path. Returns false if that has changed meanwhile. */
  boolean take(FileState file, Hold hold) throws IOException {
    if (!place(file, side.work.inbox(file.path), file.fetched, hold)) {
      return false;
    }
    file.rebase();
    return true;
  }

  /** The same with any file, and with nothing said of the remote. */
  boolean place(FileState file, Place with, long mark, Hold hold) throws IOException {
    Place aside = side.work.aside(file.path, hold);
    boolean done = side.withNamesHeld(() -> side.local.replace(file, with, mark, aside));
    if (done) {
      file.set(Flag.UNCHECKED, side.sealed && side.records == null);
      changed(file, aside, hold);
    }
    return done;
  }

  boolean remove(FileState file, Hold hold) throws IOException {
    Place aside = side.work.aside(file.path, hold);
    boolean done = side.withNamesHeld(() -> side.local.remove(file, aside));
    if (done) {
      changed(file, aside, hold);
    }
    return done;
  }

  /**
   * The first place for a conflict copy that is free, or has that version already.
   *
   * @param inside the rest of the file's path, if it is the folder around it that gets the marker
   */
  FileState freeCopy(String path, String inside, long mark) throws IOException {
    for (long attempt = 0; ; attempt++) {
      String marked = Layout.copyOf(path, mark + (attempt << 32));
      FileState copy = side.table.get(marked + inside);
      side.local.read(copy);
      if (!marked.equals(path) && (copy.local == FileState.NONE || copy.local == mark)) {
        return copy;
      }
    }
  }

  private void changed(FileState file, Place aside, Hold hold) throws IOException {
    if (hold == Hold.NOT && aside.statIfExists() != null) {
      aside.unlink();
    }
    if (side.unlocked != null && !file.kind.isRecord() && file.path.contains("/")) {
      side.unlocked.unreviewed.add(Layout.folderOf(file.path));
    }
  }
}
