package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import coffer.core.history.HistoryClock;
import coffer.core.shared.Indexing;
import coffer.fs.History.Quota;
import coffer.fs.History.Wish;
import coffer.fs.SharedHistory.Change;
import coffer.fs.SharedHistory.Difference;
import coffer.fs.SharedHistory.Moment;
import coffer.fs.SharedHistory.Setting;
import coffer.sgx.Protection;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots, and what can be done with any past moment. */
class SnapshotsTest extends WithOneComputer {
  private static final int BLOCK = 32_768;

  @Test
  void everyMemberHasTheSameRootHashAndItFollowsNamesAndContents() throws Exception {
    a.shared().createSnapshot("one");
    a.shared().createSnapshot("same");
    assertThat(a.sharedBytes()).isZero();
    a.tree.rename("file", "renamed");
    a.shared().createSnapshot("renamed");
    a.tree.overwrite("renamed", Tree.random(1));
    a.shared().createSnapshot("written");

    List<SharedHistory.Snapshot> all = a.shared().snapshots(() -> {});
    assertThat(all)
        .extracting(SharedHistory.Snapshot::name)
        .containsExactly("one", "same", "renamed", "written");
    assertThat(all.get(0).rootHash()).hasSize(64).isEqualTo(all.get(1).rootHash());
    assertThat(all.subList(1, 4))
        .extracting(SharedHistory.Snapshot::rootHash)
        .doesNotHaveDuplicates();
    try (Computer b = a.another(folder.resolve("b"))) {
      assertThat(b.shared().snapshots(() -> {})).isEqualTo(all);
    }
  }

  @Test
  void noQuotaOrSwitchOrAgeDropsWhatOneHolds() throws Exception {
    byte[] large = Tree.random(20 * BLOCK + 9);
    a.tree.write("large", large);
    a.shared().set(new Setting(false, 1, 1, 1));
    a.history().setQuota(new Quota(false, 1, 1));
    a.shared().createSnapshot("kept");
    Map<String, String> then = a.tree.describe();
    SharedHistoryTest.write(a, "large", 20L * BLOCK + 9, TWO);
    SharedHistoryTest.write(a, "large", 3, TWO);
    a.tree.unlink("large");
    a.tree.overwrite("file", TWO);
    a.snapshot();
    HistoryClock clock = new HistoryClock(a.tree.fs());
    clock.look(clock.now() + DAYS.toMicros(1000));
    assertThatThrownBy(() -> a.history().purge("/"))
        .hasMessageContaining("Snapshots hold versions of 2");

    assertThat(a.sharedBytes()).isBetween(20L * BLOCK, 21L * BLOCK);
    try (Computer b = a.another(folder.resolve("b"))) {
      assertThat(describe(b, new Moment("kept", null))).isEqualTo(then);
    }
    a.shared().deleteSnapshot("kept");
    assertThat(a.sharedBytes()).isZero();
  }

  @Test
  void aCheckSaysWhichCannotGiveAFileBack() throws Exception {
    a.tree.write("renamed", TWO);
    a.shared().createSnapshot("s");
    a.tree.overwrite("file", TWO);
    a.tree.rename("renamed", "again");
    Snapshot whole = a.snapshot();
    assertThat(a.check()).isEmpty();

    Snapshot lacking = a.snapshot();
    lacking.files().keySet().removeIf(name -> name.endsWith(".piece"));
    try (Computer c = new Computer(folder.resolve("c"))) {
      c.restore(lacking);
      c.locked().recover(a.recoveryKey(), "c", Protection.SOFTWARE, Computer.PASSWORD);
      assertThat(c.unlock().check()).containsExactly("incomplete-snapshot /file");

      whole.files().putAll(c.snapshot().files());
      c.restore(whole);
      assertThat(c.check()).isEmpty();
    }
  }

  @Test
  void aFileThatStaysOpenIsHeldAsItWasThen() throws Exception {
    List<byte[]> states = new ArrayList<>();
    try (FileHandle file = a.tree.create("open")) {
      file.write(0, ByteBuffer.wrap(Tree.random(12 * BLOCK)));
      for (int i = 0; i < 4; i++) {
        a.shared().createSnapshot("s" + i);
        states.add(a.tree.read("open"));
        file.write(
            i % 2 == 0 ? states.getLast().length : BLOCK, ByteBuffer.wrap(Tree.random(100 + i)));
        file.write(7, ByteBuffer.wrap(Tree.random(50 + i)));
      }
      for (int i = 0; i < 4; i++) {
        assertThat(describe(a, new Moment("s" + i, null)))
            .containsEntry("open", Tree.file(states.get(i)));
      }
    }
    try (Computer b = a.another(folder.resolve("b"))) {
      for (int i = 0; i < 4; i++) {
        assertThat(describe(b, new Moment("s" + i, null)))
            .containsEntry("open", Tree.file(states.get(i)));
      }
    }
  }

