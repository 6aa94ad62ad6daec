package coffer.audit;

import static coffer.audit.Columns.fileIdOf;
import static coffer.audit.Columns.idOf;
import static coffer.audit.Columns.kindOf;
import static coffer.audit.Columns.sizeOf;
import static coffer.audit.Columns.time;

import coffer.audit.Trail.Event;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Evidence;
import coffer.fs.Meter;
import coffer.fs.Run;
import coffer.journal.Chains;
import coffer.journal.Change;
import coffer.journal.Dot;
import coffer.journal.Envelope;
import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Statement;
import coffer.journal.Version;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import coffer.vault.VaultException;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Verifies a vault's journal, and turns it into a {@link Trail}. */
public final class Auditor {
  private static final int MOST_ENVELOPES = 30_000;

  private final Evidence evidence;
  private final Chains chains;
  private final List<Chains.Segment> archived;
  private final Map<Dot, String> seenCopies;
  private final Roster roster;

  public Auditor(CryptoFileSystem fs) throws IOException, VaultException {
    evidence = Evidence.of(fs).orElseThrow(Auditor::noJournal);
    chains = evidence.chains();
    seenCopies = evidence.copyNames();
    archived = evidence.archived(chains, () -> {});
    roster = evidence.notary().roster();
  }

  public static VaultException noJournal() {
    return new VaultException(Messages.get("journal.none"));
  }

  /** The segments that hold, for a third party. */
  public Bundle bundle() {
    List<Envelope> envelopes =
        new ArrayList<>(Lists.transform(chains.segments(), Chains.Segment::envelope));
    Map<String, Envelope> older = new HashMap<>();
    archived.forEach(segment -> older.put(segment.envelope().hash(), segment.envelope()));
    // Each chain goes back for as long as it is unbroken, and a bundle has room.
    Set<UUID> present = envelopes.stream().map(Envelope::stream).collect(Collectors.toSet());
    Deque<Envelope> next = new ArrayDeque<>(envelopes);
    Map<UUID, Envelope> lasts = new TreeMap<>();
    older
        .values()
        .forEach(
            one -> lasts.merge(one.stream(), one, (a, b) -> a.sequence() > b.sequence() ? a : b));
    for (Envelope last : lasts.values()) {
      if (!present.contains(last.stream()) && envelopes.size() < MOST_ENVELOPES && counts(last)) {
        envelopes.add(last);
        next.add(last);
      }
    }
    while (!next.isEmpty() && envelopes.size() < MOST_ENVELOPES) {
      if (older.remove(next.remove().previous()) instanceof Envelope before && counts(before)) {
        envelopes.add(before);
        next.add(before);
      }
    }
    envelopes.sort(Comparator.comparing(Envelope::stream).thenComparingLong(Envelope::sequence));
    return Bundle.of(roster, envelopes);
  }

  private boolean counts(Envelope envelope) {
    return roster.mayWrite(envelope.member()) || roster.pinned().contains(envelope.hash());
  }

  public List<Trail.Fault> faults() {
    return Columns.faults(chains.faults());
  }

  /** With {@code inventory} it also lists what is stored and expected, which opens every file. */
  public Trail trail(boolean inventory, Meter meter) throws IOException {
    List<Chains.Segment> segments = new ArrayList<>(archived);
    segments.addAll(chains.segments());
    segments.sort(
        Comparator.comparing((Chains.Segment one) -> one.envelope().stream())
            .thenComparingLong(one -> one.envelope().sequence()));
    EventList.requireRoom(segments.stream().mapToLong(one -> one.body().changes().size()).sum());
    CausalOrder order = new CausalOrder(segments, roster);
    List<Trail.Stored> stored = new ArrayList<>();
    List<Trail.Expected> expected = new ArrayList<>();
    if (inventory) {
      evidence.inventory(
          named -> {
            meter.show(Meter.Reading.COUNTING);
            addStored(named, stored);
            addExpected(named, order, expected);
          });
    }
    return new Trail(
        List.of(new Trail.Vault(roster.vaultId(), evidence.isAlone())),
        roster.members().stream().map(member -> device(member, order)).toList(),
        segments.stream().map(Auditor::segment).toList(),
        events(order, segments, meter),
        faults(),
        stored,
        expected);
  }

