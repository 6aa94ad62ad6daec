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
  final List<Step> steps = new ArrayList<>();

  private final Map<String, Segment> byHash = new HashMap<>();
  private final Map<UUID, NavigableMap<Long, Step>> streams = new TreeMap<>();
  private final Map<UUID, String> authors = new HashMap<>();
  private final Map<UUID, Long> lengths = new HashMap<>();

  CausalOrder(List<Segment> segments, Roster roster) {
    segments.forEach(this::index);
    for (Segment segment : segments) {
      segment.body().heads().forEach(this::addSurvivor);
    }
    List<Step> recorded = new ArrayList<>();
    for (NavigableMap<Long, Step> stream : streams.values()) {
      Step last = null;
      for (Step step : stream.values()) {
        step.follow(last);
        recorded.add(step);
        last = step;
      }
    }
    segments.forEach(this::link);
    for (Step step : recorded) {
      if (step.change() instanceof Change change) {
        change.parents().forEach(parent -> step.follow(find(parent)));
      }
    }
    List<Step> all = acts(roster);
    all.addAll(recorded);
    sort(all);
  }

  @Nullable Step find(Dot dot) {
    NavigableMap<Long, Step> stream = streams.get(dot.stream());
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
  @Nullable Step completeSince(String member) {
    Step since = null;
    for (Step step : steps) {
      if (step.author.equals(member) && step.deed instanceof Step.Recorded recorded) {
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
      Step step = new Step(new Step.Recorded(change, hash), envelope.member(), change.time());
      streamOf(envelope.stream()).put(change.dot().number(), step);
    }
  }

  private void addSurvivor(Change change) {
    Dot dot = change.dot();
    if (find(dot) == null) {
      String author = authors.getOrDefault(dot.stream(), "");
      Step step = new Step(new Step.Recorded(change, null), author, change.time());
      step.informed = false;
      streamOf(dot.stream()).put(dot.number(), step);
    }
  }

  private NavigableMap<Long, Step> streamOf(UUID stream) {
    return streams.computeIfAbsent(stream, _ -> new TreeMap<>());
  }

  /** A segment's changes follow all that its author had read. */
  private void link(Segment segment) {
    Envelope own = segment.envelope();
    List<Change> changes = segment.body().changes();
    Step first =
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
  private List<Step> acts(Roster roster) {
    Map<String, Step> added = new LinkedHashMap<>();
    Map<String, Step> revoked = new LinkedHashMap<>();
    for (Member member : roster.members()) {
      added.put(member.id(), act(member, member.added(), false));
      if (member.revoked() instanceof Member.Act act) {
        revoked.put(member.id(), act(member, act, true));
      }
    }
    List<Step> all = new ArrayList<>(added.values());
    all.addAll(revoked.values());
    all.forEach(step -> step.follow(added.get(step.author)));
    revoked.forEach((member, step) -> step.follow(added.get(member)));
    for (NavigableMap<Long, Step> stream : streams.values()) {
      if (!stream.isEmpty()) {
        Step first = stream.firstEntry().getValue();
        first.follow(added.get(first.author));
        if (revoked.get(first.author) instanceof Step revocation) {
          revocation.follow(stream.lastEntry().getValue());
        }
      }
    }
    return all;
  }

  private static Step act(Member member, Member.Act act, boolean revoked) {
    return new Step(new Step.Enrolled(member, revoked), act.by(), act.time().toEpochMilli());
  }

  private void sort(List<Step> all) {
    Queue<Step> ready = new PriorityQueue<>(Comparator.comparingLong(step -> step.time));
    all.stream().filter(step -> step.waitingFor == 0).forEach(ready::add);
    drain(ready);
    for (Step step : all) { // Only a member that lies can make a circle, and it hides nothing so.
      if (step.position < 0) {
        step.waitingFor = 0;
        ready.add(step);
        drain(ready);
      }
    }
  }

  private void drain(Queue<Step> ready) {
    while (!ready.isEmpty()) {
      Step step = ready.remove();
      step.place(steps.size());
      steps.add(step);
      for (Step effect : step.effects) {
        if (--effect.waitingFor == 0) {
          ready.add(effect);
        }
      }
    }
  }
}
