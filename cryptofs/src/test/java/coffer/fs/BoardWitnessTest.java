package coffer.fs;

import static coffer.fs.Computer.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import coffer.heads.Rogue;
import coffer.sgx.BoardPolicy;
import coffer.sgx.CheapSlot;
import coffer.sgx.Protection;
import coffer.sgx.Roster;
import coffer.sgx.SealedCryptor;
import coffer.sgx.Slot;
import coffer.vault.Decisions;
import coffer.vault.VaultException;
import coffer.vault.VaultException.Reason;
import coffer.witness.server.Limits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A board and a witness together. The third computer's user turns against the other two. */
@Tag("slow")
class BoardWitnessTest extends WithAWitness {
  private interface Misdeed {
    void by(Rogue rogue) throws Exception;
  }

  private Computer third;

  @BeforeEach
  void addAThird() throws Exception {
    third = copyOf(desktop, "third");
    third.locked().recover(desktop.recoveryKey(), "third", Protection.SOFTWARE, PASSWORD);
    CheapSlot.rewrite(slotOf(third), "secret");
    spread(third);
  }

  @Test
  void aWriterWhoseLastHeadWasRefusedStillReadsOnceItIsAReader() throws Exception {
    board(desktop).setBoard(policy(1, desktop), PASSWORD);
    desktop.locked().witness().set(witness.address(), true, null, PASSWORD);
    spread(desktop);
    witness.start("first", new Limits(1, /* members= */ 1, Limits.RATE, Limits.VAULT_RATE, null));
    third.unlock().close();
    assertRefused(Reason.FAILED, "the vault is strict", third::unlock);

    board(desktop).setRole(board(desktop).assignable("third", true), true, PASSWORD);
    spread(desktop);

    third.locked().unlock(PASSWORD, true, _ -> {}).close();
    assertThat(state(third)).matches(state -> state.alerts().isEmpty() && !state.untold());
  }

  @Test
  void aVoteToLeaveTheWitnessEndsNoWaitForARevocation() throws Exception {
    board(desktop).setBoard(policy(2, desktop, laptop, third), PASSWORD);
    spread(desktop);
    vote(
        laptop,
        waiting(() -> desktop.locked().witness().set(witness.address(), false, null, PASSWORD)));
    String leaving = waiting(() -> desktop.locked().witness().turnOff(PASSWORD));
    spread(desktop);
    misuse(Rogue::claimARevocation);

    board(laptop).approve(board(laptop).votable(leaving, false), null, PASSWORD);

    assertThat(mayWrite(laptop.unlock())).isFalse();
  }

  @Test
  void aWritersFalseReportStopsTheOthersUnderItsNameUntilItIsRevoked() throws Exception {
    setWitness(false);
    board(desktop).setBoard(policy(2, desktop, laptop, third), PASSWORD);
    spread(desktop);
    misuse(Rogue::claimARevocation);

    assertThat(mayWrite(desktop.unlock())).isFalse();
    assertThat(state(desktop).alerts())
        .singleElement()
        .matches(one -> one.problem().contains("third"));
    desktop.close();

    vote(laptop, waiting(() -> desktop.revoke(third)));
    assertThat(mayWrite(desktop.unlock())).isTrue();
    assertThat(state(desktop).alerts()).isEmpty();
  }

