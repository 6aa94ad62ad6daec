package coffer.core.integrity;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.core.store.BlockScan;
import coffer.core.store.Directories;
import coffer.core.store.Directory;
import coffer.core.store.Entry;
import coffer.core.store.EntryName;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.core.store.StoredNames;
import coffer.core.view.View;
import coffer.fs.DamageException;
import coffer.fs.Kind;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Version;
import coffer.posix.Descriptor;
import coffer.posix.Place;
import coffer.sgx.FileKind;
import com.google.common.base.Splitter;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the journal says of stored files, by their paths under {@code d/}, for sync. A file need not
 * be at its path yet. One thread at a time may use it.
 */
public final class StoredRecords {
  /** What a stored file is at one path. */
  public enum Standing {
    /** No record replaces it. */
    NEWEST,
    /** A record replaces it, whose version has never been here. It can still be read. */
    EARLIER,
    /** A record replaces it, and it no longer opens. */
    STALE,
    /** It is the newest version of another entry. */
    MOVED,
    /** No record tells of it. */
    UNKNOWN,
    /** It does not authenticate. */
    DAMAGED;

    public boolean isReplaced() {
      return this == EARLIER || this == STALE || this == MOVED;
    }

    public boolean isGood() {
      return this == NEWEST || this == UNKNOWN;
    }
  }

  /**
   * What the journal says of one file.
   *
   * @param version names it among all versions; zero if it is no entry's, or not whole
   * @param entry where its entry is stored with no marker; empty if that is not known
   */
  public record Judgement(Standing standing, long version, String entry) {}

  /**
   * A version that no record replaces.
   *
   * @param path where it is stored unless it is a conflict copy
   * @param dispensable whether nothing is wrong if no device has it
   */
  public record Expected(String entry, String path, long version, boolean dispensable) {}

  private static final Pattern FOLDER_KEY = Pattern.compile("[A-Z2-7]{30}");
  private static final Pattern LONG_NAME = Pattern.compile("[\\w-]{27}=");
  private static final int MAX_ID = 1000;

  public final Journal journal;

  private final Storage storage;
  private final View view;
  private final JournalObserver observer;
  private final Cache<String, String> ids = CacheBuilder.newBuilder().maximumSize(16_384).build();
  private @Nullable Map<String, String> allIds;

  public StoredRecords(Storage storage, View view, JournalObserver observer) {
    this.storage = storage;
    this.view = view;
    this.observer = observer;
    this.journal = observer.journal;
  }

  /** Takes in the segments that have arrived. */
  public void catchUp() {
    observer.policy.poll(true);
    allIds = null;
  }

  /** The folders that records have changed since they were last forgotten; null if any may have. */
  public @Nullable Set<String> changedFolders(boolean forget) {
    Set<String> changed = journal.changedDirectories(forget);
    return changed == null ? null : foldersOf(changed);
  }

  /** Those that hold anything, by the records. */
  public Set<String> allFolders() {
    return foldersOf(journal.directoryIds());
  }

  /** The folders of the directory that has this one, the regular one first. */
  public List<String> foldersWith(String folder) {
    Set<String> all = new LinkedHashSet<>();
    if (directoryAt(folder) instanceof Directory directory) {
      all.add(directory.regular().path());
      directory.places().forEach(place -> all.add(place.path()));
    }
    all.add(folder);
    return List.copyOf(all);
  }

  public List<Expected> expectedIn(String folder) {
    List<Expected> all = new ArrayList<>();
    if (directoryAt(folder) instanceof Directory directory) {
      journal
          .entries(directory.id())
          .forEach((name, heads) -> addExpected(directory, name, heads, all));
    }
    return all;
  }

  /** Whether the records want this version in the entry at a path; or with zero, any. */
  public boolean expects(String path, long version) throws IOException {
    List<String> parts = Splitter.on('/').splitToList(path);
    if (!(directoryAt(path) instanceof Directory directory)) {
      return false;
    }
    if (StoredNames.isIdBackup(parts.get(3))) {
      return isLive(directory);
    }
    return keyAt(directory, parts.get(3)) instanceof Key key
        && journal.heads(key).stream()
            .anyMatch(
                head -> head.version() instanceof Version v && (version == 0 || id(v) == version));
  }

