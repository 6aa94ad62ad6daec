package coffer.fs;

import coffer.journal.Change.Action;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.ShiftedTime;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns what the file system does into records of the journal, and its reads into checks. */
final class Freshness implements Witness, Trace.Owner, UndoLog.Follower {
  final Journal journal;
  final Comparison comparison;
  final Alarms alarms;
  final Gate gate;
  final StoredTimes times;

  private final Storage storage;
  private final View view;
  private final NodeTable nodes;
  private final Identities identities;

  private final Set<Trace> dirty = ConcurrentHashMap.newKeySet();

  Freshness(
      Storage storage,
      View view,
      NodeTable nodes,
      Journal journal,
      OpenAlerts open,
      Consumer<DamageException> report) {
    this.storage = storage;
    this.view = view;
    this.nodes = nodes;
    this.journal = journal;
    comparison = new Comparison(storage, view, nodes, journal);
    alarms = new Alarms(storage, view, journal, open, report);
    gate = new Gate(storage.geometry, journal, comparison, alarms);
    identities = new Identities(view, nodes, journal, comparison, gate);
    times = new StoredTimes(nodes, journal, comparison, identities);
  }

  static Key keyOf(Directory directory, Name name) {
    return new Key(directory.id(), name.unshortened != null ? name.unshortened : name.stored);
  }

  private @Nullable Key keyOf(Entry entry) {
    return comparison.keyOf(entry);
  }

  // Reading.

  @Override
  public Trace trace(Descriptor backing) {
    return new Trace(storage.geometry, backing);
  }

  @Override
  public void opened(Entry entry, ContentFile contents, boolean toEmpty) throws IOException {
    Trace trace = contents.trace;
    Key key = keyOf(entry);
    if (trace == null || key == null || trace.key() != null) {
      return;
    }
    gate.poll(false);
    Version from = toEmpty ? identities.identify(entry) : gate.likeliest(key, trace, entry);
    synchronized (trace) {
      if (from == null && !toEmpty) {
        from = gate.scanAndJudge(entry, key, trace);
      }
      if (from != null && !toEmpty) {
        trace.expect(from);
      }
      trace.opened = journal.isAlone() ? null : trace.backing.place().stat();
      attach(trace, entry, from);
    }
  }

  @Override
  public void mismatched(Trace trace) throws IOException {
    synchronized (trace) {
      Entry entry = trace.entry;
      Key key = trace.key();
      if (entry == null || key == null) {
        throw new PosixException(Errno.ESTALE);
      }
      Stat now = trace.backing.place().stat();
      // Not by the change time, which also moves when sync renames another file over this one.
      boolean untouched =
          !trace.complete
              && trace.opened instanceof Stat then
              && then.size() == now.size()
              && then.modified().equals(now.modified());
      if (trace.dirty) {
        record(trace);
      }
      Version found = Trace.scan(storage.geometry, trace.backing, FileKind.CONTENTS, "");
      if (entry.payload().statIfExists() instanceof Stat named && named.inode() == now.inode()) {
        gate.admit(entry, key, found);
      } else {
        gate.admitFormer(key, found);
      }
      if (!untouched || found == null || !trace.endsLike(found)) {
        // Another version has been written over the one that is open.
        throw new PosixException(Errno.ESTALE);
      }
      trace.expect(found);
      trace.from = found;
      trace.complete = true;
    }
  }

  @Override
  public void using(Entry entry) throws IOException {
    Key key = keyOf(entry);
    Version found = key == null ? null : comparison.scan(entry);
    if (key != null && found != null) {
      gate.poll(false);
      gate.admit(entry, key, found);
    }
  }

  @Override
  public void absent(Directory directory, String name) throws IOException {
    Key key = keyOf(directory, view.names.encrypt(directory, name));
    if (!journal.heads(key).isEmpty()) {
      gate.missed(directory, Set.of(key.name()));
    }
  }

