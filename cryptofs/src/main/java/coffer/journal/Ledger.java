package coffer.journal;

import coffer.journal.Change.Action;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the records come to, entry by entry, and which versions this device has seen replaced. Its
 * lists never change, so they can be kept and compared. The {@link Journal}'s monitor guards it.
 */
final class Ledger {
  /** Beyond these, an old version is merely unknown rather than proved stale. */
  private static final int MAX_RETIRED = 100_000;

  private static final int MAX_EARLIER = 32;
  private static final int MAX_FORMER_ENTRIES = 20_000;

  private final Map<String, Map<String, List<Head>>> directories = new HashMap<>();
  private final Map<Long, Key> byFileId = new HashMap<>();
  // Several, if two devices have moved a directory to different places.
  private final SetMultimap<String, Key> byDirectoryId = LinkedHashMultimap.create();

  /** Each replaced run's mark, with the hash code of the entry that it was replaced in. */
  final LinkedHashMap<Long, Integer> retired = new LinkedHashMap<>();

  /** By its id, the last entry that has stopped leading to a directory. */
  final RecentTable<String, Key> formerEntries = new RecentTable<>(MAX_FORMER_ENTRIES);

  final FormerSizes formerSizes = new FormerSizes();

  /** The entries with several current versions. */
  final Set<Key> inConflict = new HashSet<>();

  // What has changed since it was last saved.
  final Set<Key> unsavedKeys = new HashSet<>();
  final List<Long> unsavedMarks = new ArrayList<>();

  /** What others have changed in the segment that is being read. */
  final List<Arrival.Effect> effects = new ArrayList<>();

  List<Head> heads(Key key) {
    Map<String, List<Head>> entries = directories.get(key.directoryId());
    return entries == null ? List.of() : entries.getOrDefault(key.name(), List.of());
  }

  Set<String> directoryIds() {
    return directories.keySet();
  }

  Map<String, List<Head>> entries(String directoryId) {
    return directories.getOrDefault(directoryId, Map.of());
  }

  /** The entry that has this file now. */
  @Nullable Key holder(long fileId) {
    return byFileId.get(fileId);
  }

  @Nullable Key entryOf(String directoryId) {
    return Iterables.getFirst(byDirectoryId.get(directoryId), null);
  }

  void put(Key key, List<Head> heads) {
    for (Head old : heads(key)) {
      if (old.version() instanceof Version version) {
        byFileId.remove(version.fileId(), key);
        byDirectoryId.remove(version.directoryId(), key);
      }
    }
    int living = 0;
    for (Head head : heads) {
      if (head.version() instanceof Version version) {
        living++;
        byFileId.put(version.fileId(), key);
        if (!version.directoryId().isEmpty()) {
          byDirectoryId.put(version.directoryId(), key);
        }
      }
    }
    var _ = living > 1 ? inConflict.add(key) : inConflict.remove(key);
    Map<String, List<Head>> entries = directories.get(key.directoryId());
    if (entries == null) {
      entries = new HashMap<>();
      directories.put(key.directoryId(), entries);
    }
    if (!heads.isEmpty()) {
      entries.put(key.name(), List.copyOf(heads));
    } else if (entries.remove(key.name()) == null || entries.isEmpty()) {
      directories.remove(key.directoryId(), Map.of());
    }
    unsavedKeys.add(key);
  }

  /** Gives one of an entry's newest changes a shifted time. */
  void shift(Key key, Dot dot, ShiftedTime shift) {
    List<Head> heads = new ArrayList<>(heads(key));
    heads.replaceAll(
        h ->
            h.change().dot().equals(dot)
                ? new Head(
                    h.change().with(shift),
                    h.confirmed(),
                    h.heard(),
                    h.earlier(),
                    h.veto(),
                    h.contested())
                : h);
    put(key, heads);
  }

