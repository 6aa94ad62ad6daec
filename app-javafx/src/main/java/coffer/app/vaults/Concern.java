package coffer.app.vaults;

import coffer.fs.Alert;
import coffer.fs.SharedHistory.Burst;
import coffer.mount.Conflict;
import coffer.mount.MountStatus.Warning;
import coffer.sync.SyncStatus;
import coffer.vault.BoardNotices;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Something about a vault that its user should see. The status line and the Overview share these.
 */
public sealed interface Concern {
  /** A sealed vault is not as its computers left it. */
  record Alerted(Alert alert) implements Concern {}

  /** Which files they are about is known only once the vault is unlocked. */
  record AlertedWhileLocked(long count) implements Concern {}

  record Conflicted(Conflict conflict) implements Concern {}

  record Swept(Burst burst) implements Concern {}

  /** Shared history has gone, and this computer keeps its copies until the user agrees. */
  record HistoryLost(String problem) implements Concern {}

  /** A file cannot be read, or the vault's process has something else to say. */
  record Warned(Warning warning) implements Concern {}

  record NotEncrypted(List<String> files) implements Concern {}

  record Joining(String name, Instant time, String code) implements Concern {}

  /**
   * A change that waits for the board.
   *
   * @param own whether this computer has proposed it
   * @param shown whether {@code changes} says all that an approval would do
   */
  record Proposed(
      String id,
      String author,
      List<String> changes,
      String needs,
      boolean enrols,
      boolean wantsVote,
      boolean own,
      boolean shown)
      implements Concern {}

  /** The members have changed without the board's vote. */
  record Overruled(BoardNotices.Notice notice) implements Concern {}

  record SyncStopped(String why, Optional<SyncStatus.Remedy> remedy) implements Concern {}

  record CheckFailed(LastCheck check) implements Concern {}

  record NoRecoveryKey() implements Concern {}

  /** The provider could keep what was done here from other computers unseen. */
  record WitnessUntold(Optional<String> problem) implements Concern {}

  record SecondCopy() implements Concern {}

  /** Whether syncing is expected to end it. */
  default boolean isDelay() {
    return this instanceof Alerted(var alert)
        && alert.kind().isDelay()
        && alert.revokedDevice() == null;
  }
}
