package coffer.core.integrity;

import coffer.core.content.Step;
import coffer.core.crash.UndoLog;
import coffer.core.nodes.FileTree;
import coffer.core.store.Directory;
import coffer.core.store.Entries;
import coffer.core.store.Entry;
import coffer.core.store.Names;
import coffer.core.store.Storage;
import coffer.fs.Alert;
import coffer.fs.Verifier;
import coffer.journal.Chains;
import coffer.journal.Change.Action;
import coffer.journal.Head;
import coffer.journal.Journal;
import coffer.journal.Key;
import coffer.journal.Segments;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import coffer.sgx.Member;
import coffer.sgx.internal.Messages;
import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Holds the whole tree against the journal, and accepts differences. */
public final class JournalVerifier extends Verifier {
  private static final long SLOW_NANOS = 500_000_000;
  private static final int REST = 10;

  private final FileTree tree;
  final JournalObserver observer;
  private final Journal journal;
  private final Comparison comparison;
  private final AlertReporter reporter;

  // Guarded by this monitor, which is taken before every other lock.
  private List<Alert> lastAlerts = List.of();
  private volatile long nextLook = System.nanoTime();

  public JournalVerifier(FileTree tree, JournalObserver observer) {
    this.tree = tree;
    this.observer = observer;
    this.journal = observer.journal;
    this.comparison = observer.comparison;
    this.reporter = observer.reporter;
  }

  @Override
  public synchronized List<Alert> alerts() throws IOException {
    long began = System.nanoTime();
    if (began - nextLook >= 0) {
      lastAlerts = lookAgain(reporter::isDue);
      long took = System.nanoTime() - began;
      nextLook = took < SLOW_NANOS ? began : began + REST * took; // A window asks every second.
    }
    return lastAlerts;
  }

  @Override
  public synchronized List<Alert> alertsAtOnce() throws IOException {
    // A writer's own data comes before its record, which is no cause for alarm.
    return lookAgain(
        one ->
            reporter.isDue(one)
                || (one.kind() != Alert.Kind.UNCONFIRMED && one.kind() != Alert.Kind.MISPLACED));
  }

  @Override
  public boolean hasLearned() {
    return journal.hasLearned();
  }

  private List<Alert> lookAgain(Predicate<Difference> isShown) throws IOException {
    Set<Key> watched = new HashSet<>(reporter.open.keys());
    observer.policy.poll(!watched.isEmpty());
    List<Key> inConflict = journal.inConflict();
    watched.addAll(inConflict);
    Set<String> withCopies = inConflict.stream().map(Key::directoryId).collect(Collectors.toSet());
    Map<String, Set<String>> names =
        watched.stream()
            .collect(
                Collectors.groupingBy(
                    Key::directoryId, Collectors.mapping(Key::name, Collectors.toSet())));
    List<Difference> standing = new ArrayList<>();
    for (var in : names.entrySet()) {
      Directory directory = tree.view.directories.withId(in.getKey());
      boolean reachable = isRecorded(directory.id()) || tree.view.links.leadsTo(directory);
      standing.addAll(reachable ? settled(directory, in.getValue()::contains) : List.of());
      if (reachable && withCopies.contains(directory.id())) {
        tree.view.findCopies(directory);
      }
    }
    standing.forEach(difference -> watched.remove(difference.key()));
    watched.forEach(reporter.open::remove);
    standing.forEach(reporter::remember);
    standing.removeIf(isShown.negate());
    // Only reading the journal through finds some of its faults, and so only that can end them.
    List<Alert> ofJournal =
        reporter.open.hasJournalFault() ? describe(journal.faults()) : reporter.ofJournal();
    return keep(describe(ofJournal, standing));
  }

  /** Whether the records lead from the top of the vault to a directory, whatever is stored. */
  private boolean isRecorded(String id) {
    Set<String> seen = new HashSet<>();
    String at = id;
    while (seen.add(at) && journal.entryOf(at) instanceof Key entry) {
      at = entry.directoryId();
    }
    return at.equals(Directory.ROOT_ID);
  }

  /** A revoked device lacks the keys of later segments. */
  private List<Alert> describe(List<Chains.Fault> faults) {
    boolean revoked = tree.storage.membership.isRevoked();
    return faults.stream()
        .filter(fault -> fault.certain() || !revoked)
        .map(reporter::describe)
        .toList();
  }

