package coffer.core.records;

import coffer.core.records.Recorded.Changed;
import coffer.core.store.Directory;
import coffer.fs.Kind;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import coffer.journal.Key;
import coffer.journal.Statement.Reach;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds where one other device has rewritten or deleted a large share of the files at once. */
public record Bursts(RecordIndex index, RecordedTree names, String self) {
  /**
   * One device's changes.
   *
   * @param time when it began, and {@code until} its last change so far, by that device's clock
   * @param before the moment just before it
   * @param restore whether it has the traces of a restore, which any program could leave
   */
  public record Burst(
      String member, long time, long until, long files, List<Reach> before, boolean restore) {}

  /** A version, from the record that made it until the change that displaced it. */
  private record Victim(Life life, long since, Changed end, IndexedSegment segment) {}

  /** How the name of the folder starts in which a restore drafts its files. */
  public static final String DRAFTS = ".coffer-restore-";

  private static final int FEWEST = 20;
  private static final int SHARE = 5;
  private static final long WINDOW = TimeUnit.MINUTES.toMicros(30);
  private static final String EXAMINED = "bursts";

  static boolean displaces(Change change) {
    return (!change.parents().isEmpty() || change.base() != 0)
        && change.action() != Action.TOUCH
        && change.action() != Action.RENAME_FROM
        && change.action() != Action.ACCEPT;
  }

  /**
   * Looks at the segments that are new, and returns the known bursts with what they add.
   *
   * @param oldest the time before which a new index is not looked at
   */
  public List<Burst> update(List<Burst> known, long oldest) throws IOException {
    List<Burst> all = new ArrayList<>(known);
    long examined = Objects.requireNonNullElse(Longs.tryParse(index.note(EXAMINED)), 0L);
    List<IndexedSegment> fresh =
        index.segments("WHERE id > ? AND displacing > 0 ORDER BY id", examined);
    for (int at = 0; at < fresh.size(); at++) {
      IndexedSegment segment = fresh.get(at);
      String member = index.memberOf(segment.stream());
      // The next of its stream sees all of this one too.
      boolean goesOn =
          at + 1 < fresh.size()
              && fresh.get(at + 1).stream().equals(segment.stream())
              && fresh.get(at + 1).time() / (WINDOW / 2) == segment.time() / (WINDOW / 2);
      if (!member.equals(self) && !goesOn && (examined > 0 || segment.time() > oldest)) {
        examine(member, segment, all);
      }
    }
    if (!fresh.isEmpty()) {
      index.note(EXAMINED, String.valueOf(fresh.getLast().id()));
    }
    return all;
  }

  private void examine(String member, IndexedSegment last, List<Burst> all) throws IOException {
    List<IndexedSegment> window =
        index.segments(
            "WHERE id <= ? AND time > ? AND displacing > 0 AND stream IN (SELECT id FROM streams"
                + " WHERE member = ?) ORDER BY id",
            last.id(),
            last.time() - WINDOW,
            member);
    long fewest = window.stream().mapToLong(IndexedSegment::entries).min().orElse(0) / SHARE;
    if (window.stream().mapToLong(IndexedSegment::displacing).sum() < Math.max(FEWEST, fewest)) {
      return;
    }
    List<Victim> victims = victims(window);
    for (int at = 0; at < all.size(); at++) {
      Burst known = all.get(at);
      if (known.member.equals(member) && last.time() - known.until < WINDOW) {
        Cut before = new Cut.ByReach(known.before);
        List<Victim> its = victims.stream().filter(one -> before.has(one.life.start())).toList();
        victims.removeIf(one -> before.has(one.life.start()));
        long files = its.stream().filter(one -> !before.has(one.end)).count();
        if (files > known.files) {
          all.set(
              at, new Burst(member, known.time, last.time(), files, known.before, known.restore));
        }
      }
    }
    if (worst(victims) instanceof Victim first) {
      long files =
          victims.stream()
              .filter(one -> one.since < first.end.id() && one.end.id() >= first.end.id())
              .count();
      if (files >= Math.max(FEWEST, first.segment.entries() / SHARE)) {
        // Its whole segment is left out, with the drafts and renames that came just before it.
        List<Reach> before = index.reachesBefore(first.segment.id());
        all.add(
            new Burst(
                member,
                first.end.time(),
                last.time(),
                files,
                before,
                hasDrafts(window, first.segment)));
      }
    }
  }

  private boolean hasDrafts(List<IndexedSegment> window, IndexedSegment first) throws IOException {
    for (IndexedSegment segment : window.subList(window.indexOf(first), window.size())) {
      for (Recorded record : index.in(segment)) {
        if (record.key().directoryId().equals(Directory.ROOT_ID)
            && names.plainName(record.key()) instanceof String name
            && name.startsWith(DRAFTS)) {
          return true;
        }
      }
    }
    return false;
  }

  private List<Victim> victims(List<IndexedSegment> window) throws IOException {
    Set<Key> keys = new HashSet<>();
    Map<Long, IndexedSegment> displacing = new HashMap<>();
    for (IndexedSegment segment : window) {
      for (Recorded record : index.in(segment)) {
        if (record instanceof Changed changed && displaces(changed.change())) {
          keys.add(changed.key());
          displacing.put(changed.id(), segment);
        }
      }
    }
    List<Victim> victims = new ArrayList<>();
    for (Key key : keys) {
      for (Life life : Lives.all(index.of(key))) {
        if (life.kind() != Kind.DIRECTORY
            && life.end() instanceof Changed end
            && displacing.get(end.id()) instanceof IndexedSegment segment) {
          long since = life.start().id();
          if (life.start().change().action() == Action.RENAME_TO) { // As ransomware does first.
            since = index.lastOf(life.version().fileId(), since);
          }
          if (since < segment.first()) {
            victims.add(new Victim(life, since, end, segment));
          }
        }
      }
    }
    return victims;
  }

  /** The one just before whose end the most of them existed. */
  private static @Nullable Victim worst(List<Victim> victims) {
    long[] starts = victims.stream().mapToLong(Victim::since).sorted().toArray();
    List<Victim> byEnd =
        victims.stream().sorted(Comparator.comparingLong(one -> one.end.id())).toList();
    Victim worst = null;
    for (int ended = 0, begun = 0, most = 0; ended < byEnd.size(); ended++) {
      while (begun < starts.length && starts[begun] < byEnd.get(ended).end.id()) {
        begun++;
      }
      if (begun - ended > most) {
        most = begun - ended;
        worst = byEnd.get(ended);
      }
    }
    return worst;
  }
}
