package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.core.content.Operation;
import coffer.core.view.CopyNames;
import coffer.posix.Errno;
import coffer.posix.PosixException;
import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Devices change one vault offline. A client merges their files, and delivers the result to every
 * device in a random order of its own, while the device looks on.
 */
final class Simulation {
  /** Lets a test tamper with what a device receives, or check more on the way. */
  interface Observer {
    void delivered(Peer to, String storedPath) throws IOException;
  }

  // Few, so that the devices often choose the same.
  private static final List<String> NAMES = List.of("a.txt", "b", "c", "d", "long".repeat(55));

  private static final int MOST_SYNCS = 4;

  private final List<Peer> peers;
  private final Random random;
  private final Observer observer;
  private final Client client;
  private final List<Rename> renames = new ArrayList<>();
  private final Set<String> everWritten = new HashSet<>();

  /** The reads of this round that were refused until a rename's record had arrived. */
  final List<DamageException> refused = new ArrayList<>();

  /** Whether a folder has been removed, so that a device may have to bring one back. */
  private boolean removedFolder;

  private record Rename(Path by, String storedTarget, ByteBuffer stored) {}

  /** What one device does while it is offline. */
  interface Work {
    void by(Peer peer) throws IOException;
  }

  Simulation(List<Peer> peers, long seed, Observer observer) {
    this.peers = peers;
    this.random = new Random(seed);
    this.observer = observer;
    this.client = pick(List.of(Client.values()));
  }

  /** The first two devices each make this many changes. Returns what every device then shows. */
  Map<String, String> round(int changes) throws IOException {
    return round(2, changes, this::change);
  }

  /** All devices append to, rename, save over and delete one file with a long name. */
  Map<String, String> crowd(int changes) throws IOException {
    return round(peers.size(), changes, this::changeLongName);
  }

  private Map<String, String> round(int writers, int changes, Work change) throws IOException {
    return apart(
        peers.subList(0, writers),
        peer -> {
          for (int i = 0; i < changes; i++) {
            change.by(peer);
          }
        },
        true);
  }

  /**
   * Whether it is one of the two false alarms that docs/journal.md allows until a rename's record
   * is there: another device has just renamed something to this very entry, and that looks like a
   * swap, or has been refused as a rollback.
   */
  boolean isOfLateRename(Peer peer, DamageException report) {
    return renamesOfOthers(peer, report).findAny().isPresent()
        && (report.getMessage().contains("another entry's")
            || refused.stream()
                .anyMatch(
                    one ->
                        one.storedPath().equals(report.storedPath())
                            && one.getMessage().equals(report.getMessage())));
  }

  /**
   * Whether another device has renamed a version that this one replaced or deleted to this very
   * place.
   */
  private boolean looksLikeRollback(Peer peer, DamageException refusal) throws IOException {
    ByteBuffer version = stored(peer, refusal.storedPath());
    return Stream.of("an older version", "it was deleted").anyMatch(refusal.getMessage()::contains)
        && renamesOfOthers(peer, refusal).anyMatch(rename -> rename.stored.equals(version));
  }

  private Stream<Rename> renamesOfOthers(Peer peer, DamageException about) {
    return renames.stream()
        .filter(
            rename ->
                !rename.by.equals(peer.vault()) && rename.storedTarget.equals(about.storedPath()));
  }

  /** These devices remove folders by themselves. */
  void expectRemovedFolders() {
    removedFolder = true;
  }

  /**
   * Works apart, syncs, and checks the outcome. Returns what every device then shows.
   *
   * @param watched whether devices look on while their files arrive
   */
  Map<String, String> apart(List<Peer> writers, Work work, boolean watched) throws IOException {
    Snapshot base = Snapshot.of(peers.getFirst().vault());
    Map<String, String> before = peers.getFirst().tree().describe();
    everWritten.addAll(before.values());
    renames.clear();
    refused.clear();
    List<Set<String>> kept = new ArrayList<>();
    for (Peer peer : writers) {
      work.by(peer);
      noteRenamedCopies(base, peer);
      kept.add(new HashSet<>(peer.tree().describe().values()));
      everWritten.addAll(kept.getLast());
    }
    // What any has written, and what none has deleted or written over.
    Set<String> expected = new HashSet<>();
    kept.forEach(expected::addAll);
    expected.removeIf(
        old -> before.containsValue(old) && !kept.stream().allMatch(side -> side.contains(old)));
    // Two devices may each delete one of two copies of a version.
    expected.removeIf(old -> Collections.frequency(before.values(), old) > 1);
    expected.remove("directory");

    Snapshot merged = sync(base, watched);
    for (int more = 0;
        hasAnyDescribed(merged) || (removedFolder && hasAnyWritten(merged));
        more++) {
      assertThat(more)
          .as("syncs that only bring folders back, or settle attributes")
          .isLessThan(MOST_SYNCS);
      merged = sync(merged, watched);
    }
    Map<String, String> shown = peers.getFirst().tree().describe();
    assertThat(shown.values()).as("with %s", client).containsAll(expected);
    for (Peer peer : peers) {
      assertThat(peer.tree().describe()).as("with %s", client).isEqualTo(shown);
      assertThat(Maps.difference(merged.files(), peer.snapshot().files()))
          .as("looking writes nothing")
          .matches(MapDifference::areEqual);
    }
    return shown;
  }

