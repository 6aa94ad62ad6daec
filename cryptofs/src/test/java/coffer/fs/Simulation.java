package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.posix.Errno;
import coffer.posix.PosixException;
import com.google.common.collect.Multimap;
import com.google.common.collect.Multimaps;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;

/**
 * Two devices change one vault offline. A client merges their files, and delivers the result to
 * every device in a random order of its own, while the device looks on.
 */
final class Simulation {
  /** Lets a test tamper with what a device receives, or check more on the way. */
  interface Observer {
    void delivered(Peer to, String storedPath) throws IOException;
  }

  // Few, so that the devices often choose the same.
  private static final List<String> NAMES = List.of("a.txt", "b", "c", "d", "long".repeat(55));

  private final List<Peer> peers;
  private final Random random;
  private final Observer observer;
  private final Client client;
  private final Multimap<Peer, ByteBuffer> renamed =
      Multimaps.newListMultimap(new IdentityHashMap<>(), ArrayList::new);
  private final Set<String> everWritten = new HashSet<>();

  /** How often a whole version was refused until its record had arrived. */
  int refusedRenames;

  /** Devices after the second only receive. */
  Simulation(List<Peer> peers, long seed, Observer observer) {
    this.peers = peers;
    this.random = new Random(seed);
    this.observer = observer;
    this.client = pick(List.of(Client.values()));
  }

  /** Works apart, syncs, and checks the outcome. Returns what every device then shows. */
  Map<String, String> round(int changes) throws IOException {
    Snapshot base = Snapshot.of(peers.getFirst().vault());
    Map<String, String> before = peers.getFirst().tree().describe();
    everWritten.addAll(before.values());
    renamed.clear();
    List<Set<String>> kept = new ArrayList<>();
    for (Peer peer : peers.subList(0, 2)) {
      for (int i = 0; i < changes; i++) {
        change(peer);
      }
      kept.add(new HashSet<>(peer.tree().describe().values()));
      everWritten.addAll(kept.getLast());
      peer.tree().fs().flush();
    }
    // What either has written, and what neither has deleted or written over.
    Set<String> expected = new HashSet<>(kept.get(0));
    expected.addAll(kept.get(1));
    expected.removeIf(
        old -> before.containsValue(old) && !kept.stream().allMatch(side -> side.contains(old)));

    Snapshot merged =
        client.merge(base, Snapshot.of(peers.get(0).vault()), Snapshot.of(peers.get(1).vault()));
    for (Peer peer : peers) {
      deliver(merged, peer);
    }
    Map<String, String> shown = peers.getFirst().tree().describe();
    assertThat(shown.values()).as("with %s", client).containsAll(expected);
    for (Peer peer : peers) {
      assertThat(peer.tree().describe()).as("with %s", client).isEqualTo(shown);
      assertThat(Snapshot.of(peer.vault())).as("looking writes nothing").isEqualTo(merged);
    }
    return shown;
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

  /** It removes no folder: what another device puts in one meanwhile is for a repair to find. */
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
      switch (files.isEmpty() ? random.nextInt(3) : random.nextInt(9)) {
        case 0 -> tree.write(fresh, version.getBytes(UTF_8));
        case 1 -> tree.mkdir(fresh);
        case 2 -> tree.link(fresh, version);
        case 3, 4 -> edit(tree, pick(files), version);
        case 5 -> rename(peer, pick(files), fresh);
        case 6 -> tree.unlink(pick(files));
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

  private void rename(Peer peer, String from, String to) throws IOException {
    renamed.put(peer, stored(peer, peer.tree().find(from).node().storedPath()));
    peer.tree().rename(from, to);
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

  private void deliver(Snapshot merged, Peer to) throws IOException {
    Map<String, ByteBuffer> has = Snapshot.of(to.vault()).files();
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
        fetch(to, path, Snapshot.bytes(contents));
      } else if (Files.isRegularFile(file)) {
        Files.delete(file);
      }
      observer.delivered(to, path);
    }
    Snapshot.prune(to.vault());
    to.tree().fs().rescan();
  }

  private void fetch(Peer to, String path, byte[] bytes) throws IOException {
    Path file = to.vault().resolve(path);
    Snapshot.deleteIfFolder(file);
    if (Files.isRegularFile(file.getParent())) {
      Files.delete(file.getParent());
    }
    Path temporary = to.vault().resolve(client.temporaryFor(path));
    Snapshot.put(temporary, Arrays.copyOf(bytes, bytes.length / 2));
    if (random.nextInt(4) == 0) {
      if (random.nextBoolean()) {
        to.tree().fs().rescan();
      }
      lookAround(to, "");
    }
    Files.delete(temporary);
    Snapshot.put(file, bytes);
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
          // Renamed into the place where this device had replaced it: a rollback, to all looks.
          ByteBuffer refused = stored(peer, e.storedPath());
          assertThat(peers)
              .as("%s", e)
              .anyMatch(by -> !by.equals(peer) && renamed.containsEntry(by, refused));
          refusedRenames++;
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
