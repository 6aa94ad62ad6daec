package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;
import static coffer.sync.local.FileState.UNKNOWN;

import coffer.sgx.internal.Messages;
import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import coffer.sync.local.Layout;
import coffer.sync.local.Layout.Kind;
import coffer.sync.local.StateTable;
import coffer.sync.local.WorkFolder;
import coffer.sync.remote.Remote;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.round.Outcome.Left;
import com.google.common.collect.Multimaps;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Uploads files, and learns how the remote lists them. */
final class Sender {
  private final LocalSide side;
  private final Remote remote;
  private final Notes notes;
  private final NoteFiles noteFiles;
  private final Announcer announcer;
  private final Listings listings;
  private final Outbox outbox;
  private final Path folder;

  /** Whether anything has been uploaded, or has to be decided again. */
  boolean moved;

  /** Whether a file's transfer has failed. */
  boolean failed;

  /** What lies in the way of an upload there: a file where a folder has to be, or the reverse. */
  final Set<String> blockers = new HashSet<>();

  Sender(
      LocalSide side,
      Remote remote,
      Notes notes,
      NoteFiles noteFiles,
      Announcer announcer,
      Listings listings,
      Outbox outbox) {
    this.side = side;
    this.remote = remote;
    this.notes = notes;
    this.noteFiles = noteFiles;
    this.announcer = announcer;
    this.listings = listings;
    this.outbox = outbox;
    this.folder = side.path.resolve(WorkFolder.OUTBOX);
  }

  /** Files under {@code d/}, and key files. */
  void send(List<String> paths) throws IOException {
    List<FileState> files = announcer.announce(stage(paths));
    moved |= announcer.takeCrossed();
    if (files.isEmpty()) {
      return;
    }
    Set<String> done = new HashSet<>();
    try {
      upload(files, done);
    } catch (RemoteFailure e) {
      side.outcome.failure = e;
      if (e.why().stopsAll()) {
        if (e.why() == RemoteFailure.Cause.FULL && !done.isEmpty()) {
          finish(files, done);
        }
        throw e;
      }
    }
    finish(files, done);
  }

  /** The records of these kinds that the remote lacks. */
  void sendRecords(Predicate<Kind> wanted) throws IOException {
    List<FileState> files =
        stage(unsentRecords(side, wanted).stream().map(file -> file.path).toList());
    if (files.stream().anyMatch(file -> isAnnounced(file.kind))) {
      var _ = announcer.announce(files);
    }
    Set<String> done = new HashSet<>();
    try {
      for (boolean areNew : new boolean[] {true, false}) {
        List<String> paths = pathsOf(files, file -> (file.remoteStamp == NONE) == areNew);
        remote.upload(folder, paths, areNew, done);
        done.addAll(paths);
      }
    } finally {
      side.together(
          () -> {
            for (FileState file : files) {
              if (done.contains(file.path)) {
                file.sent(FileState.SENT);
                file.remoteSize = file.localSize;
                side.table.put(file);
              }
            }
          });
    }
  }

  /** Returns the failure if the remote is full, which must not hold up the rest of the round. */
  @Nullable RemoteFailure sendHistory() throws IOException {
    try {
      sendRecords(kind -> kind == Kind.HISTORY);
      return null;
    } catch (RemoteFailure e) {
      if (e.why() != RemoteFailure.Cause.FULL) {
        throw e;
      }
      return new RemoteFailure(e.why(), Messages.get("remote.historyTooLarge"));
    }
  }

  /** Whether a kind of record goes up after the files, with a note. */
  static boolean isAnnounced(Kind kind) {
    return kind == Kind.SEGMENT || kind == Kind.HISTORY;
  }

  static List<FileState> unsentRecords(LocalSide side, Predicate<Kind> wanted) throws IOException {
    return side.table.outsideData().stream()
        .filter(file -> file.kind.isRecord() && wanted.test(file.kind))
        .filter(file -> file.local != NONE && file.local != file.base && file.remote() == file.base)
        .toList();
  }

  /** Removes what an upload that was cut has left on the remote. */
  void dropLeftovers() throws IOException {
    if (side.memory.leftovers) {
      List<String> paths = new ArrayList<>();
      remote.listBelow(
          noteFiles.temporaryFolder(),
          item -> {
            // A line break would make two paths of it in rclone's list.
            if (!item.isFolder() && item.path().chars().noneMatch(Character::isISOControl)) {
              paths.add(item.path());
            }
          });
      remote.delete(paths);
      remote.removeEmpty(List.of(noteFiles.temporaryFolder()));
      side.memory.leftovers = false;
    }
  }

  private List<FileState> stage(List<String> paths) throws IOException {
    List<FileState> staged = new ArrayList<>();
    if (paths.isEmpty()) {
      return staged;
    }
    side.work.emptyOutbox();
    side.together(
        () -> {
          for (String path : paths) {
            FileState file = side.table.get(path);
            if (!isBlocked(file) && outbox.add(file)) {
              if (file.local == file.remote()) {
                file.rebase();
              } else {
                staged.add(file);
              }
            }
            moved |= file.version == FileState.DAMAGED;
            side.table.put(file);
          }
        });
    return staged;
  }

  private boolean isBlocked(FileState file) throws IOException {
    String parent = Layout.parentOf(file.path);
    boolean underFile = Layout.isEntry(parent) && side.table.get(parent).remoteStamp != NONE;
    if (underFile || listings.isFolder(file.path)) {
      blockers.add(underFile ? parent : file.path);
      side.outcome.leave(Left.ARRIVING, file.path);
      return true;
    }
    return false;
  }

