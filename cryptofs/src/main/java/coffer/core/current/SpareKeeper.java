package coffer.core.current;

import coffer.core.store.Entry;
import coffer.core.view.Spot;
import coffer.journal.Version;
import coffer.posix.Place;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Whoever turns a spare into an old version, and says how much room there is for spares. */
public interface SpareKeeper {
  /**
   * Something else has replaced, damaged or deleted the file. The spare's own may be moved away.
   *
   * @param version null in a vault with no journal
   */
  void displaced(Spot at, Spare spare, Place file, @Nullable Version version, boolean deleted)
      throws IOException;

  /** It may pause here, so no lock of the file system's is held. */
  void betweenFiles();

  /** How many bytes all copies may take. */
  long budget() throws IOException;

  boolean hasRoom(long bytes) throws IOException;

  /** The change time of a stored file has moved. */
  void touched(Entry entry);
}
