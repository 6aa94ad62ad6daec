package coffer.fs;

import static coffer.fs.Computer.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.Member;
import coffer.sgx.Password;
import coffer.sgx.Protection;
import coffer.vault.VaultException.Reason;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A laptop that needs the witness to unlock. */
@Tag("slow")
class WitnessFactorTest extends WithAWitness {
  private static final Password OTHER = new Password("other");

  private Snapshot homeBefore;

  @BeforeEach
  void require() throws Exception {
    setWitness(false);
    write(laptop, "old");
    homeBefore = Snapshot.of(laptop.home);
    laptop.locked().witness().require(PASSWORD);
  }

  @Test
  void guessesAreThrottledAndSeenAndRevokingEndsUnlockingOfTheCopyThatItHolds() throws Exception {
    assertThat(alerts(desktop)).contains(Alert.Kind.AWAITING_REVOCATION);
    assertThat(laptop.unlock().check()).isEmpty();
    laptop.close();
    desktop.take(laptop);
    for (int guess = 1; guess <= 5; guess++) {
      assertRefused(Reason.WRONG_SECRET, "Wrong password", () -> open(OTHER));
    }
    assertRefused(Reason.FAILED, "Try again in 1 minute", () -> open(PASSWORD));
    assertThat(state(desktop).devices())
        .filteredOn(WitnessState.Device::needsWitness)
        .singleElement()
        .matches(one -> one.name().equals("laptop") && one.lastUnlock() != null)
        .matches(one -> one.wrongPasswords() == 5);
    witness.pass(Duration.ofMinutes(1));
    open(PASSWORD);

    // Revoked while the witness is away, it is shut out once that has been told.
    witness.stop();
    desktop.revoke(laptop);
    assertThat(state(desktop).untold()).isTrue();
    assertRefused(Reason.FAILED, "needs the witness", () -> open(PASSWORD));
    witness.start("first");
    assertThat(desktop.unlock().tree.read("old")).isEqualTo(BYTES);
    desktop.close();
    assertRefused(Reason.NOT_ENROLLED, "shut it out", () -> open(PASSWORD));

    witness.stop();
    laptop.take(desktop);
    laptop.locked().recover(desktop.recoveryKey(), "found", Protection.SOFTWARE, PASSWORD);
    assertThat(laptop.unlock().tree.read("old")).isEqualTo(BYTES);
  }

  @Test
  void noEarlierSlotIsAWayAroundItAndItCanBeTurnedOff() throws Exception {
    write(laptop, "new");
    Snapshot underOldPassword = Snapshot.of(laptop.home);
    laptop.locked().changePassword(PASSWORD, OTHER);
    laptop.locked().protect(Protection.SOFTWARE, OTHER);
    Snapshot current = Snapshot.of(laptop.home);

    underOldPassword.restoreTo(laptop.home);
    assertRefused(Reason.WRONG_SECRET, "Wrong password", () -> open(PASSWORD));
    homeBefore.restoreTo(laptop.home);
    assertRefused(Reason.NOT_ENROLLED, "revoked", laptop::unlock);
    current.restoreTo(laptop.home);
    open(OTHER);

    laptop.locked().witness().stopRequiring(OTHER);
    assertThat(state(laptop).devices()).noneMatch(WitnessState.Device::needsWitness);
    witness.stop();
    open(OTHER);
  }

  @Test
  void aRevokedMemberCannotHaveAnothersShareDestroyed() throws Exception {
    Computer spare = copyOf(laptop, "spare");
    spare.locked().recover(desktop.recoveryKey(), "spare", Protection.SOFTWARE, PASSWORD);
    desktop.take(spare);
    spare.revoke(desktop);

    // The desktop goes on as if it had not heard, and revokes the laptop in turn.
    desktop.revoke(laptop);
    assertThat(state(desktop).problem()).contains("still has the share of laptop");
    open(PASSWORD);
    // Nor does an active device do that for it, once the record arrives.
    spare.take(desktop);
    spare.unlock().close();
    assertThat(state(spare).untold()).isFalse();
    laptop.take(spare);
    open(PASSWORD);
  }

  @Test
  void aDeviceThatHasJoinedSinceShutsItOutAfterAnotherRevocation() throws Exception {
    laptop.revoke(desktop);
    Computer rescuer = copyOf(laptop, "rescuer");
    witness.stop();
    rescuer.locked().recover(desktop.recoveryKey(), "rescuer", Protection.SOFTWARE, PASSWORD);
    witness.start("first");

    rescuer.revoke(laptop);
    assertRefused(Reason.NOT_ENROLLED, "shut it out", () -> open(PASSWORD));
  }

  @Test
  void whatItWroteUnderItsEarlierKeysIsStillAwaited() throws Exception {
    takeRoster(desktop, laptop);

    assertThat(alerts(desktop.unlock())).containsExactly(Alert.Kind.BEHIND);
  }

  @Test
  void revokingItsEarlierEntryShutsItOutOnceItsNewOneArrives() throws Exception {
    Member earlier = desktop.locked().devices().revocable("laptop");
    var _ = desktop.locked().devices().revoke(earlier, PASSWORD);
    open(PASSWORD);

    desktop.take(laptop);
    desktop.unlock().close();

    assertRefused(Reason.NOT_ENROLLED, "shut it out", () -> open(PASSWORD));
  }

  private void open(Password password) throws Exception {
    try (Tree tree = new Tree(laptop.locked().unlock(password, true, _ -> {}))) {
      assertThat(tree.read("old")).isEqualTo(BYTES);
    }
  }
}
