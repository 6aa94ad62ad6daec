package coffer.core.past;

import coffer.core.records.Cut;
import coffer.core.records.IndexedSegment;
import coffer.core.records.Life;
import coffer.core.records.Lives;
import coffer.core.records.Recorded;
import coffer.core.records.RecordedTree;
import coffer.core.records.RecordedTree.Named;
import coffer.core.shared.Assembly;
import coffer.core.shared.SharedStore;
import coffer.core.shared.Statements.Keeper;
import coffer.core.shared.Statements.Snapshot;
import coffer.core.store.Directory;
import coffer.fs.History.Failure;
import coffer.fs.History.Refusal;
import coffer.fs.SharedHistory.Exported;
import coffer.index.DamagedIndex;
import coffer.internal.PlainNames;
import coffer.internal.Walk;
import coffer.journal.Chains;
import coffer.journal.Key;
import coffer.journal.Statement.Reach;
import coffer.sgx.NameBytes;
import com.google.common.base.CharMatcher;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/** Plays the segments in order, and makes a commit of each that changes what is exported. */
final class GitExport {
  private static final String SIDE = "refs/coffer/snapshot";
  private static final String ID = "Coffer-Snapshot: ";

  private final SharedStore store;
  private final GitRepository git;
  private final String top; // With a slash at its end, unless it is empty.
  private final Runnable pulse;
  private final Map<UUID, Reach> reached;
  private final Map<UUID, Reach> untold = new TreeMap<>(); // By the last commit.
  private final Cut.ByReach cut;
  private final RecordedTree tree;
  private final Map<String, String> tags;
  private final List<Failure> failures = new ArrayList<>();

  // As of the last segment: the paths of the directories by their ids, and some entries.
  private final Map<String, String> folders = new HashMap<>();
  private final Cache<Key, Lives> entries = CacheBuilder.newBuilder().maximumSize(50_000).build();

  // The entries that have led to a directory: by the one that holds them, and what they are now.
  private final SetMultimap<String, Key> folderEntries = LinkedHashMultimap.create();
  private final Map<Key, List<Named>> leading = new HashMap<>();

  private String parent;
  private int commits;
  private int tagged;
  private int notKept;

  GitExport(SharedStore store, GitRepository git, List<String> top, Runnable pulse)
      throws IOException {
    this.store = store;
    this.git = git;
    this.top = top.isEmpty() ? "" : PlainNames.composed(String.join("/", top)) + '/';
    this.pulse = pulse;
    reached = git.exported();
    cut = new Cut.ByReach(reached);
    tree = store.at(cut);
    tags = git.tags();
    parent = git.head();
  }

  Exported run() throws IOException {
    String before = parent;
    Process importing = git.startImport();
    try {
      GitStream stream = new GitStream(importing.getOutputStream(), store.contents, pulse);
      write(stream);
      stream.finish();
    } catch (Refusal | DamagedIndex | RuntimeException e) {
      importing.destroy();
      throw e;
    } catch (IOException e) {
      importing.toHandle().destroy();
      GitRepository.finish(importing); // It says why it stopped reading.
      throw e;
    }
    GitRepository.finish(importing);
    for (Chains.Fault fault : store.faults()) {
      failures.add(
          new Failure(
              "", "changes may be missing: " + fault.storedPath() + ": " + fault.problem()));
    }
    if (commits > 0 && !git.head().isEmpty() && !git.checkOut(before)) {
      failures.add(
          new Failure(
              "",
              "the commits are there, but the folder's files were left as they are, since they have"
                  + " been changed"));
    }
    return new Exported(commits, tagged, notKept, failures);
  }

  private void write(GitStream stream) throws IOException {
    List<Snapshot> due = new ArrayList<>(store.statements.snapshots());
    due.removeIf(one -> one.keeper() != Keeper.ALL || tags.containsValue(ID + one.id()));
    for (Key key : store.index.folderEntries()) {
      folderEntries.put(key.directoryId(), key);
      leading.put(key, tree.named(key, Lives.at(store.index.of(key), cut)));
    }
    findFolders();
    snapshots(stream, due, false);
    store.index.eachSegment(
        0,
        segment -> {
          pulse.run();
          if (!cut.has(segment.stream(), segment.sequence())) {
            play(stream, segment);
            snapshots(stream, due, false);
          }
          return true;
        });
    snapshots(stream, due, true);
  }

