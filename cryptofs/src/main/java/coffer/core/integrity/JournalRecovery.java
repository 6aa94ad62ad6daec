package coffer.core.integrity;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import coffer.core.crash.Crash;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.core.store.StoredNames;
import coffer.core.store.VersionClaim;
import coffer.core.view.View;
import coffer.fs.Alert;
import coffer.fs.Kind;
import coffer.journal.Attributes;
import coffer.journal.Change.Action;
import coffer.journal.Dot;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Records what a crash kept from being recorded, as far as that is {@link OwnWork}. */
public final class JournalRecovery {
  /**
   * What was found under a name, with the attributes that it is to have.
   *
   * @param known the stamp of the record that those come from, or zero
   */
  private record Found(
      Difference difference, Entry entry, Version version, Attributes attributes, long known) {}

  private final View view;
  private final Storage storage;
  private final RecordedAttributes attributes;
  // Nothing is recorded until all is known, since a renamed file's attributes are under its old
  // name.
  private final List<Found> found = new ArrayList<>();
  private final List<Difference> missing = new ArrayList<>();
  private final Journal journal;
  private final Comparison comparison;
  private final Crash crash;
  private final ClaimedVersions claimed;
  private final OwnWork own;
  private final StoredTimes times;
  private final Set<String> withConflicts;

  public JournalRecovery(Storage storage, View view, JournalObserver observer, Crash crash) {
    this.storage = storage;
    this.attributes = observer.attributes;
    this.view = view;
    this.journal = observer.journal;
    this.comparison = observer.comparison;
    this.crash = crash;
    this.times = observer.times;
    withConflicts = journal.inConflict().stream().map(Key::directoryId).collect(toSet());
    claimed = new ClaimedVersions(journal, crash.claims);
    own = new OwnWork(storage, view, journal, comparison, crash, claimed);
  }

  public void reconcile() throws IOException {
    List<String> unreached = comparison.walkAll(this::reconcile);
    // A new hard link has no record, and has what its file's other names have.
    Map<Version, Found> best = new HashMap<>();
    found.forEach(one -> best.merge(one.version, one, (a, b) -> b.known > a.known ? b : a));
    for (Found one : found) {
      record(one, Objects.requireNonNull(best.get(one.version)).attributes);
    }
    for (Difference gone : missing) {
      remove(gone.key(), gone.unmatched());
      attributes.changedIn(gone.directory());
    }
    for (String id : claimed.early.keySet()) {
      removeEarly(view.directories.withId(id));
    }
    for (String id : unreached) {
      Place folder = view.directories.withId(id).place();
      if (folder.statIfExists() == null && crash.wasTouched(folder.parent())) {
        journal.entries(id).forEach((name, heads) -> remove(new Key(id, name), heads));
      }
    }
  }

  private void reconcile(Directory directory) throws IOException {
    boolean all = crash.wasTouched(directory.place());
    Set<String> names = new HashSet<>();
    try {
      reviewShifts(directory);
      settleCopies(directory, all);
      // Removing an entry starts inside its own folder, and a crash may have left that behind.
      for (String name : all ? Set.<String>of() : journal.entries(directory.id()).keySet()) {
        if (isSuspect(directory.place().resolve(view.names.storedFor(name)))) {
          names.add(name);
        }
      }
      if (all || !names.isEmpty()) {
        for (Difference difference : comparison.examine(directory, n -> all || names.contains(n))) {
          settle(difference);
        }
      }
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
    }
  }

  /** A crash can come between recording a shifted time and setting it. */
  private void reviewShifts(Directory directory) throws IOException {
    Map<String, List<Head>> recorded = journal.entries(directory.id());
    if (recorded.values().stream()
        .flatMap(List::stream)
        .anyMatch(head -> head.change().shift() != null)) {
      for (Entry entry : comparison.entriesIn(directory)) {
        if (comparison.keyOf(entry) instanceof Key key) {
          for (Head head : recorded.getOrDefault(key.name(), List.of())) {
            if (head.change().shift() != null && crash.wasTouched(entry.payload().stat())) {
              times.changed(entry, key, head.version());
            }
          }
        }
      }
    }
  }

  /** An examination passes conflict copies over. Only the log tells ours from one that has come. */
  private void settleCopies(Directory directory, boolean touched) throws IOException {
    if (!touched && !withConflicts.contains(directory.id())) {
      return;
    }
    for (Entry entry : comparison.entriesIn(directory)) {
      if (entry.isMarked()
          && entry.payload().statIfExists() instanceof Stat stat
          && crash.wasChanging(stat)
          && comparison.keyOf(entry) instanceof Key key
          && comparison.scan(entry) instanceof Version version
          && comparison.judge(entry, key, version) != null
          && own.includes(entry, key, version)) {
        List<Head> replaced =
            comparison.absentAt(directory, key).stream().filter(claimed::wasChanged).toList();
        Difference difference =
            new Difference(Alert.Kind.UNCONFIRMED, directory, key, entry, version, replaced, 0);
        found.add(describe(entry, difference, version));
      }
    }
  }

  private void settle(Difference difference) throws IOException {
    Key key = difference.key();
    if (difference.kind() == Alert.Kind.MISSING) {
      missing.add(difference);
      return;
    }
    // Sync can also overwrite one version of a conflict, and signing for that would lose it.
    List<Head> taken = difference.unmatched().stream().filter(claimed::wasTaken).toList();
    if (!taken.isEmpty()
        && !difference.blocksReading()
        && difference.kind() != Alert.Kind.DAMAGED) {
      missing.add(
          new Difference(Alert.Kind.MISSING, difference.directory(), key, null, null, taken, 0));
    }
    if (difference.entry() instanceof Entry entry
        && !entry.isMarked()
        && difference.found() instanceof Version version
        && own.includes(entry, key, version)) {
      found.add(describe(entry, difference, version));
    }
  }

