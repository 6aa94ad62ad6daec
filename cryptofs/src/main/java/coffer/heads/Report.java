package coffer.heads;

import coffer.witness.Head;
import coffer.witness.Wire;
import java.util.List;

/**
 * The state in a head.
 *
 * @param roster the ids of the records that no other follows
 * @param revocations the same among those that revoke
 * @param segments its author's newest, and those that no other follows
 * @param lacks the ids of the devices whose changes its author has long waited for
 * @param givenUp the segments that its author's user has stopped waiting for
 */
record Report(
    List<String> roster,
    List<String> revocations,
    List<Mark> segments,
    boolean unlocked,
    List<String> lacks,
    List<Mark> givenUp) {
  static final Report EMPTY =
      new Report(List.of(), List.of(), List.of(), false, List.of(), List.of());

  /**
   * Of each of the first three lists, and half that of the others, which keeps a head in bounds.
   */
  static final int MOST = 16;

  Report {
    roster = List.copyOf(roster);
    revocations = List.copyOf(revocations);
    segments = List.copyOf(segments);
    lacks = List.copyOf(lacks);
    givenUp = List.copyOf(givenUp);
  }

  /** Fails with an {@link IllegalArgumentException} if it has none. */
  static Report in(Head head) {
    return Wire.parse(head.state().toString(), Report.class);
  }
}
