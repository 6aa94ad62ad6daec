package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;
import static coffer.sync.local.FileState.UNKNOWN;

import coffer.posix.Place;
import coffer.posix.Stat;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.StateTable;
import coffer.sync.local.WorkFolder;
import coffer.sync.remote.Remote;
import coffer.sync.remote.RemoteFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Downloads files to the side, where they wait to be judged. */
final class Inbox {
  private final LocalSide side;
  private final Remote remote;
  private final Notes notes;

  Inbox(LocalSide side, Remote remote, Notes notes) {
    this.side = side;
    this.remote = remote;
    this.notes = notes;
  }

  /**
   * Finds the mark of what the remote has for each, where that is not known.
   *
   * @param others paths that are no stored file's, to download in the same call
   */
  void fetch(List<FileState> files, List<String> others) throws IOException {
    List<FileState> wanted = new ArrayList<>();
    List<String> paths = new ArrayList<>(others);
    Set<String> taken = new HashSet<>();
    for (FileState file : files) {
      side.work.forgetIfDisplaced(file);
      // A bucket can have a file and a folder of one name. The second has to wait its turn.
      if (file.remote() == UNKNOWN && !taken.contains(side.work.inbox(file.path).parent().name())) {
        side.work.makeRoom(file.path);
        wanted.add(file);
        if (file.kind == Layout.Kind.PAYLOAD) {
          taken.add(side.work.inbox(file.path).name());
        }
        if (!copyFromHere(file)) {
          paths.add(file.path);
        }
      }
    }
    RemoteFailure failure = null;
    try {
      remote.download(paths, side.path.resolve(WorkFolder.INBOX));
    } catch (RemoteFailure e) {
      failure = e;
    }
    boolean whole = failure == null;
    if (!wanted.isEmpty()) {
      side.local.sync();
      side.together(() -> identify(wanted, whole));
    }
    if (failure != null) {
      side.outcome.failure = failure;
      if (failure.why().stopsAll() || !others.isEmpty()) {
        throw failure;
      }
    }
  }

  /** After a failure, only a file of the listed size can be whole. */
  private void identify(List<FileState> files, boolean whole) throws IOException {
    for (FileState file : files) {
      Place copy = side.work.inbox(file.path);
      boolean there =
          copy.statIfExists() instanceof Stat stat && (whole || stat.size() == file.remoteSize);
      file.fetched = there ? side.local.markOf(copy) : NONE;
      file.set(Flag.LIST, file.fetched == NONE && !file.kind.isRecord());
      side.table.put(file);
      if (!file.kind.isRecord()) {
        side.progress.advance(file.remoteSize);
      }
    }
  }

  /** A large file that was renamed is here already. Its note says which. */
  private boolean copyFromHere(FileState file) throws IOException {
    List<Notes.Said> said =
        file.remoteSize < StateTable.LARGE ? List.of() : notes.about(file.path).all();
    if (file.base != NONE || said.size() != 1 || said.getFirst().line().size() != file.remoteSize) {
      return false;
    }
    long mark = said.getFirst().line().mark();
    for (FileState twin : side.table.withBase(mark)) {
      if (twin.local == mark) {
        if (side.local.copy(twin, side.work.inbox(file.path)) && twin.local == mark) {
          return true;
        }
        side.work.makeRoom(file.path);
      }
    }
    return false;
  }
}
