package coffer.journal;

import coffer.journal.Change.Action;
import coffer.posix.Timestamp;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Takes descriptions into the ledger, in any order and any number of times. An entry's attributes
 * are in its newest changes, and a directory's in a table by its id. The {@link Journal}'s monitor
 * guards it.
 */
final class LedgerAttributes {
  private static final int MOST_DERIVED = 10_000; // The next checkpoint has the rest.

  /** Told of each entry or directory that another device's record gives attributes. */
  Consumer<Key> listener = _ -> {};

  private final Ledger ledger;
  private final Tables tables;
  // The subjects whose attributes no one record has, since changes crossed.
  private final Set<Description> derived = new LinkedHashSet<>();
  // More of them, which no description takes out again: its author may have forgotten it.
  private final Set<Description> survivors = new LinkedHashSet<>();

  LedgerAttributes(Ledger ledger, Tables tables) {
    this.ledger = ledger;
    this.tables = tables;
  }

  Attributes ofDirectory(String id) {
    Description row = tables.directories.get(id);
    row = row != null ? row : tables.formerDirectories.get(id);
    return row != null ? row.attributes() : Attributes.NONE;
  }

  /**
   * What crossed changes come to depends on the order in which they were read. So each device says
   * what it has made of them, and the later setting wins on all.
   */
  List<Description> takeDerived() {
    derived.addAll(survivors);
    survivors.clear();
    List<Description> all = new ArrayList<>();
    for (Description subject : derived) {
      if (!subject.isOfDirectory()) {
        for (Head head : ledger.heads(subject.key())) {
          if (isVersion(head, subject)) {
            all.add(subject.with(head.change().attributes()));
          }
        }
      } else if (tables.directories.get(subject.key().directoryId()) instanceof Description row) {
        all.add(row);
      }
    }
    derived.clear();
    return all;
  }

  void takeAndDerive(Description told) {
    take(told, false);
    derive(told.subject());
  }

  boolean hasDerived() {
    return !derived.isEmpty() || !survivors.isEmpty();
  }

  /** Another device's change, and what it has come to here. */
  void compare(Change told, Change whole) {
    if (!told.attributes().isEmpty()
        && !told.attributes().equals(whole.attributes())
        && whole.version() instanceof Version version) {
      derive(Description.of(whole.key(), version, Attributes.NONE));
    }
  }

  /** Those of a change that is not applied, or no longer the newest. */
  void take(Change change) {
    if (adds(change) && change.version() instanceof Version version) {
      take(Description.of(change.key(), version, change.attributes()), false);
    }
  }

  /** False only if {@link #take(Change)} would do nothing. */
  boolean adds(Change change) {
    Attributes told = change.attributes();
    return !told.isEmpty()
        && !Iterables.any(
            ledger.heads(change.key()),
            head ->
                Objects.equals(head.version(), change.version())
                    && head.change().attributes().equals(told));
  }

  void take(Description told, boolean own) {
    Key key = told.key();
    if (told.isOfDirectory()) {
      String id = key.directoryId();
      Attributes had = ofDirectory(id);
      Attributes now = had.merge(told.attributes());
      if (!now.equals(had)) {
        file(id, now);
        tell(key, own || now.stamp() == had.stamp());
      }
      var _ = now.equals(told.attributes()) && derived.remove(told.subject());
      return;
    }
    List<Head> heads = ledger.heads(key);
    // The other side of a conflict has its own, but a touch that crossed an edit is not a side.
    boolean alone =
        Iterables.any(heads, head -> isVersion(head, told) && !head.isDispensable())
            || (!heads.isEmpty() && ledger.wasDiscarded(key, told.digest()));
    update(told, key, own, head -> !alone || isVersion(head, told));
    if (!Iterables.any(heads, head -> isFile(head, told) && !head.isDispensable())) {
      for (Key holder : ledger.holders(told.fileId())) {
        update(told, holder, own, head -> wasRenamed(head, told));
      }
    }
  }

  /** After a change has been applied. */
  void follow(Change change, List<Head> replaced, boolean own) {
    for (Head head : change.action() == Action.RENAME_FROM ? List.<Head>of() : replaced) {
      if (head.version() instanceof Version version
          && !version.directoryId().isEmpty()
          && ledger.entryOf(version.directoryId()) == null
          && tables.directories.get(version.directoryId()) instanceof Description row) {
        file(version.directoryId(), row.attributes());
      }
    }
    if (change.version() instanceof Version version
        && !version.directoryId().isEmpty()
        && tables.formerDirectories.get(version.directoryId()) instanceof Description back) {
      file(version.directoryId(), back.attributes());
      derive(back.subject());
    }
    if (!own) {
      deriveSurvivors(change, replaced);
    }
    tell(change.key(), own || change.attributes().isEmpty());
  }

