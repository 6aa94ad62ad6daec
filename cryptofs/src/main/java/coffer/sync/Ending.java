package coffer.sync;

import coffer.sgx.internal.Messages;
import coffer.sync.SyncStatus.Remedy;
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
 * @param remedy null unless one is known to help
 */
record Ending(
    Outcome outcome,
    State state,
    @Nullable Reason failure,
    @Nullable String message,
    RemoteFailure.@Nullable Cause cause,
    @Nullable Remedy remedy) {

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
    return new Ending(outcome, State.SYNCED, null, null, null, null);
  }

  static Ending of(Outcome outcome, IOException e, Path vault) {
    String message = Syncer.explain(e, vault).getMessage();
    if (!(e instanceof RemoteFailure remote)) {
      Reason reason = e instanceof Round.Revoked ? Reason.NOT_ENROLLED : Reason.FAILED;
      return new Ending(outcome, State.ERROR, reason, message, null, null);
    }
    State state =
        switch (remote.why()) {
          case OFFLINE, UNPLUGGED -> State.OFFLINE;
          case THROTTLED -> State.SYNCING;
          default -> State.ERROR;
        };
    return new Ending(outcome, state, Reason.FAILED, message, remote.why(), remedyFor(remote));
  }

  /** It leaves out the fault's message, which could hold a name. */
  static Ending of(Outcome outcome, RuntimeException bug) {
    String name = bug.getClass().getName();
    String message =
        Stream.of(bug.getStackTrace())
            .filter(frame -> frame.getClassName().startsWith("coffer."))
            .findFirst()
            .map(frame -> Messages.get("bugAt", name, frame))
            .orElseGet(() -> Messages.get("bug", name));
    return new Ending(outcome, State.ERROR, Reason.FAILED, message, null, null);
  }

  /** Whether all that is left is for another computer, or a program here, to finish. */
  boolean isWaiting() {
    return cause == null && state == State.SYNCING && outcome.left(Left.MISSING).isEmpty();
  }

  private static Ending of(Outcome outcome, Left why) {
    Set<String> paths = outcome.left(why);
    String files =
        Messages.get(
            paths.size() == Outcome.MOST_NAMED ? "stored.filesAtLeast" : "stored.files",
            paths.size());
    String first = paths.iterator().next();
    String example = paths.size() > 1 ? Messages.get("stored.first", first) : first;
    RemoteFailure failure = outcome.failure;
    String message =
        switch (why) {
          case REFUSED -> Messages.get("left.refused", files, example);
          case BROKEN -> Messages.get("left.broken", files, example);
          case FAILED ->
              Messages.get(
                  "left.failed", files, example, failure == null ? "" : failure.getMessage());
          case NEEDS_KEYS -> Messages.get("left.needsKeys", files, example);
          case MISSING -> Messages.get("left.missing", files, example);
          case ARRIVING -> Messages.get("left.arriving", files, example);
          case BUSY -> Messages.get("left.busy", files, example);
          case OTHER_SIDE -> Messages.get("left.otherSide", files, example);
        };
    Remedy remedy =
        why == Left.BROKEN
            ? Remedy.CHECK
            : why == Left.FAILED && failure != null ? remedyFor(failure) : null;
    boolean waits = why.compareTo(Left.BUSY) <= 0;
    Reason reason =
        why == Left.OTHER_SIDE
            ? null
            : why == Left.REFUSED || why == Left.BROKEN ? Reason.DAMAGED : Reason.FAILED;
    return new Ending(
        outcome, waits ? State.SYNCING : State.ERROR, reason, message.strip(), null, remedy);
  }

  private static @Nullable Remedy remedyFor(RemoteFailure failure) {
    return switch (failure.why()) {
      case SET_UP, SIGN_IN, FORBIDDEN -> Remedy.SIGN_IN;
      default -> null;
    };
  }
}
