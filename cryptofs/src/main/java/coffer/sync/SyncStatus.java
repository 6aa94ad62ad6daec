package coffer.sync;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a linked vault stands. Programs depend on what the command prints of it.
 *
 * @param remote without credentials
 * @param pendingFiles that this computer has yet to upload, or to remove there
 * @param lastSynced when both sides were last in step, in ISO 8601
 * @param error the cause and the next step, if it is offline or has failed
 * @param waiting what it is syncing for, if that is not up to this computer
 * @param repairs the most recent
 * @param remedy what would end the error; null unless that is known
 */
public record SyncStatus(
    String remote,
    State state,
    long pendingFiles,
    long pendingBytes,
    @Nullable String lastSynced,
    @Nullable String error,
    @Nullable String waiting,
    List<Repair> repairs,
    @Nullable Remedy remedy) {

  /** What the user can do about an error. */
  public enum Remedy {
    /** Mend the remote's account or its sign-in. */
    SIGN_IN,
    /** Check the vault. */
    CHECK
  }

  /** In one word. */
  public enum State {
    SYNCED,
    SYNCING,
    OFFLINE,
    PAUSED,
    ERROR
  }

  /** Something that the remote, or this computer, had lost or spoilt, and that sync put right. */
  public record Repair(String time, String storedPath, String problem) {}
}