  private void play(GitStream stream, IndexedSegment segment) throws IOException {
    Map<Key, List<Recorded>> byKey = new LinkedHashMap<>();
    for (Recorded record : store.index.in(segment)) {
      if (!record.key().name().isEmpty()) {
        byKey.computeIfAbsent(record.key(), _ -> new ArrayList<>(1)).add(record);
      }
    }
    Map<Key, List<Named>> before = new HashMap<>();
    Map<Key, Lives> touched = new HashMap<>();
    for (Key key : byKey.keySet()) {
      Lives lives = entries.getIfPresent(key);
      lives =
          lives != null
              ? lives
              : Lives.at(store.index.of(key).stream().filter(cut::has).toList(), Cut.NOW);
      entries.put(key, lives);
      touched.put(key, lives);
      before.put(key, tree.named(key, lives));
    }
    advance(segment);
    SortedMap<String, Optional<Life>> changes = new TreeMap<>();
    boolean movesFolders = false;
    for (var entry : byKey.entrySet()) {
      Lives lives = Objects.requireNonNull(touched.get(entry.getKey()));
      entry.getValue().forEach(record -> lives.take(record, Cut.NOW));
      List<Named> old = Objects.requireNonNull(before.get(entry.getKey()));
      List<Named> now = tree.named(entry.getKey(), lives);
      movesFolders |= !foldersOf(old).equals(foldersOf(now));
      leading.replace(entry.getKey(), now);
      if (folders.get(entry.getKey().directoryId()) instanceof String folder) {
        old.stream()
            .filter(one -> one.folder().isEmpty())
            .forEach(one -> changes.put(folder + one.name(), Optional.empty()));
        now.stream()
            .filter(one -> one.folder().isEmpty())
            .forEach(one -> changes.put(folder + one.name(), Optional.of(one.life())));
        now.stream()
            .filter(one -> old.stream().anyMatch(was -> isSame(was, one)))
            .forEach(one -> changes.remove(folder + one.name()));
      }
    }
    if (movesFolders) {
      Map<String, String> former = new HashMap<>(folders);
      findFolders();
      addMoved(former, changes);
    }
    changes.keySet().removeIf(path -> !isExported(path));
    commit(stream, segment, changes);
  }

  private void advance(IndexedSegment segment) throws IOException {
    List<Reach> more = new ArrayList<>(List.of(segment.reach()));
    if (segment.isBridge()) { // The changes that it lists are in streams that may have no segment.
      for (Recorded record : store.index.in(segment)) {
        if (record instanceof Recorded.Changed listed && listed.basis() == Recorded.Basis.LISTED) {
          more.add(new Reach(listed.stream(), 0, listed.change().dot().number()));
        }
      }
    }
    for (Reach reach : more) {
      untold.put(
          reach.stream(),
          reached.merge(
              reach.stream(),
              reach,
              (a, b) ->
                  new Reach(
                      a.stream(),
                      Math.max(a.sequence(), b.sequence()),
                      Math.max(a.number(), b.number()))));
    }
  }

  /** Finds where each directory is now. */
  private void findFolders() {
    folders.clear();
    Walk<String> walk = Walk.breadthFirst(Directory.ROOT_ID, id -> id);
    folders.put(Directory.ROOT_ID, "");

    for (String id : walk) {
      for (Key key : folderEntries.get(id)) {
        for (Named named : Objects.requireNonNull(leading.get(key))) {
          String path = folders.get(id) + named.name() + '/';
          if (!named.folder().isEmpty() && isExported(path) && walk.add(named.folder())) {
            folders.put(named.folder(), path);
          }
        }
      }
    }
  }

  /** Adds to the changes what has moved with a directory, from where each was before. */
  private void addMoved(Map<String, String> former, SortedMap<String, Optional<Life>> changes)
      throws IOException {
    Set<String> emptied = new HashSet<>();
    for (var was : former.entrySet()) {
      if (!was.getValue().equals(folders.get(was.getKey())) && emptied.add(was.getValue())) {
        changes.subMap(was.getValue(), was.getValue() + Character.MAX_VALUE).clear();
        changes.put(was.getValue(), Optional.empty());
      }
    }
    for (var now : folders.entrySet()) {
      if (!now.getValue().equals(former.get(now.getKey()))
          || emptied.stream().anyMatch(now.getValue()::startsWith)) {
        for (Named named : tree.list(now.getKey()).values()) {
          if (named.folder().isEmpty()) {
            changes.put(now.getValue() + named.name(), Optional.of(named.life()));
          }
        }
      }
    }
  }

  /** Whether it is at or below the exported path, or is a folder on the way there. */
  private boolean isExported(String path) {
    String composed = PlainNames.composed(path);
    return (composed + '/').startsWith(top) || (path.endsWith("/") && top.startsWith(composed));
  }

