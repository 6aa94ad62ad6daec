package coffer.audit;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.journal.Body;
import coffer.journal.Chains.Segment;
import coffer.journal.Change;
import coffer.journal.Dot;
import coffer.journal.Envelope;
import coffer.journal.Key;
import coffer.journal.Position;
import coffer.sgx.Roster;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Each change here has a stream to itself, and is known by its time. */
class CausalOrderTest {
  private static final String ZEROS = "0".repeat(64);

  @Test
  void causeComesBeforeTheClocks() {
    assertThat(order(segment(500), segment(100, 500), segment(300), segment(900), segment(50, 100)))
        .containsExactly(300L, 500L, 100L, 50L, 900L);
  }

  @Test
  void recordsThatClaimToFollowEachOtherAreListedEvenSo() {
    assertThat(order(segment(1, 2), segment(2, 1), segment(3, 2))).containsExactly(1L, 2L, 3L);
  }

  private static List<Long> order(Segment... segments) {
    Roster nobody = new Roster(ZEROS, List.of(), List.of(), Set.of());
    return new CausalOrder(List.of(segments), nobody)
        .steps.stream().map(step -> step.time).toList();
  }

  private static Segment segment(long time, long... after) {
    Envelope envelope = envelope(time);
    Dot dot = new Dot(envelope.stream(), 1);
    Change change =
        new Change(dot, time, Change.Action.DELETE, new Key("", ""), List.of(), 0, null, null);
    List<Position> read =
        Arrays.stream(after)
            .mapToObj(CausalOrderTest::envelope)
            .map(other -> new Position(other.stream(), ZEROS, 1, other.hash(), 1))
            .toList();
    return new Segment(envelope, new Body(read, List.of(change), List.of(), List.of()));
  }

  private static Envelope envelope(long time) {
    return new Envelope(ZEROS, ZEROS, new UUID(0, time), 1, ZEROS, ZEROS, false, "");
  }
}
