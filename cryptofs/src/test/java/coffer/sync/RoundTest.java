package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.FileHandle;
import coffer.fs.SharedHistory;
import coffer.fs.Tree;
import coffer.sync.Store.Habit;
import coffer.sync.SyncStatus.State;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a round does with a remote, or a folder, that is not as it was left. */
class RoundTest {
  private final Store store = new Store(Habit.WEBDAV);
  @TempDir Path folder;
  private Machine a;
  private Machine b;

  @AfterEach
  void lock() throws IOException {
    a.close();
    b.close();
  }

  @ParameterizedTest
  @EnumSource
  void nothingIsDeletedBecauseTheOtherSideIsEmpty(Mode mode) throws Exception {
    start(mode);
    Map<String, Integer> good = a.storedFiles();
    for (boolean locked : new boolean[] {false, true}) {
      if (locked) {
        a.close();
      }
      for (String emptied : new String[] {"", "d/"}) {
        store.files.keySet().removeIf(path -> path.startsWith(emptied));
        store.folders.removeIf(path -> path.startsWith(emptied));
        a.sync();
        assertThat(Machine.carried(store.snapshot())).isEqualTo(good).isEqualTo(a.storedFiles());
        b.sync();
        assertThat(b.storedFiles()).isEqualTo(good);
      }
      MoreFiles.deleteDirectoryContents(a.vault.resolve(locked ? "" : "d"));
      assertThat(a.round(Scope.FULL).message()).isNull();
      assertThat(Machine.carried(store.snapshot())).isEqualTo(good).isEqualTo(a.storedFiles());
    }
    a.unlock().assertQuiet();
  }

