package coffer.sync;

import coffer.sync.round.Outcome;
import coffer.vault.VaultException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one sync has done.
 *
 * @param repairs the first few of this sync's
 * @param failure null only if all that was saved is on the remote, and all that it had is here
 * @param problem the cause of that, and the next step
 */
public record SyncReport(
    SyncStatus status,
    Counts counts,
    List<Outcome.Repair> repairs,
    VaultException.@Nullable Reason failure,
    @Nullable String problem) {

  /** Of files, links and folders. */
  public record Counts(
      long uploaded,
      long downloaded,
      long removedHere,
      long removedThere,
      long conflicts,
      long repaired) {
    static final Counts NOTHING = new Counts(0, 0, 0, 0, 0, 0);

    Counts plus(Outcome round) {
      return new Counts(
          uploaded + round.sent,
          downloaded + round.fetched,
          removedHere + round.removedHere,
          removedThere + round.removedThere,
          conflicts + round.conflicts,
          repaired + round.repaired);
    }
  }

  public void requireDone() throws VaultException {
    if (failure != null) {
      throw new VaultException(failure, String.valueOf(problem));
    }
  }
}
