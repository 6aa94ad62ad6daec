package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.core.history.HistoryClock;
import coffer.fs.History.Quota;
import coffer.fs.History.Restored;
import coffer.fs.History.Version;
import coffer.fs.History.Wish;
import coffer.vault.Mode;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which versions are dropped, and that the others survive it. */
class HistoryQuotaTest extends HistoryFixture {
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
    new HistoryClock(tree.fs()).drop(dropped::contains);

    assertThat(state.resolve("history/versions").toFile().list()).hasSize(kept.size());
    for (var version : kept.entrySet()) {
      restore("f", null, version.getKey(), "at" + version.getKey());
      assertThat(tree.read("at" + version.getKey())).isEqualTo(version.getValue());
    }
  }

  @Test
  void whatWasCurrentOnlyBrieflyGoesFirstAndOldVersionsBeforeThat() throws IOException {
    start(Mode.SEALED, false);
    history.setQuota(new Quota(false, 30, 1 << 30));
    tree.write("lasting", Tree.random(5 * BLOCK)); // Nothing says since when.
    history.setQuota(new Quota(true, 30, 1 << 30));
    for (String name : List.of("first", "second")) {
      tree.write(name, Tree.random(5 * BLOCK));
      tree.unlink(name);
    }
    tree.unlink("lasting");

    history.setQuota(new Quota(true, 30, 14L * BLOCK));
    assertThat(history.list("/").versions())
        .extracting(Version::path)
        .containsExactly("/first", "/lasting");

    tree.write("third", Tree.random(5 * BLOCK));
    synchronized (new HistoryClock(tree.fs()).pause()) {
      tree.unlink("third");
      new HistoryClock(tree.fs()).trim(now() + Duration.ofDays(4).toNanos() / 1000);
    }
    assertThat(history.list("/").versions())
        .extracting(Version::path)
        .containsExactly("/lasting", "/third");
  }

  @Test
  void aFileThatNoEventNamesIsDropped() throws IOException {
    start(Mode.SEALED, false);
    List<byte[]> versions = editLarge(1);
    Path version = Files.write(state.resolve("history/versions/0000000000000001"), LARGE);
    Path base = Files.write(state.resolve("history/bases/" + "1".repeat(32)), LARGE);

    history.setQuota(new Quota(true, 30, 1 << 30));

    assertThat(version).doesNotExist();
    assertThat(base).doesNotExist();
    restore("f", 1, null, null);
    assertThat(tree.read("f")).isEqualTo(versions.getFirst());
  }

  @Test
  void whatAPurgeHadToLeaveGoesWithinAnHour() throws IOException {
    start(Mode.SEALED, false);
    HistoryClock clock = new HistoryClock(tree.fs());
    tree.write("f", LARGE);
    try (FileHandle open = tree.find("f").node().open(true, false)) {
      open.write(0, ByteBuffer.allocate(8));
      history.purge("/");
      clock.sweepIfDue(now());
      assertThat(state.resolve("history/versions")).isNotEmptyDirectory();
    }

    clock.sweepIfDue(now() + Duration.ofMinutes(61).toNanos() / 1000);

    assertThat(state.resolve("history/versions")).isEmptyDirectory();
    assertThat(state.resolve("history/bases")).isEmptyDirectory();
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
    assertThatThrownBy(() -> restore("g", 1, null, null))
        .hasMessageContaining("history is off")
        .matches(e -> ((History.Refusal) e).isHistoryOff());
    history.setQuota(new Quota(true, 2, 1 << 20));
    Restored done = history.restore(new Wish("/", null, beforeOff, null), () -> {});
    assertThat(done.incomplete()).isTrue();
    assertThat(done.failures()).extracting(History.Failure::path).containsExactly("/f", "/g");

    new HistoryClock(tree.fs()).flush();
    new HistoryClock(tree.fs()).trim(now() + Duration.ofDays(3).toNanos() / 1000);
    assertThat(history.usage().usedBytes()).isZero();
    assertThatThrownBy(() -> restore("/", null, beforeOff, null))
        .hasMessageContaining("goes back only");
  }
}
