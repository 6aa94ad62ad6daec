package coffer.core.nodes;

import coffer.fs.ExtendedAttributes;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import org.jspecify.annotations.Nullable;

/** Some or all of what an {@link AttributeKeeper} keeps of a node. Null leaves a part as it is. */
public record Metadata(
    @Nullable Integer mode, @Nullable Timestamp modified, @Nullable ExtendedAttributes extended) {
  static final Metadata NOTHING = new Metadata(null, null, null);

  boolean isEmpty() {
    return mode == null && modified == null && extended == null;
  }

  Metadata then(Metadata later) {
    return new Metadata(
        later.mode != null ? later.mode : mode,
        later.modified != null ? later.modified : modified,
        later.extended != null ? later.extended : extended);
  }

  Stat over(Stat stored) {
    Stat dated = modified == null ? stored : stored.modifiedAt(modified);
    return mode == null ? dated : AttributeKeeper.withMode(dated, mode);
  }
}
