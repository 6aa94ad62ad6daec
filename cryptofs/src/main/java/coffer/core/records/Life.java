package coffer.core.records;

import coffer.core.records.Recorded.Changed;
import coffer.fs.Kind;
import coffer.journal.Attributes;
import coffer.journal.Change.Action;
import coffer.journal.Version;
import coffer.posix.Timestamp;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The time for which one entry had one version.
 *
 * @param start the change that gave it that version
 * @param last that, or the last touch of it
 * @param end the change that took it away; null if it is current
 */
public record Life(
    Version version, Attributes attributes, Changed start, Changed last, @Nullable Changed end) {
  public Kind kind() {
    return switch (version.kind()) {
      case DIRECTORY_ID -> Kind.DIRECTORY;
      case LINK_TARGET -> Kind.LINK;
      default -> Kind.FILE;
    };
  }

  public Timestamp modified() {
    long millis = start.time() / 1000;
    return Objects.requireNonNullElse(
        attributes.modified(), new Timestamp(millis / 1000, millis % 1000 * 1_000_000));
  }

  /** Whether it came and went in one segment, so that no other device can have had it. */
  public boolean isBrief() {
    return end != null && start.isInSegmentOf(end);
  }

  /** Whether it only went on under another name. */
  public boolean wasRenamed() {
    return end != null && end.change().action() == Action.RENAME_FROM;
  }

  Life with(Attributes others) {
    return new Life(version, others, start, last, end);
  }

  Life endedBy(Changed change) {
    return new Life(version, attributes, start, last, change);
  }
}
