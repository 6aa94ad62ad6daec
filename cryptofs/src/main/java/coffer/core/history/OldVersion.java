package coffer.core.history;

import coffer.core.history.Event.Kept;
import coffer.core.records.Life;
import coffer.fs.History.Cause;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A version that this device has kept, that the records tell of, or both.
 *
 * @param shared whether the pieces make it whole
 */
record OldVersion(@Nullable Kept kept, @Nullable Life life, boolean shared) {
  /** When it stopped being current. What came from outside is only found later. */
  long until() {
    if (kept != null && !(kept.origin().outside() && life != null && life.end() != null)) {
      return kept.time();
    }
    return Objects.requireNonNull(Objects.requireNonNull(life).end()).time();
  }

  Cause cause() {
    if (kept != null && !(kept.origin().outside() && life != null && life.end() != null)) {
      return kept.cause();
    }
    Change end = Objects.requireNonNull(Objects.requireNonNull(life).end()).change();
    return end.action() == Action.WRITE
        ? Cause.CHANGED
        : end.version() == null ? Cause.DELETED : Cause.REPLACED;
  }
}
