package coffer.sync.round;

import static coffer.sync.local.FileState.NONE;

import coffer.sync.local.FileState;
import coffer.sync.local.FileState.Flag;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Says what is about to be uploaded or removed, and then reads the others' notes. Remotes have no
 * compare-and-swap. But of two computers that do this for one path, one sees the other's note: it
 * either looks again before it goes on, or knows afterwards to keep its own version.
 */
final class Announcer {
  /** So many later steps go into the same note, which spares a small change a second one. */
  private static final int FEW = 200;

  private final LocalSide side;
  private final Notes notes;
  private final NoteFiles noteFiles;
  // An earlier round may have done what its notes say, and others may have undone that since.
  private final long earlier;
  private boolean crossed;

  Announcer(LocalSide side, Notes notes, NoteFiles noteFiles) {
    this.side = side;
    this.notes = notes;
    this.noteFiles = noteFiles;
    this.earlier = side.memory.written;
  }

  /** Returns those that may go ahead, as they are now. The others have to be decided again. */
  List<FileState> announce(List<FileState> files) throws IOException {
    Map<String, FileState> fresh = new LinkedHashMap<>();
    files.stream().filter(file -> !isAnnounced(file)).forEach(file -> fresh.put(file.path, file));
    if (!fresh.isEmpty()) {
      for (FileState later : laterSteps()) {
        fresh.putIfAbsent(later.path, later);
      }
      write(List.copyOf(fresh.values()));
    }
    List<FileState> cleared = new ArrayList<>();
    for (FileState file : files) {
      FileState now = side.table.get(file.path);
      if (now.is(Flag.LIST) || now.remote() != now.base) {
        crossed = true;
      } else {
        cleared.add(now);
      }
    }
    return cleared;
  }

  /** Whether any has been held back since the last call. */
  boolean takeCrossed() {
    boolean any = crossed;
    crossed = false;
    return any;
  }

  private void write(List<FileState> files) throws IOException {
    List<Notes.Line> lines = new ArrayList<>();
    for (FileState file : files) {
      lines.add(new CutUploads(side).lineFor(file));
    }
    long number = noteFiles.write(lines, List.of());
    side.together(
        () -> {
          for (FileState file : files) {
            file.sending = file.local;
            file.note = number;
            side.table.put(file);
          }
          notes.addOurs(number, lines);
        });
    if (files.stream().allMatch(file -> file.kind.isRecord())) {
      return;
    }
    noteFiles.poll();
    side.together(
        () -> {
          for (FileState file : files) {
            for (Notes.Said said : notes.about(file.path).all()) {
              notes.lookAt(side.table.get(file.path), said.line());
            }
          }
        });
  }

  private boolean isAnnounced(FileState file) {
    return file.note > earlier && file.sending == file.local;
  }

  private List<FileState> laterSteps() throws IOException {
    List<FileState> later = new ArrayList<>();
    for (FileState segment : Sender.unsentRecords(side, Sender::isAnnounced)) {
      if (later.size() < FEW && side.local.copy(segment, null)) {
        later.add(segment);
      }
    }
    for (FileState file : side.table.dueAfter("")) {
      if (later.size() < 2 * FEW
          && file.local == NONE
          && file.is(Flag.DELETED)
          && file.remote() == file.base) {
        later.add(file);
      }
    }
    later.removeIf(this::isAnnounced);
    return later;
  }
}