  /** Changes must come in an order in which each follows its parents. */
  void apply(Change change, boolean own, long now) {
    Version version = change.version();
    List<Head> heads = new ArrayList<>(2);
    List<Head> replaced = new ArrayList<>(1);
    boolean vetoed = false;
    boolean baseFound = change.base() == 0;
    for (Head head : heads(change.key())) {
      Version had = head.version();
      if (had != null && change.base() != 0 && had.digest() == change.base()) {
        baseFound = true;
        replaced.add(head);
      } else if (had != null && change.parents().contains(head.change().dot())) {
        replaced.add(head);
      } else if (!vetoed
          && version != null
          && head.veto() != 0
          && head.veto() == version.digest()) {
        vetoed = true;
      } else {
        heads.add(head);
      }
    }
    if (!baseFound) {
      heads.add(new Head(change, false, now, List.of(), change.base(), false));
    }
    if (!vetoed) {
      succeed(heads, withShiftOf(replaced, change), replaced, own, now);
    }
    boolean crossed = replaced.size() < change.parents().size();
    if (crossed && change.action() == Action.RENAME_FROM) { // In case it is renamed back.
      heads.add(new Head(change, false, now, List.of(), 0, true));
    }
    if (crossed || (!own && heads.stream().anyMatch(Head::contested))) {
      heads.replaceAll(
          h -> new Head(h.change(), h.confirmed(), h.heard(), h.earlier(), h.veto(), true));
    }
    put(change.key(), heads);
  }

  /**
   * Takes in a checkpoint whose earlier segments are not all here.
   *
   * @param theirs whether its author knew of a change
   * @param ours whether this device did
   */
  void merge(List<Change> newest, Predicate<Dot> theirs, Predicate<Dot> ours, long now) {
    Map<Key, List<Change>> table = new HashMap<>();
    Set<Long> living = new HashSet<>();
    for (Change change : newest) {
      if (change.version() instanceof Version version) {
        table.computeIfAbsent(change.key(), _ -> new ArrayList<>()).add(change);
        living.add(version.fileId());
      }
    }
    directories.forEach(
        (id, entries) ->
            entries.keySet().forEach(n -> table.putIfAbsent(new Key(id, n), List.of())));
    table.forEach(
        (key, changes) -> {
          List<Head> heads = new ArrayList<>();
          List<Head> replaced = new ArrayList<>();
          for (Head head : heads(key)) {
            Dot dot = head.change().dot();
            boolean gone =
                head.version() != null
                    && theirs.test(dot)
                    && changes.stream().noneMatch(change -> change.dot().equals(dot));
            (gone ? replaced : heads).add(head);
          }
          List<Change> fresh = changes.stream().filter(c -> !ours.test(c.dot())).toList();
          for (Change change : fresh) {
            succeed(heads, change, fresh.size() == 1 ? replaced : List.of(), false, now);
          }
          if (fresh.isEmpty() && !replaced.isEmpty()) {
            Change last = replaced.getFirst().change();
            boolean moved = last.version() instanceof Version v && living.contains(v.fileId());
            Action action = moved ? Action.RENAME_FROM : Action.DELETE;
            Change gone =
                new Change(last.dot(), last.time(), action, key, List.of(), 0, null, null);
            succeed(heads, gone, replaced, false, now);
          }
          if (!fresh.isEmpty() || !replaced.isEmpty()) {
            put(key, heads);
          }
        });
  }

  /** The entry has been seen with this version, or with none, so what that replaces is stale. */
  void confirm(Key key, @Nullable Version seen) {
    List<Head> heads = new ArrayList<>();
    boolean changed = false;
    for (Head head : heads(key)) {
      Version version = head.version();
      if (version == null && head.veto() == 0) {
        // If none of them was ever here, one may still be on its way.
        retire(key, head.confirmed() ? head.earlier() : List.of(), null);
        changed = true;
      } else if (version != null && version.equals(seen) && !head.confirmed()) {
        retire(key, head.earlier(), version);
        heads.add(new Head(head.change(), true, head.heard(), List.of(), 0, head.contested()));
        changed = true;
      } else {
        heads.add(head);
      }
    }
    if (changed) {
      put(key, heads);
    }
  }

