package coffer.core.check;

import coffer.core.check.Finding.Fixable;
import coffer.core.integrity.JournalVerifier;
import coffer.core.nodes.FileTree;
import coffer.core.store.BlockScan;
import coffer.core.store.Entry;
import coffer.core.view.Reached;
import coffer.fs.Alert;
import coffer.fs.Health;
import coffer.fs.Health.Item;
import coffer.fs.Health.Severity;
import coffer.fs.Kind;
import coffer.fs.Meter;
import coffer.internal.Walk;
import coffer.posix.Errno;
import coffer.posix.Place;
import coffer.posix.PosixException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Walks a vault, gathers what each look finds, and has that fixed round by round. */
public final class VaultCheck {
  private static final int MAX_WALKS = 3;
  // One fix can bring other damage within reach, but a failing disk must not keep this going.
  private static final int MAX_ROUNDS = 8;

  private final FileTree tree;
  private final @Nullable JournalVerifier verifier;
  private final Meter meter;
  private final FileChecks files;
  private long folders;
  private long totalFiles;
  private long totalBytes;

  private VaultCheck(FileTree tree, @Nullable JournalVerifier verifier, Meter meter) {
    this.tree = tree;
    this.verifier = verifier;
    this.meter = meter;
    this.files = new FileChecks(tree, this::progress);
  }

  public static Health run(
      FileTree tree, @Nullable JournalVerifier verifier, boolean repair, Meter meter)
      throws IOException {
    if (repair && tree.readOnly) {
      throw new PosixException(Errno.EROFS);
    }
    List<Alert> state = tree.ofState();
    if (!tree.storage.folders.isPresent()) {
      return new Health(0, 0, 0, state.stream().map(VaultCheck::itemOf).toList());
    }
    VaultCheck checker = new VaultCheck(tree, verifier, meter);
    try (var _ = checker.files) {
      checker.count();
      List<Finding> found = checker.check();
      List<Item> items = repair ? checker.repair(found) : describe(found);
      items = checker.withAlerts(items);
      return new Health(
          checker.folders,
          checker.files.files.get(),
          checker.files.bytes.get(),
          items.stream()
              .sorted(Comparator.comparing(Item::severity).thenComparing(Item::path))
              .toList());
    }
  }

  public static List<Item> orphans(FileTree tree, @Nullable JournalVerifier verifier)
      throws IOException {
    return describe(Orphans.find(tree, verifier));
  }

  /** Adds what the journal has to say. Of a damaged file, that is what it should have held. */
  private List<Item> withAlerts(List<Item> items) throws IOException {
    List<Item> all = new ArrayList<>(items);
    tree.ofState().forEach(alert -> all.add(itemOf(alert)));
    Map<String, String> expected = new HashMap<>();
    for (Alert alert : verifier != null ? verifier.survey(expected) : List.<Alert>of()) {
      boolean known =
          items.stream()
              .anyMatch(
                  item ->
                      item.severity() != Severity.CONFLICT
                          && !item.repaired()
                          && item.storedPath().equals(alert.storedPath()));
      if (!known) {
        all.add(itemOf(alert));
      } else if (expected.get(alert.storedPath()) instanceof String clause) {
        all.replaceAll(
            item ->
                item.storedPath().equals(alert.storedPath())
                    ? with(item, item.problem() + clause, item.repaired(), item.outcome())
                    : item);
      }
    }
    return all;
  }

  /** Goes by the stored files, which takes no decrypting. */
  private void count() throws IOException {
    long count = 0;
    for (List<Place> places : tree.storage.folders.all().values()) {
      meter.show(Meter.Reading.COUNTING);
      try {
        for (Entry entry : Orphans.entriesIn(tree.view.directories.root(), places.getFirst())) {
          count += entry.kind() == Kind.DIRECTORY ? 0 : 1;
          if (entry.kind() == Kind.FILE) {
            totalBytes += tree.storage.geometry.size(entry.payload().stat().size());
          }
        }
      } catch (IOException _) {
        // The walk reports it, if it lasts.
      }
    }
    totalFiles = count;
  }

