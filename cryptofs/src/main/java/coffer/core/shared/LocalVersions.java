package coffer.core.shared;

import coffer.core.view.Spot;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What this device has kept for itself. */
public interface LocalVersions {
  /**
   * One version.
   *
   * @param base the rest of its blocks, if it has only some and no file of the vault has them
   * @param growing whether it is still being written
   * @param outside whether something other than this device replaced it
   * @param left the key that it was deleted or replaced at, if that leaves its file unchanged
   * @param passing whether it was kept only in case a snapshot holds it
   */
  record Local(
      long time,
      long fileId,
      FileKind kind,
      List<Blocks> blocks,
      List<Blocks> base,
      @Nullable Tail tail,
      boolean growing,
      boolean outside,
      @Nullable Spot left,
      boolean passing) {}

  /** The times of the versions in a stretch, which includes its end. */
  List<Long> between(long after, long until) throws IOException;

  /** Null if it has been dropped. */
  @Nullable Local at(long time) throws IOException;

  /** The versions of a file that were kept under a name, and the copy of its current one. */
  List<Local> of(Spot spot, long fileId) throws IOException;

  void drop(List<Long> times) throws IOException;
}