  /** Whether two devices have changed the entry at a path at the same time. */
  public boolean isContested(String path) throws IOException {
    return directoryAt(path) instanceof Directory directory
        && keyAt(directory, Splitter.on('/').splitToList(path).get(3)) instanceof Key key
        && journal.heads(key).stream().anyMatch(Head::contested);
  }

  /** Where the entry that a path belongs to is stored with no marker; empty if that is unknown. */
  public String entryAt(String path) throws IOException {
    return directoryAt(path) instanceof Directory directory
            && keyAt(directory, Splitter.on('/').splitToList(path).get(3)) instanceof Key key
        ? entryPath(directory, key.name())
        : "";
  }

  /** The file at this path is a newest version, so those before it are stale from now on. */
  public void confirm(String path, long version) throws IOException {
    List<String> parts = Splitter.on('/').splitToList(path);
    if (directoryAt(path) instanceof Directory directory
        && keyAt(directory, parts.get(3)) instanceof Key key) {
      for (Head head : journal.heads(key)) {
        if (!head.confirmed() && head.version() instanceof Version v && id(v) == version) {
          journal.confirm(key, v);
        }
      }
    }
  }

  /** Without {@code authenticate} it reads only nonces, and finds little damage. */
  public Judgement judge(String path, Place file, boolean authenticate) throws IOException {
    List<String> parts = Splitter.on('/').splitToList(path);
    if (StoredNames.isLongName(parts.getLast())) {
      String text = view.names.readLongName(file);
      String stored = view.names.storedFor(text);
      boolean fits = !stored.equals(text) && parts.get(3).contains(stem(stored));
      return bare(!fits ? Standing.DAMAGED : expects(path, 0) ? Standing.NEWEST : Standing.UNKNOWN);
    }
    if (StoredNames.isIdBackup(parts.get(3))) {
      return bare(judgeIdBackup(parts.get(2), file));
    }
    FileKind kind = fileKind(parts.size() > 4 ? StoredNames.payloadKind(parts.get(4)) : null);
    Version found;
    try (Descriptor opened = file.open(Place.Access.READ)) {
      found = ExpectedBlocks.scan(storage.geometry, opened, kind, "");
    }
    if (found == null
        || (authenticate && !BlockScan.whole(storage, file, kind, (_, _) -> {}).isNone())) {
      return bare(Standing.DAMAGED);
    }
    if (!(directoryAt(path) instanceof Directory directory)
        || !(keyAt(directory, parts.get(3)) instanceof Key key)) {
      return new Judgement(
          isElsewhere(found, null) ? Standing.MOVED : Standing.UNKNOWN, id(found), "");
    }
    Standing standing =
        switch (journal.judge(key, found)) {
          case CURRENT -> Standing.NEWEST;
          case PENDING -> Standing.EARLIER;
          case STALE, MIXED -> Standing.STALE;
          case UNCONFIRMED, MISPLACED ->
              isElsewhere(found, key) ? Standing.MOVED : Standing.UNKNOWN;
        };
    String entry = entryPath(directory, key.name());
    // Under the name itself, another device may have put it there with a record that is late.
    boolean deletedCopy =
        standing == Standing.UNKNOWN
            && !hasTheName(path, entry)
            && journal.wasDiscarded(key, found);
    return new Judgement(deletedCopy ? Standing.STALE : standing, id(found), entry);
  }

  /** Whether a path is that of an entry's payload, with no marker. */
  public static boolean hasTheName(String path, String entry) {
    return path.equals(entry)
        || Stream.of(Kind.values())
            .anyMatch(kind -> path.equals(entry + '/' + StoredNames.payloadName(kind)));
  }

  private Standing judgeIdBackup(String folder, Place file) throws IOException {
    if (file.stat().size() > MAX_ID) {
      return Standing.DAMAGED;
    }
    ByteArrayOutputStream id = new ByteArrayOutputStream();
    BlockScan.Sink sink =
        (_, plain) -> {
          while (plain.hasRemaining()) {
            id.write(plain.get());
          }
        };
    boolean whole = BlockScan.whole(storage, file, FileKind.DIRECTORY_ID, sink).isNone();
    Directory directory = view.directories.withId(id.toString(UTF_8));
    if (!whole || !folder.contains(directory.key())) {
      return Standing.DAMAGED;
    }
    ids.put(directory.key(), directory.id());
    if (isLive(directory)) {
      return Standing.NEWEST;
    }
    return journal.formerEntryOf(directory.id()) != null ? Standing.STALE : Standing.UNKNOWN;
  }

