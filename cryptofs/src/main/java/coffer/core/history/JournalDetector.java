package coffer.core.history;

import coffer.core.history.Event.Arrived;
import coffer.core.history.Event.Deed;
import coffer.core.integrity.JournalObserver;
import coffer.core.nodes.Inode;
import coffer.core.nodes.VersionKeeper.Scope;
import coffer.core.store.Entry;
import coffer.core.view.Listed;
import coffer.core.view.Spot;
import coffer.core.view.View;
import coffer.fs.Kind;
import coffer.journal.Arrival;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Stat;
import coffer.sgx.Member;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * In a sealed vault the journal says what others have changed. When a record or its data arrived is
 * noted by this device's clock, so the time that its author gave it counts for nothing.
 */
final class JournalDetector implements ChangeDetector {
  private final Recorder recorder;
  private final Notes notes;
  private final View view;
  private final JournalObserver observer;
  private final Journal journal;
  private final String self;

  JournalDetector(Recorder recorder, View view, JournalObserver observer, String self) {
    this.recorder = recorder;
    this.notes = recorder.notes;
    this.view = view;
    this.observer = observer;
    this.journal = observer.journal;
    this.self = self;
  }

  @Override
  public void start() {
    journal.onArrival(this::arrived);
  }

  private void arrived(Arrival arrival) {
    for (Arrival.Effect effect :
        recorder.hasSpares() ? arrival.effects() : List.<Arrival.Effect>of()) {
      recorder.spares.arrived(effect.change().key());
    }
    recorder.upkeep.lookSoon();
    notes.take(
        () -> {
          Stat stat = recorder.backingStore.isRemote() ? null : arrival.segment().statIfExists();
          long since = stat == null ? notes.now() : notes.arrival(stat);
          for (Arrival.Effect effect : arrival.effects()) {
            Change change = effect.change();
            if (change.action() != Action.TOUCH) {
              Spot spot = spot(change.key());
              String folder = effect.before() instanceof Version was ? was.directoryId() : "";
              notes.add(new Arrived(notes.now(), spot, since, deed(effect), who(change), folder));
            }
          }
          notes.log.flush(); // Before the ledger is saved, after which it never arrives again.
        });
  }

  /** New attributes hide nothing of a file that was just written here, as each of a copy is. */
  @Override
  public Scope around(Inode node) {
    if (!journal.isAlone()
        && node.kind() != Kind.DIRECTORY
        && !node.isRemoved()
        && node.entry() instanceof Entry entry
        && observer.comparison.keyOf(entry) instanceof Key key
        && !journal.isPending(key)) {
      touching(entry);
    }
    return () -> {};
  }

  @Override
  public void touching(Entry entry) {
    replacing(entry, true);
  }

  /** Data can come before its record, or long after it. */
  @Override
  public void replacing(Entry entry, boolean whole) {
    if (!journal.isAlone() && !(whole && recorder.backingStore.isRemote())) {
      notes.take(
          () -> {
            if (examine(recorder.shownAs(entry), entry, 0) instanceof Arrived found) {
              notes.add(found);
            }
          });
    }
  }

  @Override
  public Since since(long time) throws IOException {
    observer.policy.poll(true);
    recorder.index.catchUp();
    LogIndex index = recorder.index.notes;
    boolean copied = recorder.backingStore.wasCopiedAfter(time);
    Predicate<Arrived> counts =
        arrived -> arrived.since() > time && !(copied && arrived.deed() == Deed.DELIVERED);
    return new Since() {
      @Override
      public List<Arrived> noted(Spot spot) throws IOException {
        return counting(index.about(spot));
      }

      @Override
      public List<Arrived> notedIn(String directory) throws IOException {
        return counting(index.in(directory));
      }

      @Override
      public @Nullable Arrived changed(Spot spot, Entry entry) throws IOException {
        Arrived found = examine(spot, entry, time);
        return found != null && counts.test(found) ? found : null;
      }

      @Override
      public List<Arrived> missing(String directory, List<Listed> shown) throws IOException {
        return absent(directory);
      }

      @Override
      public boolean isUnsure() throws IOException {
        return index.hasGapAfter(time);
      }

      private List<Arrived> counting(List<Logged> all) {
        List<Arrived> noted = new ArrayList<>();
        for (Logged note : all) {
          if (note.event() instanceof Arrived arrived && counts.test(arrived)) {
            noted.add(arrived);
          }
        }
        return noted;
      }
    };
  }

  /** How the entry came to be as it is after a time, unless that was this device's doing. */
  private @Nullable Arrived examine(Spot spot, Entry entry, long time) throws IOException {
    Stat stat = entry.payload().statIfExists();
    Key key = observer.comparison.keyOf(entry);
    if (stat == null || key == null || observer.comparison.isBeingWritten(entry)) {
      return null;
    }
    long since = notes.arrival(entry, stat);
    if (since <= time) {
      return null;
    }
    Version found = observer.comparison.scanDespiteMode(entry);
    if (found != null && journal.judge(key, found) == Verdict.UNCONFIRMED) {
      observer.policy.poll(true);
    }
    Verdict verdict = found == null ? Verdict.STALE : journal.judge(key, found);
    if (verdict != Verdict.CURRENT && verdict != Verdict.PENDING) {
      return new Arrived(notes.now(), spot, since, Deed.CHANGED, "", "");
    }
    if (observer.comparison.isCopy(entry)) {
      return new Arrived(notes.now(), spot, since, Deed.DELIVERED, "", "");
    }
    for (Head head : journal.heads(key)) {
      Change change = head.change();
      if (Objects.equals(found, head.version())
          && change.action() != Action.TOUCH
          && !journal.author(change.dot()).map(Member::id).orElse(self).equals(self)) {
        return new Arrived(notes.now(), spot, since, Deed.DELIVERED, who(change), "");
      }
    }
    return null;
  }

  private List<Arrived> absent(String directory) throws IOException {
    Set<Key> there = new HashSet<>();
    for (Entry entry : observer.comparison.entriesIn(view.directories.withId(directory))) {
      there.add(observer.comparison.keyOf(entry));
    }
    List<Arrived> gone = new ArrayList<>();
    journal
        .entries(directory)
        .forEach(
            (name, heads) -> {
              Key key = new Key(directory, name);
              for (Head head : there.contains(key) ? List.<Head>of() : heads) {
                if (head.version() instanceof Version version && !head.isDispensable()) {
                  long now = notes.now();
                  gone.add(
                      new Arrived(now, spot(key), now, Deed.MISSING, "", version.directoryId()));
                }
              }
            });
    return gone;
  }

  private Spot spot(Key key) {
    return new Spot(key.directoryId(), observer.reporter.plainName(key));
  }

  private String who(Change change) {
    // A checkpoint tells only that an entry is gone, under the dot of whoever wrote it last.
    boolean inferred = change.version() == null && change.parents().isEmpty() && change.base() == 0;
    return journal
        .author(change.dot())
        .filter(_ -> !inferred)
        .map(Member::label)
        .orElse(Arrived.ANOTHER);
  }

  private static Deed deed(Arrival.Effect effect) {
    Change change = effect.change();
    if (change.version() == null) {
      return change.action() == Action.RENAME_FROM ? Deed.RENAMED : Deed.DELETED;
    }
    return effect.before() == null && change.base() == 0 ? Deed.MADE : Deed.CHANGED;
  }
}