  @Override
  public void listed(Directory directory, List<Listed> shown) throws IOException {
    gate.poll(false);
    Set<String> missing = new HashSet<>(journal.entries(directory.id()).keySet());
    for (Listed listed : shown) {
      missing.remove(keyOf(directory, listed.entry().name()).name());
    }
    if (!missing.isEmpty()) {
      gate.missed(directory, missing);
    }
  }

  @Override
  public @Nullable String recordedName(Directory directory, String stored) {
    return !journal.isAlone() && comparison.recordedKey(directory, stored) instanceof Key key
        ? key.name()
        : null;
  }

  @Override
  public void failed(Entry entry) throws IOException {
    Key key = keyOf(entry);
    if (key != null && !entry.isMarked() && !journal.heads(key).isEmpty()) {
      gate.missed(entry.directory(), Set.of(key.name()));
    }
  }

  // Changing.

  @Override
  public void beforeWrite(ContentFile contents, boolean keepsAny) throws IOException {
    Trace trace = contents.trace;
    if (trace == null || trace.written) {
      return;
    }
    synchronized (trace) {
      // The record is about to name every block, and another device may have changed any.
      if (!trace.complete
          && keepsAny
          && !journal.isAlone()
          && trace.entry instanceof Entry entry
          && trace.key() instanceof Key key) {
        trace.from = gate.scanAndJudge(entry, key, trace);
        trace.expect(trace.from);
      }
      trace.written = true;
    }
  }

  @Override
  public void changed(Trace trace) {
    dirty.add(trace);
  }

  @Override
  public void closed(ContentFile contents) {
    if (contents.trace != null) {
      record(contents.trace);
    }
  }

  @Override
  public void rewritten(ContentFile contents, ContentFile copy, @Nullable Entry entry) {
    Trace old = contents.trace;
    Trace next = copy.trace;
    if (old == null || next == null) {
      return;
    }
    synchronized (old) {
      record(old);
      Key before = old.key();
      old.expect(next.version());
      old.complete = true;
      old.written = true;
      if (entry != null && !Objects.equals(keyOf(entry), before)) {
        if (before != null) { // Sync has taken that version away, and this is what became of it.
          journal.record(Action.RENAME_FROM, before, old.from, null, keyOf(entry));
        }
        attach(old, entry, null);
        old.action = Action.CREATE;
      }
      old.markDirty();
      record(old);
    }
  }

  @Override
  public void created(Entry entry, ContentFile contents) {
    Trace trace = contents.trace;
    if (trace != null) {
      synchronized (trace) {
        attach(trace, entry, identities.inTheWay(entry));
        trace.action = Action.CREATE;
        trace.written = true;
        trace.markDirty();
      }
    }
  }

  @Override
  public void created(Entry entry) {
    Version made = identities.scanIfPossible(entry);
    if (made == null) {
      return;
    }
    Key key = keyOf(entry.directory(), entry.name());
    Key former = journal.entryOf(made.directoryId());
    if (former != null) { // A repair has found a new place for a folder that had lost its own.
      journal.record(Action.RENAME_FROM, former, identities.expected(former), null, key);
    }
    journal.record(
        former == null ? Action.CREATE : Action.RENAME_TO,
        key,
        identities.inTheWay(entry),
        made,
        former);
    times.changed(entry, key, made);
  }

  @Override
  public Timestamp shownTime(Entry entry, Timestamp stored) {
    return times.shown(entry, stored);
  }

  @Override
  public void retiring(Entry entry) throws IOException {
    times.unshift(entry);
  }

  @Override
  public void dated(Entry entry, Timestamp modified) {
    if (keyOf(entry) instanceof Key key) {
      times.changed(entry, key, identities.expected(key));
      journal.noteTime(
          key,
          modified.equals(Timestamp.NOW) ? System.currentTimeMillis() / 1000 : modified.seconds());
    }
  }

