package coffer.core;

import coffer.core.content.Buffers;
import coffer.core.crash.SpareLease;
import coffer.core.crash.UndoSegment;
import coffer.core.history.HistoryStore;
import coffer.core.integrity.OpenAlerts;
import coffer.core.shared.SharedNotes;
import coffer.core.store.StateFolder;
import coffer.fs.Alert;
import coffer.fs.LocalState;
import coffer.fs.SharedHistory;
import coffer.index.Index;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.Preamble;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A state folder with its lock, and what can be told from it without a key. */
final class DeviceState extends LocalState {
  private static final String UNDO = "undo";
  private static final int START_SIZE = 32;

  final StateFolder folder;
  private final Path path;

  DeviceState(Path path, @Nullable Descriptor opened) {
    this.path = path;
    this.folder = new StateFolder(path, opened);
  }

  /** Null if another has the lock. */
  static @Nullable DeviceState lock(Path path) throws IOException {
    Descriptor folder = StateFolder.open(path);
    boolean taken = false;
    try {
      folder.place().resolve(UNDO).mkdir(0700);
      // A full disk can be freed, but here nothing that is changed could ever be recorded.
      for (Path written : List.of(path, path.resolve(UNDO))) {
        written.getFileSystem().provider().checkAccess(written, AccessMode.WRITE);
      }
      taken = folder.tryLock();
      return taken ? new DeviceState(path, folder) : null;
    } finally {
      if (!taken) {
        folder.close();
      }
    }
  }

  /**
   * For a reader: whether this state may lag. It does if there is none, if another process is
   * writing the copy, or if a crash has yet to be settled.
   */
  boolean isInFlight() throws IOException {
    if (!Files.isDirectory(path.resolve(UNDO))) {
      return true;
    }
    try (Descriptor opened = StateFolder.open(path)) {
      return !opened.tryLock() || isUnsettled();
    }
  }

  @Override
  public boolean isUnsettled() throws IOException {
    if (!Files.isDirectory(path.resolve(UNDO))) {
      return false;
    }
    try (Descriptor opened = StateFolder.open(path)) {
      Place log = opened.place().resolve(UNDO);
      return log.list().stream().anyMatch(UndoSegment::isName)
          || SpareLease.beside(log).taken() != null;
    }
  }

  @Override
  public List<Alert> alerts() {
    return new OpenAlerts(path).alerts();
  }

  @Override
  public SharedHistory.State sharedHistory(Path vault, boolean on) throws IOException {
    return SharedNotes.stateIn(path, vault, on);
  }

  /** Whether an earlier unlocking has changed a file, and ended well. */
  boolean hasRecordedChanges() throws IOException {
    try (Descriptor opened = StateFolder.open(path)) {
      Place log = opened.place().resolve(HistoryStore.HISTORY).resolve(HistoryStore.LOG);
      return !list(log).isEmpty() && !isUnsettled();
    }
  }

  /** What a later Coffer has left here would pass for torn, and be dropped. */
  void requireKnownFormat() throws IOException {
    if (!Files.isDirectory(path)) {
      return;
    }
    try (Descriptor opened = StateFolder.open(path)) {
      Place history = opened.place().resolve(HistoryStore.HISTORY);
      List<Place> files = list(opened.place());
      files.addAll(list(opened.place().resolve(UNDO)));
      files.addAll(list(history));
      // Each writer begins a new file there, so the last speaks for all.
      list(history.resolve(HistoryStore.LOG)).stream()
          .max(Comparator.comparing(Place::name))
          .ifPresent(files::add);
      for (Place file : files) {
        byte[] start = start(file);
        if (Preamble.isNewer(start) || HistoryStore.isNewerSettings(start)) {
          throw RefusedException.tooNew(Messages.get("part.ownFile", path.resolve(file.path())));
        }
      }
    }
  }

  private static List<Place> list(Place folder) throws IOException {
    List<Place> files = new ArrayList<>();
    if (folder.statIfExists() instanceof Stat stat && stat.isDirectory()) {
      folder.list().stream()
          .filter(name -> !Index.owns(name))
          .forEach(name -> files.add(folder.resolve(name)));
    }
    return files;
  }

  private static byte[] start(Place place) {
    try (Descriptor file = place.open(Place.Access.READ)) {
      ByteBuffer start = file.readAt(0, START_SIZE, Buffers.stored());
      byte[] bytes = new byte[start.limit()];
      start.get(0, bytes);
      return bytes;
    } catch (PosixException _) {
      return new byte[0]; // A folder, or just dropped. Whoever needs it reports any other cause.
    }
  }

  Place undoFolder() throws IOException {
    return folder.place().resolve(UNDO);
  }

  @Override
  public void close() throws IOException {
    folder.close();
  }
}