  private void record(Found one, Attributes told) throws IOException {
    Key key = one.difference.key();
    String leadsTo = one.version.directoryId();
    List<Head> held = one.difference.unmatched().stream().filter(claimed::wasHere).toList();
    journal.supersede(
        Action.SETTLE, key, held, one.version, leadsTo.isEmpty() ? told : Attributes.NONE);
    times.changed(one.entry, key, one.version);
    if (!leadsTo.isEmpty() && !told.isEmpty()) {
      journal.describe(leadsTo, told);
    }
    if (held.isEmpty()) {
      attributes.changedIn(one.entry.directory());
    }
  }

  /**
   * What is new has only its stored file's. Any other file keeps those that it is recorded with.
   */
  private Found describe(Entry entry, Difference difference, Version version) throws IOException {
    boolean leads = !version.directoryId().isEmpty();
    Place place = leads ? view.directories.withId(version.directoryId()).place() : entry.payload();
    List<Head> replaced = difference.unmatched().stream().sorted(likeliestFor(version)).toList();
    Head same = recordOfFile(version, replaced);
    if (!(place.statIfExists() instanceof Stat stored)
        || (leads && journal.entryOf(version.directoryId()) != null)) {
      return new Found(difference, entry, version, Attributes.NONE, 0);
    }
    if (!leads
        && idsOf(version).stream().anyMatch(claimed::cameEarly)
        && (same == null || replaced.isEmpty() || replaced.contains(same))) {
      // Under their old stamp, so that those of the record that may yet come win.
      Attributes kept = same == null ? Attributes.NONE : same.change().attributes().withoutTime();
      return new Found(difference, entry, version, kept, kept.stamp());
    }
    Head before = same != null ? same : Iterables.getFirst(replaced, null);
    Attributes had = before == null || leads ? Attributes.NONE : before.change().attributes();
    int mode = had.mode();
    if (same == null
        && storage.backingStore.keepsModes
        && (before == null || crash.wasBorn(place))) {
      mode = stored.permissions();
    } else if (before == null) {
      mode = leads ? RecordedAttributes.PRIVATE_DIRECTORY : RecordedAttributes.PRIVATE_FILE;
    }
    Attributes now =
        mode == Attributes.NO_MODE && had.stamp() == 0 ? had : had.with(mode, had.extended());
    now = same != null && version.equals(same.version()) ? now : now.with(stored.modified());
    return new Found(difference, entry, version, now, had.stamp());
  }

  /**
   * Also under an id that it had before it was emptied or sealed anew. The sides of a conflict can
   * share an id, so those that it may have replaced go first.
   */
  private @Nullable Head recordOfFile(Version version, List<Head> replaced) {
    boolean sure = true;
    for (long id : idsOf(version)) {
      List<Head> heads = new ArrayList<>(replaced);
      if (sure) {
        journal.holders(id).stream()
            .flatMap(holder -> journal.heads(holder).stream())
            .sorted(likeliestFor(version))
            .forEach(heads::add);
      }
      sure &= crash.isSureOfFormerId(id);
      for (Head head : heads) {
        if (head.version() instanceof Version had && had.fileId() == id) {
          return head;
        }
      }
    }
    return null;
  }

  /** Its file's, and then those that it had before. */
  private Set<Long> idsOf(Version version) {
    Set<Long> ids = new LinkedHashSet<>();
    for (Long id = version.fileId(); id != null && ids.add(id); ) {
      id = crash.formerIdOf(id);
    }
    return ids;
  }

  /** The other side of a conflict may have been deleted here, or may have yet to arrive. */
  private Comparator<Head> likeliestFor(Version version) {
    return comparing((Head head) -> !version.equals(head.version()))
        .thenComparing(head -> !claimed.wasEdited(head))
        .thenComparing(head -> !claimed.wasTaken(head))
        .thenComparing(head -> !head.confirmed());
  }

  private void remove(Key key, List<Head> heads) {
    Set<Dot> left = journal.heads(key).stream().map(head -> head.change().dot()).collect(toSet());
    List<Head> held =
        Comparison.living(heads).stream()
            .filter(head -> claimed.wasHere(head) && left.contains(head.change().dot()))
            .toList();
    if (!held.isEmpty()) {
      journal.supersede(Action.SETTLE, key, held, null);
    }
  }

  /** A record that is on its way would have this device wait for such a version for ever. */
  private void removeEarly(Directory directory) throws IOException {
    try {
      Map<String, List<Entry>> stored =
          comparison.byName(directory, comparison.entriesIn(directory));
      for (VersionClaim claim : claimed.early.get(directory.id())) {
        Key key = new Key(directory.id(), claim.name());
        boolean gone = !ClaimedVersions.isRecorded(journal.heads(key), claim.digest());
        for (Entry entry : stored.getOrDefault(key.name(), List.of())) {
          gone &= comparison.scan(entry) instanceof Version now && now.digest() != claim.digest();
        }
        if (gone) {
          journal.removeUnrecorded(key, claim.digest());
        }
      }
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES);
    }
  }

  private boolean isSuspect(Place place) throws IOException {
    Stat stat = place.statIfExists();
    if (stat == null) {
      return false;
    }
    return crash.wasTouched(stat)
        || crash.wasChanging(stat)
        || (stat.isDirectory() && isSuspect(place.resolve(StoredNames.payloadName(Kind.FILE))));
  }
}
