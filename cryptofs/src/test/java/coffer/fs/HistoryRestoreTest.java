package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.History.Restored;
import coffer.fs.History.Version;
import coffer.fs.History.Wish;
import coffer.vault.Mode;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What is kept of each kind of change, and how it comes back. */
class HistoryRestoreTest extends HistoryFixture {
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
        for (var then : moments.get(time).entrySet()) {
          if (!then.getValue().equals("directory")) {
            restore(then.getKey(), null, time, "alone");
            assertThat(tree.describe("alone")).as("alone, seed " + seed).isEqualTo(then.getValue());
            tree.unlink("alone");
          }
        }
      }
      history.purge("/");
    }
    assertThat(reported).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void aTimeBeforeTheVaultWasMadeIsRefused(Mode mode) throws IOException {
    start(mode, false);
    // The fixture leaves out the configuration, which dates a vault.
    Files.createFile(vault.resolve(mode == Mode.SEALED ? "vault.coffer" : "vault.cryptomator"));
    tree.write("f", Tree.random(1));

    assertThatThrownBy(() -> restore("/", null, 5L, null))
        .hasMessageContaining("would remove every file");
    assertThat(tree.list("")).containsExactly("f");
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
    MoreFiles.deleteRecursively(state.resolve("current")); // A spare would make up for any loss.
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
    relock();
    Files.write(vault.resolve(tree.fs().locator().toStored("f")), new byte[3]);
    Bits.flip(files(state.resolve("history/versions")).getFirst(), 70);

    restore("f", null, null, null);
    assertThat(history.restore(new Wish("f", 1, null, null), () -> {}).failures()).hasSize(1);
    assertThat(tree.read("f")).isEqualTo(Tree.random(30));
    assertThat(tree.fs().verifier().orElseThrow().survey()).isEmpty();
  }

  @Test
  void aDeletedFileThatWasWrittenToSinceIsRefusedButACopyOfTheHomeIsNot() throws IOException {
    journal = false; // A record would show that its blocks are the same.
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

    assertThat(tree.read("f")).isEqualTo(Tree.random(30));
    assertThat(tree.fs().verifier().orElseThrow().survey()).isEmpty();
  }

  /** A folder's versions come from all of its events, and a file's from as few as will do. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void aFileHasTheSameVersionsAloneAsInItsFolder(int seed) throws IOException {
    start(Mode.CRYPTOMATOR, false);
    Random random = new Random(seed);
    for (int step = 0; step < 150; step++) {
      String name = "f" + random.nextInt(4 + step / 6);
      String other = "f" + random.nextInt(4 + step / 6);
      if (!tree.list("").contains(name)) {
        tree.write(name, Tree.random(step));
      } else if (random.nextInt(4) > 0) {
        tree.rename(name, other);
      } else if (random.nextBoolean()) {
        tree.overwrite(name, Tree.random(step));
      } else {
        tree.unlink(name);
      }
    }

    Map<String, List<Version>> all =
        history.list("/").versions().stream().collect(Collectors.groupingBy(Version::path));
    assertThat(all).hasSizeGreaterThan(5);
    for (var file : all.entrySet()) {
      assertThat(history.list(file.getKey()).versions()).isEqualTo(file.getValue());
    }
  }

  @Test
  void aFailureNamesTheFileAndNotWhereItWasToGo() throws IOException {
    start(Mode.SEALED, false);
    tree.mkdir("d");
    tree.write("d/f", Tree.random(10));
    long before = Moments.next(folder);
    tree.overwrite("d/f", Tree.random(20));
    history.purge("d/f");

    for (String path : List.of("d", "d/f")) {
      Wish wish = new Wish(path, null, before, "copy " + path.length());
      assertThat(history.restore(wish, () -> {}).failures())
          .extracting(History.Failure::path)
          .containsExactly("/d/f");
    }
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
}
