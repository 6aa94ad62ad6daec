package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import coffer.core.history.HistoryClock;
import coffer.fs.History.Restored;
import coffer.fs.History.Version;
import coffer.fs.History.Wish;
import coffer.fs.SharedHistory.Setting;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What one computer replaces, any other can bring back. */
class SharedHistoryTest extends WithOneComputer {
  private static final int BLOCK = 32_768;

  private final List<Computer> others = new ArrayList<>();

  @AfterEach
  void lockOthers() throws IOException {
    for (Computer other : others) {
      other.close();
    }
  }

  @Test
  void aNewComputerGetsAFolderBackAsItWasAfterTheOneThatRewroteItIsLost() throws Exception {
    a.tree.mkdir("d");
    a.tree.mkdir("d/sub");
    for (int i = 0; i < 12; i++) {
      a.tree.write("d/" + i, Tree.random(i * 20_000));
      a.tree.chmod("d/" + i, 0600 + i);
    }
    a.tree.write("d/sub/" + "l".repeat(200), TWO);
    a.tree.link("d/link", "0");
    a.tree.tag("d/1", "kept");
    a.tree.chmod("d/sub", 0750);
    Map<String, String> before = a.tree.describe();
    List<String> attributes = attributes(a, before.keySet());
    long time = a.moment();
    for (int i = 0; i < 12; i++) {
      if (i % 3 == 0) {
        a.tree.overwrite("d/" + i, ONE);
      } else if (i % 3 == 1) {
        write(a, "d/" + i, 5, TWO);
        a.tree.rename("d/" + i, "d/" + i + ".locked");
      } else {
        a.tree.unlink("d/" + i);
      }
    }
    a.tree.removeAll("d/sub");
    a.tree.unlink("d/link");
    Computer c = join("c");
    a.close();
    c.revoke(a);
    c.unlock();

    assertThat(c.history().restore(new Wish("d", null, time, null), () -> {}).failures()).isEmpty();
    assertThat(c.tree.describe()).isEqualTo(before);
    assertThat(attributes(c, before.keySet())).isEqualTo(attributes);
    assertThat(c.check()).isEmpty();
  }

  @Test
  void eachVersionSaysWhoSavedItAndWhoReplacedIt() throws Exception {
    Computer b = join("b");
    long first = a.moment();
    b.tree.overwrite("file", TWO);
    a.pull(b);
    long second = a.moment();
    a.tree.unlink("file");
    Computer c = join("c");
    b.pull(a);

    for (Computer one : List.of(a, b, c)) {
      List<Version> versions = one.history().list("/").versions();
      assertThat(versions)
          .extracting(
              Version::size,
              Version::deleted,
              Version::shared,
              v -> v.savedBy().startsWith("b "),
              v -> v.replacedBy().startsWith("b "))
          .containsExactly(tuple(1L, false, true, false, true), tuple(2L, true, true, true, false));
      assertThat(
              List.of(
                  versions.get(0).saved(),
                  first,
                  versions.get(0).until(),
                  second,
                  versions.get(1).until()))
          .isSorted();
    }
    restore(c, "file", 1);
    assertThat(c.tree.read("file")).isEqualTo(ONE);
  }

  @Test
  void versionsFollowARenameAndBothWaysOfSaving() throws Exception {
    a.snapshot();
    a.tree.write("draft", TWO);
    a.tree.rename("draft", "file");
    a.snapshot();
    a.tree.rename("file", "file~");
    a.tree.write("file", Tree.random(3));
    a.tree.unlink("file~");
    a.snapshot();
    a.tree.mkdir("d");
    a.tree.rename("file", "d/moved");

    for (Computer one : List.of(a, join("b"))) {
      for (String name : List.of("d/moved", "file")) {
        assertThat(one.history().list(name).versions())
            .extracting(Version::size)
            .containsExactly(1L, 2L);
      }
      assertThat(one.history().list("/").versions()).noneMatch(old -> old.path().equals("/file"));
    }
  }

