package coffer.fs;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.posix.Stat;
import coffer.sgx.Preamble;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessMode;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The folder in which this device keeps what it knows of one copy of a vault. It never syncs. */
public final class LocalState implements Closeable {
  private static final String UNDO = "undo";
  private static final int START_SIZE = 32;

  private final Path path;
  private @Nullable Descriptor folder; // Guarded by this. A reader opens it only if it needs to.

  private LocalState(Path path, @Nullable Descriptor folder) {
    this.path = path;
    this.folder = folder;
  }

  /** For a vault that is only read. The folder need not exist, and nothing is written there. */
  public static LocalState toRead(Path path) {
    return new LocalState(path, null);
  }

  /** Null while another process, or another unlocking in this one, writes the same copy. */
  public static @Nullable LocalState toWrite(Path path) throws IOException {
    Descriptor folder = open(path);
    boolean taken = false;
    try {
      folder.place().resolve(UNDO).mkdir(0700);
      // A full disk can be freed, but here nothing that is changed could ever be recorded.
      for (Path written : List.of(path, path.resolve(UNDO))) {
        written.getFileSystem().provider().checkAccess(written, AccessMode.WRITE);
      }
      taken = folder.tryLock();
      return taken ? new LocalState(path, folder) : null;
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
    try (Descriptor opened = open(path)) {
      return !opened.tryLock() || isUnsettled();
    }
  }

  /** Whether a mount is writing now, or one that was has ended without a lock. */
  public boolean isUnsettled() throws IOException {
    if (!Files.isDirectory(path.resolve(UNDO))) {
      return false;
    }
    try (Descriptor opened = open(path)) {
      Place log = opened.place().resolve(UNDO);
      return log.list().stream().anyMatch(UndoSegment::isName)
          || SpareLease.beside(log).taken() != null;
    }
  }

  /**
   * The differences from the journal that stood when it was last looked at, without plain paths.
   */
  public List<Alert> alerts() {
    return new OpenAlerts(path).alerts();
  }

  /** What a later Coffer has left here would pass for torn, and be dropped. */
  void requireKnownFormat() throws IOException {
    if (!Files.isDirectory(path)) {
      return;
    }
    try (Descriptor opened = open(path)) {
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
          throw RefusedException.tooNew("this device's " + path.resolve(file.path()));
        }
      }
    }
  }

  /** Its disk is seldom the vault's, which any other failure is taken to be about. */
  private static Descriptor open(Path path) throws PosixException {
    return Descriptor.openDirectory(path).locatedIn(location(path));
  }

  /** The same for a failure of the JDK's. */
  IOException located(IOException failure) {
    String why = failure instanceof FileSystemException e ? e.getReason() : failure.getMessage();
    return new IOException(
        Objects.requireNonNullElse(why, "No access") + " in " + location(path), failure);
  }

  private static String location(Path path) {
    return "this device's data folder, at " + path;
  }

  private static List<Place> list(Place folder) throws IOException {
    List<Place> files = new ArrayList<>();
    if (folder.statIfExists() instanceof Stat stat && stat.isDirectory()) {
      folder.list().forEach(name -> files.add(folder.resolve(name)));
    }
    return files;
  }

  private static byte[] start(Place place) {
    try (Descriptor file = place.open(Place.Access.READ)) {
      ByteBuffer start = Buffers.stored().limit(START_SIZE);
      file.read(start, 0);
      byte[] bytes = new byte[start.position()];
      start.get(0, bytes);
      return bytes;
    } catch (PosixException _) {
      return new byte[0]; // A folder, or just dropped. Whoever needs it reports any other cause.
    }
  }

  Path path() {
    return path;
  }

  synchronized Descriptor folder() throws IOException {
    if (folder == null) {
      folder = open(path);
    }
    return folder;
  }

  Place place() throws IOException {
    return folder().place();
  }

  Place undoFolder() throws IOException {
    return place().resolve(UNDO);
  }

  @Override
  public synchronized void close() throws IOException {
    if (folder != null) {
      folder.close();
    }
  }
}
