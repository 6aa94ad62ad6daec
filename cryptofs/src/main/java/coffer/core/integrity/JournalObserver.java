package coffer.core.integrity;

import coffer.core.content.ContentFile;
import coffer.core.content.Operation;
import coffer.core.crash.UndoLog;
import coffer.core.nodes.ConflictOrigins;
import coffer.core.nodes.Inode;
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
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.FileKind;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns what the file system does into records of the journal, and its reads into checks. */
public final class JournalObserver implements TreeObserver, ExpectedBlocks.Owner, UndoLog.Follower {
  public final Journal journal;
  public final Comparison comparison;
  public final AlertReporter reporter;
  public final ReadPolicy policy;
  public final RecordedAttributes attributes;

  /**
   * Other clients take new times or modes for a new version, which then needs a record. Built-in
   * sync does not.
   */
  public volatile boolean syncedByContents;

  final StoredTimes times;

  private final Storage storage;
  private final View view;

  private final ReplacedVersions versions;
  private final Origins origins;

  private final OpenVersions open;
  private final NameRecords names;
  private final FormerModes formerModes;

  public JournalObserver(
      Storage storage,
      View view,
      NodeTable nodes,
      Journal journal,
      OpenAlerts alerts,
      Consumer<DamageException> report) {
    this.storage = storage;
    this.view = view;

    this.journal = journal;
    comparison = new Comparison(storage, view, nodes, journal);
    reporter = new AlertReporter(storage, view, journal, alerts, report);
    policy = new ReadPolicy(storage.geometry, journal, comparison, reporter);
    versions = new ReplacedVersions(storage, view, journal, comparison, policy);
    Scans scans = new Scans(comparison);
    origins = new Origins(journal, comparison, scans);
    times = new StoredTimes(view.lock, nodes, journal, comparison, versions);
    attributes =
        new RecordedAttributes(
            policy, times, new EntryAttributes(storage, journal, comparison, scans));
    open = new OpenVersions(journal, comparison, times, attributes);
    names = new NameRecords(nodes, versions, times, open, attributes);
    formerModes = new FormerModes(view, comparison, journal, attributes);
  }

  static Key keyOf(Directory directory, EntryName name) {
    return new Key(directory.id(), name.encrypted());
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
        open.record(expected);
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
  public void using(Entry entry, @Nullable Directory leadsTo) throws IOException {
    Key key = keyOf(entry);
    Version found = key == null ? null : comparison.scan(entry, leadsTo);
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
  public ConflictOrigins.@Nullable Made originOf(Entry entry) {
    return origins.of(entry);
  }

  // Changing.

  @Override
  public void beforeWrite(ContentFile contents, boolean keepsAny) throws IOException {
    ExpectedBlocks expected = ExpectedBlocks.of(contents);
    if (expected == null) {
      return;
    }
    List<Entry> names;
    Version from;
    synchronized (expected) {
      if (expected.written && expected.dirty) {
        return;
      }
      // The record is about to name every block, and another device may have changed any.
      if (!expected.written
          && !expected.complete
          && keepsAny
          && !journal.isAlone()
          && expected.entry instanceof Entry entry
          && expected.key() instanceof Key key) {
        expected.from = policy.scanAndJudge(entry, key, expected);
        expected.expect(expected.from);
      }
      names = expected.names();
      from = expected.from;
      expected.written = true;
    }
    if (from != null) {
      names.forEach(name -> versions.changing(name, from));
    }
  }

  @Override
  public void changed(ExpectedBlocks expected) {
    open.changed(expected);
  }

  @Override
  public void closed(ContentFile contents) {
    if (ExpectedBlocks.of(contents) instanceof ExpectedBlocks expected) {
      open.record(expected);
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
      open.record(old);
      Key before = old.key();
      Entry newName = entry != null && !Objects.equals(keyOf(entry), before) ? entry : null;
      if (old.entry instanceof Entry had && old.from instanceof Version last) {
        old.recorded = old.recorded.merge(attributes.of(had, last));
        old.names().forEach(name -> versions.changing(name, last));
        if (newName != null) {
          versions.leaving(had, last);
        }
        storage.crashSafety.claimSuccessor(last.fileId(), next.version().fileId());
      }
      old.expect(next.version());
      old.complete = true;
      old.written = true;
      if (newName != null) {
        if (before != null) { // Sync has taken that version away, and this is what became of it.
          journal.record(Action.RENAME_FROM, before, old.from, null, keyOf(newName));
        }
        attach(old, newName, null);
        old.action = Action.CREATE;
        old.attributes = old.recorded.withoutTime();
      }
      old.markDirty();
      open.record(old);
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
    recordNew(entry, /* replacesLost= */ false);
  }

  @Override
  public void relinked(Entry entry) {
    recordNew(entry, /* replacesLost= */ true);
  }

  private void recordNew(Entry entry, boolean replacesLost) {
    Version made = versions.scanIfPossible(entry);
    if (made == null) {
      return;
    }
    Key key = keyOf(entry.directory(), entry.name());
    Key former = replacesLost ? journal.entryOf(made.directoryId()) : null;
    if (former != null) {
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
  public void claiming(Place stored) {
    if (!journal.isAlone()) {
      storage.crashSafety.claim(stored);
    }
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
    if (key != null
        && !syncedByContents
        && !journal.isAlone()
        && !journal.isPending(key)
        && !isOpenToWrite(entry)) {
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
    return names.removing(entry);
  }

  @Override
  public Sequel moving(Entry from, Entry to, boolean replaces) throws IOException {
    return names.moving(from, to, replaces);
  }

  @Override
  public Sequel linking(Entry source, Entry link) throws IOException {
    return names.linking(source, link);
  }

  @Override
  public Sequel exchanging(Entry one, Entry to, Entry other, Entry back) throws IOException {
    return names.exchanging(one, to, other, back);
  }

  @Override
  public void named(Inode node) {
    open.named(node);
  }

  private boolean isOpenToWrite(Entry entry) {
    return names.expectedAt(entry) instanceof ExpectedBlocks expected && expected.written;
  }

  private void attach(ExpectedBlocks expected, Entry entry, @Nullable Version from) {
    expected.entry = entry;
    expected.key = keyOf(entry);
    expected.from = from;
    expected.owner = this;
  }

  @Override
  public boolean isFull() {
    return journal.isFull();
  }

  @Override
  public Operation<?> cut() {
    open.recordAll();
    policy.poll(true);
    Runnable recorded = attributes.cut();
    formerModes.recordSome();
    List<StoredTimes.Plan> shifts = times.plan();
    if (storage.crashSafety.isChanging()) { // A change that failed leaves no record.
      journal.beginLedger();
    }
    Journal.Group group = journal.cut();
    return () -> {
      group.write();
      recorded.run();
      times.carryOut(shifts);
      return group;
    };
  }
}
