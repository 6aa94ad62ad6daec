package coffer.audit;

import static com.google.common.base.Strings.emptyToNull;

import coffer.audit.Trail.Event;
import coffer.fs.Evidence.Told;
import coffer.fs.History;
import coffer.fs.Run;
import coffer.internal.PlainNames;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import coffer.journal.Dot;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.sgx.Member;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Sets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes the rows of the changes: one for both halves of a rename, and one for each file restored.
 */
final class EventList {
  private record Move(UUID stream, Key from, Key to) {}

  private record Enrolment(Member member, boolean revoked) {}

  /** What one change takes on its way to a row of JSON, with room to spare. */
  private static final int BYTES_EACH = 4096;

  private static final Pattern DRAFTS = Pattern.compile("/\\.coffer-restore-[0-9a-f]{8}(?=/|$)");

  /** What `coffer put` calls a file for a moment, before it takes another's place. */
  private static final Pattern REPLACEMENT =
      Pattern.compile("(?s).*/" + Pattern.quote(PlainNames.DRAFT) + "[0-9a-f]{8}");

  private final Roster roster;
  private final Deque<Run.Signed> runs;
  private final List<Object> deeds = new ArrayList<>();

  // The records that take an old name away, where the one that gives the new says it all.
  private final Map<Move, Told> begun = new HashMap<>();
  private final Set<Told> halves = Sets.newIdentityHashSet();
  private final Map<Dot, String> oldPaths = new HashMap<>();

  // The folders in which restores drafted their files, and that are gone again with all they held.
  private final Set<String> finished = new HashSet<>();

  // The replacements that have taken their places.
  private final Set<String> placed = new HashSet<>();

  /** Each run goes before the first change that is dated later. */
  EventList(Roster roster, List<Run.Signed> runs) {
    this.roster = roster;
    this.runs =
        new ArrayDeque<>(runs.stream().sorted(Comparator.comparingLong(Run.Signed::time)).toList());
  }

  /** Running out of memory would take a mounted vault down with the audit. */
  static void requireRoom(long changes) throws History.Refusal {
    if (changes > Runtime.getRuntime().maxMemory() / BYTES_EACH) {
      throw new History.Refusal(Messages.get("changes.tooMany", changes));
    }
  }

  void add(Member member, boolean revoked) {
    addRunsBefore((revoked ? member.lastAct() : member.added()).time().toEpochMilli());
    deeds.add(new Enrolment(member, revoked));
  }

  void add(Told told) {
    addRunsBefore(told.change().time());
    deeds.add(told);
    Change change = told.change();
    UUID stream = change.dot().stream();
    if (change.action() == Action.RENAME_FROM && change.other() instanceof Key other) {
      begun.put(new Move(stream, change.key(), other), told);
    } else if (change.action() == Action.RENAME_TO
        && change.other() instanceof Key other
        && begun.remove(new Move(stream, other, change.key())) instanceof Told half) {
      halves.add(half);
      oldPaths.put(change.dot(), half.path());
      if (replaces(change, half.path())) {
        placed.add(half.path());
      }
    } else if (change.action() == Action.DELETE && draftsOf(told.path()).equals(told.path())) {
      finished.add(told.path());
    }
  }

  List<Event> finish() {
    addRunsBefore(Long.MAX_VALUE);
    List<Event> events = new ArrayList<>();
    for (Object deed : deeds) {
      if (deed instanceof Enrolment act) {
        events.add(event(events.size() + 1L, act));
      } else if (deed instanceof Run.Signed run) {
        events.add(event(events.size() + 1L, run));
      } else if (deed instanceof Told told && !halves.contains(told) && !isDrafting(told)) {
        events.add(event(events.size() + 1L, told));
      }
    }
    return events;
  }

  private void addRunsBefore(long millis) {
    while (!runs.isEmpty() && runs.element().time() / 1000 < millis) {
      deeds.add(runs.remove());
    }
  }

  /** What is moved into such a folder, or is left there, is never hidden. */
  private boolean isDrafting(Told told) {
    return told.otherPath() == null
        && (finished.contains(draftsOf(told.path())) || placed.contains(told.path()));
  }

  private static boolean replaces(Change change, String from) {
    return change.action() == Action.RENAME_TO
        && change.version() instanceof Version version
        && !Columns.kindOf(version).equals("folder")
        && REPLACEMENT.matcher(from).matches();
  }

  private static String draftsOf(String path) {
    Matcher folder = DRAFTS.matcher(path);
    return folder.lookingAt() ? folder.group() : "";
  }

  private Event event(long number, Enrolment enrolment) {
    Member member = enrolment.member;
    Member.Act act = enrolment.revoked ? Objects.requireNonNull(member.revoked()) : member.added();
    return new Event(
        number,
        Columns.time(act.time().toEpochMilli()),
        act.by(),
        nameOf(act.by()),
        enrolment.revoked ? "revoke" : "add",
        Columns.kindOf(member),
        null,
        null,
        null,
        member.id(),
        Columns.nameOf(member),
        null,
        null,
        null,
        false);
  }

  private Event event(long number, Told told) {
    Change change = told.change();
    boolean leaves = change.action() == Action.RENAME_FROM;
    boolean moves = leaves || change.action() == Action.RENAME_TO;
    String other =
        oldPaths.getOrDefault(
            change.dot(), Objects.requireNonNullElse(told.otherPath(), PastPaths.UNKNOWN));
    boolean restores = moves && !leaves && !draftsOf(other).isEmpty();
    boolean writes = replaces(change, other);
    String action =
        restores
            ? "restore"
            : writes ? "write" : moves ? "rename" : change.action().name().toLowerCase(Locale.ROOT);
    Key key = leaves ? change.other() : change.key();
    Version version = change.version();
    Version subject = version != null ? version : told.replaced();
    return new Event(
        number,
        Columns.time(change.time()),
        told.member(),
        nameOf(told.member()),
        action,
        subject == null ? null : Columns.kindOf(subject),
        leaves ? other : told.path(),
        leaves ? told.path() : moves && !restores && !writes ? other : null,
        version == null ? null : Columns.sizeOf(version),
        null,
        null,
        key == null ? null : Columns.idOf(key),
        version == null ? null : Columns.idOf(version),
        told.segment(),
        told.segment() == null);
  }

  private Event event(long number, Run.Signed signed) {
    Run run = signed.run();
    return new Event(
        number,
        Columns.time(signed.time() / 1000),
        signed.member(),
        nameOf(signed.member()),
        run.buildRecord().isEmpty() ? "run" : "build",
        null,
        emptyToNull(run.buildRecord()),
        null,
        null,
        null,
        null,
        null,
        emptyToNull(run.policyHash()),
        signed.segment(),
        false,
        run.program(),
        emptyToNull(run.policy()),
        run.secrets());
  }

  private String nameOf(String member) {
    return roster.member(member).map(Columns::nameOf).orElse("unknown");
  }
}