  @Test
  void aComputerThatDidNotKnowOfOneStillKeepsWhatItHolds() throws Exception {
    a.shared().set(new Setting(false, 30, 1 << 20, 400));
    try (Computer b = a.another(folder.resolve("b"))) {
      b.tree.overwrite("file", TWO);
      a.shared().createSnapshot("twice");
      b.shared().createSnapshot("twice");
      Snapshot records = a.snapshot();
      records.files().putAll(b.snapshot().files());
      b.restore(records);
      b.words.addAll(a.words);
      try (Computer c = b.another(folder.resolve("c"))) {
        assertThat(describe(c, new Moment("twice", null))).containsEntry("file", Tree.file(ONE));
        assertThat(c.shared().snapshots(() -> {}).getLast().name()).matches("twice-\\p{XDigit}{8}");
      }
    }
  }

  @Test
  void anotherComputersDeletionLeavesItUsableHereUntilConfirmed() throws Exception {
    a.shared().createSnapshot("s");
    try (Computer b = a.another(folder.resolve("b"))) {
      b.snapshot();
      a.shared().deleteSnapshot("s");
      b.pull(a);

      assertThat(b.shared().snapshots(() -> {})).singleElement().matches(one -> one.automatic());
      assertThat(b.notices()).singleElement().asString().contains("has deleted a snapshot");
      b.shared().require(new Moment("s", null));
      b.shared().confirm();
      assertThat(b.shared().snapshots(() -> {})).isEmpty();
      assertThatThrownBy(() -> b.shared().require(new Moment("s", null)))
          .hasMessageContaining("no snapshot called s");
    }
  }

  @Test
  void aDiffADryRunAndARestoreAgree() throws Exception {
    a.tree.mkdir("d");
    for (String name : List.of("d/moved", "mode", "gone", "same")) {
      a.tree.write(name, name.getBytes(UTF_8));
    }
    a.shared().createSnapshot("s");
    Map<String, String> then = a.tree.describe();
    String attributes = a.tree.attributes("mode");
    a.tree.rename("d", "e");
    a.tree.chmod("mode", 0400);
    a.tree.unlink("gone");
    a.tree.overwrite("file", TWO);
    a.tree.link("new", "file");

    assertThat(a.shared().diff(new Moment("s", null), Moment.NOW, () -> {}))
        .extracting(Difference::path, Difference::change, Difference::oldPath)
        .containsExactly(
            tuple("/e", Change.RENAMED, "/d"),
            tuple("/e/moved", Change.RENAMED, "/d/moved"),
            tuple("/file", Change.MODIFIED, null),
            tuple("/gone", Change.DELETED, null),
            tuple("/mode", Change.ATTRIBUTES, null),
            tuple("/new", Change.ADDED, null));
    Wish wish = new Wish("/", null, null, null, "s");
    Snapshot before = a.snapshot();
    assertThat(a.history().plan(wish, () -> {}))
        .isEqualTo(
            new History.Plan(
                List.of("/d/moved", "/file", "/gone", "/mode"),
                List.of("/e/moved", "/new"),
                List.of()));
    assertThat(a.snapshot()).isEqualTo(before);

    Map<String, String> later = a.tree.describe();
    History.Restored done = a.history().restore(wish, () -> {});
    assertThat(done).extracting("written", "removed").containsExactly(4, 2);
    assertThat(a.tree.describe()).isEqualTo(then);
    assertThat(a.tree.attributes("mode")).isEqualTo(attributes);
    assertThat(a.shared().diff(new Moment("s", null), Moment.NOW, () -> {})).isEmpty();
    assertThat(a.history().restore(wish, () -> {}).written()).isZero();
    a.history().restore(new Wish("/", null, done.undoAt(), null), () -> {});
    assertThat(a.tree.describe()).isEqualTo(later);
  }