  private Snapshot sync(Snapshot base, boolean watched) throws IOException {
    Snapshot merged = base;
    List<Snapshot> sent = new ArrayList<>();
    for (Peer peer : peers) {
      sent.add(peer.snapshot());
      merged = client.merge(base, merged, sent.getLast());
    }
    for (Peer peer : peers) {
      deliver(sent.removeFirst(), merged, peer, watched);
    }
    return merged;
  }

  /** Whether one has recorded what crossed changes have made of a file's attributes. */
  private boolean hasAnyDescribed(Snapshot merged) throws IOException {
    boolean any = false;
    for (Peer peer : peers) {
      any |=
          peer.snapshot().files().keySet().stream()
              .anyMatch(path -> path.startsWith("journal/") && !merged.files().containsKey(path));
    }
    return any;
  }

  private boolean hasAnyWritten(Snapshot merged) throws IOException {
    boolean any = false;
    for (Peer peer : peers) {
      lookAround(peer, "");
      any |= !peer.snapshot().equals(merged);
    }
    return any;
  }

  /** Has the first device make a change that crosses no other, and delivers that. */
  void spread(Operation<?> change) throws IOException {
    change.run();
    peers.getFirst().tree().fs().flush();
    Snapshot changed = Snapshot.of(peers.getFirst().vault());
    for (Peer peer : peers) {
      changed.restoreTo(peer.vault());
      peer.tree().fs().rescan();
    }
  }

  private void change(Peer peer) throws IOException {
    Tree tree = peer.tree();
    Map<String, String> all = tree.describe();
    List<String> folders = new ArrayList<>(List.of(""));
    List<String> files = new ArrayList<>();
    all.forEach((path, what) -> (what.equals("directory") ? folders : files).add(path));
    String fresh = Path.of(pick(folders), pick(NAMES)).toString();
    boolean free = !all.containsKey(fresh);
    String version = "version " + random.nextLong();
    try {
      switch (files.isEmpty() ? random.nextInt(3) : random.nextInt(12)) {
        case 0 -> tree.write(fresh, version.getBytes(UTF_8));
        case 1 -> tree.mkdir(fresh);
        case 2 -> tree.link(fresh, version);
        case 3, 4 -> edit(tree, pick(files), version);
        case 5 -> rename(peer, pick(files), fresh);
        case 6 -> tree.unlink(pick(files));
        case 7 -> saveOver(peer, pick(files), version);
        case 8 -> changeType(tree, pick(List.copyOf(all.keySet())), version);
        case 9 -> {
          if (folders.size() > 1) {
            removedFolder = true;
            tree.removeAll(pick(folders.subList(1, folders.size())));
          }
        }
        default -> {
          if (free && folders.size() > 1) {
            rename(peer, pick(folders.subList(1, folders.size())), fresh);
          }
        }
      }
    } catch (PosixException e) {
      assertThat(e.errno()).isIn(Errno.EEXIST, Errno.EISDIR, Errno.EINVAL);
    }
  }

  private void changeLongName(Peer peer) throws IOException {
    Tree tree = peer.tree();
    String name = NAMES.getLast();
    String version = "version " + random.nextLong();
    List<String> all = tree.list("");
    if (!all.contains(name)) {
      if (all.isEmpty() || random.nextBoolean()) {
        tree.write(name, version.getBytes(UTF_8));
      } else {
        rename(peer, pick(all), name);
      }
      return;
    }
    switch (random.nextInt(4)) {
      case 0 -> edit(tree, name, version);
      case 1 -> rename(peer, name, name + random.nextInt(2));
      case 2 -> saveOver(peer, name, version);
      default -> tree.unlink(name);
    }
  }

  private void saveOver(Peer peer, String path, String version) throws IOException {
    String draft = "draft " + random.nextLong();
    peer.tree().write(draft, version.getBytes(UTF_8));
    rename(peer, draft, path);
  }

  private void changeType(Tree tree, String path, String version) throws IOException {
    removedFolder |= tree.find(path).attributes().isDirectory();
    tree.removeAll(path);
    switch (random.nextInt(3)) {
      case 0 -> tree.write(path, version.getBytes(UTF_8));
      case 1 -> tree.link(path, version);
      default -> tree.mkdir(path);
    }
  }