  private Trail.Device device(Member member, CausalOrder order) {
    long gone = order.segmentsGone(member.id());
    CausalStep since = gone == 0 ? null : order.completeSince(member.id());
    return Columns.device(
        member, evidence.notary().memberId(), gone, since == null ? null : time(since.time));
  }

  private static Trail.Segment segment(Chains.Segment segment) {
    Envelope envelope = segment.envelope();
    return new Trail.Segment(
        envelope.hash(),
        envelope.member(),
        Bundle.streamOf(envelope),
        envelope.sequence(),
        envelope.previous(),
        envelope.checkpoint(),
        segment.body().changes().size());
  }

  private List<Event> events(CausalOrder order, List<Chains.Segment> segments, Meter meter) {
    PastPaths paths = new PastPaths(order.steps, evidence::plainName);
    Map<Dot, String> copies = new HashMap<>(seenCopies);
    List<Run.Signed> runs = new ArrayList<>();
    for (Chains.Segment segment : segments) {
      for (Statement statement : segment.body().statements()) {
        if (statement instanceof Statement.CopyName copy) {
          copies.put(copy.dot(), copy.name());
        } else if (statement instanceof Statement.Ran ran) {
          Envelope envelope = segment.envelope();
          runs.add(
              new Run.Signed(
                  evidence.plainRun(ran), ran.time(), envelope.member(), envelope.hash()));
        }
      }
    }
    EventList events = new EventList(roster, runs);
    for (CausalStep step : order.steps) {
      meter.show(Meter.Reading.COUNTING);
      switch (step.deed) {
        case CausalStep.Enrolled act -> events.add(act.member(), act.revoked());
        case CausalStep.Recorded(Change change, String segment) -> {
          Key key =
              new Key(
                  change.key().directoryId(),
                  copies.getOrDefault(change.dot(), change.key().name()));
          String other = change.other() instanceof Key before ? paths.of(before, step) : null;
          events.add(
              new Evidence.Told(
                  change,
                  step.author,
                  segment,
                  paths.of(key, step),
                  other,
                  replaced(change, order)));
        }
      }
    }
    return events.finish();
  }

  private static @Nullable Version replaced(Change change, CausalOrder order) {
    for (Dot parent : change.parents()) {
      if (order.find(parent) instanceof CausalStep step
          && step.change() instanceof Change earlier) {
        return earlier.version();
      }
    }
    return null;
  }

  private static void addStored(Evidence.Named named, List<Trail.Stored> out) {
    for (Evidence.Held held : named.held()) {
      Version version = held.version();
      out.add(
          new Trail.Stored(
              idOf(named.key()),
              named.path(),
              held.storedPath(),
              held.copy(),
              held.verdict(),
              version == null ? null : kindOf(version),
              version == null ? null : sizeOf(version),
              version == null ? null : fileIdOf(version),
              version == null ? null : idOf(version)));
    }
  }

  private static void addExpected(
      Evidence.Named named, CausalOrder order, List<Trail.Expected> out) {
    for (Head head : named.expected()) {
      if (head.version() instanceof Version version) {
        out.add(
            new Trail.Expected(
                idOf(named.key()),
                named.path(),
                kindOf(version),
                sizeOf(version),
                fileIdOf(version),
                idOf(version),
                order.authorOf(head.change().dot()),
                time(head.change().time()),
                head.confirmed(),
                head.isDispensable() || isReachedOtherwise(version, named)));
      }
    }
  }

  /** Two devices that each bring a folder back write entries that say the same. */
  private static boolean isReachedOtherwise(Version folder, Evidence.Named named) {
    return !folder.directoryId().isEmpty()
        && named.held().stream()
            .anyMatch(
                held ->
                    held.version() instanceof Version other
                        && !other.equals(folder)
                        && other.directoryId().equals(folder.directoryId()));
  }
}
