package coffer.journal;

import coffer.journal.Change.Action;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Gives a change the attributes that it does not tell of: those of what it replaces, or was renamed
 * from. The first release tells of none. The {@link Journal}'s monitor guards it.
 */
final class Inheritance {
  private static final int REMEMBERED = 1024;

  /** How long an editor may take between freeing a name and making the file anew. */
  private static final long SAVING_MILLIS = 10_000;

  private record Left(Head head, long time) {}

  private final Ledger ledger;
  // What the last entries to be renamed or deleted had.
  private final SequencedMap<Key, Left> left = new LinkedHashMap<>();

  Inheritance(Ledger ledger) {
    this.ledger = ledger;
  }

  /**
   * @param before what it replaces, and what it would have if its author had known of that
   * @param mayHaveMoved whether to look for its file under other names, whatever its action
   */
  Change complete(Change change, List<Head> before, boolean own, boolean mayHaveMoved) {
    if (!(change.version() instanceof Version version)) {
      if (!before.isEmpty() && (!own || change.action() == Action.RENAME_FROM)) {
        left.putLast(change.key(), new Left(before.getFirst(), change.time()));
        var _ = left.size() > REMEMBERED ? left.pollFirstEntry() : null;
      }
      return change;
    }
    if (!version.directoryId().isEmpty()) {
      return change;
    }
    boolean silent = change.attributes().isEmpty();
    boolean isNew = change.action() == Action.CREATE || change.action() == Action.RENAME_TO;
    Attributes all = silent && !own ? ofFirstRelease(change) : change.attributes();
    Head source = sourceOf(change, version, before, silent && mayHaveMoved);
    if (source != null) {
      all = all.merge(passedOn(source, version));
    }
    if ((!isNew && source == null) || (silent && !own && !all.hasMode())) {
      for (Head head : own ? before : withLeft(change, before)) {
        all = all.merge(passedOn(head, version));
      }
    }
    // What is said late of the name's last file must not reach it; what is said of its own must.
    if (isNew && (own ? change.action() == Action.CREATE || !before.isEmpty() : silent)) {
      long last = change.time() * 1000;
      for (Head head : before) {
        last = Math.max(last, head.change().attributes().stamp() + 1);
      }
      all = last > all.stamp() ? all.restamped(last) : all;
    }
    return change.with(all);
  }

  private @Nullable Head sourceOf(Change change, Version version, List<Head> before, boolean seek) {
    if (change.action() == Action.RENAME_TO
        && change.other() instanceof Key other
        && left.get(other) instanceof Left was
        && isFile(was.head, version)) {
      return was.head;
    }
    boolean moves = change.action() == Action.RENAME_TO && change.attributes().isEmpty();
    if (!(moves || seek) || Iterables.any(before, head -> isFile(head, version))) {
      return null;
    }
    return ledger.holder(version.fileId()) instanceof Key holder
        ? Iterables.find(ledger.heads(holder), head -> isFile(head, version), null)
        : null;
  }

  private List<Head> withLeft(Change change, List<Head> before) {
    List<Head> all = new ArrayList<>(before);
    if (left.get(change.key()) instanceof Left was
        && Math.abs(change.time() - was.time) < SAVING_MILLIS) {
      all.add(was.head);
    }
    return all;
  }

  /** It sets modes and times on the stored file alone. */
  private static Attributes ofFirstRelease(Change change) {
    long time = change.time() * 1000;
    boolean touches = change.action() == Action.TOUCH;
    return touches || change.action() == Action.CREATE
        ? new Attributes(
            0, Attributes.NO_MODE, Attributes.NONE.extended(), time, touches ? time : 0, null)
        : Attributes.NONE;
  }

  private static Attributes passedOn(Head head, Version to) {
    Attributes had = head.change().attributes();
    return to.equals(head.version()) ? had : had.withoutTime();
  }

  private static boolean isFile(Head head, Version version) {
    return head.version() instanceof Version had && had.fileId() == version.fileId();
  }
}
