package coffer.core.integrity;

import coffer.core.integrity.EntryAttributes.Found;
import coffer.core.nodes.AttributeKeeper;
import coffer.core.nodes.Inode;
import coffer.core.nodes.Metadata;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.Storage;
import coffer.fs.ExtendedAttributes;
import coffer.fs.Kind;
import coffer.journal.Attributes;
import coffer.journal.Change.Action;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.posix.Timestamp;
import coffer.sgx.Member;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Keeps a sealed vault's modes, times and extended attributes in its journal. */
public final class RecordedAttributes implements AttributeKeeper {
  static final int PRIVATE_FILE = 0600;
  static final int PRIVATE_DIRECTORY = 0700;
  private static final int SET_ID = Stat.SET_USER_ID | Stat.SET_GROUP_ID;

  // What a client gives a file when it carries no mode.
  private static final Set<Integer> USUAL = Set.of(0644, 0664, 0666);

  final DirectoryAttributes directories;
  private final Storage storage;
  private final Journal journal;
  private final Comparison comparison;
  private final ReadPolicy policy;
  private final StoredTimes times;
  private final EntryAttributes entries;
  private final SealedAttributes sealing;
  // By inode, when it last got attributes that only the next group can make durable.
  private final Map<Long, Long> unrecorded = new ConcurrentHashMap<>();
  private volatile long lastCut = System.nanoTime();

  RecordedAttributes(ReadPolicy policy, StoredTimes times, EntryAttributes entries) {
    this.storage = entries.storage();
    this.journal = entries.journal();
    this.comparison = entries.comparison();
    this.policy = policy;
    this.times = times;
    this.entries = entries;
    directories = new DirectoryAttributes(journal);
    sealing = new SealedAttributes(storage.format.cryptor());
  }

  @Override
  public boolean keepsAny() {
    return true;
  }

  @Override
  public Stat shown(Entry entry, @Nullable Inode node, Stat stored) {
    policy.poll(false);
    Found found = ofAllNames(entry, node, stored);
    Attributes told = found.attributes();
    Timestamp time = told.modified();
    Stat dated = stored.modifiedAt(time != null ? time : times.shown(entry, stored.modified()));
    if (told.hasMode()) {
      int later = stored.permissions() & (told.mode() | ~SET_ID);
      return AttributeKeeper.withMode(dated, hasLaterMode(told, stored) ? later : told.mode());
    }
    if (found.version() == null && entry.isMarked()) { // Anyone can bring an old version back so.
      return AttributeKeeper.withMode(dated, stored.permissions() & PRIVATE_DIRECTORY);
    }
    if (journal.isAlone()) {
      return dated;
    }
    // With no version, its record has yet to come.
    return AttributeKeeper.withMode(
        dated, found.version() == null ? PRIVATE_FILE : stored.permissions() & ~SET_ID);
  }

  @Override
  public Stat shown(Directory directory, Stat stored) {
    policy.poll(false);
    Timestamp time = directories.unrecordedTime(directory, stored);
    Attributes told = journal.attributesOf(directory.id());
    time = time != null ? time : told.modified();
    Stat dated = time != null ? stored.modifiedAt(time) : stored;
    if (told.hasMode()) {
      return AttributeKeeper.withMode(dated, told.mode());
    }
    return !directory.isRoot() && !journal.isAlone() && journal.entryOf(directory.id()) == null
        ? AttributeKeeper.withMode(dated, PRIVATE_DIRECTORY)
        : dated;
  }

  @Override
  public ExtendedAttributes extended(Entry entry, @Nullable Inode node, Stat stored)
      throws IOException {
    policy.poll(false);
    return sealing.open(
        ofAllNames(entry, node, stored).attributes().extended(), entry.payload().path());
  }

  @Override
  public ExtendedAttributes extended(Directory directory) throws IOException {
    policy.poll(false);
    return sealing.open(
        journal.attributesOf(directory.id()).extended(), directory.regular().path());
  }

