package coffer.audit;

import coffer.journal.Change;
import coffer.journal.Dot;
import coffer.sgx.Member;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One record of the journal or one act in the roster, with what is known to have led to it. */
final class CausalStep {
  /** What happened. */
  sealed interface Deed {}

  /** Its segment is null if only a checkpoint still has it. */
  record Recorded(Change change, @Nullable String segment) implements Deed {}

  record Enrolled(Member member, boolean revoked) implements Deed {}

  final Deed deed;
  final String author;
  final long time;

  /** The step before it in its own stream comes first. */
  final List<CausalStep> causes = new ArrayList<>(1);

  final List<CausalStep> effects = new ArrayList<>(1);

  /** Whether segments of its own author are gone just before it. */
  boolean followsGap;

  /** Whether the segments that are left name all that its author had read. */
  boolean informed = true;

  /** Whether it opens a checkpoint, which names all that by itself. */
  boolean opensCheckpoint;

  int waitingFor;
  int position = -1;

  /** The last change of each other stream that its author had read. Shared, so never changed. */
  private Map<UUID, Long> read = Map.of();

  CausalStep(Deed deed, String author, long time) {
    this.deed = deed;
    this.author = author;
    this.time = time;
  }

  @Nullable Change change() {
    return deed instanceof Recorded recorded ? recorded.change : null;
  }

  void follow(@Nullable CausalStep cause) {
    if (cause != null && !cause.equals(this) && !causes.contains(cause)) {
      causes.add(cause);
      cause.effects.add(this);
      waitingFor++;
    }
  }

  /** To be called once all its causes have their places. */
  void place(int at) {
    position = at;
    if (!(change() instanceof Change own)) {
      return;
    }
    for (CausalStep cause : causes) {
      if (!(cause.change() instanceof Change earlier)) {
        continue;
      }
      Dot dot = earlier.dot();
      if (dot.stream().equals(own.dot().stream())) {
        if (cause.equals(causes.getFirst())) {
          read = cause.read;
          informed &= cause.informed;
        }
      } else if (read.getOrDefault(dot.stream(), 0L) < dot.number()) {
        Map<UUID, Long> more = new HashMap<>(read);
        cause.read.forEach((stream, number) -> more.merge(stream, number, Math::max));
        more.put(dot.stream(), dot.number());
        read = more;
        informed &= cause.informed;
      }
    }
    informed |= opensCheckpoint;
  }

  /** Whether its author knew of another step. Where the records cannot say, the order does. */
  boolean knows(CausalStep other) {
    if (informed
        && change() instanceof Change own
        && other.change() instanceof Change theirs
        && !own.dot().stream().equals(theirs.dot().stream())) {
      return read.getOrDefault(theirs.dot().stream(), 0L) >= theirs.dot().number();
    }
    return other.position <= position;
  }
}