  private boolean isLive(Directory directory) {
    return directory.isRoot()
        || journal.entryOf(directory.id()) != null
        || !journal.isEmpty(directory.id());
  }

  private boolean isElsewhere(Version found, @Nullable Key here) {
    return journal.holder(found.fileId()) instanceof Key holder
        && !holder.equals(here)
        && journal.heads(holder).stream().anyMatch(head -> found.equals(head.version()));
  }

  private void addExpected(Directory directory, String name, List<Head> heads, List<Expected> all) {
    String entry = entryPath(directory, name);
    for (Head head : heads) {
      if (head.version() instanceof Version version) {
        Kind kind =
            switch (version.kind()) {
              case DIRECTORY_ID -> Kind.DIRECTORY;
              case LINK_TARGET -> Kind.LINK;
              default -> Kind.FILE;
            };
        boolean nests = kind != Kind.FILE || !entry.endsWith(name);
        String path = nests ? entry + '/' + StoredNames.payloadName(kind) : entry;
        all.add(new Expected(entry, path, id(version), head.isDispensable()));
      }
    }
  }

  private String entryPath(Directory directory, String encryptedName) {
    return directory.regular().resolve(view.names.storedFor(encryptedName)).path();
  }

  private @Nullable Key keyAt(Directory directory, String stored) throws IOException {
    try {
      EntryName name =
          view.names.recognize(directory, directory.regular().resolve(stored), List.of());
      return observer.comparison.keyOf(new Entry(directory, name, Kind.FILE));
    } catch (DamageException _) {
      // The file with a long name may be yet to come, or gone.
      Matcher hash = LONG_NAME.matcher(stored);
      return stored.contains(Names.SHORTENED_SUFFIX) && hash.find()
          ? observer.comparison.keyOf(
              new Entry(
                  directory, EntryName.lost(hash.group() + Names.SHORTENED_SUFFIX), Kind.FILE))
          : null;
    }
  }

  /** Takes the path of a directory's folder, or of something in it. */
  private @Nullable Directory directoryAt(String path) {
    List<String> parts = Splitter.on('/').splitToList(path).subList(0, 3);
    Matcher found = FOLDER_KEY.matcher(parts.getLast());
    if (!found.find()) {
      return null;
    }
    String key = found.group();
    String id = ids.getIfPresent(key);
    id = id != null ? id : idInBackup(String.join("/", parts), key);
    if (id == null && allIds == null) { // This reads the whole ledger.
      Map<String, String> all = new HashMap<>();
      all.put(view.directories.root().key(), Directory.ROOT_ID);
      journal.directoryIds().forEach(one -> all.put(view.directories.withId(one).key(), one));
      allIds = all;
    }
    id = id != null || allIds == null ? id : allIds.get(key);
    if (id == null) {
      return null;
    }
    ids.put(key, id);
    return view.directories.withId(id);
  }

  private @Nullable String idInBackup(String folder, String key) {
    try {
      Place backup = storage.vault.place().resolve(folder).resolve(Directories.ID_BACKUP);
      Directory named = view.directories.inBackup(backup);
      return named.key().equals(key) ? named.id() : null;
    } catch (IOException _) {
      return null;
    }
  }

  private Set<String> foldersOf(Iterable<String> directoryIds) {
    Set<String> folders = new TreeSet<>();
    for (String id : directoryIds) {
      Directory directory = view.directories.withId(id);
      ids.put(directory.key(), id);
      folders.add(directory.regular().path());
      directory.places().forEach(place -> folders.add(place.path()));
    }
    return folders;
  }

  private static String stem(String stored) {
    return stored.substring(0, stored.length() - Names.SHORTENED_SUFFIX.length());
  }

  private static Judgement bare(Standing standing) {
    return new Judgement(standing, 0, "");
  }

  private static FileKind fileKind(@Nullable Kind kind) {
    return kind == Kind.DIRECTORY
        ? FileKind.DIRECTORY_ID
        : kind == Kind.LINK ? FileKind.LINK_TARGET : FileKind.CONTENTS;
  }

  /** Positive. */
  private static long id(Version version) {
    Hasher hasher = Hashing.murmur3_128().newHasher();
    hasher.putLong(version.fileId()).putLong(version.size());
    for (int run = 0; run < version.runs(); run++) {
      hasher.putLong(version.start(run)).putLong(version.mark(run));
    }
    return hasher.hash().asLong() >>> 1 | 1;
  }
}