  @Override
  public void made(Inode node, Stat stored, Metadata first) throws IOException {
    node.madeAt = System.nanoTime();
    boolean isWritten = node.kind() == Kind.FILE; // And so dated when it is recorded.
    set(
        node,
        stored,
        isWritten ? first : new Metadata(first.mode(), stored.modified(), first.extended()));
    if (first.extended() != null) {
      unrecorded.put(node.inode(), System.nanoTime());
    }
  }

  @Override
  public void changed(Inode node, Stat stored, Metadata change) throws IOException {
    // After a crash, what is new takes its stored file's mode and time.
    boolean isStored =
        node.madeAt != 0
            && node.madeAt - lastCut > 0
            && change.extended() == null
            && (change.mode() == null || change.mode() == stored.permissions())
            && (change.modified() == null || change.modified().equals(stored.modified()));
    if (set(node, stored, change) && !isStored) {
      unrecorded.put(node.inode(), System.nanoTime());
    }
  }

  @Override
  public void changedIn(Directory directory) {
    directories.changedIn(directory);
  }

  @Override
  public boolean isDurable(Inode node) {
    return !unrecorded.containsKey(node.inode());
  }

  /** After a crash, a new file takes the extended attributes of the one that had its name. */
  void replaces(Inode node, Attributes former) {
    if (former.extended().hasRemaining()) {
      unrecorded.put(node.inode(), System.nanoTime());
    }
  }

  /** Before a group is taken. Returns what to run once it is written. */
  Runnable cut() {
    directories.recordAll();
    long now = System.nanoTime();
    lastCut = now;
    return () -> unrecorded.values().removeIf(when -> when - now < 0);
  }

  /** For the record of what has been written to an open file. Needs its monitor. */
  Attributes ofWrite(ExpectedBlocks expected, Key key, @Nullable Stat stored) {
    Attributes told = expected.attributes;
    if (stored == null) {
      return told;
    }
    if (!told.hasMode() && journal.heads(key).stream().anyMatch(this::lacksOwnMode)) {
      told = told.with(stored.permissions(), told.extended());
    }
    return told.modified() == null ? told.with(stored.modified()) : told;
  }

  /** All that the records say of an entry's stored version, for another name of it. */
  Attributes of(Entry entry, Version version) {
    return comparison.keyOf(entry) instanceof Key key
        ? entries.find(entry, key, version).attributes()
        : Attributes.NONE;
  }

  /** What an entry shows if no newest record has its stored version, and else nothing. */
  Attributes assumed(Entry entry, @Nullable Version version) throws IOException {
    if (version == null
        || entry.kind() == Kind.DIRECTORY
        || journal.isAlone()
        || !(comparison.keyOf(entry) instanceof Key key)
        || entries.find(entry, key, version).exact()) {
      return Attributes.NONE;
    }
    Stat shown = shown(entry, null, entry.payload().stat());
    return Attributes.assumed(shown.permissions(), shown.modified());
  }

  /** A new name must not leave each device to go by its own stored file. */
  void fillIn(Entry entry, Key key, Version version, Attributes assumed) {
    Attributes had = entries.find(entry, key, version).attributes();
    Attributes now = had.merge(assumed);
    if (!now.equals(had)) {
      journal.describe(key, version, now);
    }
  }

  /**
   * Whether the first release wrote it here, so that the stored file has the mode that was meant.
   */
  boolean lacksOwnMode(Head head) {
    Attributes told = head.change().attributes();
    return head.version() != null
        && !told.hasMode()
        && head.confirmed()
        && (journal.isAlone()
            || (told.modified() == null
                && journal
                    .author(head.change().dot())
                    .map(Member::id)
                    .filter(journal.memberId()::equals)
                    .isPresent()));
  }

  /** Another device has a copy for each name, and what it sets on one goes for the file here. */
  private Found ofAllNames(Entry entry, @Nullable Inode node, Stat stored) {
    Found own = find(entry, node, stored);
    if (node == null || node.names().size() < 2 || journal.isAlone()) {
      return own;
    }
    if (!own.exact()) { // The stored time may have been shifted for a name that has a record.
      return node.names().stream()
          .map(name -> find(name, node, stored))
          .filter(Found::exact)
          .findFirst()
          .orElse(own);
    }
    Map<Key, Attributes> byName = new HashMap<>();
    for (Entry name : node.names()) {
      Found found = find(name, node, stored);
      if (found.exact()
          && Objects.equals(found.version(), own.version())
          && comparison.keyOf(name) instanceof Key key) {
        byName.put(key, found.attributes());
      }
    }
    Attributes all = byName.values().stream().reduce(own.attributes(), Attributes::merge);
    byName.forEach(
        (key, had) -> {
          if (!had.showsAs(all)) {
            journal.derive(key, Objects.requireNonNull(own.version()), all);
          }
        });
    return new Found(all, own.version(), true);
  }

