package coffer.sync;

import coffer.sync.SyncStatus.State;
import coffer.sync.remote.RemoteFailure;
import coffer.sync.round.Outcome;
import coffer.sync.round.Outcome.Left;
import coffer.sync.round.Round;
import coffer.vault.VaultException.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a round has ended, in words for a user.
 *
 * @param failure null if a command that asked for it has succeeded
 * @param cause null unless a call to the remote ended it
 */
record Ending(
    Outcome outcome,
    State state,
    @Nullable Reason failure,
    @Nullable String message,
    RemoteFailure.@Nullable Cause cause) {

  private static final List<Left> WORST_FIRST =
      List.of(
          Left.REFUSED,
          Left.BROKEN,
          Left.FAILED,
          Left.NEEDS_KEYS,
          Left.MISSING,
          Left.ARRIVING,
          Left.BUSY,
          Left.OTHER_SIDE);

  static Ending of(Outcome outcome) {
    for (Left why : WORST_FIRST) {
      if (!outcome.left(why).isEmpty()) {
        return of(outcome, why);
      }
    }
    return new Ending(outcome, State.SYNCED, null, null, null);
  }

  static Ending of(Outcome outcome, IOException e, Path vault) {
    String message = Syncer.explain(e, vault).getMessage();
    if (!(e instanceof RemoteFailure remote)) {
      Reason reason = e instanceof Round.Revoked ? Reason.NOT_ENROLLED : Reason.FAILED;
      return new Ending(outcome, State.ERROR, reason, message, null);
    }
    State state =
        switch (remote.why()) {
          case OFFLINE, UNPLUGGED -> State.OFFLINE;
          case THROTTLED -> State.SYNCING;
          default -> State.ERROR;
        };
    return new Ending(outcome, state, Reason.FAILED, message, remote.why());
  }

  /** It leaves out the fault's message, which could hold a name. */
  static Ending of(Outcome outcome, RuntimeException bug) {
    String place =
        Stream.of(bug.getStackTrace())
            .filter(frame -> frame.getClassName().startsWith("coffer."))
            .findFirst()
            .map(frame -> " in " + frame)
            .orElse("");
    String message =
        "Sync met an internal error (%s%s), and will try again. Please report that."
            .formatted(bug.getClass().getName(), place);
    return new Ending(outcome, State.ERROR, Reason.FAILED, message, null);
  }

  /** Whether all that is left is for another computer, or a program here, to finish. */
  boolean isWaiting() {
    return cause == null && state == State.SYNCING && outcome.left(Left.MISSING).isEmpty();
  }

  private static Ending of(Outcome outcome, Left why) {
    Set<String> paths = outcome.left(why);
    String files =
        (paths.size() == Outcome.MOST_NAMED ? "At least " : "")
            + paths.size()
            + (paths.size() == 1 ? " stored file" : " stored files");
    String example =
        " (" + (paths.size() > 1 ? "the first is " : "") + paths.iterator().next() + ")";
    String message =
        switch (why) {
          case REFUSED ->
              " on the remote: damaged or out of date%s, and not taken. The other computers have"
                  + " been asked to upload again. If none can, use the provider's version history,"
                  + " or `coffer accept`.";
          case BROKEN -> " damaged on this computer%s, and not uploaded. Run `coffer check`.";
          case FAILED -> " could not be transferred%s. " + outcome.failure.replace("%", "%%");
          case NEEDS_KEYS ->
              " left as before%s, since only the unlocked vault can tell which version is right."
                  + " Mount it, or sync with --password-file.";
          case MISSING ->
              " recorded by another computer, and not on the remote%s. Let that computer sync. If"
                  + " it is gone, `coffer accept` gives those changes up.";
          case ARRIVING ->
              " still being uploaded by another computer%s. Sync again once it has finished.";
          case BUSY -> " still being written here%s. Sync again once that has paused.";
          case OTHER_SIDE ->
              " changed on two computers at once%s. The other version comes when its computer next"
                  + " syncs.";
        };
    boolean waits = why.compareTo(Left.BUSY) <= 0;
    Reason reason =
        why == Left.OTHER_SIDE
            ? null
            : why == Left.REFUSED || why == Left.BROKEN ? Reason.DAMAGED : Reason.FAILED;
    return new Ending(
        outcome,
        waits ? State.SYNCING : State.ERROR,
        reason,
        (files + message.formatted(example)).strip(),
        null);
  }
}
