package coffer.core.integrity;

import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.core.crash.UndoLog;
import coffer.core.nodes.NodeTable;
import coffer.core.nodes.TreeObserver;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.core.view.Listed;
import coffer.core.view.View;
import coffer.fs.DamageException;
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
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns what the file system does into records of the journal, and its reads into checks. */
public final class JournalObserver implements TreeObserver, ExpectedBlocks.Owner, UndoLog.Follower {
  public final Journal journal;
  public final Comparison comparison;
  public final AlertReporter reporter;
  public final ReadPolicy policy;
  final StoredTimes times;

  private final Storage storage;
  private final View view;
  private final NodeTable nodes;
  private final ReplacedVersions versions;
  private final Origins origins;

  private final Set<ExpectedBlocks> dirty = ConcurrentHashMap.newKeySet();

  public JournalObserver(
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
    reporter = new AlertReporter(storage, view, journal, open, report);
    policy = new ReadPolicy(storage.geometry, journal, comparison, reporter);
    versions = new ReplacedVersions(storage, view, journal, comparison, policy);
    origins = new Origins(journal, comparison);
    times = new StoredTimes(view.lock, nodes, journal, comparison, versions);
  }

  static Key keyOf(Directory directory, EntryName name) {
    return new Key(directory.id(), name.unshortened != null ? name.unshortened : name.stored);
  }

  /** A lone device has deleted no name from under itself. */
  public static Names.Recorded namesIn(Journal journal) {
    return directory -> journal.isAlone() ? Set.of() : journal.names(directory.id());
  }

  private @Nullable Key keyOf(Entry entry) {
    return comparison.keyOf(entry);
  }

  // Reading.

  @Override
  public void rescan() {
    policy.poll(true);
  }

  @Override
  public ExpectedBlocks verifier(Descriptor backing) {
    return new ExpectedBlocks(storage.geometry, backing);
  }

  @Override
  public void opened(Entry entry, ContentFile contents, boolean toEmpty) throws IOException {
    ExpectedBlocks expected = ExpectedBlocks.of(contents);
    Key key = keyOf(entry);
    if (expected == null || key == null || expected.key() != null) {
      return;
    }
    policy.poll(false);
    Version from = toEmpty ? versions.identify(entry) : policy.likeliest(key, expected, entry);
    synchronized (expected) {
      if (from == null && !toEmpty) {
        from = policy.scanAndJudge(entry, key, expected);
      }
      if (from != null && !toEmpty) {
        expected.expect(from);
      }
      expected.opened = journal.isAlone() ? null : expected.backing.place().stat();
      attach(expected, entry, from);
    }
  }

  @Override
  public void mismatched(ExpectedBlocks expected) throws IOException {
    synchronized (expected) {
      Entry entry = expected.entry;
      Key key = expected.key();
      if (entry == null || key == null) {
        throw new PosixException(Errno.ESTALE);
      }
      Stat now = expected.backing.place().stat();
      // Not by the change time, which also moves when sync renames another file over this one.
      boolean untouched =
          !expected.complete
              && expected.opened instanceof Stat then
              && then.size() == now.size()
              && then.modified().equals(now.modified());
      if (expected.dirty) {
        record(expected);
      }
      Version found =
          ExpectedBlocks.scan(storage.geometry, expected.backing, FileKind.CONTENTS, "");
      if (entry.payload().statIfExists() instanceof Stat named && named.inode() == now.inode()) {
        policy.admit(entry, key, found);
      } else {
        policy.admitFormer(key, found);
      }
      if (!untouched || found == null || !expected.endsLike(found)) {
        // Another version has been written over the one that is open.
        throw new PosixException(Errno.ESTALE);
      }
      expected.expect(found);
      expected.from = found;
      expected.complete = true;
    }
  }

  @Override
  public void using(Entry entry) throws IOException {
    Key key = keyOf(entry);
    Version found = key == null ? null : comparison.scan(entry);
    if (key != null && found != null) {
      policy.poll(false);
      policy.admit(entry, key, found);
    }
  }

  @Override
  public void absent(Directory directory, String name) throws IOException {
    Key key = keyOf(directory, view.names.encrypt(directory, name));
    if (!journal.heads(key).isEmpty()) {
      policy.missed(directory, Set.of(key.name()));
    }
  }

  @Override
  public void listed(Directory directory, List<Listed> shown) throws IOException {
    policy.poll(false);
    Set<String> missing = journal.names(directory.id());
    for (Listed listed : shown) {
      missing.remove(keyOf(directory, listed.entry().name()).name());
    }
    if (!missing.isEmpty()) {
      policy.missed(directory, missing);
    }
  }

  @Override
  public void failed(Entry entry) throws IOException {
    Key key = keyOf(entry);
    if (key != null && !entry.isMarked() && !journal.heads(key).isEmpty()) {
      policy.missed(entry.directory(), Set.of(key.name()));
    }
  }

  @Override
  public @Nullable String originOf(Entry entry) {
    return origins.of(entry);
  }

  // Changing.

  @Override
  public void beforeWrite(ContentFile contents, boolean keepsAny) throws IOException {
    ExpectedBlocks expected = ExpectedBlocks.of(contents);
    if (expected == null || expected.written) {
      return;
    }
    synchronized (expected) {
      // The record is about to name every block, and another device may have changed any.
      if (!expected.complete
          && keepsAny
          && !journal.isAlone()
          && expected.entry instanceof Entry entry
          && expected.key() instanceof Key key) {
        expected.from = policy.scanAndJudge(entry, key, expected);
        expected.expect(expected.from);
      }
      expected.written = true;
    }
  }