  Verdict judge(Key key, Version found) {
    List<Version> known = new ArrayList<>();
    boolean held = false;
    boolean sameFile = false;
    for (Head head : heads(key)) {
      if (head.version() instanceof Version version) {
        if (version.equals(found)) {
          return Verdict.CURRENT;
        }
        known.add(version);
        held |= head.confirmed();
        sameFile |= head.confirmed() && version.fileId() == found.fileId();
      }
      known.addAll(head.earlier());
    }
    if (known.contains(found)) {
      return Verdict.PENDING;
    }
    Set<Long> marks = new HashSet<>();
    for (Version version : known) {
      for (int run = 0; version.fileId() == found.fileId() && run < version.runs(); run++) {
        marks.add(version.mark(run));
      }
    }
    boolean stale = false;
    for (int run = 0; run < found.runs(); run++) {
      Integer where = retired.get(found.mark(run));
      if (isInAny(known, found, run)) {
        continue;
      }
      if (where != null && (sameFile || where == key.hashCode())) {
        stale = true;
      } else if (!marks.contains(found.mark(run))) {
        Key holder = holder(found.fileId());
        boolean foreign = where != null || (holder != null && !holder.equals(key));
        return held && !sameFile && foreign ? Verdict.MISPLACED : Verdict.UNCONFIRMED;
      }
    }
    return stale ? Verdict.STALE : Verdict.MIXED;
  }

  void retire(long mark, int where) {
    retired.put(mark, where);
    if (retired.size() > MAX_RETIRED) {
      retired.pollFirstEntry();
    }
  }

  private void succeed(
      List<Head> heads, Change change, List<Head> replaced, boolean own, long now) {
    List<Version> earlier = new ArrayList<>();
    boolean wasHere = false;
    for (Head head : replaced) {
      remember(head, change);
      earlier.addAll(head.earlier());
      // What is renamed lives on, and may be renamed back before any record says so.
      if (head.version() instanceof Version version && change.action() != Action.RENAME_FROM) {
        earlier.add(version);
      }
      wasHere |= head.confirmed() || !head.earlier().isEmpty();
    }
    if (earlier.size() > MAX_EARLIER) { // The first is the likeliest to be here.
      earlier.subList(1, 1 + earlier.size() - MAX_EARLIER).clear();
    }
    Version version = change.version();
    if (own) {
      retire(change.key(), earlier, version);
      earlier.clear();
    } else {
      Head before = Iterables.getFirst(replaced, Iterables.getLast(heads, null));
      effects.add(new Arrival.Effect(change, before == null ? null : before.version()));
    }
    if (version != null || !earlier.isEmpty()) {
      heads.add(
          new Head(change, version == null ? wasHere : own, now, List.copyOf(earlier), 0, false));
    }
  }

  /** A change of mode or owner leaves the stored time as it is. */
  private static Change withShiftOf(List<Head> replaced, Change change) {
    return change.action() == Action.TOUCH
            && change.shift() == null
            && replaced.size() == 1
            && Objects.equals(replaced.getFirst().version(), change.version())
            && replaced.getFirst().change().shift() instanceof ShiftedTime shift
        ? change.with(shift)
        : change;
  }

  /** Keeps what is still needed of a version once it has left its entry. */
  private void remember(Head head, Change successor) {
    Change change = head.change();
    if (head.version() instanceof Version version) {
      long shifted = change.shift() instanceof ShiftedTime shift ? shift.stored() : 0;
      formerSizes.note(change.key(), version, Math.max(change.time() / 1000, shifted));
      // A folder that was renamed before it ever got here is on its way, and was not deleted.
      if (!version.directoryId().isEmpty()
          && (head.confirmed() || successor.action() != Action.RENAME_FROM)) {
        formerEntries.put(version.directoryId(), change.key());
      }
    }
  }

  private void retire(Key key, List<Version> earlier, @Nullable Version successor) {
    for (Version version : earlier) {
      for (int run = 0; run < version.runs(); run++) {
        if (successor == null || !successor.contains(version, run)) {
          retire(version.mark(run), key.hashCode());
          unsavedMarks.add(version.mark(run));
        }
      }
    }
  }

  private static boolean isInAny(List<Version> known, Version found, int run) {
    for (Version version : known) {
      if (version.contains(found, run)) {
        return true;
      }
    }
    return false;
  }
}
