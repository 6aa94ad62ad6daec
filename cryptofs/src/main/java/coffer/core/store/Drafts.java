package coffer.core.store;

import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.posix.PosixException;
import java.io.Closeable;
import java.util.UUID;

/** Files that are written aside, to take their place with one rename once they are whole. */
public final class Drafts {
  // Dropbox, Nextcloud and OneDrive skip ~*.tmp, and Syncthing only what starts like this.
  private static final String PREFIX = "~syncthing~coffer-";
  private static final String SUFFIX = ".tmp";
  private static final int PRIVATE = 0600;

  /** Closing it deletes it, unless it has been renamed. */
  public record Draft(Place place, Descriptor backing) implements Closeable {
    @Override
    public void close() throws PosixException {
      try {
        backing.close();
      } finally {
        place.unlink();
      }
    }
  }

  private final Place folder;
  private boolean swept; // Guarded by this.

  Drafts(Place folder) {
    this.folder = folder;
  }

  public Draft create() throws PosixException {
    Place place = freePlace();
    return new Draft(place, place.create(PRIVATE));
  }

  public Place freePlace() {
    sweep();
    return folder.resolve(PREFIX + UUID.randomUUID() + SUFFIX);
  }

  /** Deletes, once, those that a crash left. None is ever the only copy of anything. */
  public synchronized void sweep() {
    if (swept) {
      return;
    }
    try {
      for (String name : folder.list()) {
        if (name.startsWith(PREFIX) && name.endsWith(SUFFIX)) {
          folder.resolve(name).unlink();
        }
      }
    } catch (PosixException _) {
      // They do no harm until the next time.
    }
    swept = true;
  }
}
