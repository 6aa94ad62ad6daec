package coffer.journal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One record of the journal: what a device did to one entry.
 *
 * @param time in milliseconds since 1970, by its author's clock; nothing depends on it
 * @param parents the changes that gave the entry the version which this one replaces
 * @param base the digest of that version if its record had not arrived; else zero
 * @param version null if the entry is gone
 * @param other the other name of a rename
 * @param shift null if the stored file has the time that programs see
 * @param attributes of a file or link
 */
public record Change(
    Dot dot,
    long time,
    Action action,
    Key key,
    List<Dot> parents,
    long base,
    @Nullable Version version,
    @Nullable Key other,
    @Nullable ShiftedTime shift,
    Attributes attributes) {
  public Change(
      Dot dot,
      long time,
      Action action,
      Key key,
      List<Dot> parents,
      long base,
      @Nullable Version version,
      @Nullable Key other) {
    this(dot, time, action, key, parents, base, version, other, null, Attributes.NONE);
  }

  Change with(ShiftedTime shifted) {
    return new Change(dot, time, action, key, parents, base, version, other, shifted, attributes);
  }

  Change with(Attributes described) {
    return new Change(dot, time, action, key, parents, base, version, other, shift, described);
  }

  /** Stored as its ordinal. */
  public enum Action {
    CREATE,
    WRITE,
    /** New times or permissions, which a sync client takes for a new version. */
    TOUCH,
    DELETE,
    RENAME_FROM,
    RENAME_TO,
    /** The user took what was there for the current version. */
    ACCEPT,
    /** What was found after a crash. */
    SETTLE
  }
}
