package coffer.core.integrity;

import coffer.core.nodes.NodeTable;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entry;
import coffer.core.store.Permissions;
import coffer.core.store.Storage;
import coffer.core.view.Listed;
import coffer.core.view.View;
import coffer.fs.Alert.Kind;
import coffer.fs.DamageException;
import coffer.internal.Walk;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Verdict;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.Place.Access;
import coffer.posix.PosixException;
import coffer.posix.Stat;
import coffer.sgx.FileKind;
import coffer.sgx.Member;
import coffer.sgx.MissingKeyException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Compares stored entries with the journal. It writes nothing in the vault. */
public final class Comparison {
  private static final long LARGE = 1L << 30;

  /** Told of each directory that a walk reaches. */
  interface Visitor {
    void visit(Directory directory) throws IOException;
  }

  private final Storage storage;
  private final View view;
  private final NodeTable nodes;
  private final Journal journal;

  Comparison(Storage storage, View view, NodeTable nodes, Journal journal) {
    this.storage = storage;
    this.view = view;
    this.nodes = nodes;
    this.journal = journal;
  }

  /** A conflict copy has that of its original. Null if neither it nor the journal has its name. */
  public @Nullable Key keyOf(Entry entry) {
    if (!entry.name().isLost()) {
      return JournalObserver.keyOf(entry.directory(), entry.name());
    }
    // The hash of a long name outlasts another device's deletion of that name.
    String id = entry.directory().id();
    String name = view.names.among(journal.names(id), entry.name().stored);
    return name == null ? null : new Key(id, name);
  }

  /** Records a change of an entry, and for a conflict copy also the name that it shows under. */
  void recording(Entry entry, Runnable record) {
    String name = entry.isMarked() ? encryptedCopyName(entry) : null;
    synchronized (journal) {
      record.run();
      if (name != null) {
        journal.nameCopy(name);
      }
    }
  }

  private @Nullable String encryptedCopyName(Entry copy) {
    try {
      return view.names.encrypt(copy.directory(), view.listings.nameOf(copy)).encrypted();
    } catch (IOException _) {
      return null; // An audit then lists it under its original's.
    }
  }

  /** Null if it is gone, or cannot be a whole file. */
  @Nullable Version scan(Entry entry) throws IOException {
    return scan(entry, null);
  }