  /** Walks again if things moved under the walk. That reads only the files that it missed. */
  private List<Finding> check() throws IOException {
    for (int count = 1; ; count++) {
      tree.rescan();
      Walk<Reached> walk = Walk.depthFirst(Reached.top(tree.view), Reached::key);
      List<Finding> found = check(walk);
      boolean missed = files.missedOne();
      if (Orphans.existBeyond(tree, verifier, walk.reached())) {
        List<Finding> orphans = Orphans.find(tree, verifier);
        missed |= orphans.isEmpty();
        found.addAll(orphans);
      }
      if (!missed || count == MAX_WALKS) {
        return found;
      }
    }
  }

  private List<Finding> check(Walk<Reached> walk) throws IOException {
    files.files.set(0);
    files.bytes.set(0);
    List<Finding> found = new ArrayList<>();
    tree.view.directories.stat(tree.view.directories.root());
    for (Reached next : walk) {
      progress();
      FolderCheck folder = FolderCheck.of(tree, next);
      found.addAll(folder.troubles);
      found.addAll(folder.conflicts);
      files.files.addAndGet(folder.links);
      folder.files.forEach(files::submit);
      folder.folders.forEach(walk::add);
    }
    found.addAll(files.finish());
    folders = walk.reached().size() - 1L;
    return found;
  }

  private List<Item> repair(List<Finding> first) throws IOException {
    Map<String, Item> tried = new LinkedHashMap<>();
    List<Finding> found = first;
    try (Repairs repairs = new Repairs(tree, this::progress)) {
      try {
        for (int round = 0; round < MAX_ROUNDS && fixSome(found, repairs, tried); round++) {
          found = check();
        }
      } finally {
        record(tried, repairs);
      }
    }
    List<Item> all = new ArrayList<>(tried.values());
    for (Item item : describe(found)) {
      Item before = tried.get(key(item));
      if (before == null || before.repaired()) {
        all.add(item);
      }
    }
    return all;
  }

  private static boolean fixSome(List<Finding> found, Repairs repairs, Map<String, Item> tried) {
    List<Fixable> open = new ArrayList<>();
    for (Finding finding : found) {
      if (finding instanceof Fixable fixable && !tried.containsKey(key(finding.describe()))) {
        open.add(fixable);
      }
    }
    if (open.stream().anyMatch(Fixable::restoresPaths)) {
      open.removeIf(fixable -> !fixable.restoresPaths());
    }
    for (Fixable fixable : open) {
      Item item = fixable.describe();
      try {
        tried.put(key(item), with(item, item.problem(), true, fixable.fix(repairs)));
      } catch (IOException e) {
        tried.put(key(item), with(item, item.problem(), false, String.valueOf(e.getMessage())));
      }
    }
    return !open.isEmpty();
  }

  private static void record(Map<String, Item> tried, Repairs repairs) {
    StringBuilder account = new StringBuilder();
    for (Item item : tried.values()) {
      if (item.repaired()) {
        account.append(item.path() + "\n  problem: " + item.problem() + "\n");
        item.missing()
            .forEach(gap -> account.append("  missing: " + BlockScan.Loss.spell(gap) + "\n"));
        account.append("  repair:  " + item.outcome() + "\n\n");
      }
    }
    try {
      if (!account.isEmpty()) {
        repairs.record(account.toString());
      }
    } catch (IOException _) {
      // On a full disk, the caller's report is the only one.
    }
  }

  private void progress() {
    meter.show(new Meter.Reading(files.files.get(), totalFiles, files.bytes.get(), totalBytes));
  }

  private static String key(Item item) {
    return item.kind() + ' ' + item.storedPath();
  }

  private static List<Item> describe(List<Finding> found) {
    return found.stream().map(Finding::describe).toList();
  }

  private static Item itemOf(Alert alert) {
    return new Item(
        alert.kind().toString(),
        alert.kind() == Alert.Kind.NO_WITNESS
            ? Severity.UNCHECKED
            : alert.kind().isDelay() ? Severity.DELAY : Severity.DAMAGE,
        alert.path(),
        alert.storedPath(),
        alert.problem(),
        List.of(),
        null,
        false,
        null,
        alert.advice());
  }

  private static Item with(Item item, String problem, boolean repaired, @Nullable String outcome) {
    return new Item(
        item.kind(),
        item.severity(),
        item.path(),
        item.storedPath(),
        problem,
        item.missing(),
        item.fix(),
        repaired,
        outcome,
        item.advice());
  }
}
