package coffer.journal;

import coffer.journal.Change.Action;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the changes that are made here, and hands each to the ledger and to the next group. The
 * {@link Journal}'s monitor guards it.
 */
final class OwnChanges {
  // Beyond these, a file's next version takes the place of its last in the group.
  private static final int MANY_RUNS = 256;
  private static final int MANY_CHANGES = 4096;

  private final Ledger ledger;
  private final LedgerUpkeep upkeep;
  private final Writer writer;
  private long lastNumber;

  OwnChanges(Ledger ledger, LedgerUpkeep upkeep, Writer writer) {
    this.ledger = ledger;
    this.upkeep = upkeep;
    this.writer = writer;
  }

  boolean isPending(Key key) {
    for (Head head : heads(key)) {
      if (pending(head.change().dot()) != null) {
        return true;
      }
    }
    return false;
  }

  void record(
      Action action,
      Key key,
      @Nullable Version from,
      @Nullable Version to,
      @Nullable Key other,
      Attributes attributes) {
    List<Dot> parents = new ArrayList<>(1);
    boolean known = from == null;
    for (Head head : heads(key)) {
      if (from != null && from.equals(head.version())) {
        parents.add(head.change().dot());
        known = true;
      }
      known |= from != null && head.earlier().contains(from);
    }
    add(action, key, parents, known || from == null ? 0 : from.digest(), to, other, attributes);
  }

  /** With the change that made this version, unless that is written. */
  void describe(Key key, Version version, Attributes attributes) {
    List<Head> heads = heads(key);
    List<Head> its = heads.stream().filter(head -> version.equals(head.version())).toList();
    // A change that told of none would pass for the first release's, and inherit others' there.
    if (its.size() == 1
        && (heads.size() == 1 || !its.getFirst().isDispensable())
        && pending(its.getFirst().change().dot()) instanceof Change change
        && change.action() != Action.TOUCH) {
      Head head = its.getFirst();
      List<Head> now = new ArrayList<>(heads);
      now.set(heads.indexOf(head), head.with(head.change().with(attributes)));
      writer.pending.put(change.dot().number(), change.with(attributes));
      upkeep.run(() -> ledger.put(key, now));
    } else {
      describe(Description.of(key, version, attributes));
    }
  }

  void describe(Description description) {
    upkeep.run(() -> ledger.attributes.take(description, true));
    writer.described.put(description.subject(), description);
  }

  void nameCopy(String name) {
    writer.stated.add(new Statement.CopyName(new Dot(writer.stream, lastNumber), name));
  }

  void shift(Key key, Version version, ShiftedTime shift) {
    for (Head head : heads(key)) {
      Dot dot = head.change().dot();
      if (version.equals(head.version()) && pending(dot) instanceof Change change) {
        writer.pending.put(dot.number(), change.with(shift));
        upkeep.run(() -> ledger.shift(key, dot, shift));
      }
    }
  }

  void add(
      Action action,
      Key key,
      List<Dot> parents,
      long base,
      @Nullable Version to,
      @Nullable Key other,
      Attributes attributes) {
    long now = System.currentTimeMillis();
    Dot dot = new Dot(writer.stream, ++lastNumber);
    Change told =
        new Change(dot, now, action, key, List.copyOf(parents), base, to, other, null, attributes);
    Change change = upkeep.use(() -> ledger.apply(told, true, now));
    boolean bulky = to != null && (to.runs() > MANY_RUNS || writer.pending.size() > MANY_CHANGES);
    if (bulky
        && action == Action.WRITE
        && parents.size() == 1
        && pending(parents.getFirst()) instanceof Change last
        && last.action() == Action.WRITE) {
      writer.pending.remove(last.dot().number());
      writer.pending.put(
          dot.number(),
          new Change(
              dot,
              now,
              action,
              key,
              last.parents(),
              last.base(),
              to,
              null,
              null,
              change.attributes()));
    } else {
      writer.pending.put(dot.number(), change);
    }
  }

  private @Nullable Change pending(Dot dot) {
    return dot.stream().equals(writer.stream) ? writer.pending.get(dot.number()) : null;
  }

  private List<Head> heads(Key key) {
    return upkeep.use(() -> ledger.heads(key));
  }
}