  @Test
  @Tag("slow")
  void moreFilesPlantedThanCanBeListedCostNoVersionThatThisComputerHas() throws Exception {
    a.snapshot();
    a.tree.overwrite("file", TWO);
    a.snapshot();
    Path planted = folder;
    for (int i = 0; i <= 200_000; i++) {
      planted = i % 50_000 == 0 ? Files.createFile(folder.resolve("planted" + i)) : planted;
      Files.createLink(a.vault.resolve("history/" + i), planted);
    }

    a.tree.overwrite("file", Tree.random(3));
    assertThat(a.notices()).singleElement().asString().contains("too many files");
    assertThat(a.history().list("file").versions())
        .extracting(Version::size, Version::shared)
        .containsExactly(tuple(1L, true), tuple(2L, true));
    restore(a, "file", 1);
    assertThat(a.tree.read("file")).isEqualTo(ONE);
  }

  @Test
  void aNameThatIsSavedOftenSharesEachVersionThatLasted() throws Exception {
    List<Long> sizes = new ArrayList<>(List.of((long) ONE.length));
    synchronized (new HistoryClock(a.tree.fs()).pause()) { // So that one run meets them all.
      a.tree.fs().flush();
      for (int size = 100; size < 170; size++) {
        a.tree.write("draft", Tree.random(size));
        a.tree.rename("draft", "file");
        a.tree.fs().flush();
        sizes.add((long) size);
      }
    }
    sizes.removeLast();
    a.snapshot();

    Computer b = join("b");
    assertThat(b.history().list("file").versions()).extracting(Version::size).isEqualTo(sizes);
    restore(b, "file", 70);
    assertThat(b.tree.read("file")).hasSize(168);
  }

  @Test
  void onlyWhatIsReplacedTakesSpace() throws Exception {
    byte[] large = Tree.random(64 * BLOCK);
    a.tree.write("large", large);
    a.tree.write("log", Tree.random(24_000));
    a.tree.write("passing", large);
    a.tree.unlink("passing");
    a.tree.rename("large", "renamed");
    assertThat(a.sharedBytes()).isZero();

    write(a, "renamed", 5L * BLOCK + 1, ONE);
    assertThat(a.sharedBytes()).isBetween((long) BLOCK, BLOCK + 1000L);
    long shared = a.sharedBytes();
    long local = a.history().usage().usedBytes();
    List<byte[]> logs = new ArrayList<>();
    for (int i = 0; i < 244; i++) {
      logs.add(a.tree.read("log"));
      write(a, "log", logs.getLast().length, Tree.random(100));
      var _ = i % 61 == 0 ? a.snapshot() : null;
    }
    assertThat(a.sharedBytes() - shared).isLessThan(244 * 100);
    assertThat(a.history().usage().usedBytes() - local).isLessThan(244 * 400);

    a.tree.overwrite("log", ONE);
    Computer b = join("b");
    for (Computer one : List.of(a, b)) {
      for (int number : List.of(1, 88, 89, 244)) {
        one.history().restore(new Wish("log", number, null, "copy" + number), () -> {});
        assertThat(one.tree.read("copy" + number)).isEqualTo(logs.get(number - 1));
      }
      restore(one, "renamed", 1);
      assertThat(one.tree.read("renamed")).isEqualTo(large);
    }
  }

  @Test
  void anOlderVaultSharesNothingUntilItIsAsked() throws Exception {
    a.close();
    Path id = a.vault.resolve("vault.coffer");
    Files.writeString(id, Files.readString(id).replace(", \"sharedHistory\": true", ""));
    MoreFiles.deleteRecursively(local(a));
    a.unlock().tree.overwrite("file", TWO);
    assertThat(a.shared().state().setting().on()).isFalse();
    assertThat(a.sharedBytes()).isZero();

    a.shared().set(new Setting(true, 30, 1 << 20, 400));
    a.tree.overwrite("file", ONE);
    Computer b = join("b");
    assertThat(b.shared().state().setting()).isEqualTo(new Setting(true, 30, 1 << 20, 400));
    assertThat(b.history().list("file").versions()).extracting(Version::size).containsExactly(2L);
  }