  private void commit(
      GitStream stream, IndexedSegment segment, SortedMap<String, Optional<Life>> changes)
      throws IOException {
    List<String> lines = new ArrayList<>();
    List<String> lacking = new ArrayList<>();
    for (var change : changes.entrySet()) {
      if (change.getValue().isEmpty()) {
        lines.add(GitStream.delete(CharMatcher.is('/').trimTrailingFrom(change.getKey())));
      }
    }
    for (var change : changes.entrySet()) {
      if (change.getValue().orElse(null) instanceof Life life
          && !modify(stream, change.getKey(), life, lines)) {
        lacking.add(change.getKey());
      }
    }
    notKept += lacking.size();
    if (lines.isEmpty()) {
      return;
    }
    String subject =
        changes.size() == 1
            ? (changes.firstEntry().getValue().isEmpty() ? "Delete " : "Save ")
                + oneLine(changes.firstKey())
            : "Change " + changes.size() + " paths";
    StringBuilder body = new StringBuilder();
    lacking.forEach(
        path -> body.append("Not kept as it was then: ").append(oneLine(path)).append('\n'));
    String member = store.index.memberOf(segment.stream());
    var _ =
        onBranch(
            stream,
            GitStream.who(store.nameOf(member), member, segment.time()),
            subject + "\n\n" + body + (body.isEmpty() ? "" : "\n"),
            lines);
  }

  private long onBranch(GitStream stream, String who, String message, List<String> lines)
      throws IOException {
    StringBuilder text = new StringBuilder(message);
    untold
        .values()
        .forEach(
            at ->
                text.append(
                    "%s%s %d %d\n"
                        .formatted(GitRepository.REACH, at.stream(), at.sequence(), at.number())));
    untold.clear();
    long mark = stream.commit(GitRepository.BRANCH, parent, who, text.toString(), lines);
    parent = ":" + mark;
    commits++;
    return mark;
  }

  /** One that does not fall between two of the commits gets its own beside them. */
  private void snapshots(GitStream stream, List<Snapshot> due, boolean all) throws IOException {
    for (Snapshot snapshot : List.copyOf(due)) {
      boolean isReached =
          snapshot.cut().reaches().values().stream()
              .allMatch(at -> cut.has(at.stream(), at.sequence()));
      if (!isReached && !all) {
        continue;
      }
      due.remove(snapshot);
      if (!store.index.hasAllOf(snapshot.cut())) {
        failures.add(
            new Failure(
                "",
                "some of the records of the snapshot "
                    + snapshot.name()
                    + " are gone, so it has no tag"));
        continue;
      }
      List<String> lines = new ArrayList<>(List.of("deleteall"));
      int failed = failures.size();
      RecordedTree then = store.at(snapshot.cut());
      then.walk(
          Directory.ROOT_ID,
          "",
          (path, entry) -> {
            if (entry.folder().isEmpty()
                && isExported(path.substring(1))
                && !modify(stream, path.substring(1), entry.life(), lines)) {
              failures.add(
                  new Failure(
                      path,
                      "it is missing from the snapshot "
                          + snapshot.name()
                          + ", which therefore has no tag: "
                          + Assembly.notKept()));
            }
          });
      if (failures.size() > failed) { // So the next export tries again.
        continue;
      }
      String who =
          GitStream.who(store.nameOf(snapshot.member()), snapshot.member(), snapshot.time());
      String subject = "Snapshot " + oneLine(snapshot.name()) + "\n\n";
      boolean isHere =
          isReached
              && reached.values().stream()
                  .allMatch(
                      at ->
                          at.number()
                              <= (snapshot.cut().reaches().get(at.stream()) instanceof Reach its
                                  ? its.number()
                                  : 0));
      long commit =
          isHere
              ? onBranch(stream, who, subject, lines)
              : stream.commit(SIDE, parent, who, subject, lines);
      String name = GitStream.tagName(snapshot.name());
      name = tags.containsKey(name) ? name + '-' + snapshot.id().toString().substring(0, 8) : name;
      tags.put(name, ID + snapshot.id());
      stream.tag(name, commit, who, subject + ID + snapshot.id() + '\n');
      tagged++;
      if (!isHere) {
        stream.dropBranch(SIDE);
        commits++;
      }
    }
  }

  private static boolean modify(GitStream stream, String path, Life life, List<String> lines)
      throws IOException {
    long blob = stream.blob(life.version());
    return blob != 0 && lines.add(GitStream.modify(path, life, blob));
  }

  private static boolean isSame(Named one, Named other) {
    return one.name().equals(other.name())
        && one.life().version().equals(other.life().version())
        && GitStream.modify("", one.life(), 0).equals(GitStream.modify("", other.life(), 0));
  }

  private static List<String> foldersOf(List<Named> entry) {
    return entry.stream()
        .filter(one -> !one.folder().isEmpty())
        .map(one -> one.name() + '/' + one.folder())
        .toList();
  }

  private static String oneLine(String name) {
    return NameBytes.spell(name, _ -> "?").replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
  }
}