  @Override
  public List<Alert> survey() throws IOException {
    return survey(new HashMap<>());
  }

  /** Also notes, by its stored path, the clause that says what each damaged entry should hold. */
  public List<Alert> survey(Map<String, String> expected) throws IOException {
    Set<Key> ended = new HashSet<>(reporter.open.keys());
    boolean revoked = tree.storage.membership.isRevoked(); // It lacks the keys of later records.
    journal.checkLedger();
    List<Alert> ofJournal = describe(faults());
    List<Difference> differences = new ArrayList<>();
    comparison.walk(tree.view.directories.root(), in -> differences.addAll(settled(in, _ -> true)));
    differences.removeIf(
        difference ->
            revoked && !difference.blocksReading() && difference.kind() != Alert.Kind.DAMAGED);
    for (Difference difference : differences) {
      ended.remove(difference.key());
      if (difference.kind() == Alert.Kind.DAMAGED && difference.entry() instanceof Entry entry) {
        expected.put(entry.payload().path(), reporter.expected(difference.unmatched()));
      }
    }
    ended.forEach(reporter.open::remove);
    differences.forEach(reporter::remember);
    return keep(describe(ofJournal, differences));
  }

  /** For a status while the vault is locked. */
  private List<Alert> keep(List<Alert> alerts) {
    reporter.open.setOfVault(alerts.stream().filter(alert -> alert.path().equals("/")).toList());
    reporter.open.save();
    return alerts;
  }

  @Override
  public Chains chains() throws IOException {
    flush();
    return journal.verify();
  }

  private List<Chains.Fault> faults() throws IOException {
    flush();
    return journal.faults();
  }

  private void flush() throws IOException {
    try {
      tree.storage.crashSafety.checkpoint();
    } catch (UndoLog.Postponed _) {
      // As on a full disk. That has been reported, and what is recorded can still be verified.
    }
  }

  @Override
  public List<Alert> accept(String path) throws IOException {
    List<String> parts = Splitter.on('/').omitEmptyStrings().splitToList(path);
    // First, since that may be what keeps this device from writing.
    List<Alert> accepted =
        new ArrayList<>(
            parts.isEmpty() ? tree.storage.membership.witnessLink().accept() : List.of());
    tree.requireWritable();
    List<Chains.Fault> faults = parts.isEmpty() ? faults() : List.of();
    if (parts.isEmpty()) {
      accepting(() -> acceptAll(faults, accepted));
    } else {
      accepting(() -> accept(parts, accepted));
    }
    return accepted;
  }

  @Override
  public List<Alert> acceptWorkOf(String memberId) throws IOException {
    tree.requireWritable();
    List<Alert> accepted = new ArrayList<>();
    Predicate<Difference> isIts =
        d -> d.revokedAuthor() instanceof Member by && by.id().equals(memberId);
    accepting(
        () -> {
          Comparison.Visitor take =
              in -> accept(comparison.examine(in, _ -> true), isIts, accepted);
          // What was in the folders that it deleted.
          for (String id : comparison.walkAll(take)) {
            accept(
                comparison.examine(tree.view.directories.withId(id), _ -> true),
                isIts,
                new ArrayList<>());
          }
        });
    return accepted;
  }

  /** Those that hold anything, by the records. */
  public List<String> directoryIds() {
    return journal.directoryIds();
  }

  /** Runs the step on the latest records while nothing is made or moved, and makes it durable. */
  private void accepting(Step step) throws IOException {
    tree.view.lock.exclusively(
        () -> {
          observer.policy.poll(true);
          step.run();
          return step;
        });
    nextLook = System.nanoTime();
    tree.storage.crashSafety.checkpoint();
  }

  private void acceptAll(List<Chains.Fault> faults, List<Alert> accepted) throws IOException {
    if (journal.hasLostSegments()) {
      accepted.add(AlertReporter.rolledBack());
    }
    for (String id : comparison.walkAll(in -> accept(in, _ -> true, accepted))) {
      journal
          .entries(id)
          .forEach((name, heads) -> drop(new Key(id, name), Comparison.living(heads)));
    }
    for (Chains.Fault fault : faults) {
      accepted.add(reporter.describe(fault));
      if (!fault.storedPath().equals(Segments.FOLDER)) {
        setAside(tree.storage.vault.place().resolve(fault.storedPath()));
      }
    }
    journal.acceptLosses();
    reporter.open.setOfVault(List.of());
  }