  @Test
  void sharingBeginsAtOnceThoughTheClockThatTurnedItOnIsAhead() throws Exception {
    a.shared().set(new Setting(false, 30, 1 << 20, 400));
    Computer b = join("b");
    assertThat(b.shared().state().setting().on()).isFalse();
    HistoryClock clock = new HistoryClock(a.tree.fs());
    clock.set(new Setting(true, 30, 1 << 20, 400), clock.now() + DAYS.toMicros(1));
    b.pull(a);
    assertThat(b.shared().state().setting().on()).isTrue();

    b.tree.overwrite("file", TWO);
    assertThat(b.sharedBytes()).isPositive();
  }

  @Test
  void aPurgeThatIsDatedAheadCoversNothingThatIsReplacedLater() throws Exception {
    Computer b = join("b");
    HistoryClock clock = new HistoryClock(a.tree.fs());
    clock.purgeAll(clock.now() + DAYS.toMicros(1));
    b.pull(a);
    assertThat(b.shared().confirm().notices()).isEmpty();

    b.unlock().tree.overwrite("file", TWO);
    assertThat(b.sharedBytes()).isPositive();
  }

  @Test
  void whatIsErasedFromTheFolderIsPutBackAndSaid() throws Exception {
    replaceFile();
    Computer b = join("b");
    Set<String> files = b.snapshot().files().keySet();
    MoreFiles.deleteRecursively(b.vault.resolve("history"));

    assertThat(b.notices())
        .singleElement()
        .asString()
        .contains("deleted or changed 1", "They are back", b.vault.toString());
    assertThat(b.unlock().snapshot().files().keySet()).isEqualTo(files);
    assertThat(b.locked().sharedHistory().orElseThrow().notices()).hasSize(1);
    assertThat(b.shared().confirm().notices()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"purge", "purge all", "quota"})
  void anotherComputerCannotEraseItUntilThisOneAgrees(String how) throws Exception {
    replaceFile();
    Computer b = join("b");
    assertThat(b.notices()).isEmpty();
    if (how.equals("quota")) {
      a.shared().set(new Setting(true, 1, 1, 400));
    } else {
      a.history().purge(how.equals("purge") ? "file" : "/");
      assertThat(a.history().list("file").versions()).isEmpty();
    }
    assertThat(a.sharedBytes()).isZero();
    assertThat(a.notices()).isEmpty();
    b.pull(a);

    assertThat(b.notices())
        .singleElement()
        .asString()
        .contains("--confirm")
        .containsAnyOf("has purged", "keep less");
    assertThat(b.shared().state().notices()).allMatch(SharedHistory.Notice::confirmable);
    assertThat(b.sharedBytes()).isZero();
    b.history().restore(new Wish("file", 1, null, "copy"), () -> {});
    assertThat(b.tree.read("copy")).isEqualTo(ONE);
    assertThat(b.shared().confirm().notices()).isEmpty();
    assertThat(b.history().list("file").versions()).isEmpty();
  }

  @Test
  void settingOnePartAgreesToNoCutInAnother() throws Exception {
    replaceFile();
    Computer b = join("b");
    assertThat(b.notices()).isEmpty();
    a.shared().set(new Setting(false, 30, 1, 7));
    b.pull(a);

    assertThat(b.shared().set(new Setting(false, 60, 1, 7)).notices())
        .singleElement()
        .asString()
        .contains(a.id().substring(0, 8), "history off", "up to 1 bytes", "changes for 7 days");
    assertThat(b.shared().set(new Setting(false, 60, 1, 5)).notices())
        .singleElement()
        .asString()
        .doesNotContain("signed changes");
    b.unlock().history().restore(new Wish("file", 1, null, "copy"), () -> {});
    assertThat(b.tree.read("copy")).isEqualTo(ONE);
  }

  @Test
  void purgingOneFileLeavesTheOthersOfItsPiece() throws Exception {
    a.tree.write("other", TWO);
    a.snapshot();
    a.tree.unlink("other");
    a.tree.unlink("file");
    a.snapshot();
    a.history().purge("file");
    Computer b = join("b");

    assertThat(b.history().list("/").versions())
        .extracting(Version::path)
        .containsExactly("/other");
    restore(b, "/", null);
    assertThat(b.tree.describe()).containsOnlyKeys("other");
  }