  @ParameterizedTest
  @EnumSource
  void deletingEverythingThroughTheVaultIsCarried(Mode mode) throws Exception {
    start(mode);
    a.tree.removeAll("in");
    a.tree.unlink("top");
    a.close();
    both();

    assertThat(b.tree.list("")).isEmpty();
    assertThat(b.storedFiles()).isEqualTo(Machine.carried(store.snapshot()));
    assertThat(store.folders).filteredOn(path -> path.matches("d/.*/.*")).hasSize(1);
    assertThat(a.repairs).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void anotherVaultsRemoteIsLeftAsItIs(Mode mode) throws Exception {
    start(mode);
    Map<String, Integer> good = a.storedFiles();
    for (Mode its : Mode.values()) {
      a.store = new Store(Habit.BUCKET);
      Machine.first(folder.resolve("of " + its), its, a.store).close();
      Map<String, byte[]> theirs = a.store.snapshot();
      assertThat(a.round(Scope.FULL).message()).contains("another vault");
      assertThat(a.store.snapshot()).isEqualTo(theirs);
    }
    a.store = new Store(Habit.BUCKET);
    a.store.put("holiday.jpg", new byte[1]);
    assertThat(a.round(Scope.FULL).message()).contains("other files");
    assertThat(a.store.files).hasSize(1);

    a.store = store;
    a.sync();
    assertThat(a.storedFiles()).isEqualTo(good).isEqualTo(Machine.carried(store.snapshot()));
  }

  @ParameterizedTest
  @EnumSource
  void withItsStateLostItComparesAndLosesNothing(Mode mode) throws Exception {
    start(mode);
    a.tree.overwrite("top", "from a".getBytes(UTF_8));
    a.sync();
    b.tree.overwrite("in/file", "from b".getBytes(UTF_8));
    Files.delete(b.state);
    b.sync();
    both();

    assertThat(User.read(a.tree)).isEqualTo(User.read(b.tree)).containsValues("from a", "from b");
    b.assertQuiet();
  }

  @ParameterizedTest
  @EnumSource
  void aFileThatTheRemoteRefusesHoldsUpNoOther(Mode mode) throws Exception {
    start(mode);
    a.tree.write("refused", Tree.random(3));
    a.tree.write("taken", Tree.random(4));
    store.refuses = a.stored("refused")::equals;

    Ending ending = a.round(Scope.SEND);
    assertThat(ending.state()).isEqualTo(State.ERROR);
    assertThat(ending.message()).contains(a.stored("refused"));
    b.round(Scope.SEND);
    assertThat(b.tree.read("taken")).isEqualTo(Tree.random(4));

    store.refuses = _ -> false;
    both();
    assertThat(b.tree.read("refused")).isEqualTo(Tree.random(3));
  }

  @ParameterizedTest
  @EnumSource
  void aRenamedFileKeepsItsOldNameUntilTheRemoteTakesTheNew(Mode mode) throws Exception {
    start(mode);
    String old = a.stored("top");
    a.tree.rename("top", "renamed");
    store.refuses = a.stored("renamed")::equals;

    for (boolean full : new boolean[] {false, true}) {
      store.capacity = full ? 0 : Long.MAX_VALUE;
      assertThat(a.round(Scope.SEND).state()).isEqualTo(State.ERROR);
      b.round(Scope.SEND);
      assertThat(store.files).containsKey(old);
      assertThat(b.vault.resolve(old)).exists();
    }

    store.refuses = _ -> false;
    store.capacity = Long.MAX_VALUE;
    both();
    assertThat(User.read(b.tree)).containsEntry("renamed", "top").doesNotContainKey("top");
    b.assertQuiet();
  }

  @Test
  void aChangeOfAttributesUndoesNoDeletionAndMakesNoSecondFile() throws Exception {
    start(Mode.SEALED);
    for (String name : List.of("deleted", "renamed", "edited")) {
      a.tree.write(name, name.getBytes(UTF_8));
    }
    both();
    for (String name : List.of("deleted", "renamed", "edited")) {
      a.tree.chmod(name, 0751);
      a.tree.touch(name, 5, 0);
    }
    b.tree.unlink("deleted");
    b.tree.rename("renamed", "new name");
    b.tree.overwrite("edited", "new".getBytes(UTF_8));
    both();
    both();

    for (Machine one : List.of(a, b)) {
      assertThat(one.tree.list("")).containsExactly("edited", "in", "new name", "top");
      assertThat(User.read(one.tree)).containsEntry("edited", "new");
      assertThat(List.of(one.tree.attributes("edited"), one.tree.attributes("new name")))
          .allMatch(shown -> shown.startsWith("751 "));
      one.assertQuiet();
    }
  }

  @Test
  void aRemoteThatIsHalfFilledAgainCostsAComputerThatOnlyReadsNothing() throws Exception {
    start(Mode.CRYPTOMATOR);
    Map<String, Integer> good = b.storedFiles();
    store.restore(Map.of());
    store.refuses = path -> path.startsWith("d/");
    assertThat(a.round(Scope.ASKED).state()).isEqualTo(State.ERROR);
    store.refuses = _ -> false;

    b.sync();

    assertThat(b.storedFiles()).isEqualTo(good).isEqualTo(Machine.carried(store.snapshot()));
  }

  @Test
  void anUploadThatIsRepeatedAfterAKillIsAnnouncedAgain() throws Exception {
    start(Mode.CRYPTOMATOR);
    Machine c = b.another(folder.resolve("c"));
    a.tree.write("new", Tree.random(9));
    String stored = a.stored("new");
    Runnable killOnceItIsThere =
        () -> {
          if (store.files.containsKey(stored)
              && store.get(stored).length == a.vault.resolve(stored).toFile().length()) {
            throw new CancellationException();
          }
        };
    assertThatThrownBy(() -> a.round(Scope.SEND, killOnceItIsThere))
        .isInstanceOf(CancellationException.class);
    b.round(Scope.SEND);
    b.tree.unlink("new");
    b.round(Scope.SEND);
    c.round(Scope.SEND);

    for (Machine one : List.of(a, b, c)) {
      assertThat(one.round(Scope.SEND).message()).isNull();
    }

    assertThat(b.storedFiles()).isEqualTo(a.storedFiles()).isEqualTo(c.storedFiles());
    c.close();
  }

  @ParameterizedTest
  @EnumSource
  void deletingMakesRoomOnAFullRemote(Mode mode) throws Exception {
    start(mode);
    a.tree.write("large", Tree.random(100_000));
    both();
    store.capacity = store.snapshot().values().stream().mapToLong(bytes -> bytes.length).sum();
    a.tree.write("more", Tree.random(50_000));
    assertThat(a.round(Scope.SEND).message()).contains("full");

    a.tree.unlink("large");
    a.round(Scope.SEND);
    if (mode == Mode.SEALED) {
      assertThat(a.round(Scope.SEND).message()).contains("full", "--shared-max-size");
      b.round(Scope.SEND);
      assertThat(b.tree.list("")).containsExactly("in", "more", "top");
      SharedHistory.of(a.tree.fs())
          .orElseThrow()
          .set(new SharedHistory.Setting(true, 30, 10_000, 400));
    }
    both();
    assertThat(b.tree.list("")).containsExactly("in", "more", "top");
  }

  @ParameterizedTest
  @EnumSource
  void aLargeFileThatIsMovedIsNotTransferredAgain(Mode mode) throws Exception {
    start(mode);
    a.tree.write("large", Tree.random(1 << 20));
    both();
    a.tree.rename("large", "in/moved");
    store.transferred = 0;
    both();

    assertThat(b.tree.read("in/moved")).isEqualTo(Tree.random(1 << 20));
    assertThat(store.transferred).isLessThan(10_000);
  }

  @ParameterizedTest
  @EnumSource
  void aFileThatIsOpenAndWrittenKeepsItsVersionBesideOneThatArrives(Mode mode) throws Exception {
    start(mode);
    try (FileHandle open = b.tree.find("top").node().open(true, false)) {
      open.write(0, ByteBuffer.wrap("one".getBytes(UTF_8)));
      a.tree.overwrite("top", "from a".getBytes(UTF_8));
      both();
      open.write(3, ByteBuffer.wrap("two".getBytes(UTF_8)));
    }
    both();
    both();

    assertThat(User.read(a.tree))
        .isEqualTo(User.read(b.tree))
        .containsEntry("top", "from a")
        .containsValue("onetwo");
    a.assertQuiet();
  }

  @Test
  void whatAPhoneChangesIsTakenAndWhatThatReplacesIsKept() throws Exception {
    start(Mode.CRYPTOMATOR);
    String gone = a.stored("in/file");
    byte[] replaced = store.get(a.stored("top"));
    b.tree.overwrite("top", "by phone".getBytes(UTF_8));
    store.time++;
    store.put(a.stored("top"), Files.readAllBytes(b.vault.resolve(a.stored("top"))));
    store.files.remove(gone);
    a.sync();

    assertThat(User.read(a.tree)).containsEntry("top", "by phone").doesNotContainKey("in/file");
    try (var kept = Files.walk(a.vault.resolve(".coffer-sync/kept"))) {
      assertThat(kept.filter(Files::isRegularFile).map(file -> file.toFile().length()))
          .hasSize(2)
          .contains((long) replaced.length);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFolderThatIsLostHereIsFetchedAgain(Mode mode) throws Exception {
    start(mode);
    Map<String, Integer> good = a.storedFiles();
    Path lost = a.vault.resolve(a.stored("in/file")).getParent();
    a.close();
    MoreFiles.deleteRecursively(lost);

    both();

    assertThat(a.storedFiles()).isEqualTo(good).isEqualTo(b.storedFiles());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatABackupUndoesInACryptomatorVaultIsKeptAndReported(boolean locked) throws Exception {
    start(Mode.CRYPTOMATOR);
    Path top = a.vault.resolve(a.stored("top"));
    byte[] backup = Files.readAllBytes(top);
    a.tree.overwrite("top", "newer".getBytes(UTF_8));
    a.tree.write("added", Tree.random(7));
    Path added = a.vault.resolve(a.stored("added"));
    both();
    a.close();
    assertThat(a.repairs).isEmpty();
    byte[][] newer = {Files.readAllBytes(top), Files.readAllBytes(added)};
    Files.write(top, backup);
    Files.delete(added);
    Thread.sleep(60); // A file's time can be a tick early.

    (locked ? a : a.unlock()).sync();
    b.sync();

    assertThat(User.read(b.tree)).containsEntry("top", "top").doesNotContainKey("added");
    assertThat(a.repairs).hasSize(2).allMatch(repair -> repair.contains(".coffer-sync/kept"));
    List<byte[]> kept = new ArrayList<>();
    try (var all = Files.walk(a.vault.resolve(".coffer-sync/kept"))) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        kept.add(Files.readAllBytes(file));
      }
    }
    assertThat(kept).containsExactlyInAnyOrder(newer);
  }

  @Test
  @Tag("slow")
  void prunedSegmentsGoEverywhereAndNotesDoNotPileUp() throws Exception {
    start(Mode.SEALED);
    for (int save = 0; save < 300; save++) {
      a.tree.overwrite("top", Tree.random(save));
      a.round(Scope.SEND);
      if (save % 25 == 0) {
        assertThat(b.round(Scope.SEND).message()).isNull();
      }
    }
    both();

    var segments = store.files.keySet().stream().filter(path -> path.startsWith("journal/"));
    assertThat(segments)
        .hasSizeLessThan(280)
        .hasSameSizeAs(b.vault.resolve("journal").toFile().list());
    assertThat(store.files.keySet())
        .filteredOn(path -> path.startsWith("sync/"))
        .hasSizeLessThan(250);
    assertThat(a.repairs).isEmpty();
    assertThat(b.repairs).isEmpty();
    b.assertQuiet();
  }

  @Test
  void aPathThatIsNoVaultsLeavesNeitherSide() throws Exception {
    start(Mode.SEALED);
    String top = a.stored("");
    for (String plain : new String[] {"diary.txt", "d/diary.txt", top + "/diary.txt"}) {
      Files.writeString(a.vault.resolve(plain), "plain");
    }
    for (String planted : new String[] {".bashrc", top + "/../../../../x.c9r", "d/../y.c9r"}) {
      store.files.put(planted, new ArrayList<>(store.files.get("vault.coffer")));
    }
    assertThat(a.round(Scope.FULL).message()).isNull();

    assertThat(store.files.keySet()).noneMatch(path -> path.contains("diary"));
    try (var all = Files.walk(folder)) {
      assertThat(all.map(Path::toString))
          .noneMatch(path -> path.matches(".*/(\\.bashrc|[xy]\\.c9r)"));
    }
  }

  @Test
  void noLinkInSyncsOwnFolderLeadsOutOfTheVault() throws Exception {
    start(Mode.CRYPTOMATOR);
    Path outside = Files.createDirectory(folder.resolve("outside"));
    for (String link : List.of("in/sync", "out/sync", "in")) {
      a.tree.write("passing", Tree.random(3));
      both();
      a.tree.unlink("passing");
      b.tree.write(link.replace('/', '-') + ".txt", Tree.random(4));
      b.sync();
      Path planted = a.vault.resolve(".coffer-sync").resolve(link);
      Files.createDirectories(planted.getParent());
      Files.createSymbolicLink(planted, outside);
      FileTime before = FileTime.fromMillis(0);
      Files.setLastModifiedTime(outside, before);
      a.sync();
      assertThat(Files.getLastModifiedTime(outside)).as(link).isEqualTo(before);
    }
    both();
    assertThat(a.tree.describe()).isEqualTo(b.tree.describe());
  }

  @Test
  void aChmodThatCrossesADeletionIsNotBlamedOnTheRemote() throws Exception {
    start(Mode.SEALED);
    a.tree.unlink("top");
    b.tree.chmod("top", 0600);
    b.withholdKeys();
    b.tree.fs().flush();
    a.sync();
    b.round(Scope.SEND);
    b.unlock();
    both();
    both();

    assertThat(User.read(a.tree)).isEqualTo(User.read(b.tree));
    for (Machine one : List.of(a, b)) {
      assertThat(one.repairs).isEmpty();
      one.assertQuiet();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aNewFileWithTheSizeAndTimeOfADeletedOneArrivesWhereverARoundWasCut(Mode mode)
      throws Exception {
    start(mode);
    for (int steps = 1; steps < 20; steps++) {
      a.tree.unlink("top");
      a.sync();
      Turns turns = new Turns(new Random(0));
      turns.add(step -> b.round(Scope.SEND, step), steps);
      turns.run();
      a.tree.write("top", "%03d".formatted(steps).getBytes(UTF_8));
      a.sync();
      b.sync();
      assertThat(User.read(b.tree)).isEqualTo(User.read(a.tree));
    }
  }

  @Test
  void aFolderThatALookupMakesAgainIsSeenByTheNextRound() throws Exception {
    start(Mode.SEALED);
    Map<String, Integer> before = a.storedFiles();
    a.tree.mkdir("empty");
    both();
    String entry =
        a.storedFiles().keySet().stream()
            .filter(path -> path.endsWith("/dir.c9r") && !before.containsKey(path))
            .findAny()
            .orElseThrow();
    byte[] late = store.get(entry);
    b.tree.removeAll("empty");
    b.sync();
    a.sync();
    a.round(Scope.SEND);
    Map<String, Integer> settled = a.storedFiles();

    Files.createDirectory(a.vault.resolve(entry).getParent());
    Files.write(a.vault.resolve(entry), late);
    a.tree.find("empty");
    MoreFiles.deleteRecursively(a.vault.resolve(entry).getParent());
    assertThat(a.storedFiles()).hasSize(settled.size() + 1);
    a.round(Scope.SEND);

    assertThat(a.storedFiles()).isEqualTo(settled).isEqualTo(Machine.carried(store.snapshot()));
  }

  private void start(Mode mode) throws Exception {
    a = Machine.first(folder.resolve("a"), mode, store);
    b = a.another(folder.resolve("b"));
    a.tree.mkdir("in");
    a.tree.write("in/file", "file".getBytes(UTF_8));
    a.tree.write("top", "top".getBytes(UTF_8));
    both();
  }

  private void both() throws IOException {
    store.time++;
    a.sync();
    b.sync();
  }
}