  private void accept(List<String> parts, List<Alert> accepted) throws IOException {
    Directory directory = tree.view.directories.root();
    for (String part : parts.subList(0, parts.size() - 1)) {
      Entry entry = tree.view.require(directory, part).entry();
      if (entry.kind() != coffer.fs.Kind.DIRECTORY) {
        throw new PosixException(Errno.ENOENT);
      }
      directory = tree.view.directories.of(entry);
    }
    Directory parent = directory;
    Set<String> names =
        Names.spellings(parts.getLast()).stream()
            .map(
                name -> JournalObserver.keyOf(parent, tree.view.names.encrypt(parent, name)).name())
            .collect(Collectors.toSet());
    accept(parent, names::contains, accepted);
    Entries.Existing found = tree.view.find(parent, parts.getLast());
    if (found == null && accepted.isEmpty()) {
      throw new PosixException(Errno.ENOENT);
    }
    if (found != null && found.entry().kind() == coffer.fs.Kind.DIRECTORY) {
      comparison.walk(
          tree.view.directories.of(found.entry()), in -> accept(in, _ -> true, accepted));
    }
  }

  private void accept(Directory directory, Predicate<String> names, List<Alert> accepted)
      throws IOException {
    accept(comparison.examine(directory, names), _ -> true, accepted);
  }

  private void accept(
      List<Difference> differences, Predicate<Difference> wanted, List<Alert> accepted) {
    for (Difference difference : differences) {
      if (wanted.test(difference) && (difference.entry() == null || difference.found() != null)) {
        accepted.add(reporter.describe(difference));
        journal.supersede(
            Action.ACCEPT, difference.key(), difference.unmatched(), difference.found());
        reporter.open.remove(difference.key());
        if (difference.entry() instanceof Entry entry) {
          observer.times.changed(entry, difference.key(), difference.found());
        }
      }
    }
  }

  private void drop(Key key, List<Head> heads) {
    if (!heads.isEmpty()) {
      journal.supersede(Action.ACCEPT, key, heads, null);
    }
  }

  /** Kept as evidence, where no reader looks. */
  private void setAside(Place segment) throws IOException {
    Place folder = tree.storage.vault.place().resolve(Storage.QUARANTINE);
    folder.mkdir(Storage.DIRECTORY_MODE);

    segment.renameTo(folder.resolve(UUID.randomUUID() + ".seg"));
  }

  /** Looks a second time at what differs, with nothing being made or moved meanwhile. */
  private List<Difference> settled(Directory directory, Predicate<String> wanted)
      throws IOException {
    Set<String> names;
    try {
      names =
          comparison.examine(directory, wanted).stream()
              .map(difference -> difference.key().name())
              .collect(Collectors.toSet());
    } catch (PosixException e) {
      e.throwUnless(Errno.EACCES); // A check says that it could not read the folder.
      return List.of();
    }
    if (names.isEmpty()) {
      return List.of();
    }
    observer.policy.poll(true);
    return tree.view.lock.exclusively(() -> comparison.examine(directory, names::contains));
  }

  private List<Alert> describe(List<Alert> ofJournal, List<Difference> differences) {
    if (reporter.isRollback(differences)) {
      Alert one = AlertReporter.rolledBack();
      String problem =
          differences.isEmpty()
              ? one.problem()
              : Messages.get("alert.rolledBack.count", one.problem(), differences.size());
      List<Alert> alerts = new ArrayList<>(ofJournal);
      alerts.removeIf(alert -> alert.storedPath().equals(Segments.FOLDER));
      alerts.addFirst(new Alert(one.kind(), one.path(), one.storedPath(), problem, one.advice()));
      return alerts;
    }
    return Stream.concat(
            ofJournal.stream(),
            differences.stream().map(reporter::describe).sorted(Comparator.comparing(Alert::path)))
        .toList();
  }
}
