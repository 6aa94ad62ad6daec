package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import coffer.core.history.HistoryClock;
import coffer.fs.History.Quota;
import coffer.fs.History.Restored;
import coffer.fs.History.Version;
import coffer.fs.History.Wish;
import coffer.vault.Mode;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryTest {
  private static final int BLOCK = 32_768;
  private static final byte[] LARGE = Tree.random(40 * BLOCK + 5);
  private static final Map<Mode, Keys> KEYS = new EnumMap<>(Mode.class);

  private final List<DamageException> reported = new CopyOnWriteArrayList<>();
  @TempDir private Path folder;
  private Keys keys;
  private boolean journal = true;
  private Path vault;
  private Path state;
  private Tree tree;
  private History history;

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

  @ParameterizedTest
  @CsvSource({"SEALED, false", "CRYPTOMATOR, true"})
  void anyMomentOfRandomWorkComesBackAndSoDoesTheRestore(Mode mode, boolean apart)
      throws IOException {
    start(mode, apart);
    for (int seed = 0; seed < (Boolean.getBoolean("coffer.long") ? 100 : 2); seed++) {
      Random random = new Random(seed);
      Map<Long, Map<String, String>> moments = new LinkedHashMap<>();
      for (int step = 0; step < 60; step++) {
        if (step % 12 == 0) {
          moments.put(now(), tree.describe());
        }
        if (step == 30) {
          relock();
        }
        change(random);
      }
      List<Long> times = new ArrayList<>(moments.keySet());
      Collections.shuffle(times, random);
      for (long time : times.subList(0, 3)) {
        Map<String, String> before = tree.describe();
        Restored done = restore("/", null, time, null);
        assertThat(tree.describe()).as("seed " + seed).isEqualTo(moments.get(time));
        restore("/", null, done.undoAt(), null);
        assertThat(tree.describe()).as("undone, seed " + seed).isEqualTo(before);
      }
      history.purge("/");
    }
    assertThat(reported).isEmpty();
  }

  @Test
  void everyWayOfSavingIsAVersionOfTheSameFileEvenInARenamedFolder() throws IOException {
    start(Mode.SEALED, false);
    tree.mkdir("old name");
    tree.write("old name/secret-title", Tree.random(1));
    tree.overwrite("old name/secret-title", Tree.random(2));
    tree.write("old name/draft", Tree.random(3));
    tree.rename("old name/draft", "old name/secret-title");
    tree.rename("old name", "d");
    tree.rename("d/secret-title", "d/backup~");
    tree.write("d/secret-title", Tree.random(4));
    tree.unlink("d/backup~");
    tree.unlink("d/secret-title");
    tree.rmdir("d");
    relock();

    List<Version> versions = history.list("d/secret-title").versions();
    assertThat(versions).extracting(Version::size).containsExactly(1L, 2L, 3L, 4L);
    assertThat(versions).extracting(Version::deleted).containsExactly(false, false, false, true);
    assertThat(history.list("/").versions()).noneMatch(version -> version.path().contains("draft"));
    restore("d/secret-title", 2, null, "copy");
    assertThat(tree.read("copy")).isEqualTo(Tree.random(2));
    Restored done = restore("d", null, null, null);
    assertThat(tree.read("d/secret-title")).isEqualTo(Tree.random(4));
    restore("d", null, done.undoAt(), null);
    assertThat(tree.list("")).containsExactly("copy");
    assertThatThrownBy(() -> restore("copy", null, 1L, null)).hasMessageContaining("did not exist");
    for (Path file : files(state)) {
      assertThat(file + Files.readString(file, StandardCharsets.ISO_8859_1))
          .doesNotContain("secret-title", "old name");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void smallEditsKeepOnlyTheirBlocksAndOutliveTheFile(boolean apart) throws IOException {
    start(Mode.SEALED, apart);
    List<byte[]> versions = editLarge(3);
    assertThat(history.usage().usedBytes()).isBetween(3L * BLOCK, 4L * BLOCK);
    assertThat(tree.find("f").attributes().links()).isOne();

    try (FileHandle open = tree.find("f").node().open(true, false)) {
      tree.unlink("f");
      open.write(0, ByteBuffer.allocate(LARGE.length));
    }
    for (int number = 1; number <= 4; number++) {
      restore("f", number, null, "v" + number);
      assertThat(tree.read("v" + number)).isEqualTo(versions.get(number - 1));
    }
  }

  @ParameterizedTest
  @CsvSource({"false, false, true", "false, true, false", "true, false, false"})
  void aVersionWhoseBaseSyncHasChangedIsRightOrRefused(
      boolean apart, boolean inPlace, boolean survives) throws IOException {
    journal = false;
    start(Mode.SEALED, apart);
    editLarge(1);
    Path stored = vault.resolve(tree.fs().locator().toStored("f"));
    tree.close();
    Path other = folder.resolve("other");
    for (Path file : files(vault)) {
      Path copy = other.resolve(vault.relativize(file));
      Files.createDirectories(copy.getParent());
      Files.copy(file, copy);
    }
    try (Tree peer = Tree.open(other, keys.withoutJournal(), _ -> {})) {
      poke(peer, "f", 20 * BLOCK);
    }
    Path edited = other.resolve(vault.relativize(stored));
    if (inPlace) {
      Files.write(stored, Files.readAllBytes(edited));
    } else {
      Files.move(edited, stored, StandardCopyOption.REPLACE_EXISTING);
    }
    open();
    byte[] theirs = tree.read("f");

    Restored done = history.restore(new Wish("f", 1, null, null), () -> {});

    assertThat(done.failures()).hasSize(survives ? 0 : 1);
    assertThat(tree.read("f")).isEqualTo(survives ? LARGE : theirs);
    assertThat(tree.list("")).containsExactly("f");
  }

  @Test
  void aDamagedFileIsReplacedAndADamagedVersionIsNot() throws IOException {
    start(Mode.SEALED, false);
    tree.write("f", Tree.random(10));
    tree.overwrite("f", Tree.random(20));
    tree.overwrite("f", Tree.random(30));
    Files.write(vault.resolve(tree.fs().locator().toStored("f")), new byte[3]);
    Bits.flip(files(state.resolve("history/versions")).getFirst(), 70);

    restore("f", null, null, null);
    assertThat(history.restore(new Wish("f", 1, null, null), () -> {}).failures()).hasSize(1);
    assertThat(tree.read("f")).isEqualTo(Tree.random(20));
    assertThat(tree.fs().verifier().orElseThrow().survey()).isEmpty();
  }

  @Test
  void aDeletedFileThatWasWrittenToSinceIsRefusedButACopyOfTheHomeIsNot() throws IOException {
    start(Mode.SEALED, false);
    tree.write("f", Tree.random(10));
    tree.unlink("f");
    Path kept = files(state.resolve("history/versions")).getFirst();
    Files.setLastModifiedTime(kept, FileTime.fromMillis(0));
    assertThat(history.restore(new Wish("f", 1, null, null), () -> {}).failures()).hasSize(1);

    Files.move(Files.copy(kept, folder.resolve("copy")), kept, StandardCopyOption.REPLACE_EXISTING);

    restore("f", null, null, null);
    assertThat(tree.read("f")).isEqualTo(Tree.random(10));
  }

  @Test
  void aRestoreSupersedesAStaleFile() throws IOException {
    start(Mode.SEALED, false);
    tree.write("f", Tree.random(10));
    Path stored = vault.resolve(tree.fs().locator().toStored("f"));
    byte[] stale = Files.readAllBytes(stored);
    tree.overwrite("f", Tree.random(20));
    tree.overwrite("f", Tree.random(30));
    relock();
    Files.write(stored, stale);
    assertThatThrownBy(() -> tree.read("f")).isInstanceOf(DamageException.class);

    restore("f", null, null, null);

    assertThat(tree.read("f")).isEqualTo(Tree.random(20));
    assertThat(tree.fs().verifier().orElseThrow().survey()).isEmpty();
  }

  @Test
  void noFloodOfWritesPushesOutWhatCameBeforeIt() throws IOException {
    start(Mode.SEALED, false);
    history.setQuota(new Quota(true, 30, 60L * BLOCK));
    tree.write("f", LARGE);
    tree.write("small", Tree.random(500));
    Map<String, String> good = tree.describe();
    long before = now();
    for (int round = 0; round < 200; round++) {
      tree.overwrite("small", Tree.random(20_000 + round));
      poke(tree, "f", round % 40L * BLOCK);
    }
    relock();

    assertThat(history.usage().usedBytes()).isLessThanOrEqualTo(60L * BLOCK);
    restore("/", null, before, null);
    assertThat(tree.describe()).isEqualTo(good);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void versionsOutliveAnyOthersThatAreDroppedTogether(int seed) throws IOException {
    start(Mode.SEALED, false);
    Random random = new Random(seed);
    tree.write("f", LARGE);
    Map<Long, byte[]> kept = new LinkedHashMap<>();
    RangeSet<Long> dropped = TreeRangeSet.create();
    for (int edit = 0; edit < 30; edit++) {
      byte[] contents = tree.read("f");
      long before = now();
      if (edit % 13 == 12) {
        tree.overwrite("f", Tree.random(LARGE.length + edit));
      } else {
        poke(tree, "f", random.nextInt(6) * (long) BLOCK + 8L * edit);
      }
      if (random.nextInt(3) == 0) {
        kept.put(before, contents);
      } else {
        dropped.add(Range.closed(before, now()));
      }
    }
    relock();
    new HistoryClock(tree.fs()).trim(dropped::contains, now());

    assertThat(state.resolve("history/versions").toFile().list()).hasSize(kept.size());
    for (var version : kept.entrySet()) {
      restore("f", null, version.getKey(), "at" + version.getKey());
      assertThat(tree.read("at" + version.getKey())).isEqualTo(version.getValue());
    }
  }

  @Test
  void versionsExpireAndCanBePurgedOrSwitchedOff() throws IOException {
    start(Mode.CRYPTOMATOR, false);
    editLarge(1);
    tree.write("g", Tree.random(5));
    tree.unlink("g");
    history.purge("f");
    assertThat(history.list("/").versions()).extracting(Version::path).containsExactly("/g");
    assertThat(state.resolve("history/bases")).isEmptyDirectory();

    long beforeOff = Moments.next(folder);
    history.setQuota(new Quota(false, 2, 1 << 20));
    relock();
    tree.overwrite("f", Tree.random(6));
    tree.write("g", Tree.random(7));
    assertThat(history.list("/").versions()).hasSize(1);
    assertThatThrownBy(() -> restore("g", 1, null, null)).hasMessageContaining("history is off");
    history.setQuota(new Quota(true, 2, 1 << 20));
    Restored done = history.restore(new Wish("/", null, beforeOff, null), () -> {});
    assertThat(done.incomplete()).isTrue();
    assertThat(done.failures()).extracting(History.Failure::path).containsExactly("/f", "/g");

    new HistoryClock(tree.fs()).flush();
    new HistoryClock(tree.fs()).trim(_ -> false, now() + Duration.ofDays(3).toNanos() / 1000);
    assertThat(history.usage().usedBytes()).isZero();
    assertThatThrownBy(() -> restore("/", null, beforeOff, null))
        .hasMessageContaining("goes back only");
  }

  @Test
  void readingAndIdlingWriteNothing() throws IOException {
    start(Mode.SEALED, false);
    editLarge(1);
    relock();
    Map<Path, FileTime> before = times();
    tree.read("f");
    tree.find("f").node().open(true, false).close();
    history.list("/");
    relock();
    assertThat(times()).isEqualTo(before);
  }

  private void change(Random random) throws IOException {
    Map<String, String> all = tree.describe();
    String file = pick(all, "file", random);
    String directory = pick(all, "directory", random);
    String fresh =
        (directory == null || random.nextBoolean() ? "" : directory + "/")
            + random.nextInt(6)
            + (random.nextInt(5) == 0 ? "long".repeat(50) : "");
    int[] sizes = {0, 100, BLOCK, 9 * BLOCK, 10 * BLOCK + 3};
    byte[] bytes = new byte[sizes[random.nextInt(sizes.length)]];
    random.nextBytes(bytes);
    boolean free = !all.containsKey(fresh);
    switch (file == null ? 0 : random.nextInt(10)) {
      case 0, 1 -> {
        if (free) {
          tree.write(fresh, bytes);
        }
      }
      case 2 -> tree.overwrite(file, bytes);
      case 3, 4 -> {
        if (random.nextInt(6) == 0) {
          keys.retire();
        }
        try (FileHandle open = tree.find(file).node().open(true, false)) {
          open.write(random.nextInt(11 * BLOCK), ByteBuffer.wrap(Tree.random(999)));
          if (random.nextBoolean()) {
            open.truncate(random.nextInt(4) * 4L * BLOCK);
            open.write(5, ByteBuffer.wrap(Tree.random(9)));
          }
        }
      }
      case 5 -> {
        if (!"directory".equals(all.get(fresh))) {
          tree.rename(file, fresh);
        }
      }
      case 6 -> tree.unlink(all.size() > 20 ? file : pick(all, "file|link", random));
      case 7 -> {
        if (free && random.nextBoolean()) {
          tree.link(fresh, "to " + random.nextInt());
        } else if (free) {
          tree.mkdir(fresh);
        }
      }
      default -> {
        String moved = pick(all, "directory", random);
        if (moved != null && tree.list(moved).isEmpty() && random.nextBoolean()) {
          tree.rmdir(moved);
        } else if (moved != null && free && !fresh.startsWith(moved + "/")) {
          tree.rename(moved, fresh);
        }
      }
    }
  }

  private static String pick(Map<String, String> all, String kinds, Random random) {
    List<String> paths =
        all.keySet().stream().filter(path -> all.get(path).matches("(" + kinds + ").*")).toList();
    return paths.isEmpty() ? null : paths.get(random.nextInt(paths.size()));
  }

  /** Returns every version of f, with the present one. */
  private List<byte[]> editLarge(int edits) throws IOException {
    tree.write("f", LARGE);
    List<byte[]> versions = new ArrayList<>(List.of(LARGE));
    for (int edit = 0; edit < edits; edit++) {
      poke(tree, "f", edit % 2 * BLOCK + edit);
      versions.add(tree.read("f"));
    }
    return versions;
  }

  private static void poke(Tree tree, String path, long offset) throws IOException {
    try (FileHandle file = tree.find(path).node().open(true, false)) {
      file.write(offset, ByteBuffer.allocate(8));
    }
  }

  private Restored restore(String path, Integer version, Long at, String to) throws IOException {
    Restored done = history.restore(new Wish(path, version, at, to), () -> {});
    assertThat(done.failures()).isEmpty();
    return done;
  }

  private long now() {
    return new HistoryClock(tree.fs()).now();
  }

  /** If apart, the device's state is on another file system than the vault. */
  private void start(Mode mode, boolean apart) throws IOException {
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

  private void open() throws IOException {
    LocalState local = LocalState.toWrite(state);
    tree =
        new Tree(
            CryptoFileSystem.open(
                vault, journal ? keys.format : keys.withoutJournal(), local, false, reported::add));
    history = new History(tree.fs());
  }

  private void relock() throws IOException {
    tree.close();
    open();
  }

  private Map<Path, FileTime> times() throws IOException {
    Map<Path, FileTime> times = new LinkedHashMap<>();
    for (Path file : files(folder)) {
      // SQLite makes these two at every opening. Whatever it stores goes through the second.
      String name = file.toString();
      if (!name.endsWith(".db-shm") && !(name.endsWith(".db-wal") && Files.size(file) == 0)) {
        times.put(file, Files.getLastModifiedTime(file));
      }
    }
    return times;
  }

  private static List<Path> files(Path top) throws IOException {
    try (Stream<Path> all = Files.walk(top)) {
      return all.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
