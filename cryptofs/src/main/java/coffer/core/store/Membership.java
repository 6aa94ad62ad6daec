package coffer.core.store;

import coffer.fs.Alert;
import coffer.fs.Alert.Kind;
import coffer.journal.Notary;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.RefusedException;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.RosterSelection;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whether this device's standing among a vault's members keeps it from writing, and why. */
public record Membership(@Nullable Notary notary) {
  private static final String ROSTER = "roster";

  /** The cause of an obstacle, if it is not known which board holds. */
  private static final class Undecided extends Exception {}

  /** Why nothing may be written under that roster. */
  public static Optional<IOException> obstacleOf(RosterSelection selection) {
    Optional<IOException> obstacle = selection.obstacle().map(RefusedException::new);
    if (selection.undecided()) {
      obstacle.orElseThrow().initCause(new Undecided());
    }
    return obstacle;
  }

  /** What a roster means for one of its members, which takes no key to tell. */
  public static Optional<Alert> alertFor(RosterSelection selection, String memberId) {
    return alertFor(selection.roster(), memberId)
        .or(() -> obstacleOf(selection).flatMap(Membership::unreadable));
  }

  private static Optional<Alert> alertFor(Roster roster, String memberId) {
    if (roster.member(memberId).filter(self -> !self.isActive()).isPresent()) {
      String problem =
          roster
              .member(memberId)
              .map(Member::revoked)
              .flatMap(act -> roster.member(act.by()))
              .map(member -> Messages.get("device.revokedBy", member.label()))
              .orElseGet(() -> Messages.get("device.revoked"));
      return alert(Kind.REVOKED, problem, Messages.get("device.revoked.advice"));
    }
    if (roster.active(Member.Role.RECOVERY_KEY).isEmpty()) {
      return alert(
          Kind.NO_RECOVERY_KEY,
          Messages.get("recoveryKey.none"),
          Messages.get("recoveryKey.none.advice"));
    }
    return Optional.empty();
  }

  public boolean isRevoked() {
    return notary != null
        && notary.roster().member(notary.memberId()).filter(Member::isActive).isEmpty();
  }

  public List<Alert> alerts() {
    if (notary == null) {
      return List.of();
    }
    Optional<Alert> standing = alertFor(notary.roster(), notary.memberId());
    return Stream.concat(
            standing.or(() -> notary.rosterFailure().flatMap(Membership::unreadable)).stream(),
            witnessLink().state(false).stream().flatMap(state -> state.alerts().stream()))
        .toList();
  }

  public WitnessLink witnessLink() {
    return notary instanceof WitnessLink.Keeper keeper ? keeper.witnessLink() : WitnessLink.NONE;
  }

  /** What a write gets while the keys allow none. */
  public PosixException refusal() {
    return notary != null
            && notary.rosterFailure().orElse(null) instanceof PosixException cause
            && Errno.isShortOfDescriptors(cause.errno())
        ? cause
        : new PosixException(Errno.EROFS);
  }

  private static Optional<Alert> unreadable(IOException failure) {
    String cause = failure.getMessage();
    if (failure.getCause() instanceof Undecided) {
      return alert(
          Kind.UNREADABLE_ROSTER,
          Messages.get("roster.undecided", cause),
          Messages.get("roster.undecided.advice"));
    }
    return alert(
        Kind.UNREADABLE_ROSTER,
        Messages.get("roster.unreadable", cause),
        Messages.get("roster.unreadable.advice"));
  }

  private static Optional<Alert> alert(Kind kind, String problem, String advice) {
    return Optional.of(new Alert(kind, "/", ROSTER, problem, advice));
  }
}
