package coffer.core.nodes;

import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;

/** Says where both versions of a conflict come from. It uses no plain name. */
public final class ConflictOrigins {
  private ConflictOrigins() {}

  /** The end of a sentence about a copy, from its colon on; empty if the copy is gone. */
  public static String of(FileTree tree, Entry copy) {
    String said = "";
    try {
      said = ": it " + origin(tree, copy);
      // Some clients rename both, and the original may have been deleted since.
      if (!copy.name().isLost()
          && tree.view.entries.find(copy.directory(), copy.name()) instanceof Existing named
          && !named.entry().payload().equals(copy.payload())) {
        said += ", and the one under the name " + origin(tree, named.entry());
      }
    } catch (IOException | DateTimeException _) {
      // Sync is moving it, or its time is nonsense. What is known so far holds.
    }
    return said;
  }

  private static String origin(FileTree tree, Entry entry) throws IOException {
    return tree.observer.originOf(entry) instanceof String recorded
        ? recorded
        : "was modified at " + Instant.ofEpochSecond(entry.payload().stat().modified().seconds());
  }
}
