package coffer.core.history;

import coffer.core.history.Event.Kept;
import coffer.core.records.Life;
import coffer.core.records.Recorded.Changed;
import coffer.fs.History.Cause;
import coffer.journal.Change.Action;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A version that this device has kept, that the records tell of, or both.
 *
 * @param shared whether the pieces make it whole
 */
record OldVersion(@Nullable Kept kept, @Nullable Life life, boolean shared) {
  /** When it stopped being current. */
  long until() {
    return recordedEnd() instanceof Changed end ? end.time() : Objects.requireNonNull(kept).time();
  }

  Cause cause() {
    if (!(recordedEnd() instanceof Changed end)) {
      return Objects.requireNonNull(kept).cause();
    }
    return end.change().action() == Action.WRITE
        ? Cause.CHANGED
        : end.change().version() == null ? Cause.DELETED : Cause.REPLACED;
  }

  /** Null where this device's own note counts. What came from outside, it only found later. */
  private @Nullable Changed recordedEnd() {
    return life != null && (kept == null || kept.origin().outside()) ? life.end() : null;
  }
}
