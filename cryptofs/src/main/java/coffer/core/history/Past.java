package coffer.core.history;

import coffer.core.history.Event.Kept;
import coffer.core.records.Life;
import coffer.core.view.Spot;
import coffer.fs.ExtendedAttributes;
import java.io.IOException;
import java.util.Map;

/** The tree as it was at some moment. */
interface Past {
  /** What a name held. */
  sealed interface Thing {}

  /** A file or link that is unchanged, and is now at this spot. */
  record Unchanged(Spot now) implements Thing {}

  record Old(Kept version) implements Thing {}

  /** A file or link as the records have it. */
  record OnRecord(Life life) implements Thing {}

  /** {@code mode} is {@link Attributes#NO_MODE} if it is not known. */
  record Folder(String id, int mode, ExtendedAttributes extended) implements Thing {}

  /**
   * What this device cannot tell, or does not have.
   *
   * @param folder the id of the directory that was there, if that is known; else empty
   */
  record Lacking(String problem, String folder) implements Thing {}

  record Nothing() implements Thing {}

  /** By name. */
  Map<String, Thing> in(String directory) throws IOException;

  /** Whether a directory may have held more than {@link #in} knows of. */
  default boolean mayHaveLost(String directory) throws IOException {
    return false;
  }

  /** Whether it knows the attributes that a folder had, also of one that is still there. */
  default boolean knowsFolders() {
    return false;
  }
}