  @Test
  void aDamagedOrPlantedPieceCostsOnlyWhatItHolds() throws Exception {
    replaceFile();
    Path first = pieces(a).getFirst();
    a.tree.overwrite("file", Tree.random(3));
    Snapshot files = a.snapshot();
    byte[] bytes = Files.readAllBytes(first);
    bytes[70] ^= 1;
    files.files().put("history/" + first.getFileName(), ByteBuffer.wrap(bytes));
    files.files().put("history/" + "0".repeat(64) + ".piece", ByteBuffer.wrap(Tree.random(5000)));
    files
        .files()
        .put(
            "history/" + "1".repeat(64) + ".pack",
            ByteBuffer.wrap("COFFER\1\27junk that goes on".getBytes(UTF_8)));
    Computer b = join("b");
    b.close();
    MoreFiles.deleteRecursively(local(b));
    b.restore(files);
    b.unlock();

    Restored lost = b.history().restore(new Wish("file", 1, null, null), () -> {});
    assertThat(lost.failures()).singleElement().asString().contains("no copy of it is here");
    assertThat(b.tree.read("file")).hasSize(3);
    restore(b, "file", 2);
    assertThat(b.tree.read("file")).isEqualTo(TWO);
    assertThat(b.check()).isEmpty();
  }

  @Test
  void aFloodPushesOutNothingAndAgeDoes() throws Exception {
    a.shared().set(new Setting(true, 30, 5 * BLOCK, 400));
    replaceFile();
    for (int i = 0; i < 8; i++) {
      a.tree.overwrite("file", Tree.random(BLOCK + i));
      a.snapshot();
    }
    assertThat(a.sharedBytes()).isBetween(3L * BLOCK, 5L * BLOCK);
    assertThat(a.notices()).singleElement().asString().contains("quota is full");
    Computer b = join("b");
    assertThat(b.history().list("file").versions())
        .extracting(Version::size)
        .startsWith(1L, 2L)
        .hasSize(6);

    HistoryClock clock = new HistoryClock(a.tree.fs());
    clock.look(clock.now() + DAYS.toMicros(29));
    assertThat(pieces(a)).hasSize(6);
    clock.look(clock.now() + DAYS.toMicros(31));
    assertThat(pieces(a)).isEmpty();
  }

  @ParameterizedTest(name = "with a cut of the quota: {0}")
  @ValueSource(booleans = {false, true})
  void piecesThatAreDatedEarlierPushNothingOutOfTheCopiesAndAreSaid(boolean cut) throws Exception {
    a.shared().set(new Setting(true, 30, 5 * BLOCK, 400));
    List<Computer> flooders = List.of(join("one"), join("two"));
    Computer b = join("b");
    for (Computer flooder : flooders) {
      String name = "flood" + flooders.indexOf(flooder);
      flooder.tree.write(name, Tree.random(4 * BLOCK));
      flooder.snapshot();
      flooder.tree.unlink(name);
      flooder.snapshot();
    }
    byte[] precious = Tree.random(2 * BLOCK);
    a.tree.overwrite("file", precious);
    replaceFile();
    b.take(a);
    assertThat(b.notices()).isEmpty();

    if (cut) {
      flooders.getFirst().shared().set(new Setting(true, 30, 5 * BLOCK - 1, 400));
    }
    Snapshot all = b.snapshot();
    for (Computer flooder : flooders) {
      all.files().putAll(flooder.snapshot().files());
    }
    all.files().putAll(b.snapshot().files());
    b.restore(all);

    assertThat(b.notices()).singleElement().asString().contains(cut ? "keep less" : "pushed out");
    b.history().restore(new Wish("file", 2, null, "copy"), () -> {});
    assertThat(b.tree.read("copy")).isEqualTo(precious);
    assertThat(b.shared().confirm().notices()).isEmpty();
  }

