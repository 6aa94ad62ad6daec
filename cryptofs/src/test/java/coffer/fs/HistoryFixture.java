package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.core.history.HistoryClock;
import coffer.fs.History.Restored;
import coffer.fs.History.Wish;
import coffer.vault.Mode;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** A vault with its history, for the tests of that. */
abstract class HistoryFixture {
  static final int BLOCK = 32_768;
  static final byte[] LARGE = Tree.random(40 * BLOCK + 5);
  private static final Map<Mode, Keys> KEYS = new EnumMap<>(Mode.class);

  final List<DamageException> reported = new CopyOnWriteArrayList<>();
  @TempDir Path folder;
  Keys keys;
  boolean journal = true;
  Path vault;
  Path state;
  Tree tree;
  History history;

  @BeforeAll
  static void makeKeys(@TempDir Path folder) throws Exception {
    for (Mode mode : Mode.values()) {
      KEYS.put(mode, new Keys(mode, folder.resolve(mode.name())));
    }
  }

  @AfterAll
  static void destroyKeys() throws IOException {
    for (Keys keys : KEYS.values()) {
      keys.close();
    }
  }

  @AfterEach
  void lock() throws IOException {
    if (tree != null) {
      tree.close();
      MoreFiles.deleteRecursively(state);
    }
  }

  /** Returns every version of f, with the present one. */
  List<byte[]> editLarge(int edits) throws IOException {
    tree.write("f", LARGE);
    List<byte[]> versions = new ArrayList<>(List.of(LARGE));
    for (int edit = 0; edit < edits; edit++) {
      poke(tree, "f", edit % 2 * BLOCK + edit);
      versions.add(tree.read("f"));
    }
    return versions;
  }

  static void poke(Tree tree, String path, long offset) throws IOException {
    try (FileHandle file = tree.find(path).node().open(true, false)) {
      file.write(offset, ByteBuffer.allocate(8));
    }
  }

  Restored restore(String path, Integer version, Long at, String to) throws IOException {
    Restored done = history.restore(new Wish(path, version, at, to), () -> {});
    assertThat(done.failures()).isEmpty();
    return done;
  }

  long now() {
    return new HistoryClock(tree.fs()).now();
  }

  /** If apart, the device's state is on another file system than the vault. */
  void start(Mode mode, boolean apart) throws IOException {
    Path other = Path.of(folder.startsWith("/dev/shm") ? "/tmp" : "/dev/shm");
    Path base = apart ? other : folder;
    assumeTrue(
        !apart
            || (Files.isWritable(base)
                && !Files.getFileStore(base).equals(Files.getFileStore(folder))),
        "needs /tmp and /dev/shm to be two file systems");
    keys = KEYS.get(mode);
    vault = keys.newVault(folder.resolve("vault"));
    state = Files.createTempDirectory(base, "coffer-test-");
    open();
  }

  void open() throws IOException {
    LocalState local = LocalState.toWrite(state);
    tree =
        new Tree(
            CryptoFileSystem.open(
                vault, journal ? keys.format : keys.withoutJournal(), local, false, reported::add));
    history = new History(tree.fs());
  }

  void relock() throws IOException {
    tree.close();
    open();
  }

  static List<Path> files(Path top) throws IOException {
    try (Stream<Path> all = Files.walk(top)) {
      return all.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