  @Override
  public void touched(Entry entry) throws IOException {
    Key key = keyOf(entry);
    if (key != null && !journal.isAlone() && !journal.isPending(key) && !isOpenToWrite(entry)) {
      Version version = identities.identify(entry);
      if (version != null && version.equals(identities.expected(key))) {
        storage.changing(
            false,
            () -> {
              journal.record(Action.TOUCH, key, version, version, null);
              return version;
            });
      }
    }
  }

  @Override
  public Sequel removing(Entry entry) {
    Key key = keyOf(entry);
    Trace trace = traceOf(entry);
    Version from = identities.isSpare(entry) ? null : identities.identify(entry);
    return () -> {
      Version last = follow(trace, null, from);
      if (key != null && last != null) {
        journal.record(Action.DELETE, key, last, null, null);
        alarms.changedHere(key);
      }
    };
  }

  @Override
  public Sequel moving(Entry from, Entry to, boolean replaces) throws IOException {
    Key target = keyOf(to);
    Trace trace = traceOf(from);
    Version version = identities.identify(from);
    Key source = identities.sourceOf(from, version);
    if (trace == null && !journal.isAlone() && source != null && !from.isMarked()) {
      // A new name must not make a stale version current.
      gate.admit(from, source, identities.scanIfPossible(from));
    }
    boolean spare = identities.isSpare(from);
    ShiftedTime shift = times.shiftOf(from);
    Trace displaced = replaces ? traceOf(to) : null;
    Version replaced = replaces ? identities.identify(to) : identities.inTheWay(to);
    return () -> {
      Version old = follow(displaced, null, replaced);
      Version moved = follow(trace, to, version);
      if (source != null && moved != null && !spare) {
        journal.record(Action.RENAME_FROM, source, moved, null, target);
        alarms.changedHere(source);
      }
      if (target != null && (moved != null || old != null)) {
        journal.record(
            moved == null ? Action.DELETE : Action.RENAME_TO, target, old, moved, source);
        alarms.changedHere(target);
        if (moved != null && shift != null) {
          journal.shift(target, moved, shift);
        }
        times.changed(new Entry(to.directory(), to.name(), from.kind(), to.place()), target, moved);
      }
    };
  }

  /** Moves an open file's trace along, and returns the version that it was last recorded with. */
  private @Nullable Version follow(
      @Nullable Trace trace, @Nullable Entry to, @Nullable Version was) {
    if (trace == null) {
      return was;
    }
    synchronized (trace) {
      record(trace);
      trace.entry = to;
      trace.key = to == null ? null : keyOf(to);
      return trace.from;
    }
  }

  private @Nullable Trace traceOf(Entry entry) {
    Node node = nodes.at(entry);
    Trace trace = node == null ? null : node.trace();
    return trace != null && trace.key() != null ? trace : null;
  }

  private boolean isOpenToWrite(Entry entry) {
    return traceOf(entry) instanceof Trace trace && trace.written;
  }

  private void attach(Trace trace, Entry entry, @Nullable Version from) {
    trace.entry = entry;
    trace.key = keyOf(entry);
    trace.from = from;
    trace.owner = this;
  }

  private void record(Trace trace) {
    synchronized (trace) {
      if (trace.dirty) {
        trace.dirty = false;
        dirty.remove(trace);
        if (trace.key() instanceof Key key) {
          Version version = trace.version();
          journal.record(trace.action, key, trace.from, version, null);
          alarms.changedHere(key);
          times.changed(Objects.requireNonNull(trace.entry), key, version);
          trace.from = version;
          trace.action = Action.WRITE;
        }
      }
    }
  }

  @Override
  public Operation<?> cut() {
    dirty.forEach(this::record);
    gate.poll(true);
    List<StoredTimes.Plan> shifts = times.plan();
    Journal.Group group = journal.cut();
    return () -> {
      group.write();
      times.carryOut(shifts);
      return group;
    };
  }
}
