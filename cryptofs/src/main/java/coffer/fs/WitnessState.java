package coffer.fs;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a copy of a vault stands with its witness. Programs depend on it, as JSON. Times are in ISO
 * 8601.
 *
 * @param answered when the witness last answered
 * @param unreachableSince null unless the last call has failed
 * @param problem why the last call failed, or the last head was not taken; it follows "the witness"
 * @param untold whether this device has changes that the witness has not been told of
 * @param behindSeconds for how long the witness has known of something that is missing here
 * @param devices those that are active
 */
public record WitnessState(
    String url,
    String key,
    boolean strict,
    State state,
    @Nullable String answered,
    @Nullable String unreachableSince,
    @Nullable String problem,
    boolean untold,
    long behindSeconds,
    List<Device> devices,
    List<Alert> alerts) {

  /** In one word. */
  public enum State {
    /** This device has read the record of every change that any device has told of. */
    CURRENT,
    /** The newest records are in the folder, and only unlocking can tell whether all are. */
    UNREAD,
    /** Nothing is known to be missing, but some device has never told the witness anything. */
    PARTIAL,
    /** Changes are missing, and sync may yet bring them. */
    BEHIND,
    ALERT,
    UNREACHABLE,
    /** There is no recent answer, as before the first unlocking since the witness was set. */
    UNASKED
  }

  /**
   * What the witness has of one device.
   *
   * @param lastHeard null if it has posted no head
   * @param unlocked whether the vault was still unlocked there then
   * @param missingSince null unless changes of its are missing here
   * @param needsWitness whether it cannot unlock without
   * @param lastUnlock null unless it needs the witness, and has unlocked with it
   * @param wrongPasswords since then
   */
  public record Device(
      String id,
      String name,
      boolean self,
      @Nullable String lastHeard,
      boolean unlocked,
      @Nullable String missingSince,
      boolean needsWitness,
      @Nullable String lastUnlock,
      int wrongPasswords,
      boolean reader) {
    /** Whether it is another that could have made changes, and has never reported. */
    public boolean isSilent() {
      return !self && !reader && lastHeard == null;
    }
  }
}