  @Test
  void aPastMomentStaysReadableWhileItsFilesAreReplaced() throws Exception {
    a.tree.write("large", Tree.random(20 * BLOCK));
    Map<String, String> then = a.tree.describe();
    try (Tree past = open(a, new Moment(null, a.moment()));
        FileHandle file = past.find("large").node().open(false, false)) {
      assertThat(file.read(0, 10).remaining()).isEqualTo(10);
      SharedHistoryTest.write(a, "large", 9L * BLOCK, TWO);
      a.tree.overwrite("file", TWO);

      assertThat(Tree.file(Tree.read(file))).isEqualTo(then.get("large"));
      assertThat(past.describe()).isEqualTo(then);
      assertThatThrownBy(() -> past.unlink("file")).hasMessageContaining("Read-only");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anIndexThatFailsInTheMiddleOfAReadChangesNoByteOfIt(boolean alone) throws Exception {
    byte[] large = Tree.random(2 * BLOCK);
    a.tree.write("large", large);
    a.shared().createSnapshot("one");
    SharedHistoryTest.write(a, "large", BLOCK, ONE);
    assertThat(a.sharedBytes()).isPositive();
    Moment moment = new Moment("one", null);

    synchronized (new HistoryClock(a.tree.fs()).pause()) {
      Indexing.damageParts(a.tree.fs());
      try (Tree past = alone ? open(a, moment) : new Tree(a.shared().view(moment))) {
        assertThat(past.read("large")).isEqualTo(large);
      }
    }
  }

  @Test
  void anIndexThatFailsAfterTheSigningMakesOrDeletesOnlyOne() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      b.shared().createSnapshot("twin");
      synchronized (new HistoryClock(a.tree.fs()).pause()) {
        Indexing.damageStatements(a.tree.fs());
        a.shared().createSnapshot("twin");
      }
      a.take(b);
    }
    a.shared().confirm();
    assertThat(a.shared().snapshots(() -> {})).hasSize(2);

    synchronized (new HistoryClock(a.tree.fs()).pause()) {
      Indexing.damageStatements(a.tree.fs());
      a.shared().deleteSnapshot("twin"); // The other one then gets that name.
    }
    assertThat(a.shared().snapshots(() -> {})).hasSize(1);
  }

  @Test
  void anIndexThatFailsInTheMiddleOfARestoreIsBuiltAgain() throws Exception {
    byte[] large = Tree.random(2 * BLOCK);
    a.history().setQuota(new Quota(false, 1, 1));
    a.tree.write("large", large);
    a.shared().createSnapshot("one");
    SharedHistoryTest.write(a, "large", BLOCK, ONE);
    assertThat(a.sharedBytes()).isPositive();

    synchronized (new HistoryClock(a.tree.fs()).pause()) {
      Indexing.damageParts(a.tree.fs());
      Wish wish = new Wish("large", null, null, "copy", "one");
      assertThat(a.history().restore(wish, () -> {}).failures()).isEmpty();
    }
    assertThat(a.tree.read("copy")).isEqualTo(large);
  }

  @Test
  void badInputIsRefusedAndChangesNothing() throws Exception {
    a.shared().createSnapshot("s");
    Snapshot before = a.snapshot();

    for (String name : List.of("", " s", "-s", "a\nb", "é".repeat(51))) {
      assertThatThrownBy(() -> a.shared().createSnapshot(name))
          .hasMessageContaining("A snapshot's name is");
    }
    assertThatThrownBy(() -> a.shared().createSnapshot("s")).hasMessageContaining("already");
    assertThatThrownBy(() -> a.shared().deleteSnapshot("t"))
        .hasMessageContaining("no snapshot called t");
    assertThatThrownBy(() -> a.shared().diff(new Moment(null, 5L), Moment.NOW, () -> {}))
        .hasMessageContaining("goes back only to");
    assertThatThrownBy(() -> a.history().restore(new Wish("none", null, null, null, "s"), () -> {}))
        .hasMessageContaining("is not in that snapshot");
    assertThat(a.snapshot()).isEqualTo(before);
  }

