package coffer.journal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change to an entry that no other is known to replace. An entry with several is in conflict.
 *
 * <p>One without a version is kept only for a while: a deletion until its effect has been seen
 * here, and a veto until the record that it replaces has arrived.
 *
 * @param confirmed whether its version has been seen here; for a deletion, any of the earlier ones
 * @param heard when its record was read, by this device's clock
 * @param earlier what it replaces, for as long as that may be all that sync has delivered
 * @param veto the digest of a version that has been replaced before its record came, or zero
 * @param contested whether another device changed the entry at the same time
 */
public record Head(
    Change change,
    boolean confirmed,
    long heard,
    List<Version> earlier,
    long veto,
    boolean contested) {
  public @Nullable Version version() {
    return veto == 0 ? change.version() : null;
  }

  /**
   * Whether a sync client may rightly have dropped it. One that goes by contents sees no change in
   * new times, or in a file that was renamed and renamed back, and lets the other device's win.
   */
  public boolean isDispensable() {
    return contested
        && (change.action() == Change.Action.TOUCH || change.action() == Change.Action.RENAME_TO);
  }

  Head with(Change amended) {
    return new Head(amended, confirmed, heard, earlier, veto, contested);
  }
}