  @Test
  void theIndexesAreBuiltAgain() throws Exception {
    replaceFile();
    Computer b = join("b");
    b.close();
    for (String name : List.of("records.db", "pieces.db")) {
      Files.write(local(b).resolve(name), Tree.random(8192));
    }
    restore(b.unlock(), "file", 1);
    assertThat(b.tree.read("file")).isEqualTo(ONE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"purge", "quota"})
  void norCanItEraseWhatCameWhileThisOneWasLocked(String how) throws Exception {
    Computer b = join("b");
    b.close();
    a.tree.write("new", ONE);
    a.shared().createSnapshot("first");
    a.tree.overwrite("new", TWO);
    Snapshot arrived = a.snapshot();
    a.shared().deleteSnapshot("first");
    if (how.equals("quota")) {
      a.shared().set(new Setting(true, 1, 1, 400));
    } else {
      a.history().purge("new");
    }
    assertThat(a.sharedBytes()).isZero();
    arrived.files().putAll(a.snapshot().files());
    b.restore(arrived);

    assertThat(b.unlock().sharedBytes()).isZero();
    assertThat(b.shared().snapshots(() -> {})).singleElement().matches(one -> one.automatic());
    b.history().restore(new Wish("new", null, null, "copy", "first"), () -> {});
    assertThat(b.tree.read("copy")).isEqualTo(ONE);
  }

  @Test
  void aSnapshotThatLacksAFileChangesNothingAndGivesTheRestElsewhere() throws Exception {
    a.tree.write("other", ONE);
    a.shared().createSnapshot("first");
    replaceFile();
    Path lost = pieces(a).getFirst();
    a.tree.overwrite("other", TWO);
    Snapshot files = a.snapshot();
    files.files().remove("history/" + lost.getFileName());
    Computer b = join("b");
    b.close();
    MoreFiles.deleteRecursively(local(b));
    b.restore(files);
    Map<String, String> before = b.unlock().tree.describe();

    assertThat(b.history().restore(new Wish("/", null, null, null, "first"), () -> {}).failures())
        .hasSize(1);
    assertThat(b.tree.describe()).isEqualTo(before);
    assertThat(b.history().restore(new Wish("/", null, null, "rest", "first"), () -> {}).failures())
        .hasSize(1);
    assertThat(b.tree.read("rest/other")).isEqualTo(ONE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFolderComesBackWhoseStoredFolderIsLost(boolean fromSnapshot) throws Exception {
    a.tree.mkdir("d");
    a.tree.write("d/f", TWO);
    a.shared().createSnapshot("first");
    Path stored = a.vault.resolve(a.tree.fs().locator().toStored("d/f")).getParent();
    a.close();
    MoreFiles.deleteRecursively(stored);

    Wish wish = new Wish("d", null, null, null, fromSnapshot ? "first" : null);
    assertThat(a.unlock().history().restore(wish, () -> {}).failures()).isEmpty();
    assertThat(a.tree.read("d/f")).isEqualTo(TWO);
    assertThat(a.check()).isEmpty();
  }

  private void replaceFile() throws IOException {
    a.snapshot();
    a.tree.overwrite("file", TWO);
    a.snapshot();
  }

  private Computer join(String name) throws Exception {
    others.add(a.another(folder.resolve(name)));
    return others.getLast();
  }

  private static void restore(Computer on, String path, Integer version) throws IOException {
    assertThat(on.history().restore(new Wish(path, version, null, null), () -> {}).failures())
        .isEmpty();
  }

  static void write(Computer on, String path, long offset, byte[] bytes) throws IOException {
    try (FileHandle file = on.tree.find(path).node().open(true, false)) {
      file.write(offset, ByteBuffer.wrap(bytes));
    }
  }

  /** A folder's time is not restored. */
  private static List<String> attributes(Computer of, Set<String> paths) throws IOException {
    List<String> all = new ArrayList<>();
    for (String path : paths) {
      String shown = of.tree.attributes(path);
      all.add(
          of.tree.find(path).attributes().isDirectory() ? shown.replaceAll(" [^ ]*$", "") : shown);
    }
    return all;
  }

  private static List<Path> pieces(Computer of) throws IOException {
    return HistoryFixture.files(of.vault).stream()
        .filter(file -> file.toString().endsWith(".piece"))
        .toList();
  }

  static Path local(Computer of) throws IOException {
    return HistoryFixture.files(of.home).stream()
        .filter(file -> file.endsWith("notes.json"))
        .findAny()
        .orElseThrow()
        .getParent();
  }
}
