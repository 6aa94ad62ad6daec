package coffer.core.store;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.sgx.internal.Messages;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The folder in which this device keeps its own files about one copy of a vault. */
public final class StateFolder implements Closeable {
  private final Path path;
  private @Nullable Descriptor folder; // Guarded by this. A reader opens it only if it needs to.

  public StateFolder(Path path, @Nullable Descriptor folder) {
    this.path = path;
    this.folder = folder;
  }

  /** Its disk is seldom the vault's, which any other failure is taken to be about. */
  public static Descriptor open(Path path) throws PosixException {
    return Descriptor.openDirectory(path).locatedIn(() -> location(path));
  }

  /** The same for a failure of the JDK's. */
  public IOException located(IOException failure) {
    String why = failure instanceof FileSystemException e ? e.getReason() : failure.getMessage();
    return new IOException(
        Messages.get(
            "state.failed", why == null ? Messages.get("state.noAccess") : why, location(path)),
        failure);
  }

  private static String location(Path path) {
    return Messages.get("state.folder", path);
  }

  public Path path() {
    return path;
  }

  public synchronized Descriptor folder() throws IOException {
    if (folder == null) {
      folder = open(path);
    }
    return folder;
  }

  public synchronized void keepRecentFolders() {
    if (folder != null) {
      folder.keepRecentFolders();
    }
  }

  public Place place() throws IOException {
    return folder().place();
  }

  @Override
  public synchronized void close() throws IOException {
    if (folder != null) {
      folder.close();
    }
  }
}
