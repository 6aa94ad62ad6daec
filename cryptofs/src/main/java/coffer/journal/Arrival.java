package coffer.journal;

import coffer.posix.Place;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one segment of another device, or of a clone of this one, has changed here. */
public record Arrival(Place segment, List<Effect> effects) {
  /**
   * One change.
   *
   * @param before what the entry was here until then; null if nothing is known to have been there
   */
  public record Effect(Change change, @Nullable Version before) {}
}