  @Override
  public void changed(ExpectedBlocks expected) {
    dirty.add(expected);
  }

  @Override
  public void closed(ContentFile contents) {
    if (ExpectedBlocks.of(contents) instanceof ExpectedBlocks expected) {
      record(expected);
    }
  }

  @Override
  public void rewritten(ContentFile contents, ContentFile copy, @Nullable Entry entry) {
    ExpectedBlocks old = ExpectedBlocks.of(contents);
    ExpectedBlocks next = ExpectedBlocks.of(copy);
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
    ExpectedBlocks expected = ExpectedBlocks.of(contents);
    if (expected != null) {
      synchronized (expected) {
        attach(expected, entry, versions.inTheWay(entry));
        expected.action = Action.CREATE;
        expected.written = true;
        expected.markDirty();
      }
    }
  }

  @Override
  public void created(Entry entry) {
    Version made = versions.scanIfPossible(entry);
    if (made == null) {
      return;
    }
    Key key = keyOf(entry.directory(), entry.name());
    Key former = journal.entryOf(made.directoryId());
    if (former != null) { // A repair has found a new place for a folder that had lost its own.
      journal.record(Action.RENAME_FROM, former, versions.expected(former), null, key);
    }
    journal.record(
        former == null ? Action.CREATE : Action.RENAME_TO,
        key,
        versions.inTheWay(entry),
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
      times.changed(entry, key, versions.expected(key));
      journal.noteTime(
          key,
          modified.equals(Timestamp.NOW) ? System.currentTimeMillis() / 1000 : modified.seconds());
    }
  }

  @Override
  public void touched(Entry entry) throws IOException {
    Key key = keyOf(entry);
    if (key != null && !journal.isAlone() && !journal.isPending(key) && !isOpenToWrite(entry)) {
      Version version = versions.identify(entry);
      if (version != null && version.equals(versions.expected(key))) {

        storage.crashSafety.changing(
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
    ExpectedBlocks expected = expectedAt(entry);
    Version from = versions.isSpare(entry) ? null : versions.identify(entry);
    return () -> {
      Version last = follow(expected, null, from);
      if (key != null && last != null) {
        journal.record(Action.DELETE, key, last, null, null);
      }
    };
  }

  @Override
  public Sequel moving(Entry from, Entry to, boolean replaces) throws IOException {
    Key target = keyOf(to);
    ExpectedBlocks expected = expectedAt(from);
    Version version = versions.identify(from);
    Key source = versions.sourceOf(from, version);
    if (expected == null && !journal.isAlone() && source != null && !from.isMarked()) {
      // A new name must not make a stale version current.
      policy.admit(from, source, versions.scanIfPossible(from));
    }
    boolean spare = versions.isSpare(from);
    ShiftedTime shift = times.shiftOf(from);
    ExpectedBlocks displaced = replaces ? expectedAt(to) : null;
    Version replaced = replaces ? versions.identify(to) : versions.inTheWay(to);
    return () -> {
      Version old = follow(displaced, null, replaced);
      Version moved = follow(expected, to, version);
      if (source != null && moved != null && !spare) {
        journal.record(Action.RENAME_FROM, source, moved, null, target);
      }
      if (target != null && (moved != null || old != null)) {
        journal.record(
            moved == null ? Action.DELETE : Action.RENAME_TO, target, old, moved, source);
        if (moved != null && shift != null) {
          journal.shift(target, moved, shift);
        }
        times.changed(new Entry(to.directory(), to.name(), from.kind(), to.place()), target, moved);
      }
    };
  }

  /**
   * Moves an open file's expected blocks along, and returns the version that it was last recorded
   * with.
   */
  private @Nullable Version follow(
      @Nullable ExpectedBlocks expected, @Nullable Entry to, @Nullable Version was) {
    if (expected == null) {
      return was;
    }
    synchronized (expected) {
      record(expected);
      expected.entry = to;
      expected.key = to == null ? null : keyOf(to);
      return expected.from;
    }
  }

  private @Nullable ExpectedBlocks expectedAt(Entry entry) {
    ExpectedBlocks expected = ExpectedBlocks.of(nodes.at(entry));
    return expected != null && expected.key() != null ? expected : null;
  }

  private boolean isOpenToWrite(Entry entry) {
    return expectedAt(entry) instanceof ExpectedBlocks expected && expected.written;
  }

  private void attach(ExpectedBlocks expected, Entry entry, @Nullable Version from) {
    expected.entry = entry;
    expected.key = keyOf(entry);
    expected.from = from;
    expected.owner = this;
  }

  private void record(ExpectedBlocks expected) {
    synchronized (expected) {
      if (expected.dirty) {
        expected.dirty = false;
        dirty.remove(expected);
        if (expected.key() instanceof Key key) {
          Version version = expected.version();
          journal.record(expected.action, key, expected.from, version, null);
          times.changed(Objects.requireNonNull(expected.entry), key, version);
          expected.from = version;
          expected.action = Action.WRITE;
        }
      }
    }
  }

  @Override
  public boolean isFull() {
    return journal.isFull();
  }

  @Override
  public Operation<?> cut() {
    dirty.forEach(this::record);
    policy.poll(true);
    List<StoredTimes.Plan> shifts = times.plan();
    Journal.Group group = journal.cut();
    return () -> {
      group.write();
      times.carryOut(shifts);
      return group;
    };
  }
}
