package coffer.witness.server;

import static coffer.witness.server.Served.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.witness.Crypto;
import coffer.witness.Guard;
import coffer.witness.Head;
import coffer.witness.Hex;
import coffer.witness.Order;
import coffer.witness.Tokens;
import coffer.witness.Wire;
import coffer.witness.WitnessException;
import coffer.witness.WitnessException.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocksTest {
  private static final String ID = "1d".repeat(16);
  private static final String RIGHT = "aa".repeat(32);
  private static final String WRONG = "bb".repeat(32);
  private static final String NEXT = "cc".repeat(32);
  private static final String SHUT = "dd".repeat(32);
  private static final String BOX = "b0".repeat(128);

  private Served witness;
  private Writer laptop;
  private String sealingKey;
  private byte[] share;

  @BeforeEach
  void lock(@TempDir Path folder) throws Exception {
    witness = new Served(folder, Limits.DEFAULT, null);
    laptop = Writer.of("ours", witness.key);
    sealingKey = witness.client.info().sealingKey();
    share = lock(ID, RIGHT);
  }

  @AfterEach
  void stop() throws IOException {
    witness.close();
  }

  @Test
  void theRightVerifierGetsTheShareWhichTheStoreDoesNotHold() throws Exception {
    assertRefused(Kind.WRONG_VERIFIER, () -> unlock(WRONG, null));
    assertThat(state().failures()).isOne();

    assertThat(unlock(RIGHT, null)).isEqualTo(share);
    assertThat(state())
        .isEqualTo(new Wire.LockState(laptop.member(), false, witness.now.toEpochMilli(), 0, BOX));
    assertThat(witness.store.list("in/").toString())
        .contains(laptop.member())
        .doesNotContain(Hex.of(share), RIGHT, ID, SHUT);
  }

  @Test
  void guessesMadeAtOnceAreCountedAndThenEvenTheRightOneWaits() throws Exception {
    Callable<Kind> guess =
        () -> {
          try {
            throw new AssertionError(Hex.of(unlock(WRONG, null)));
          } catch (WitnessException e) {
            return e.kind;
          }
        };
    List<Kind> answers = new ArrayList<>();
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      for (Future<Kind> answer : threads.invokeAll(Collections.nCopies(12, guess))) {
        answers.add(answer.get());
      }
    }

    assertThat(Collections.frequency(answers, Kind.WRONG_VERIFIER)).isEqualTo(5);
    assertThat(Collections.frequency(answers, Kind.THROTTLED)).isEqualTo(7);
    for (long wait : new long[] {60, 120, 240, 480, 960, 1920, 3600, 3600}) {
      assertThat(assertRefused(Kind.THROTTLED, () -> unlock(RIGHT, null)).retryAfter)
          .isEqualTo(wait);
      assertRefused(Kind.THROTTLED, () -> lock(ID, RIGHT));
      witness.now = witness.now.plusSeconds(wait);
      assertRefused(Kind.WRONG_VERIFIER, () -> unlock(WRONG, null));
    }
    witness.now = witness.now.plusSeconds(3600);
    assertThat(unlock(RIGHT, null)).isEqualTo(share);
  }

  @Test
  void theOldVerifierLastsUntilTheNewOneHasBeenUsed() throws Exception {
    assertRefused(Kind.WRONG_VERIFIER, () -> unlock(WRONG, NEXT));
    byte[] next = unlock(RIGHT, NEXT);

    assertThat(unlock(RIGHT, null)).isEqualTo(share).isNotEqualTo(next);
    assertThat(unlock(NEXT, null)).isEqualTo(next);
    assertRefused(Kind.WRONG_VERIFIER, () -> unlock(RIGHT, null));
  }

  @Test
  void nobodyElseReplacesThrottlesOrShutsALockAndAShutOneStaysShut() throws Exception {
    String otherId = "2d".repeat(16);
    assertRefused(Kind.CONFLICT, () -> lock(otherId, WRONG));
    Wire.Unlock blind = new Wire.Unlock(laptop.vault(), laptop.member(), otherId, WRONG, null);
    assertRefused(Kind.NO_LOCK, () -> witness.client.unlock(sealingKey, blind));
    assertRefused(Kind.NO_LOCK, () -> shut(WRONG));
    assertThat(state()).isEqualTo(new Wire.LockState(laptop.member(), false, 0, 0, BOX));

    shut(SHUT);
    shut(SHUT);
    assertThat(state().shut()).isTrue();
    assertRefused(Kind.SHUT, () -> unlock(RIGHT, null));
    assertRefused(Kind.SHUT, () -> lock(ID, RIGHT));
  }

  @Test
  void aRenewalEndsTheOldTokenAndLeavesTheShareAndTheCountAlone() throws Exception {
    assertRefused(Kind.WRONG_VERIFIER, () -> unlock(WRONG, null));
    assertRefused(Kind.NO_LOCK, () -> renew(WRONG));
    renew(SHUT);

    assertRefused(Kind.NO_LOCK, () -> shut(SHUT));
    assertRefused(Kind.NO_LOCK, () -> renew(SHUT));
    assertThat(state()).isEqualTo(new Wire.LockState(laptop.member(), false, 0, 1, "b1"));
    assertThat(unlock(RIGHT, null)).isEqualTo(share);
    shut(NEXT);
    assertThat(state().shut()).isTrue();
  }

  @Test
  void nobodyMakesADeviceInUseSeemToNeedTheWitness() throws Exception {
    laptop = Writer.of("ours", witness.key);
    var _ = witness.client.post(laptop.token(), laptop.head(1, ""), null);

    assertRefused(Kind.CONFLICT, () -> lock(ID, RIGHT));
  }

  private void renew(String token) throws WitnessException {
    Wire.Latch next = new Wire.Latch(Tokens.shutBy(NEXT), "b1");
    witness.client.renew(
        sealingKey, new Wire.Renewal(laptop.vault(), laptop.member(), token, next));
  }

  @Test
  void underAGuardOnlyItsVotesShutALockAndOnlyItsMemberReplacesIt() throws Exception {
    Writer ana = Writer.of("ours", witness.key);
    Writer bo = Writer.of("ours", witness.key);
    Writer outsider = Writer.of("ours", witness.key);
    Guard board = guard(2, ana, bo, laptop);
    Wire.Unlock guess =
        new Wire.Unlock(laptop.vault(), laptop.member(), ID, WRONG, null, guard(1, ana));
    assertRefused(Kind.WRONG_VERIFIER, () -> witness.client.unlock(sealingKey, guess));
    shut(order(ana, Order.SHUT, board)); // For a board that the lock has yet to hear of.
    witness.client.unlock(
        sealingKey, new Wire.Unlock(laptop.vault(), laptop.member(), ID, RIGHT, null, board));

    shut(SHUT);
    renew(SHUT);
    shut(NEXT);
    shut(order(outsider, Order.SHUT, null));
    shut(order(ana, Order.GUARD, guard(1, ana)));
    shut(order(ana, Order.SHUT, null));
    shut(order(ana, Order.SHUT, null));
    shut(order(bo, Order.SHUT, guard(3, ana, bo, laptop)));
    Order.Signed vote = order(bo, Order.SHUT, board);
    Order.Signed forged = new Order.Signed(vote.text(), order(ana, Order.SHUT, board).signature());
    assertRefused(Kind.BAD_SIGNATURE, () -> shut(forged));
    assertRefused(Kind.BAD_SIGNATURE, () -> relock("2d", order(ana, Order.LOCK, board)));
    assertThat(unlock(RIGHT, null)).isEqualTo(share);
    shut(vote);
    assertRefused(Kind.SHUT, () -> unlock(RIGHT, null));

    // What was overheard earlier does nothing to a later lock.
    Order.Signed first = order(laptop, Order.LOCK, board);
    Order.Signed own = order(laptop, Order.SHUT, null);
    witness.now = witness.now.plusSeconds(1);
    assertThat(relock("2d", order(laptop, Order.LOCK, board))).isNotEqualTo(share);
    assertRefused(Kind.CONFLICT, () -> relock("3d", first));
    shut(own);
    assertThat(state().shut()).isFalse();
    shut(order(laptop, Order.SHUT, null));
    assertThat(state().shut()).isTrue();
  }

  private static Guard guard(int approvals, Writer... members) {
    List<String> names = Stream.of(members).map(one -> Guard.name(one.member())).toList();
    return new Guard(List.of(new Guard.Quorum(approvals, names, List.of())), List.of());
  }

  private Order.Signed order(Writer by, String action, Guard guard) {
    return new Order(
            action, laptop.vault(), laptop.member(), by.member(), witness.now.toEpochMilli(), guard)
        .sign(hash -> Crypto.sign(by.keys().getPrivate(), Head.message(hash)));
  }

  private byte[] relock(String id, Order.Signed order) throws WitnessException {
    return witness.client.lock(
        sealingKey,
        new Wire.NewLock(
            laptop.token(),
            laptop.member(),
            id.repeat(16),
            RIGHT,
            new Wire.Latch(Tokens.shutBy(SHUT), BOX),
            order));
  }

  private void shut(String token) throws WitnessException {
    witness.client.shut(sealingKey, new Wire.Shut(laptop.vault(), laptop.member(), token));
  }

  private void shut(Order.Signed order) throws WitnessException {
    witness.client.shut(sealingKey, new Wire.Shut(laptop.vault(), laptop.member(), SHUT, order));
  }

  private byte[] lock(String id, String verifier) throws WitnessException {
    return witness.client.lock(
        sealingKey,
        new Wire.NewLock(
            laptop.token(),
            laptop.member(),
            id,
            verifier,
            new Wire.Latch(Tokens.shutBy(SHUT), BOX)));
  }

  private byte[] unlock(String verifier, String next) throws WitnessException {
    return witness.client.unlock(
        sealingKey, new Wire.Unlock(laptop.vault(), laptop.member(), ID, verifier, next));
  }

  private Wire.LockState state() throws WitnessException {
    return witness.client.heads(laptop.readToken()).locks().getFirst();
  }
}