  @Test
  void aTimeBeforeTheHistoryEmptiesNoVault() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      b.tree.write("other", TWO);
      a.pull(b);
      for (Computer one : List.of(a, b)) {
        assertThatThrownBy(() -> one.history().restore(new Wish("/", null, 5L, null), () -> {}))
            .hasMessageContaining("goes back only to");
        assertThat(one.tree.list("")).containsExactly("file", "other");
      }
    }
  }

  @Test
  void aRestoreToATimeBeforeABurstEndsItsNotice() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      for (int i = 0; i < 30; i++) {
        a.tree.write("f" + i, TWO);
      }
      long time = a.moment();
      for (int i = 0; i < 30; i++) {
        a.tree.overwrite("f" + i, ONE);
      }
      try (Computer c = a.another(folder.resolve("c"))) {
        b.pull(a);
        b.history().restore(new Wish("f1", null, time, null), () -> {});
        assertThat(b.notices()).singleElement().asString().contains("30 files");
        SharedHistory.Notice notice = b.shared().state().notices().getFirst();
        SharedHistory.Burst burst = notice.burst();
        assertThat(notice.confirmable()).isFalse();
        assertThat(burst.files()).isEqualTo(30);
        assertThat(notice.problem())
            .startsWith(burst.device() + " rewrote")
            .contains("from " + burst.began(), "--snapshot " + burst.snapshot() + "`");
        assertThat(c.notices()).singleElement().asString().doesNotContain("look at your files");

        b.history().restore(new Wish("/", null, time, null), () -> {});
        assertThat(b.notices()).isEmpty();
        c.pull(b);
        assertThat(c.notices()).hasSize(2).first().asString().endsWith("look at your files first");
      }
    }
  }

  @Test
  void anotherComputersBurstIsSaidAndTheMomentBeforeItKept() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.overwrite("file", TWO);
      a.snapshot();
      for (int i = 0; i < 60; i++) {
        a.tree.write("f" + i, Tree.random(10 + i));
      }
      b.pull(a);
      Map<String, String> then = b.tree.describe();
      assertThat(b.notices()).isEmpty();
      for (int i = 0; i < 50; i++) {
        a.tree.overwrite("f" + i, ONE);
        if (i == 10) {
          b.pull(a);
          assertThat(b.notices()).isEmpty();
        } else if (i == 30) {
          b.pull(a);
          assertThat(b.notices()).singleElement().asString().contains("31 files");
        }
      }
      a.history().purge("/");
      b.pull(a);

      String name = b.shared().snapshots(() -> {}).getFirst().name();
      assertThat(b.unlock().notices())
          .filteredOn(said -> said.contains("rewrote"))
          .singleElement()
          .asString()
          .contains("50 files", "coffer restore " + b.vault + " / --snapshot " + name);
      assertThat(a.notices()).isEmpty();
      assertThat(b.history().restore(new Wish("/", null, null, null, name), () -> {}).failures())
          .isEmpty();
      assertThat(b.tree.describe()).isEqualTo(then);
      assertThat(b.notices()).noneMatch(said -> said.contains("rewrote"));
      a.pull(b);
      assertThat(a.notices()).singleElement().asString().contains("seems to have run a restore");
      b.shared().deleteSnapshot(name);
      assertThat(b.unlock().shared().snapshots(() -> {})).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConflictIsHeldUnderTheNamesThatItShowedWith(boolean oursIsCopy) throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot base = a.snapshot();
      a.tree.overwrite("file", TWO);
      b.tree.overwrite("file", Tree.random(3));
      a.restore(
          oursIsCopy
              ? Client.DROPBOX.merge(base, b.snapshot(), a.snapshot())
              : Client.DROPBOX.merge(base, a.snapshot(), b.snapshot()));
      Map<String, String> then = a.tree.describe();
      assertThat(then).hasSize(2);
      a.shared().createSnapshot("both");
      assertThat(a.shared().diff(new Moment("both", null), Moment.NOW, () -> {})).isEmpty();
      for (String name : then.keySet()) {
        a.tree.unlink(name);
      }
      b.pull(a);

      assertThat(describe(a, new Moment("both", null))).isEqualTo(then);
      assertThat(describe(b, new Moment("both", null))).isEqualTo(then);
      assertThat(b.shared().snapshots(() -> {})).isEqualTo(a.shared().snapshots(() -> {}));
    }
  }

  static Map<String, String> describe(Computer on, Moment moment) throws Exception {
    try (Tree past = open(on, moment)) {
      return past.describe();
    }
  }

  private static Tree open(Computer on, Moment moment) throws Exception {
    CryptoFileSystem now = on.locked().unlock(Computer.PASSWORD, true, _ -> {});
    return new Tree(SharedHistory.of(now).orElseThrow().open(moment));
  }
}
