package coffer.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.audit.Trail.Event;
import coffer.fs.CryptoFileSystem;
import coffer.fs.Evidence;
import coffer.fs.Meter;
import coffer.journal.Chains;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import coffer.journal.Dot;
import coffer.journal.Envelope;
import coffer.journal.Head;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.vault.VaultException;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.IOException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Verifies a vault's journal, and turns it into a {@link Trail}. */
public final class Auditor {
  // Always with milliseconds, so that times compare as text.
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);
  private static final int ID_DIGITS = 32;

  private record Move(UUID stream, Key from, Key to) {}

  private final Evidence evidence;
  private final Chains chains;
  private final Roster roster;

  public Auditor(CryptoFileSystem fs) throws IOException, VaultException {
    evidence = Evidence.of(fs).orElseThrow(Auditor::noJournal);
    chains = evidence.chains();
    roster = evidence.notary().roster();
  }

  public static VaultException noJournal() {
    return new VaultException(
        "A Cryptomator vault keeps no journal, since other apps write it too. `coffer convert`"
            + " makes a sealed copy, which does.");
  }

  /** The segments that hold, for a third party. */
  public Bundle bundle() {
    return Bundle.of(roster, chains.segments().stream().map(Chains.Segment::envelope).toList());
  }

  public List<Trail.Fault> faults() {
    return chains.faults().stream()
        .map(fault -> new Trail.Fault(fault.storedPath(), fault.problem(), fault.certain()))
        .toList();
  }

  /** With {@code inventory} it also lists what is stored and expected, which opens every file. */
  public Trail trail(boolean inventory, Meter meter) throws IOException {
    CausalOrder order = new CausalOrder(chains.segments(), roster);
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
        chains.segments().stream().map(Auditor::segment).toList(),
        events(order, meter),
        faults(),
        stored,
        expected);
  }

  private Trail.Device device(Member member, CausalOrder order) {
    long gone = order.segmentsGone(member.id());
    CausalStep since = gone == 0 ? null : order.completeSince(member.id());
    return new Trail.Device(
        member.id(),
        nameOf(member),
        kindOf(member),
        member.state().toString(),
        member.id().equals(evidence.notary().memberId()),
        member.signingKey(),
        gone,
        since == null ? null : time(since.time));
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

  private List<Event> events(CausalOrder order, Meter meter) {
    PastPaths paths = new PastPaths(order.steps, evidence::plainName);
    Set<CausalStep> halves = firstHalves(order.steps);
    List<Event> events = new ArrayList<>();
    for (CausalStep step : order.steps) {
      meter.show(Meter.Reading.COUNTING);
      if (!halves.contains(step)) {
        long number = events.size() + 1L;
        events.add(
            switch (step.deed) {
              case CausalStep.Enrolled act -> event(number, step, act);
              case CausalStep.Recorded recorded -> event(number, step, recorded, order, paths);
            });
      }
    }
    return events;
  }

  /** The records that take an old name away, where the one that gives the new says it all. */
  private static Set<CausalStep> firstHalves(List<CausalStep> steps) {
    Map<Move, CausalStep> begun = new HashMap<>();
    Set<CausalStep> halves = new HashSet<>();
    for (CausalStep step : steps) {
      if (step.change() instanceof Change change && change.other() instanceof Key other) {
        UUID stream = change.dot().stream();
        if (change.action() == Action.RENAME_FROM) {
          begun.put(new Move(stream, change.key(), other), step);
        } else if (change.action() == Action.RENAME_TO
            && begun.remove(new Move(stream, other, change.key())) instanceof CausalStep half) {
          halves.add(half);
        }
      }
    }
    return halves;
  }

  private Event event(long number, CausalStep step, CausalStep.Enrolled act) {
    return new Event(
        number,
        time(step.time),
        step.author,
        nameOf(step.author),
        act.revoked() ? "revoke" : "add",
        kindOf(act.member()),
        null,
        null,
        null,
        act.member().id(),
        nameOf(act.member()),
        null,
        null,
        null,
        false);
  }

  private Event event(
      long number,
      CausalStep step,
      CausalStep.Recorded recorded,
      CausalOrder order,
      PastPaths paths) {
    Change change = recorded.change();
    boolean leaves = change.action() == Action.RENAME_FROM;
    boolean moves = leaves || change.action() == Action.RENAME_TO;
    Key key = leaves ? change.other() : change.key();
    Key old = leaves ? change.key() : moves ? change.other() : null;
    Version version = change.version();
    Version subject = version != null ? version : replaced(change, order);
    return new Event(
        number,
        time(step.time),
        step.author,
        nameOf(step.author),
        moves ? "rename" : change.action().name().toLowerCase(Locale.ROOT),
        subject == null ? null : kindOf(subject),
        key == null ? PastPaths.UNKNOWN : paths.of(key, step),
        old != null ? paths.of(old, step) : moves ? PastPaths.UNKNOWN : null,
        version == null ? null : sizeOf(version),
        null,
        null,
        key == null ? null : idOf(key),
        version == null ? null : idOf(version),
        recorded.segment(),
        recorded.segment() == null);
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
                head.isDispensable()));
      }
    }
  }

  private String nameOf(String member) {
    return roster.member(member).map(Auditor::nameOf).orElse("unknown");
  }

  private static String nameOf(Member member) {
    return member.role() == Member.Role.DEVICE ? member.name() : "recovery key";
  }

  private static String kindOf(Member member) {
    return member.role() == Member.Role.DEVICE ? "device" : "recovery-key";
  }

  private static String kindOf(Version version) {
    return switch (version.kind()) {
      case DIRECTORY_ID -> "folder";
      case LINK_TARGET -> "link";
      default -> "file";
    };
  }

  private static long sizeOf(Version version) {
    return version.directoryId().isEmpty() ? version.size() : 0;
  }

  private static String fileIdOf(Version version) {
    return HexFormat.of().toHexDigits(version.fileId());
  }

  private static String idOf(Key key) {
    String both = key.directoryId() + '/' + key.name();
    return Hashing.sha256().hashString(both, UTF_8).toString().substring(0, ID_DIGITS);
  }

  private static String idOf(Version version) {
    Hasher hasher = Hashing.sha256().newHasher().putLong(version.fileId()).putLong(version.size());
    for (int run = 0; run < version.runs(); run++) {
      hasher.putLong(version.start(run)).putLong(version.mark(run));
    }
    return hasher.putString(kindOf(version), UTF_8).hash().toString().substring(0, ID_DIGITS);
  }

  private static String time(long millis) {
    return TIME.format(Instant.ofEpochMilli(millis));
  }
}
