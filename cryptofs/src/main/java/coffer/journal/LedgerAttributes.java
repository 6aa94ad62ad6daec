package coffer.journal;

import coffer.journal.Change.Action;
import coffer.posix.Timestamp;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes descriptions into the ledger, in any order and any number of times. An entry's attributes
 * are in its newest changes, and a directory's in a table by its id. The {@link Journal}'s monitor
 * guards it.
 */
final class LedgerAttributes {
  /** Told of each entry or directory that another device's record gives attributes. */
  Consumer<Key> listener = _ -> {};

  private final Ledger ledger;
  private final Table<String, Description> directories;

  LedgerAttributes(Ledger ledger, Table<String, Description> directories) {
    this.ledger = ledger;
    this.directories = directories;
  }

  Attributes ofDirectory(String id) {
    return directories.get(id) instanceof Description row ? row.attributes() : Attributes.NONE;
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
      if (!now.equals(had) && (id.isEmpty() || ledger.entryOf(id) != null)) {
        ledger.checkpointSize += CheckpointRule.sizeOf(now) - CheckpointRule.sizeOf(had);
        directories.put(id, Description.ofDirectory(id, now));
        tell(key, own || now.stamp() == had.stamp());
      }
      return;
    }
    List<Head> heads = ledger.heads(key);
    // The other side of a conflict has its own, but a touch that crossed an edit is not a side.
    boolean alone = Iterables.any(heads, head -> isVersion(head, told) && !head.isDispensable());
    update(key, own, head -> alone && !isVersion(head, told) ? null : meantFor(head, told));
    if (!Iterables.any(heads, head -> isFile(head, told))) {
      for (Key holder : ledger.holders(told.fileId())) {
        update(holder, own, head -> wasRenamed(head, told) ? meantFor(head, told) : null);
      }
    }
  }

  /** After a change has been applied. */
  void follow(Change change, List<Head> replaced, boolean own) {
    for (Head head : change.action() == Action.RENAME_FROM ? List.<Head>of() : replaced) {
      if (head.version() instanceof Version version
          && !version.directoryId().isEmpty()
          && ledger.entryOf(version.directoryId()) == null) {
        ledger.checkpointSize -= CheckpointRule.sizeOf(ofDirectory(version.directoryId()));
        directories.put(version.directoryId(), null);
      }
    }
    tell(change.key(), own || change.attributes().isEmpty());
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

  private void update(Key key, boolean own, Function<Head, @Nullable Attributes> additions) {
    List<Head> before = ledger.heads(key);
    List<Head> heads = new ArrayList<>(before);
    heads.replaceAll(
        head ->
            head.version() instanceof Version version
                    && version.directoryId().isEmpty()
                    && additions.apply(head) instanceof Attributes more
                ? head.with(head.change().with(head.change().attributes().merge(more)))
                : head);
    if (!heads.equals(before)) {
      ledger.put(key, heads);
      tell(key, own);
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