  /** The same, if the directory that it leads to may be known. */
  @Nullable Version scan(Entry entry, @Nullable Directory leadsTo) throws IOException {
    try (Descriptor file = entry.payload().open(Access.READ)) {
      boolean leads = entry.kind() == coffer.fs.Kind.DIRECTORY;
      String id = leads ? (leadsTo != null ? leadsTo : view.directories.of(entry)).id() : "";
      // A planted hole would take hours to scan. The last block vouches for the size.
      if (file.place().stat().size() > LARGE) {
        storage.unguarded(fileKind(entry), file, () -> "").load();
      }
      return ExpectedBlocks.scan(storage.geometry, file, fileKind(entry), id);
    } catch (DamageException _) {
      return null;
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR);
      return null;
    }
  }

  /** Of a stored file or link, wherever it is now. Null if it cannot be a whole one. */
  public @Nullable Version scan(Place place, coffer.fs.Kind kind) throws IOException {
    try (Descriptor file = Permissions.despiteMode(place, 0400, () -> place.open(Access.READ))) {
      return ExpectedBlocks.scan(
          storage.geometry,
          file,
          kind == coffer.fs.Kind.LINK ? FileKind.LINK_TARGET : FileKind.CONTENTS,
          "");
    }
  }

  /** The same, even if its mode keeps its owner from reading it. */
  public @Nullable Version scanDespiteMode(Entry entry) throws IOException {
    return Permissions.despiteMode(entry.payload(), 0400, () -> Optional.ofNullable(scan(entry)))
        .orElse(null);
  }

  /** Judges one stored version. Null if it is current, which confirms it. */
  @Nullable Difference judge(Entry entry, Key key, @Nullable Version found) throws IOException {
    Verdict verdict = found == null ? null : journal.judge(key, found);
    if (verdict == Verdict.CURRENT) {
      if (!isCopy(entry)) { // A copy may arrive before the version under the name is replaced.
        journal.confirm(key, found);
      }
      return null;
    }
    List<Head> expected = living(journal.heads(key));
    Stat stat = entry.payload().statIfExists();
    // If sync has just taken it away, it cannot have been waiting for long.
    long since = stat == null ? System.currentTimeMillis() : stat.changed().seconds() * 1000;
    Kind kind = verdict == null || found == null ? Kind.DAMAGED : kindOf(verdict, found, expected);
    if (verdict != null && journal.hasReaders() && mayBeAReaders(verdict, entry)) {
      kind = Kind.UNRECORDED;
    }
    if (kind == Kind.PENDING && !expected.isEmpty()) {
      since = expected.getFirst().heard();
    }
    return explain(new Difference(kind, entry.directory(), key, entry, found, expected, since));
  }

  /** A copy is served whatever its verdict, and a reader can seal one under any old nonces. */
  private boolean mayBeAReaders(Verdict verdict, Entry entry) throws IOException {
    return verdict != Verdict.PENDING
        && (isCopy(entry)
            || (!journal.isAlone()
                && (verdict == Verdict.UNCONFIRMED || verdict == Verdict.MISPLACED)));
  }

  /** The differences in one directory, under the encrypted names that are wanted. */
  List<Difference> examine(Directory directory, Predicate<String> wanted) throws IOException {
    List<Difference> differences = new ArrayList<>();
    for (var named : byName(directory, entriesIn(directory)).entrySet()) {
      if (wanted.test(named.getKey())) {
        Key key = new Key(directory.id(), named.getKey());
        List<Head> before = journal.heads(key);
        try {
          Difference found = examine(directory, key, named.getValue());
          // What is being written here meanwhile is not for this to judge.
          if (found != null
              && sameChanges(before, journal.heads(key))
              && named.getValue().stream().noneMatch(this::isBeingWritten)) {
            differences.add(found);
          }
        } catch (PosixException e) {
          e.throwUnless(Errno.EACCES); // A check says that it could not read it.
        }
      }
    }
    return differences;
  }

  /** The newest changes of an entry whose versions no stored file has. */
  List<Head> absentAt(Directory directory, Key key) throws IOException {
    List<Head> absent = new ArrayList<>(living(journal.heads(key)));
    for (Entry entry : entriesIn(directory)) {
      if (key.equals(keyOf(entry)) && scan(entry) instanceof Version present) {
        absent.removeIf(head -> present.equals(head.version()));
      }
    }
    return absent;
  }

  /** By encrypted name, with an empty list for each that only the journal has. */
  Map<String, List<Entry>> byName(Directory directory, List<Entry> stored) {
    Map<String, List<Entry>> byName = new TreeMap<>();
    journal.names(directory.id()).forEach(name -> byName.put(name, new ArrayList<>()));
    for (Entry entry : stored) {
      if (keyOf(entry) instanceof Key key) {
        byName.computeIfAbsent(key.name(), _ -> new ArrayList<>()).add(entry);
      }
    }
    return byName;
  }

  /** Visits each directory below this one that the journal or the vault leads to, parents first. */
  Set<String> walk(Directory top, Visitor visitor) throws IOException {
    Walk<Directory> walk = Walk.breadthFirst(top, Directory::id);
    for (Directory directory : walk) {
      visitor.visit(directory);
      for (Entry entry : entriesIn(directory)) {
        Version link = entry.kind() == coffer.fs.Kind.DIRECTORY ? scan(entry) : null;
        if (link != null) {
          walk.add(view.directories.withId(link.directoryId()));
        }
      }
    }
    return walk.reached();
  }

  /** The same from the top. Returns the ids of the recorded directories that it did not reach. */
  List<String> walkAll(Visitor visitor) throws IOException {
    Set<String> reached = walk(view.directories.root(), visitor);
    return journal.directoryIds().stream().filter(id -> !reached.contains(id)).toList();
  }

  /** Whether it shows as a conflict copy: by its marker, or behind another of its name. */
  public boolean isCopy(Entry entry) throws IOException {
    try {
      return entry.isMarked()
          || (view.entries.find(entry.directory(), entry.name()) instanceof Entries.Existing first
              && !first.entry().payload().equals(entry.payload()));
    } catch (DamageException _) {
      return false;
    }
  }

  static List<Head> living(List<Head> heads) {
    return heads.stream().filter(head -> head.version() != null).toList();
  }

  private @Nullable Difference examine(Directory directory, Key key, List<Entry> entries)
      throws IOException {
    Difference named = null;
    Difference planted = null;
    boolean hasName = false;
    Set<Version> present = new HashSet<>();
    for (Entry entry : entries) {
      Version found = isBeingWritten(entry) ? null : scan(entry);
      Difference difference = judge(entry, key, found);
      present.add(found);
      // A conflict copy says by its name that it is not the current version.
      if (!hasName && !isCopy(entry)) {
        hasName = true;
        named = difference == null ? null : qualify(difference, entry);
      } else if (difference != null && difference.kind() == Kind.UNRECORDED) {
        planted = qualify(difference, entry);
      }
    }
    named = named != null ? named : planted;
    if (entries.isEmpty()) {
      journal.confirm(key, null);
    }
    List<Head> unmatched = new ArrayList<>(living(journal.heads(key)));
    unmatched.removeIf(head -> present.contains(head.version()));
    if (named != null) {
      return new Difference(
          named.kind(),
          directory,
          key,
          named.entry(),
          named.found(),
          unmatched,
          named.since(),
          named.revokedAuthor());
    }
    boolean hasRival = unmatched.size() < living(journal.heads(key)).size();
    unmatched.removeIf(head -> head.isDispensable() || leadsToOneOf(head, present));
    if (unmatched.isEmpty()) {
      return null;
    }
    boolean lost = !hasName && unmatched.stream().anyMatch(Head::confirmed);
    Stat folder = directory.place().statIfExists();
    long since =
        lost && folder != null ? folder.changed().seconds() * 1000 : unmatched.getFirst().heard();
    Kind kind = hasRival ? Kind.OVERWRITTEN : lost ? Kind.MISSING : Kind.PENDING;
    return explain(new Difference(kind, directory, key, null, null, unmatched, since));
  }

  /** Two devices that each bring a folder back write entries that say the same. */
  private static boolean leadsToOneOf(Head head, Set<Version> present) {
    return head.version() instanceof Version version
        && !version.directoryId().isEmpty()
        && present.stream()
            .anyMatch(v -> v != null && v.directoryId().equals(version.directoryId()));
  }

  /** Nothing that is refused or damaged is put down to a revoked device: that could be a thief. */
  private Difference explain(Difference d) {
    if (journal.isAlone() || d.blocksReading() || d.kind() == Kind.DAMAGED) {
      return d;
    }
    Optional<Member> author =
        d.found() instanceof Version found
            ? journal.revokedMaker(d.key(), found)
            : journal.revokedReplacer(d.key(), d.unmatched(), d.kind() != Kind.OVERWRITTEN);
    return author.map(d::madeBy).orElse(d);
  }

  /** Nonces alone cannot tell a cut file from a new one, nor either from one without a key. */
  Difference qualify(Difference d, Entry entry) throws IOException {
    Kind kind = d.kind();
    try (Descriptor file = entry.payload().open(Access.READ)) {
      storage.unguarded(fileKind(entry), file, () -> "").load();
      return d;
    } catch (DamageException e) {
      kind = e.getCause() instanceof MissingKeyException ? Kind.PENDING : Kind.DAMAGED;
    } catch (PosixException _) {
      // It has just gone, which the next look finds.
    }
    return new Difference(kind, d.directory(), d.key(), entry, null, d.unmatched(), d.since());
  }

  private Kind kindOf(Verdict verdict, Version found, List<Head> expected) {
    if (verdict != Verdict.STALE && !journal.isAlone()) {
      return switch (verdict) {
        case MISPLACED -> Kind.MISPLACED;
        case UNCONFIRMED -> Kind.UNCONFIRMED;
        default -> Kind.PENDING;
      };
    }
    if (expected.isEmpty()) {
      return Kind.UNEXPECTED;
    }
    boolean sameFile =
        expected.stream()
            .anyMatch(h -> h.version() instanceof Version v && v.fileId() == found.fileId());
    return verdict == Verdict.STALE || sameFile ? Kind.STALE : Kind.REPLACED;
  }

  public List<Entry> entriesIn(Directory directory) throws IOException {
    try {
      return view.listings.all(directory, _ -> {}).stream().map(Listed::entry).toList();
    } catch (PosixException e) {
      e.throwUnless(Errno.ENOENT, Errno.ENOTDIR);
      storage.folders.requirePresent();
      return List.of();
    }
  }

  public boolean isBeingWritten(Entry entry) {
    ExpectedBlocks expected = ExpectedBlocks.of(nodes.at(entry));
    return expected != null && expected.written;
  }

  static boolean sameChanges(List<Head> a, List<Head> b) {
    return living(a).stream()
        .map(head -> head.change().dot())
        .toList()
        .equals(living(b).stream().map(head -> head.change().dot()).toList());
  }

  private static FileKind fileKind(Entry entry) {
    return switch (entry.kind()) {
      case FILE -> FileKind.CONTENTS;
      case DIRECTORY -> FileKind.DIRECTORY_ID;
      case LINK -> FileKind.LINK_TARGET;
    };
  }
}