  private void upload(List<FileState> files, Set<String> done) throws IOException {
    Set<String> copied = copyThere(files, done);
    Predicate<FileState> isThere = file -> file.remoteStamp != NONE || copied.contains(file.path);
    List<String> fresh = pathsOf(files, isThere.negate());
    List<String> over = pathsOf(files, isThere.and(file -> !done.contains(file.path)));
    remote.upload(folder, fresh, true, done); // First: a conflict copy may be what one replaces.
    done.addAll(fresh);
    if (remote.abilities().replacesWhole()) {
      remote.upload(folder, over, false, done);
    } else {
      for (var some : Multimaps.index(over, path -> path.contains("/")).asMap().values()) {
        replaceByMoving(List.copyOf(some), done);
      }
    }
    done.addAll(over);
  }

  /**
   * Where a cut upload leaves half a file, it must not take the place of a whole one. The paths are
   * all at the top, or all under {@code d/}.
   */
  private void replaceByMoving(List<String> paths, Set<String> done) throws IOException {
    boolean together = paths.stream().map(Layout::parentOf).distinct().count() == 1;
    String to = together ? Layout.parentOf(paths.getFirst()) : Layout.DATA;
    String prefix = to.isEmpty() ? "" : to + '/';
    String temporary = noteFiles.temporaryFolder();
    List<String> relative = paths.stream().map(path -> path.substring(prefix.length())).toList();
    for (String name : relative) {
      side.work
          .outbox(prefix + name)
          .renameTo(side.local.makeParents(side.work.outbox(temporary + '/' + name)));
    }
    boolean before = side.memory.leftovers;
    side.memory.leftovers = true;
    side.table.remember(side.memory);
    Set<String> arrived = new HashSet<>();
    Set<String> moves = new HashSet<>();
    RemoteFailure failure = null;
    try {
      remote.upload(
          folder, relative.stream().map(name -> temporary + '/' + name).toList(), true, arrived);
    } catch (RemoteFailure e) {
      if (e.why().stopsAll()) {
        throw e;
      }
      failure = e;
      relative =
          relative.stream().filter(name -> arrived.contains(temporary + '/' + name)).toList();
    }
    try {
      if (to.isEmpty()) {
        for (String name : relative) {
          remote.rename(temporary + '/' + name, name);
          moves.add(name);
        }
      } else {
        remote.move(temporary, to, relative, moves);
      }
    } finally {
      moves.forEach(name -> done.add(prefix + name));
    }
    if (failure != null) {
      throw failure;
    }
    if (!moves.containsAll(relative)) { // rclone passes over a file that is not there.
      throw new RemoteFailure(RemoteFailure.Cause.OTHER, Messages.get("remote.uploadGone"));
    }
    side.memory.leftovers = before || !together;
  }

  /**
   * A large file that was renamed is there already. Returns the paths that the remote has copied
   * to. One is not done if another computer may have replaced its source meanwhile.
   */
  private Set<String> copyThere(List<FileState> files, Set<String> done) throws IOException {
    Map<String, String> sources = new HashMap<>();
    for (FileState file : files) {
      if (file.remoteStamp == NONE && copyTwin(file) instanceof String source) {
        sources.put(file.path, source);
      }
    }
    if (!sources.isEmpty()) {
      noteFiles.poll();
    }
    for (var copy : sources.entrySet()) {
      if (!notes.about(copy.getValue()).any()) {
        done.add(copy.getKey());
      }
    }
    return sources.keySet();
  }

  /** Returns the path that it has copied, if any. */
  private @Nullable String copyTwin(FileState file) throws IOException {
    if (file.localSize < StateTable.LARGE || !remote.abilities().copies()) {
      return null;
    }
    for (FileState twin : side.table.withBase(file.local)) {
      if (twin.remote() == file.local && listings.isFresh(twin) && !notes.about(twin.path).any()) {
        try {
          remote.copy(twin.path, file.path);
          return twin.path;
        } catch (RemoteFailure e) {
          if (e.why().stopsAll()) {
            throw e;
          }
        }
      }
    }
    return null;
  }

  /** The notes are read last: whoever could have crossed these uploads has written one by then. */
  private void finish(List<FileState> files, Set<String> done) throws IOException {
    listings.around(pathsOf(files, _ -> true));
    noteFiles.poll();
    side.together(
        () -> {
          for (FileState staged : files) {
            FileState file = side.table.get(staged.path);
            if (done.contains(file.path)) {
              boolean fits = file.remoteStamp != NONE && file.remoteSize == staged.localSize;
              file.sent(fits && !notes.about(file.path).any() ? file.remoteStamp : UNKNOWN);
              file.set(Flag.CONTESTED, !fits || notes.isAnyBeside(file.path));
              side.table.put(file);
              side.outcome.sent += file.kind == Kind.COMPANION ? 0 : 1;
              side.outcome.deliver(file.path);
              side.progress.advance(file.localSize);
              moved = true;
            } else {
              side.outcome.leave(Left.FAILED, file.path);
              failed = true;
            }
          }
        });
  }

  private static List<String> pathsOf(List<FileState> files, Predicate<FileState> wanted) {
    return files.stream().filter(wanted).map(file -> file.path).toList();
  }
}
