package coffer.core.nodes;

import coffer.core.store.Entries.Existing;
import coffer.core.store.Entry;
import coffer.fs.Origin;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says where both versions of a conflict come from. It uses no plain name. */
public final class ConflictOrigins {
  /** What made a version. Of one that no record names, only its time of modification is known. */
  public enum Deed {
    WRITTEN,
    TOUCHED,
    NAMED,
    ACCEPTED,
    MODIFIED
  }

  /** {@code author} is null if it is not known. */
  public record Made(Deed deed, @Nullable Member author, Instant time) {
    Origin origin() {
      return new Origin(author == null ? null : author.name(), time.toString());
    }
  }

  private ConflictOrigins() {}

  /**
   * Its words are the end of a sentence about a copy, from its colon on; empty if the copy is gone.
   */
  public static Origin.Known of(FileTree tree, Entry copy) {
    List<Origin> origins = new ArrayList<>();
    String said = "";
    try {
      Made first = made(tree, copy);
      origins.add(first.origin());
      said = ofCopy(first);
      // Some clients rename both, and the original may have been deleted since.
      if (!copy.name().isLost()
          && tree.view.entries.find(copy.directory(), copy.name()) instanceof Existing named
          && !named.entry().payload().equals(copy.payload())) {
        Made second = made(tree, named.entry());
        origins.add(second.origin());
        said += ofOriginal(second);
      }
    } catch (IOException | DateTimeException _) {
      // Sync is moving it, or its time is nonsense. What is known so far holds.
    }
    return new Origin.Known(List.copyOf(origins), said);
  }

  private static Made made(FileTree tree, Entry entry) throws IOException {
    return tree.observer.originOf(entry) instanceof Made recorded
        ? recorded
        : new Made(
            Deed.MODIFIED,
            null,
            Instant.ofEpochSecond(entry.payload().stat().modified().seconds()));
  }

  private static String ofCopy(Made made) {
    return switch (made.deed) {
      case WRITTEN -> Messages.get("origin.copy.written", who(made), made.time);
      case TOUCHED -> Messages.get("origin.copy.touched", who(made), made.time);
      case NAMED -> Messages.get("origin.copy.named", who(made), made.time);
      case ACCEPTED -> Messages.get("origin.copy.accepted", who(made), made.time);
      case MODIFIED -> Messages.get("origin.copy.modified", made.time);
    };
  }

  private static String ofOriginal(Made made) {
    return switch (made.deed) {
      case WRITTEN -> Messages.get("origin.original.written", who(made), made.time);
      case TOUCHED -> Messages.get("origin.original.touched", who(made), made.time);
      case NAMED -> Messages.get("origin.original.named", who(made), made.time);
      case ACCEPTED -> Messages.get("origin.original.accepted", who(made), made.time);
      case MODIFIED -> Messages.get("origin.original.modified", made.time);
    };
  }

  private static String who(Made made) {
    return made.author == null ? Messages.get("device.unknown") : made.author.label();
  }
}
