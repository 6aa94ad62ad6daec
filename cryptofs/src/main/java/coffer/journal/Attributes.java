package coffer.journal;

import coffer.posix.Timestamp;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the records say of a file, link or directory besides its contents. It has two halves, and of
 * each the later setting wins. Stamps are microseconds since 1970, and zero if it was never set.
 *
 * @param stamp when the mode and the extended attributes were set
 * @param mode {@link #NO_MODE} if no record has told of it
 * @param extended sealed, since the ledger is not; empty if there are none
 * @param touched when the first release last did what may have changed the mode
 * @param dated when the modification time was set
 * @param modified null if only the stored file has it
 */
public record Attributes(
    long stamp,
    int mode,
    ByteBuffer extended,
    long touched,
    long dated,
    @Nullable Timestamp modified) {
  public static final int NO_MODE = 0xffff;
  public static final Attributes NONE =
      new Attributes(0, NO_MODE, ByteBuffer.allocate(0).asReadOnlyBuffer(), 0, 0, null);

  public Attributes {
    touched = touched > stamp ? touched : 0;
  }

  /** What a device has shown for want of a record. Anything that was set wins against it. */
  public static Attributes assumed(int mode, Timestamp modified) {
    return new Attributes(1, mode, NONE.extended, 0, 1, modified);
  }

  public boolean hasMode() {
    return mode != NO_MODE;
  }

  public boolean isEmpty() {
    return stamp == 0 && dated == 0 && touched == 0;
  }

  /** Whether the stored file may have a later mode than this. */
  public boolean mayBeBehind() {
    return touched != 0;
  }

  /** Whether programs see no difference. */
  public boolean showsAs(Attributes other) {
    return mode == other.mode
        && extended.equals(other.extended)
        && Objects.equals(modified, other.modified);
  }

  public Attributes with(int newMode, ByteBuffer newExtended) {
    return new Attributes(
        after(Math.max(stamp, touched)), newMode, newExtended, 0, dated, modified);
  }

  public Attributes with(Timestamp newTime) {
    return new Attributes(stamp, mode, extended, touched, after(dated), newTime);
  }

  /** For another version, which has a time of its own. */
  public Attributes withoutTime() {
    return dated == 0 ? this : new Attributes(stamp, mode, extended, touched, 0, null);
  }

  public Attributes merge(Attributes other) {
    if (isEmpty() || other.isEmpty()) {
      return isEmpty() ? other : this;
    }
    Attributes later = other.stamp > stamp ? other : this;
    Attributes time = other.dated > dated ? other : this;
    return new Attributes(
        later.stamp,
        later.hasMode() ? later.mode : Math.min(mode, other.mode),
        later.extended,
        Math.max(touched, other.touched),
        time.dated,
        time.modified);
  }

  /** As if the same had been set again then. */
  Attributes restamped(long when) {
    return stamp == 0
        ? this
        : new Attributes(when, mode, extended, mayBeBehind() ? when + 1 : 0, dated, modified);
  }

  /** Later than the setting that it replaces, whatever the two clocks say. */
  private static long after(long last) {
    Instant now = Instant.now();
    return Math.max(last + 1, now.getEpochSecond() * 1_000_000 + now.getNano() / 1000);
  }

  @Override // Spelled out, since a record's own are slow under the quick compiler.
  public boolean equals(Object other) {
    return other instanceof Attributes that
        && stamp == that.stamp
        && touched == that.touched
        && dated == that.dated
        && showsAs(that);
  }

  @Override
  public int hashCode() {
    return Long.hashCode(stamp ^ dated);
  }
}