  private void rename(Peer peer, String from, String to) throws IOException {
    peer.tree().rename(from, to);
    String target = Parts.entry(peer.tree().find(to)).payload().path();
    renames.add(new Rename(peer.vault(), target, stored(peer, target)));
  }

  /** Coffer itself gives a conflict copy its name for good, when the entry beside it goes. */
  private void noteRenamedCopies(Snapshot base, Peer peer) throws IOException {
    for (String path : peer.tree().describe().keySet()) {
      if (CopyNames.isDerived(Path.of(path).getFileName().toString())) {
        String target = Parts.entry(peer.tree().find(path)).payload().path();
        ByteBuffer stored = stored(peer, target);
        if (!base.files().containsKey(target) && base.files().containsValue(stored)) {
          renames.add(new Rename(peer.vault(), target, stored));
        }
      }
    }
  }

  private static ByteBuffer stored(Peer peer, String path) throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(peer.vault().resolve(path)));
  }

  private void edit(Tree tree, String path, String version) throws IOException {
    Found found = tree.find(path);
    try (FileHandle file = found.node().open(true, false)) {
      long at = random.nextBoolean() ? 0 : found.attributes().size() + random.nextInt(40_000);
      file.write(at, ByteBuffer.wrap(version.getBytes(UTF_8)));
    }
  }

  private void deliver(Snapshot sent, Snapshot merged, Peer to, boolean watched)
      throws IOException {
    Map<String, ByteBuffer> has = sent.files();
    Set<String> differing = new TreeSet<>(has.keySet());
    differing.addAll(merged.files().keySet());
    differing.removeIf(
        path -> has.containsKey(path) && has.get(path).equals(merged.files().get(path)));
    List<String> order = new ArrayList<>(differing);
    Collections.shuffle(order, random);
    for (String path : order) {
      Path file = to.vault().resolve(path);
      ByteBuffer contents = merged.files().get(path);
      if (contents != null) {
        fetch(to, path, has, merged, watched);
      } else if (Files.isRegularFile(file) && stored(to, path).equals(has.get(path))) {
        Files.delete(file);
      }
      observer.delivered(to, path);
    }
    Snapshot.prune(to.vault());
    to.tree().fs().rescan();
  }

  private void fetch(
      Peer to, String path, Map<String, ByteBuffer> has, Snapshot merged, boolean watched)
      throws IOException {
    byte[] bytes = Snapshot.bytes(merged.files().get(path));
    Path file = to.vault().resolve(path);
    ByteBuffer had = has.get(path);
    if (Files.isDirectory(file) && isAllKnown(file, path, has)) {
      Snapshot.deleteIfFolder(file);
    }
    if (Files.isRegularFile(file.getParent())) {
      Files.delete(file.getParent());
    }
    Path temporary = to.vault().resolve(client.temporaryFor(path));
    Snapshot.put(temporary, Arrays.copyOf(bytes, bytes.length / 2));
    if (watched && random.nextInt(4) == 0) {
      if (random.nextBoolean()) {
        to.tree().fs().rescan();
      }
      lookAround(to, "");
    }
    Files.delete(temporary);
    // It was written just now, or is a folder that has been brought back.
    if (Files.isDirectory(file) || (Files.isRegularFile(file) && !stored(to, path).equals(had))) {
      String copy = client.copyOf(path);
      while (merged.files().containsKey(copy)) {
        copy = client.copyOf(copy);
      }
      Files.move(file, to.vault().resolve(copy));
    }
    Snapshot.put(file, bytes);
  }

  /** No client deletes a file that it has never seen, as that of a folder just brought back. */
  private static boolean isAllKnown(Path folder, String path, Map<String, ByteBuffer> has)
      throws IOException {
    return Snapshot.of(folder).files().entrySet().stream()
        .allMatch(file -> file.getValue().equals(has.get(path + '/' + file.getKey())));
  }

  /** Halfway through a sync, each entry is a whole version or says that it has not arrived. */
  private void lookAround(Peer peer, String folder) throws IOException {
    Tree tree = peer.tree();
    assertThat(Path.of(folder).getNameCount()).as("a loop shows").isLessThan(100);
    for (String name : tree.list(folder)) {
      String path = Path.of(folder, name).toString();
      try {
        if (tree.find(path).attributes().isDirectory()) {
          lookAround(peer, path);
        } else {
          assertThat(everWritten).contains(tree.describe(path));
        }
      } catch (DamageException e) {
        if (e.category() == DamageException.Category.VIOLATION) {
          assertThat(looksLikeRollback(peer, e)).as("%s", e).isTrue();
          refused.add(e);
        } else {
          assertThat(e).hasMessageContaining("not arrived");
        }
      } catch (NoSuchFileException _) {
        // A survey has found since the listing that this folder belongs elsewhere.
      }
    }
  }

  private <T> T pick(List<T> from) {
    return from.get(random.nextInt(from.size()));
  }
}