  /**
   * A version can outlive its removal, in a change that the remover had not seen. The remover has
   * then forgotten what it had set on it.
   */
  private void deriveSurvivors(Change change, List<Head> replaced) {
    // What it has removed may already have given way here, to a touch of the same version.
    Iterable<Head> removed =
        replaced.isEmpty() && change.version() == null
            ? Iterables.filter(ledger.heads(change.key()), Head::isDispensable)
            : replaced;
    for (Head head : removed) {
      if (head.version() instanceof Version version
          && version.directoryId().isEmpty()
          && !version.equals(change.version())
          && survivors.size() < MOST_DERIVED
          && Iterables.any(ledger.heads(change.key()), left -> version.equals(left.version()))) {
        survivors.add(Description.of(change.key(), version, Attributes.NONE));
      }
    }
  }

  /** For a change of the first release's, which records no time for the directory around it. */
  void date(Change change) {
    if (change.attributes().isEmpty()
        && change.action() != Action.WRITE
        && change.action() != Action.TOUCH) {
      long millis = change.time();
      Timestamp time =
          new Timestamp(Math.floorDiv(millis, 1000), Math.floorMod(millis, 1000) * 1_000_000L);
      Attributes told =
          new Attributes(0, Attributes.NO_MODE, Attributes.NONE.extended(), 0, millis * 1000, time);
      take(Description.ofDirectory(change.key().directoryId(), told), false);
    }
  }

  /** Puts a directory's attributes in the table that it belongs in now. */
  private void file(String id, Attributes now) {
    boolean exists = id.isEmpty() || ledger.entryOf(id) != null;
    Description row = Description.ofDirectory(id, now);
    Description had = tables.directories.get(id);
    ledger.checkpointSize +=
        (exists ? CheckpointRule.sizeOf(now) : 0)
            - (had != null ? CheckpointRule.sizeOf(had.attributes()) : 0);
    if (exists || had != null) {
      tables.directories.put(id, exists ? row : null);
    }
    if (!exists || (had == null && tables.formerDirectories.get(id) != null)) {
      tables.formerDirectories.put(id, exists ? null : row);
    }
  }

  private void update(Description told, Key key, boolean own, Predicate<Head> concerns) {
    List<Head> before = ledger.heads(key);
    List<Head> heads = new ArrayList<>(before);
    for (int i = 0; i < heads.size(); i++) {
      Head head = heads.get(i);
      if (head.version() instanceof Version version
          && version.directoryId().isEmpty()
          && concerns.test(head)) {
        Attributes had = head.change().attributes();
        Description now = Description.of(key, version, had.merge(meantFor(head, told)));
        heads.set(i, head.with(head.change().with(now.attributes())));
        if (now.equals(told)) {
          derived.remove(now.subject());
        } else if (!now.attributes().equals(had) && !now.subject().equals(told.subject())) {
          derive(now.subject());
        }
      }
    }
    if (!heads.equals(before)) {
      ledger.put(key, heads);
      tell(key, own);
    }
  }

  private void derive(Description subject) {
    if (derived.size() < MOST_DERIVED) {
      derived.add(subject);
    }
  }

  private void tell(Key key, boolean quiet) {
    if (!quiet) {
      listener.accept(key);
    }
  }

  private static Attributes meantFor(Head head, Description told) {
    if (isVersion(head, told)) {
      return told.attributes();
    }
    Attributes rest = told.attributes().withoutTime();
    // The first release has renamed another file here, whose own attributes come first.
    boolean replaced =
        !isFile(head, told)
            && head.change().action() == Action.RENAME_TO
            && head.change().attributes().modified() == null;
    return replaced ? rest.restamped(rest.stamp() >> 20) : rest;
  }

  /** Rather than linked: on another device two names of one file are two files. */
  private static boolean wasRenamed(Head head, Description told) {
    return isFile(head, told)
        && (told.key().equals(head.change().other())
            || head.change().attributes().modified() == null);
  }

  private static boolean isFile(Head head, Description told) {
    return head.version() instanceof Version version && version.fileId() == told.fileId();
  }

  private static boolean isVersion(Head head, Description told) {
    return isFile(head, told) && Objects.requireNonNull(head.version()).digest() == told.digest();
  }
}
