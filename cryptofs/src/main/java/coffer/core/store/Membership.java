package coffer.core.store;

import coffer.fs.Alert;
import coffer.fs.Alert.Kind;
import coffer.journal.Notary;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.RosterSelection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whether this device's standing among a vault's members keeps it from writing, and why. */
public record Membership(@Nullable Notary notary) {
  private static final String ROSTER = "roster";

  /** What a roster means for one of its members, which takes no key to tell. */
  public static Optional<Alert> alertFor(RosterSelection selection, String memberId) {
    return alertFor(selection.roster(), memberId)
        .or(() -> selection.obstacle().flatMap(Membership::unreadable));
  }

  private static Optional<Alert> alertFor(Roster roster, String memberId) {
    if (roster.member(memberId).filter(self -> !self.isActive()).isPresent()) {
      String by =
          roster
              .member(memberId)
              .map(Member::revoked)
              .flatMap(act -> roster.member(act.by()))
              .map(member -> " by " + member.label())
              .orElse("");
      return alert(
          Kind.REVOKED,
          "this device has been revoked"
              + by
              + ", so it cannot write, or read what was written since",
          "Use another device. To let this one in again, lock the vault and run `coffer device"
              + " request`.");
    }
    if (roster.active(Member.Role.RECOVERY_KEY).isEmpty()) {
      return alert(
          Kind.NO_RECOVERY_KEY,
          "the vault has no recovery key any more, so nothing is written in it",
          "Make one now, with `coffer recovery-key --replace`.");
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
            standing
                .or(() -> notary.rosterFailure().flatMap(e -> unreadable(e.getMessage())))
                .stream(),
            lookout().state(false).stream().flatMap(state -> state.alerts().stream()))
        .toList();
  }

  public Lookout lookout() {
    return notary instanceof Lookout.Keeper keeper ? keeper.lookout() : Lookout.NONE;
  }

  /** What a write gets while the keys allow none. */
  public PosixException refusal() {
    return notary != null
            && notary.rosterFailure().orElse(null) instanceof PosixException cause
            && Errno.isShortOfDescriptors(cause.errno())
        ? cause
        : new PosixException(Errno.EROFS);
  }

  private static Optional<Alert> unreadable(@Nullable String cause) {
    if (RosterSelection.UNDECIDED.equals(cause)) {
      return alert(
          Kind.UNREADABLE_ROSTER,
          "nothing is written, since " + cause,
          "Let the vault sync. If this lasts, name the board that a member shows, with `coffer"
              + " board follow`.");
    }
    return alert(
        Kind.UNREADABLE_ROSTER,
        "nothing is written while the list of members cannot be read, since it may hold a"
            + " revocation: "
            + cause,
        "Mend that: see `coffer device list`, revoke what you do not trust, or move what does not"
            + " belong out of the vault's roster folder.");
  }

  private static Optional<Alert> alert(Kind kind, String problem, String advice) {
    return Optional.of(new Alert(kind, "/", ROSTER, problem, advice));
  }
}
