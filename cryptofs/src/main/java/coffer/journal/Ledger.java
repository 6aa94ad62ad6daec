package coffer.journal;

import coffer.journal.Change.Action;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.LinkedHashSet;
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
  private static final int MAX_EARLIER = 32;

  final FormerSizes formerSizes;
  final LedgerAttributes attributes;

  /** What others have changed in the segment that is being read. */
  final List<Arrival.Effect> effects = new ArrayList<>();

  /** Roughly, of all current versions. */
  long checkpointSize;

  private final Tables tables;
  private final Inheritance inheritance = new Inheritance(this);

  Ledger(Tables tables) {
    this.tables = tables;
    formerSizes = new FormerSizes(tables.formerSizes);
    attributes = new LedgerAttributes(this, tables);
  }

  List<Head> heads(Key key) {
    return Objects.requireNonNullElse(tables.entries.get(key), List.of());
  }

  /** It takes a look at every entry. */
  List<String> directoryIds() {
    List<String> ids = new ArrayList<>();
    for (var entry : tables.entries.all()) {
      String id = entry.getKey().directoryId();
      if (ids.isEmpty() || !ids.getLast().equals(id)) {
        ids.add(id);
      }
    }
    return ids;
  }

  Iterable<Table<Key, List<Head>>.Slot> entries(String directoryId) {
    return tables.entries.startingWith(out -> out.text(directoryId));
  }

  boolean isEmpty(String directoryId) {
    return Iterables.all(entries(directoryId), entry -> versions(entry.getValue()).isEmpty());
  }

  /** Whether a directory holds entries, and nothing leads to it. */
  boolean isStranded(String directoryId) {
    return !directoryId.isEmpty() && entryOf(directoryId) == null && !isEmpty(directoryId);
  }

  List<String> stranded() {
    List<String> ids = new ArrayList<>();
    for (var stray : tables.strays.all()) {
      if (isStranded(stray.getKey())) {
        ids.add(stray.getKey());
      } else {
        tables.strays.put(stray.getKey(), null);
      }
    }
    return ids;
  }

  List<Key> inConflict() {
    return Lists.newArrayList(Iterables.transform(tables.conflicts.all(), row -> row.getKey()));
  }

  /** An entry that has this file now. */
  @Nullable Key holder(long fileId) {
    var holders = tables.holders.startingWith(out -> out.u64(fileId)).iterator();
    return holders.hasNext() ? holders.next().getKey().key() : null;
  }

  List<Key> holders(long fileId) {
    return Lists.newArrayList(
        Iterables.transform(
            tables.holders.startingWith(out -> out.u64(fileId)), row -> row.getKey().key()));
  }

  @Nullable Key entryOf(String directoryId) {
    return Iterables.getFirst(links(directoryId), null);
  }

  @Nullable Key formerEntryOf(String directoryId) {
    return tables.formerEntries.get(directoryId);
  }

  /** Keeps the other tables in step. */
  void put(Key key, List<Head> heads) {
    List<Head> former = heads(key);
    checkpointSize += sizeOfAttributes(heads) - sizeOfAttributes(former);
    List<Version> before = versions(former);
    List<Version> after = versions(heads);
    tables.entries.put(key, heads.isEmpty() ? null : List.copyOf(heads));
    before.forEach(version -> reindex(key, version, after, false));
    after.forEach(version -> reindex(key, version, before, true));
    if ((before.size() > 1) != (after.size() > 1)) {
      tables.conflicts.put(key, after.size() > 1 ? true : null);
    }
    String parent = key.directoryId();
    if (before.size() < after.size() && !parent.isEmpty() && entryOf(parent) == null) {
      tables.strays.put(parent, true);
    }
  }

  /** Gives one of an entry's newest changes a shifted time. */
  void shift(Key key, Dot dot, ShiftedTime shift) {
    List<Head> heads = new ArrayList<>(heads(key));
    heads.replaceAll(h -> h.change().dot().equals(dot) ? h.with(h.change().with(shift)) : h);
    put(key, heads);
  }

  /**
   * Changes must come in an order in which each follows its parents. Returns it with all of its
   * attributes.
   */
  Change apply(Change change, boolean own, long now) {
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
    boolean crossed = replaced.size() < change.parents().size();
    List<Head> before = crossed || !baseFound ? withCrossed(replaced, heads, baseFound) : replaced;
    Change whole = inheritance.complete(change, before, own, change.action() == Action.ACCEPT);
    if (!baseFound) {
      heads.add(new Head(change, false, now, List.of(), change.base(), false));
    }
    if (!vetoed) {
      succeed(heads, withShiftOf(replaced, whole), replaced, own, now);
    }
    if (crossed && change.action() == Action.RENAME_FROM) { // In case it is renamed back.
      heads.add(new Head(change, false, now, List.of(), 0, true));
    }
    if (crossed || (!own && heads.stream().anyMatch(Head::contested))) {
      heads.replaceAll(
          h -> new Head(h.change(), h.confirmed(), h.heard(), h.earlier(), h.veto(), true));
    }
    put(change.key(), heads);
    attributes.follow(whole, replaced, own);
    if (!own) {
      attributes.compare(change, whole);
    }
    if (vetoed) {
      attributes.take(whole);
    }
    if (!own) {
      attributes.date(change);
    }
    return whole;
  }

  /** Adds what has only other attributes, or with no base what the unrecorded version replaces. */
  private static List<Head> withCrossed(List<Head> replaced, List<Head> others, boolean baseFound) {
    List<Head> all = new ArrayList<>(replaced);
    for (Head head : others) {
      if (head.version() != null && (!baseFound || head.change().action() == Action.TOUCH)) {
        all.add(head);
      }
    }
    return all;
  }

  private static long sizeOfAttributes(List<Head> heads) {
    long size = 0;
    for (Head head : heads) {
      size += head.version() == null ? 0 : CheckpointRule.sizeOf(head.change().attributes());
    }
    return size;
  }

  /**
   * Takes in a checkpoint whose earlier segments are not all here.
   *
   * @param theirs whether its author knew of a change
   * @param ours whether this device did
   * @param own whether this device made it
   * @param pause run between entries
   */
  void merge(
      Checkpoint checkpoint,
      Predicate<Dot> theirs,
      Predicate<Dot> ours,
      Predicate<Dot> own,
      Runnable pause) {
    long now = System.currentTimeMillis();
    boolean hadAny = checkpointSize > 0;
    for (String id : checkpoint.directoryIds) {
      for (var listed : checkpoint.in(id).entrySet()) {
        List<Change> fresh = listed.getValue().stream().filter(c -> !ours.test(c.dot())).toList();
        if (!fresh.isEmpty()) {
          List<Head> heads = new ArrayList<>(heads(listed.getKey()));
          List<Head> replaced = takeUnlisted(heads, listed.getValue(), theirs);
          for (Change change : fresh) {
            boolean isOwn = own.test(change.dot());
            Change whole = inheritance.complete(change, replaced, isOwn, hadAny);
            succeed(heads, whole, fresh.size() == 1 ? replaced : List.of(), isOwn, now);
          }
          put(listed.getKey(), heads);
          fresh.forEach(change -> attributes.follow(change, List.of(), false));
          if (hadAny) {
            fresh.forEach(attributes::date);
          }
        }
        listed.getValue().stream()
            .filter(change -> !fresh.contains(change))
            .forEach(attributes::take);
        pause.run();
      }
    }
    // Only now does it show which files have gone on under other names.
    for (String id : directoryIds()) {
      Map<Key, List<Change>> listed = checkpoint.in(id);
      for (var entry : entries(id)) {
        Key key = entry.getKey();
        List<Head> heads = new ArrayList<>(entry.getValue());
        List<Head> replaced = takeUnlisted(heads, listed.getOrDefault(key, List.of()), theirs);
        if (!replaced.isEmpty()) {
          Change last = replaced.getFirst().change();
          boolean moved = last.version() instanceof Version v && isAlsoElsewhere(v, key);
          Action action = moved ? Action.RENAME_FROM : Action.DELETE;
          Change gone = new Change(last.dot(), last.time(), action, key, List.of(), 0, null, null);
          succeed(heads, gone, replaced, false, now);
          put(key, heads);
          attributes.follow(gone, replaced, false);
          pause.run();
        }
      }
    }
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

  /** The hash code of the entry in which a run was replaced, if this device remembers that. */
  @Nullable Integer retiredIn(long mark) {
    return tables.retired.get(mark);
  }

  void retire(long mark, int where) {
    tables.retired.put(mark, where);
  }

  /**
   * {@code others} are what the entry had before it gained this version, or has after losing it.
   */
  private void reindex(Key key, Version version, List<Version> others, boolean gained) {
    checkpointSize += (gained ? 1 : -1) * CheckpointRule.sizeOf(version);
    boolean sameFile = false;
    String id = version.directoryId();
    boolean sameLink = id.isEmpty();
    for (Version other : others) {
      sameFile |= other.fileId() == version.fileId();
      sameLink |= other.directoryId().equals(id);
    }
    if (!sameFile) {
      tables.holders.put(new Tables.Holder(version.fileId(), key), gained ? true : null);
    }
    if (!sameLink) {
      Set<Key> links = new LinkedHashSet<>(links(id));
      var _ = gained ? links.add(key) : links.remove(key);
      tables.links.put(id, links.isEmpty() ? null : List.copyOf(links));
      boolean stray = isStranded(id);
      if (stray != (tables.strays.get(id) != null)) {
        tables.strays.put(id, stray ? true : null);
      }
    }
  }

  private List<Key> links(String directoryId) {
    return Objects.requireNonNullElse(tables.links.get(directoryId), List.of());
  }

  private boolean isAlsoElsewhere(Version version, Key key) {
    return Iterables.any(holders(version.fileId()), holder -> !holder.equals(key));
  }

  /** Removes those that a checkpoint's author knew of and does not list, and returns them. */
  private static List<Head> takeUnlisted(
      List<Head> heads, List<Change> listed, Predicate<Dot> theirs) {
    List<Head> gone = new ArrayList<>(heads);
    gone.removeIf(
        head ->
            head.version() == null
                || listed.stream().anyMatch(change -> change.dot().equals(head.change().dot()))
                || !theirs.test(head.change().dot()));
    heads.removeAll(gone);
    return gone;
  }

  static List<Version> versions(List<Head> heads) {
    List<Version> versions = new ArrayList<>(heads.size());
    for (Head head : heads) {
      if (head.version() instanceof Version version) {
        versions.add(version);
      }
    }
    return versions;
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
    noteDiscarded(change, replaced, heads);
    if (own) {
      retire(change.key(), earlier, version);
      earlier.clear();
    } else {
      Head before = Iterables.getFirst(replaced, Iterables.getLast(heads, null));
      effects.add(new Arrival.Effect(change, before == null ? null : before.version()));
    }
    if (!own && change.action() == Action.RENAME_FROM && !versions(heads).isEmpty()) {
      // Until sync moves it, it is no stranger in the place of the conflict's other side.
      heads.add(new Head(change, false, now, versions(replaced), 0, false));
    }
    if (version != null || !earlier.isEmpty()) {
      heads.add(
          new Head(change, version == null ? wasHere : own, now, List.copyOf(earlier), 0, false));
    }
  }

  /**
   * One side of a conflict has a name of its own. Once it is deleted, another device may still
   * rename it over the other side, as it may any file: so that is no proof of a rollback.
   */
  private void noteDiscarded(Change change, List<Head> replaced, List<Head> others) {
    if (change.action() == Action.DELETE && !versions(others).isEmpty()) {
      versions(replaced).forEach(side -> retire(side.digest(), change.key().hashCode()));
    } else if (change.version() instanceof Version back
        && change.action() != Action.WRITE
        && !(replaced.isEmpty() && others.isEmpty())
        && wasDiscarded(change.key(), back)) {
      tables.retired.put(back.digest(), null);
    }
  }

  boolean wasDiscarded(Key key, Version version) {
    return wasDiscarded(key, version.digest());
  }

  boolean wasDiscarded(Key key, long digest) {
    return Objects.equals(tables.retired.get(digest), key.hashCode());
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
        tables.formerEntries.put(version.directoryId(), change.key());
      }
    }
  }

  private void retire(Key key, List<Version> earlier, @Nullable Version successor) {
    for (Version version : earlier) {
      for (int run = 0; run < version.runs(); run++) {
        if (successor == null || !successor.contains(version, run)) {
          retire(version.mark(run), key.hashCode());
        }
      }
    }
  }
}