  private Found find(Entry entry, @Nullable Inode node, Stat stored) {
    if (!(comparison.keyOf(entry) instanceof Key key)) {
      return Found.NONE;
    }
    if (!(ExpectedBlocks.of(node) instanceof ExpectedBlocks open)) {
      return entries.find(entry, key, stored);
    }
    synchronized (open) {
      if (open.dirty && open.action == Action.CREATE) {
        return new Found(open.attributes, null, false);
      }
      Found found =
          open.from instanceof Version known
              ? entries.find(entry, key, known)
              : entries.find(entry, key, stored);
      if (found.exact()) {
        open.recorded = found.attributes();
      } else if (!open.recorded.isEmpty()) { // Sync has replaced it, and this one stays as it was.
        found = new Found(open.recorded, found.version(), false);
      }
      return open.dirty
          ? new Found(
              found.attributes().withoutTime().merge(open.attributes), found.version(), false)
          : found;
    }
  }

  /** Returns whether that has changed anything. */
  private boolean set(Inode node, Stat stored, Metadata change) throws IOException {
    ByteBuffer extended = change.extended() == null ? null : sealing.seal(change.extended());
    if (node.kind() == Kind.DIRECTORY) {
      boolean[] any = {false};
      directories.change(
          node.directory(),
          had -> {
            Attributes now = amend(had, stored, change, extended);
            any[0] = !now.equals(had);
            return now;
          });
      return any[0];
    }
    ExpectedBlocks open = ExpectedBlocks.of(node);
    synchronized (open != null ? open : node) {
      boolean any = false;
      for (Entry entry : node.names()) {
        Found found = find(entry, node, stored);
        Attributes now = amend(found.attributes(), stored, change, extended);
        any |= !now.equals(found.attributes());
        if (open != null && open.dirty) {
          open.attributes = now;
        } else if (!now.equals(found.attributes())) {
          record(entry, found, now, extended != null);
        }
      }
      return any;
    }
  }

  private void record(Entry entry, Found found, Attributes now, boolean isNeeded)
      throws IOException {
    Key key = comparison.keyOf(entry);
    if (key != null && found.version() instanceof Version version) {
      journal.describe(key, version, found.exact() ? now : now.withoutTime());
    } else if (key != null
        && !entry.isMarked()
        && !journal.isAlone()
        && comparison.scan(entry) instanceof Version late
        && journal.judge(key, late) == Verdict.UNCONFIRMED) {
      journal.record(Action.TOUCH, key, late, late, null, now);
    } else if (isNeeded) { // No record has it, so the stored file's attributes are all that it has.
      throw new PosixException(Errno.EOPNOTSUPP);
    }
  }

  private Attributes amend(
      Attributes had, Stat stored, Metadata change, @Nullable ByteBuffer extended) {
    Attributes now = had;
    if (change.mode() instanceof Integer mode) {
      boolean same = mode == had.mode() && extended == null && !had.mayBeBehind();
      now = same ? had : had.with(mode, extended != null ? extended : had.extended());
    } else if (extended != null) {
      now = had.with(hasLaterMode(had, stored) ? stored.permissions() : had.mode(), extended);
    }
    return change.modified() instanceof Timestamp time && !time.equals(had.modified())
        ? now.with(time)
        : now;
  }

  /** Whether the first release has set a mode, and the client has carried that. */
  private boolean hasLaterMode(Attributes told, Stat stored) {
    return told.mayBeBehind()
        && storage.backingStore.keepsModes
        && !USUAL.contains(stored.permissions())
        && stored.permissions() != AttributeKeeper.forStore(told.mode(), false);
  }
}