  @Test
  void theWitnessIsTheBoardsToSetAndNobodyAloneShutsTheOthersOutWithIt() throws Exception {
    board(desktop).setBoard(policy(2, desktop, laptop, third), PASSWORD);
    spread(desktop);
    String setting =
        waiting(() -> desktop.locked().witness().set(witness.address(), true, null, PASSWORD));
    assertThat(desktop.locked().witness().state(true)).isEmpty();
    vote(laptop, setting);
    assertThat(desktop.locked().witness().isStrict()).isTrue();
    var _ = waiting(() -> third.locked().witness().turnOff(PASSWORD));
    assertThat(third.locked().witness().isStrict()).isTrue();

    // A writer's word stops the others, as its withheld work would, but not their votes.
    misuse(Rogue::claimARevocation);
    assertRefused(Reason.DAMAGED, "third", desktop::unlock);
    vote(laptop, waiting(() -> board(desktop).setBoard(policy(2, desktop, laptop), PASSWORD)));
    String role =
        waiting(
            () -> board(desktop).setRole(board(desktop).assignable("third", true), true, PASSWORD));
    vote(laptop, role);
    misuse(Rogue::claimARevocation);
    write(desktop, "file");
    spread(desktop);
    assertThat(laptop.unlock().tree.read("file")).isEqualTo(BYTES);
    assertThat(state(laptop).state()).isEqualTo(WitnessState.State.CURRENT);
    laptop.close();

    vote(laptop, waiting(() -> desktop.locked().witness().turnOff(PASSWORD)));
    assertThat(desktop.locked().witness().state(true)).isEmpty();
  }

  @Test
  void aShareFromBeforeTheUpgradeIsDestroyedByTheVotesToRevokeAndByNothingLess() throws Exception {
    setWitness(false);
    laptop.locked().witness().require(PASSWORD);
    spread(laptop);
    Map<String, String> tokens = new HashMap<>();
    misuse(rogue -> tokens.putAll(rogue.tokens()));
    assertThat(tokens).hasSize(1);
    board(desktop).setBoard(policy(2, desktop, laptop, third), PASSWORD);
    spread(desktop);
    misuse(rogue -> rogue.attackEveryLock(tokens));
    laptop.unlock().close();

    laptop.locked().witness().stopRequiring(PASSWORD);
    laptop.locked().witness().require(PASSWORD);
    String id = waiting(() -> desktop.revoke(laptop));
    laptop.unlock().close();
    third.take(desktop);
    board(third).approve(board(third).votable(id, false), null, PASSWORD);
    assertThat(third.locked().witness().stillUnlocking()).isEmpty();
    assertRefused(Reason.NOT_ENROLLED, "shut it out", laptop::unlock);
  }

  @Test
  void afterLosingTwoTheRecoveryKeyLetsTheLastOneDestroyAShare() throws Exception {
    setWitness(false);
    board(desktop).setBoard(policy(2, desktop, laptop, third), PASSWORD);
    spread(desktop);
    laptop.locked().witness().require(PASSWORD);

    board(desktop).setBoard(policy(1, desktop), desktop.recoveryKey());
    desktop.revoke(laptop);
    assertRefused(Reason.NOT_ENROLLED, "shut it out", laptop::unlock);
  }

  private void misuse(Misdeed misdeed) throws Exception {
    Roster roster = third.locked().devices().roster();
    Slot slot = Slot.decode(Files.readAllBytes(slotOf(third)));
    try (SealedCryptor unlocked = slot.unlock(PASSWORD, roster.records())) {
      misdeed.by(new Rogue(roster, third.id(), unlocked));
    }
  }

  private void vote(Computer on, String id) throws Exception {
    on.take(desktop);
    board(on).approve(board(on).votable(id, false), null, PASSWORD);
    spread(on);
  }

  private void spread(Computer from) throws Exception {
    for (Computer to : List.of(desktop, laptop, third)) {
      to.take(from);
    }
  }

  private BoardPolicy policy(int approvals, Computer... members) throws Exception {
    List<String> ids = new ArrayList<>();
    for (Computer member : members) {
      ids.add(member.id());
    }
    return board(desktop).policy(ids, approvals, List.of());
  }

  private static Decisions board(Computer on) throws Exception {
    return on.locked().decisions();
  }

  private static Path slotOf(Computer on) throws Exception {
    return on.home.resolve("data/vaults/" + on.locked().devices().roster().vaultId() + "/slot");
  }

  private static String waiting(ThrowingCallable change) {
    VaultException ending = catchThrowableOfType(VaultException.class, change);
    assertThat(ending.reason()).as(ending.getMessage()).isEqualTo(Reason.WAITING);
    return ending.proposal().orElseThrow();
  }
}
