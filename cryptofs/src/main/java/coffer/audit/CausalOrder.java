package coffer.audit;

import coffer.journal.Chains.Segment;
import coffer.journal.Change;
import coffer.journal.Dot;
import coffer.journal.Envelope;
import coffer.journal.Position;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import com.google.common.collect.Iterables;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Puts every record after those that led to it, and only otherwise goes by the clocks. */
final class CausalOrder {
  final List<CausalStep> steps = new ArrayList<>();

  private final Map<String, Segment> byHash = new HashMap<>();
  private final Map<UUID, NavigableMap<Long, CausalStep>> streams = new TreeMap<>();
  private final Map<UUID, String> authors = new HashMap<>();
  private final Map<UUID, Long> lengths = new HashMap<>();

  CausalOrder(List<Segment> segments, Roster roster) {
    segments.forEach(this::index);
    for (Segment segment : segments) {
      segment.body().heads().forEach(this::addSurvivor);
    }
    List<CausalStep> recorded = new ArrayList<>();
    for (NavigableMap<Long, CausalStep> stream : streams.values()) {
      CausalStep last = null;
      for (CausalStep step : stream.values()) {
        step.follow(last);
        recorded.add(step);
        last = step;
      }
    }
    segments.forEach(this::link);
    for (CausalStep step : recorded) {
      if (step.change() instanceof Change change) {
        change.parents().forEach(parent -> step.follow(find(parent)));
      }
    }
    List<CausalStep> all = acts(roster);
    all.addAll(recorded);
    sort(all);
  }

  @Nullable CausalStep find(Dot dot) {
    NavigableMap<Long, CausalStep> stream = streams.get(dot.stream());
    return stream == null ? null : stream.get(dot.number());
  }

  @Nullable String authorOf(Dot dot) {
    return authors.get(dot.stream());
  }

  /** How many of a member's segments are known to have existed, and are not here. */
  long segmentsGone(String member) {
    long written = 0;
    for (var stream : lengths.entrySet()) {
      written += member.equals(authors.get(stream.getKey())) ? stream.getValue() : 0;
    }
    return written
        - byHash.values().stream().filter(here -> here.envelope().member().equals(member)).count();
  }

  /** The first of a member's changes after which none of its own is gone, if there is one. */
  @Nullable CausalStep completeSince(String member) {
    CausalStep since = null;
    for (CausalStep step : steps) {
      if (step.author.equals(member) && step.deed instanceof CausalStep.Recorded recorded) {
        since = recorded.segment() == null ? null : since == null || step.followsGap ? step : since;
      }
    }
    return since;
  }

  private void index(Segment segment) {
    Envelope envelope = segment.envelope();
    String hash = envelope.hash();
    byHash.put(hash, segment);
    authors.put(envelope.stream(), envelope.member());
    lengths.merge(envelope.stream(), envelope.sequence(), Math::max);
    for (Position position : named(segment)) {
      authors.putIfAbsent(position.stream(), position.member());
      lengths.merge(position.stream(), position.sequence(), Math::max);
    }
    for (Change change : segment.body().changes()) {
      // A member must not be able to put a change into another's name.
      CausalStep step =
          new CausalStep(new CausalStep.Recorded(change, hash), envelope.member(), change.time());
      streamOf(envelope.stream()).put(change.dot().number(), step);
    }
  }

  private void addSurvivor(Change change) {
    Dot dot = change.dot();
    if (find(dot) == null) {
      String author = authors.getOrDefault(dot.stream(), "");
      CausalStep step =
          new CausalStep(new CausalStep.Recorded(change, null), author, change.time());
      step.informed = false;
      streamOf(dot.stream()).put(dot.number(), step);
    }
  }

  private NavigableMap<Long, CausalStep> streamOf(UUID stream) {
    return streams.computeIfAbsent(stream, _ -> new TreeMap<>());
  }

  /** A segment's changes follow all that its author had read. */
  private void link(Segment segment) {
    Envelope own = segment.envelope();
    List<Change> changes = segment.body().changes();
    CausalStep first =
        changes.isEmpty() ? null : find(new Dot(own.stream(), changes.getFirst().dot().number()));
    if (first == null) {
      return;
    }
    first.opensCheckpoint = own.checkpoint();
    Set<String> seen = new HashSet<>();
    for (Deque<Segment> open = new ArrayDeque<>(List.of(segment)); !open.isEmpty(); ) {
      Segment next = open.remove();
      Map<String, String> before = new HashMap<>();
      if (next.envelope().sequence() > 1) {
        before.put(next.envelope().previous(), next.envelope().member());
      }
      next.body().after().forEach(position -> before.put(position.hash(), position.member()));
      before.forEach(
          (hash, member) -> {
            Segment earlier = byHash.get(hash);
            if (earlier == null) {
              first.informed = false;
              first.followsGap |= member.equals(own.member());
            } else if (earlier.body().changes().isEmpty() && seen.add(hash)) {
              open.add(earlier); // It has no step to pass on what it follows.
            }
          });
      for (Position position : named(next)) {
        var last = streamOf(position.stream()).floorEntry(position.lastNumber());
        if (last != null && !position.stream().equals(own.stream())) {
          first.follow(last.getValue());
        }
      }
    }
  }

  private static Iterable<Position> named(Segment segment) {
    return Iterables.concat(segment.body().after(), segment.body().positions());
  }

  /** A member is added before anything that it does, and revoked after all that counts. */
  private List<CausalStep> acts(Roster roster) {
    Map<String, CausalStep> added = new LinkedHashMap<>();
    Map<String, CausalStep> revoked = new LinkedHashMap<>();
    for (Member member : roster.members()) {
      added.put(member.id(), act(member, member.added(), false));
      if (member.revoked() instanceof Member.Act act) {
        revoked.put(member.id(), act(member, act, true));
      }
    }
    List<CausalStep> all = new ArrayList<>(added.values());
    all.addAll(revoked.values());
    all.forEach(step -> step.follow(added.get(step.author)));
    revoked.forEach((member, step) -> step.follow(added.get(member)));
    for (NavigableMap<Long, CausalStep> stream : streams.values()) {
      if (!stream.isEmpty()) {
        CausalStep first = stream.firstEntry().getValue();
        first.follow(added.get(first.author));
        if (revoked.get(first.author) instanceof CausalStep revocation) {
          revocation.follow(stream.lastEntry().getValue());
        }
      }
    }
    return all;
  }

  private static CausalStep act(Member member, Member.Act act, boolean revoked) {
    return new CausalStep(
        new CausalStep.Enrolled(member, revoked), act.by(), act.time().toEpochMilli());
  }

  private void sort(List<CausalStep> all) {
    Queue<CausalStep> ready = new PriorityQueue<>(Comparator.comparingLong(step -> step.time));
    all.stream().filter(step -> step.waitingFor == 0).forEach(ready::add);
    drain(ready);
    // Only a member that lies can make a circle, and it hides nothing so.
    for (CausalStep step : all) {
      if (step.position < 0) {
        step.waitingFor = 0;
        ready.add(step);
        drain(ready);
      }
    }
  }

  private void drain(Queue<CausalStep> ready) {
    while (!ready.isEmpty()) {
      CausalStep step = ready.remove();
      step.place(steps.size());
      steps.add(step);
      for (CausalStep effect : step.effects) {
        if (--effect.waitingFor == 0) {
          ready.add(effect);
        }
      }
    }
  }
}
