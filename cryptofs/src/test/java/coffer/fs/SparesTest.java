package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.Parts;
import coffer.core.history.HistoryClock;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The last version that was saved here outlasts whatever becomes of its stored file. */
class SparesTest extends HistoryFixture {
  enum Mishap {
    ROLLED_BACK_IN_PLACE,
    ROLLED_BACK_BY_RENAMING,
    DAMAGED,
    LOST
  }

  static Stream<Arguments> cases() {
    return Stream.of(Mode.values())
        .flatMap(mode -> Stream.of(Mishap.values()).map(mishap -> Arguments.of(mode, mishap)));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void itComesBack(Mode mode, Mishap mishap) throws IOException {
    start(mode, mishap == Mishap.LOST);
    tree.mkdir("d");
    tree.write("d/draft", LARGE);
    tree.rename("d/draft", "d/f");
    relock();
    Path stored = vault.resolve(tree.fs().locator().toStored("d/f"));
    byte[] old = Files.readAllBytes(stored);
    poke(tree, "d/f", 3L * BLOCK);
    tree.chmod("d/f", 0640);
    byte[] saved = tree.read("d/f");
    String attributes = tree.attributes("d/f");
    tree.close();
    switch (mishap) {
      case ROLLED_BACK_IN_PLACE -> Files.write(stored, old);
      case ROLLED_BACK_BY_RENAMING -> Snapshot.put(stored, old);
      case DAMAGED -> {
        byte[] bytes = Files.readAllBytes(stored);
        bytes[BLOCK / 2] ^= 1;
        Files.write(stored, bytes);
      }
      case LOST -> Files.delete(stored);
    }
    open();

    restore(mishap == Mishap.LOST ? "d" : "d/f", null, null, null);
    assertThat(tree.read("d/f")).isEqualTo(saved);
    assertThat(tree.attributes("d/f")).isEqualTo(attributes);
    assertThat(tree.fs().alerts()).isEmpty();
    restore("d/f", 1, null, "first");
    assertThat(tree.read("first")).isEqualTo(LARGE);
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void sparesMakeNoVersionOfWhatThisDeviceChangesAndGoWithTheirFiles(Mode mode) throws IOException {
    start(mode, false);
    tree.write("f", Tree.random(1));
    relock();
    tree.touch("f", 5, 0);
    tree.rename("f", "g");
    relock();
    tree.overwrite("g", Tree.random(2));
    relock();
    assertThat(files(state.resolve("current/copies"))).hasSize(1);
    tree.unlink("g");
    relock();

    assertThat(history.list("/").versions())
        .extracting(History.Version::size)
        .containsExactly(1L, 2L);
    assertThat(files(state.resolve("current")))
        .allMatch(file -> file.toString().contains("index.db"));
  }

  @Test
  void theSparesOfALostIndexGoWithIt() throws IOException {
    start(Mode.SEALED, false);
    tree.write("f", LARGE);
    tree.write("g", LARGE);
    tree.close();
    Files.delete(state.resolve("current/index.db"));
    open();
    relock();

    assertThat(files(state.resolve("current/copies"))).isEmpty();
    assertThat(files(state.resolve("current/links"))).hasSize(2);
  }

  @Test
  void aSurveyThatMeetsADamagedIndexStartsAgain() throws Exception {
    start(Mode.SEALED, false);
    tree.write("f", LARGE);
    tree.close();
    String index = "jdbc:sqlite:" + state.resolve("current/index.db");
    try (var connection = DriverManager.getConnection(index);
        var statement = connection.createStatement()) {
      statement.executeUpdate("DELETE FROM marks; UPDATE spares SET bytes = x'00'");
    }
    open();
    Parts.recorder(tree.fs()).settle();
    tree.close();

    assertThat(files(state.resolve("current/links"))).hasSize(1);
  }

  @Test
  void workGivesNoWayWhileASaveOrATrimWaitsForIt() throws IOException {
    start(Mode.SEALED, false);
    HistoryClock clock = new HistoryClock(tree.fs());
    synchronized (clock.pause()) {
      clock.trim(clock.now());
      tree.write("f", LARGE);
      assertThat(clock.givesWay()).as("a save").isFalse();
      Parts.recorder(tree.fs()).settle();
      assertThat(clock.givesWay()).isTrue();
      clock.fillQuota();
      assertThat(clock.givesWay()).as("a trim").isFalse();
    }
  }

  @Test
  void beyondTheQuotaALinkStandsInForTheCopy() throws IOException {
    start(Mode.SEALED, false);
    history.setQuota(new History.Quota(true, 30, 3L * LARGE.length));
    tree.write("f", LARGE);
    relock();
    assertThat(files(state.resolve("current/copies"))).isEmpty();
    Snapshot.put(vault.resolve(tree.fs().locator().toStored("f")), Tree.random(9));

    restore("f", null, null, null);
    assertThat(tree.read("f")).isEqualTo(LARGE);
    history.setQuota(new History.Quota(false, 30, 1));
    assertThat(files(state.resolve("current/links"))).isEmpty();
  }

  @Test
  void whatArrivesLeavesTheVersionBeforeItThoughNothingIsShared() throws Exception {
    try (Computer a = Computer.first(folder.resolve("a"));
        Computer b = a.another(folder.resolve("b"))) {
      a.shared().set(new SharedHistory.Setting(false, 30, 1, 400));
      for (int size = 1; size <= 3; size++) {
        a.tree.write("draft", Tree.random(size));
        a.tree.rename("draft", "f");
        b.pull(a);
        b.unlock();
      }
      a.tree.rename("f", "g");
      b.pull(a);

      assertThat(b.history().list("/").versions())
          .extracting(History.Version::size)
          .containsExactly(1L, 2L);
      assertThat(b.history().restore(new History.Wish("f", 2, null, null), () -> {}).written())
          .isOne();
      assertThat(b.tree.read("f")).isEqualTo(Tree.random(2));
    }
  }
}
