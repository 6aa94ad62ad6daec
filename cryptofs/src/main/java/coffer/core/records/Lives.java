package coffer.core.records;

import coffer.core.records.Recorded.Changed;
import coffer.core.records.Recorded.Described;
import coffer.fs.Kind;
import coffer.journal.Attributes;
import coffer.journal.Change;
import coffer.journal.Change.Action;
import coffer.journal.Description;
import coffer.journal.Dot;
import coffer.journal.Version;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plays the records of one entry, in the order of their ids. */
public final class Lives {
  private final List<Life> current = new ArrayList<>(1);
  private final @Nullable List<Life> ended;

  // What a change replaces and was not there: it may yet come. And what the cut has left out.
  private final Set<Dot> replacedEarly = new HashSet<>();
  private final Set<Long> vetoed = new HashSet<>();
  private final Set<Dot> later = new HashSet<>();

  private Lives(boolean keepsEnded) {
    ended = keepsEnded ? new ArrayList<>() : null;
  }

  public static Lives at(List<Recorded> records, Cut cut) {
    Lives lives = new Lives(false);
    records.forEach(record -> lives.take(record, cut));
    return lives;
  }

  /** Every version that the entry has had: in the order in which they ended, the current last. */
  public static List<Life> all(List<Recorded> records) {
    Lives lives = new Lives(true);
    records.forEach(record -> lives.take(record, Cut.NOW));
    return Lists.newArrayList(Iterables.concat(Objects.requireNonNull(lives.ended), lives.current));
  }

  /** The one that has the name first, and then any that are in conflict with it. */
  public List<Life> current() {
    if (current.size() < 2) {
      return List.copyOf(current);
    }
    List<Life> sorted = new ArrayList<>(current);
    // Sync drops a touch that has crossed a change.
    if (!sorted.stream().allMatch(Lives::isTouch)) {
      sorted.removeIf(Lives::isTouch);
    }
    sorted.sort(
        Comparator.comparing((Life life) -> life.kind() != Kind.DIRECTORY)
            .thenComparingLong(life -> -life.last().time())
            .thenComparingLong(life -> life.version().digest()));
    Set<Object> seen = new HashSet<>();
    return sorted.stream()
        .filter(
            life ->
                seen.add(
                    life.kind() == Kind.DIRECTORY ? life.version().directoryId() : life.version()))
        .toList();
  }

  /** Each change that none replaces, also where {@link #current} hides one. */
  List<Life> heads() {
    return current;
  }

  public void take(Recorded record, Cut cut) {
    switch (record) {
      case Changed changed when cut.has(record) && !followsLater(changed) -> apply(changed);
      case Changed changed -> later.add(changed.change().dot());
      case Described described when cut.has(record) -> describe(described.description());
      case Described _ -> {}
    }
  }

  /** A clock that is behind must not put a change before its cause. */
  private boolean followsLater(Changed changed) {
    return !later.isEmpty() && changed.change().parents().stream().anyMatch(later::contains);
  }

  private void apply(Changed changed) {
    Change change = changed.change();
    Version version = change.version();
    Attributes attributes = change.attributes();
    Changed start = changed;
    Set<Dot> missing = new HashSet<>(change.parents());
    boolean baseFound = change.base() == 0;
    for (Life life : List.copyOf(current)) {
      boolean isBase = change.base() != 0 && life.version().digest() == change.base();
      if (missing.remove(life.last().change().dot()) || isBase) {
        baseFound |= isBase;
        current.remove(life);
        if (life.version().equals(version)) {
          start = life.start();
          attributes = attributes.merge(life.attributes());
        } else {
          attributes = attributes.merge(life.attributes().withoutTime());
          if (ended != null) {
            ended.add(life.endedBy(changed));
          }
        }
      }
    }
    replacedEarly.addAll(missing);
    if (!baseFound) {
      vetoed.add(change.base());
    }
    if (version != null
        && !replacedEarly.remove(change.dot())
        && (vetoed.isEmpty() || !vetoed.remove(version.digest()))) {
      current.add(new Life(version, attributes, start, changed, null));
    }
  }

  private void describe(Description told) {
    boolean isRival = current.stream().anyMatch(life -> life.version().digest() == told.digest());
    current.replaceAll(
        life ->
            life.version().digest() == told.digest()
                ? life.with(life.attributes().merge(told.attributes()))
                : isRival
                    ? life
                    : life.with(life.attributes().merge(told.attributes().withoutTime())));
  }

  private static boolean isTouch(Life life) {
    return life.last().change().action() == Action.TOUCH;
  }
}
