package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.fs.History.Restored;
import coffer.fs.History.Wish;
import coffer.posix.Timestamp;
import coffer.sgx.Password;
import coffer.vault.DeviceHome;
import coffer.vault.Mode;
import coffer.vault.Vault;
import com.google.common.collect.Maps;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Going back in time on {@code here}, after {@code there} has changed the vault. */
class RestoreAfterSyncTest {
  private static final int BLOCK = 32_768;
  private static final byte[] OLD = Tree.random(100);
  private static final byte[] LARGE = Tree.random(70 * BLOCK);
  private static final Map<Mode, List<Peer>> GROUPS = new EnumMap<>(Mode.class);
  private static int tests;

  @TempDir private static Path folder;
  private Peer here;
  private Peer there;
  private String top;

  @BeforeAll
  static void enrol() throws Exception {
    for (Mode mode : Mode.values()) {
      GROUPS.put(mode, Peer.group(Files.createDirectory(folder.resolve(mode.name())), mode, 2));
    }
  }

  @AfterAll
  static void lock() throws IOException {
    for (Peer peer : GROUPS.values().stream().flatMap(List::stream).toList()) {
      peer.close();
    }
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void everyKindOfChangeIsUndoneOrNamedAndNoneIsHandedOutAsOld(Mode mode) throws Exception {
    start(mode, "same", "rewritten", "edited", "replaced", "renamed", "deleted", "ours");
    for (String inner : List.of("gone", "moved")) {
      here.tree().mkdir(in(inner));
      here.tree().write(in(inner + "/f"), OLD);
    }
    here.tree().write(in("large"), LARGE);
    here.sendTo(there);
    Map<String, String> then =
        Maps.filterKeys(here.tree().describe(), path -> !path.contains(" then"));
    long before = Moments.next(folder);
    here.tree().overwrite(in("ours"), Tree.random(1));
    here.sendTo(there);
    Tree other = there.tree();
    other.overwrite(in("ours"), Tree.random(2));
    other.overwrite(in("rewritten"), Tree.random(100));
    poke(other, in("edited"), 5);
    poke(other, in("large"), 2 * BLOCK);
    other.write(in("draft"), Tree.random(3));
    other.rename(in("draft"), in("replaced"));
    other.rename(in("renamed"), in("new name"));
    other.unlink(in("deleted"));
    other.write(in("made"), OLD);
    other.removeAll(in("gone"));
    other.rename(in("moved"), in("elsewhere"));
    there.sendTo(here);
    Map<String, String> theirs = here.tree().describe();

    Restored copied = restore("", before, top + " then");

    assertThat(copied.failures()).noneMatch(failure -> failure.path().contains(" then"));
    Map<String, String> named = failures(copied);
    if (mode == Mode.SEALED) {
      assertThat(named).isEmpty();
      assertThat(restore("", before, null).failures()).isEmpty();
      assertThat(Maps.filterKeys(here.tree().describe(), path -> !path.contains(" then")))
          .isEqualTo(then);
      assertThat(here.tree().list(top + " then")).isEqualTo(here.tree().list(top));
      return;
    }
    assertThat(named)
        .containsKeys("rewritten", "edited", "large", "replaced", "renamed", "new name")
        .containsKeys("deleted", "made", "gone", "moved", "elsewhere")
        .doesNotContainKeys("same", "ours");
    assertThat(named.values()).allMatch(problem -> problem.contains("from outside"));

    assertThat(here.tree().list(top + " then")).containsExactly("ours", "same");
    assertThat(here.tree().read(top + " then/ours")).isEqualTo(OLD);
    assertThat(failures(restore("", before, null)).keySet()).isEqualTo(named.keySet());
    theirs.put(in("ours"), Tree.file(OLD));
    assertThat(here.tree().describe()).containsAllEntriesOf(theirs);
    assertThat(restore("gone/f", before, null).failures()).hasSize(1);
    assertThat(restore("", Moments.next(folder), null).failures()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void whatThisDeviceDidLaterHidesNothing(Mode mode) throws Exception {
    List<String> names = List.of("overwritten", "deleted", "renamed", "touched");
    start(mode, names.toArray(String[]::new));
    long before = Moments.next(folder);
    for (String name : names) {
      there.tree().overwrite(in(name), Tree.random(1));
    }
    there.sendTo(here);
    long between = Moments.next(folder);
    here.tree().overwrite(in("overwritten"), Tree.random(2));
    here.tree().unlink(in("deleted"));
    here.tree().rename(in("renamed"), in("new name"));
    here.tree().find(in("touched")).node().setMode(0600);

    assertThat(failures(restore("", before, top + " then")).keySet())
        .containsAll(mode == Mode.SEALED ? List.of() : names);
    assertThat(contents(top + " then"))
        .isEqualTo(mode == Mode.SEALED ? Maps.toMap(names, _ -> Tree.file(OLD)) : Map.of());
    assertThat(restore("", between, null).failures()).isEmpty();
    for (String name : names) {
      assertThat(here.tree().read(in(name))).isEqualTo(Tree.random(1));
    }
  }

  /** The other device's clock, and the times that it gave its files, all say "before". */
  @ParameterizedTest
  @EnumSource(Mode.class)
  void aChangeCountsFromItsRecordsTimeOrElseFromWhenItArrived(Mode mode) throws Exception {
    start(mode, "early", "late", "deleted");
    there.tree().overwrite(in("early"), Tree.random(1));
    there.sendTo(here);
    there.tree().overwrite(in("late"), Tree.random(1));
    there.tree().unlink(in("deleted"));
    there.snapshot();
    long before = Moments.next(folder);
    there.sendTo(here);
    Files.setLastModifiedTime(
        here.stored(in("late")), Files.getLastModifiedTime(there.stored(in("late"))));

    Map<String, String> named = failures(restore("", before, null));
    if (mode == Mode.SEALED) {
      assertThat(named).isEmpty();
    } else {
      assertThat(named).containsKeys("late", "deleted").doesNotContainKey("early");
    }
    assertThat(contents(top))
        .isEqualTo(Maps.toMap(List.of("early", "late"), _ -> Tree.file(Tree.random(1))));
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void soIsTheLossOfAFileThatThisDeviceNeverTouched(Mode mode) throws Exception {
    start(mode);
    there.tree().write(in("theirs"), OLD);
    there.sendTo(here);
    long before = Moments.next(folder);
    assertThat(restore("", before, null).failures()).isEmpty();
    there.tree().unlink(in("theirs"));
    there.sendTo(here);
    here.tree().write(in("later"), OLD);

    if (mode == Mode.SEALED) {
      assertThat(restore("", before, null).failures()).isEmpty();
      assertThat(contents(top)).isEqualTo(Map.of("theirs", Tree.file(OLD)));
      return;
    }
    assertThat(failures(restore("", before, null))).containsOnlyKeys("");
    assertThat(restore("theirs", before, null).failures()).hasSize(1);
    assertThat(here.tree().list(top)).containsExactly("later");
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void whatCameEarlierFromElsewhereCanBeRenamedAndTouchedHere(Mode mode) throws Exception {
    start(mode);
    there.tree().mkdir(in("d"));
    there.tree().write(in("d/f"), OLD);
    there.tree().mkdir(in("empty"));
    there.sendTo(here);
    long before = Moments.next(folder);
    here.tree().find(in("d/f")).node().setMode(0600);
    here.tree().rename(in("d"), in("e"));
    here.tree().rmdir(in("empty"));

    assertThat(restore("", before, null).failures()).isEmpty();
    assertThat(here.tree().list(top)).containsExactly("d", "empty");
    assertThat(here.tree().read(in("d/f"))).isEqualTo(OLD);
  }

  @Test
  void dataAndRecordsMayArriveApart() throws Exception {
    start(Mode.SEALED, "record first", "data first", "kept", "deleted");
    there.tree().overwrite(in("record first"), Tree.random(1));
    deliver("journal/");
    long before = Moments.next(folder);
    there.tree().overwrite(in("data first"), Tree.random(1));
    there.tree().overwrite(in("kept"), Tree.random(1));
    there.tree().unlink(in("deleted"));
    deliver("d/");
    here.tree().overwrite(in("kept"), Tree.random(2));

    for (int round = 0; round < 2; round++) {
      assertThat(restore("", before, top + " " + round).failures()).isEmpty();
      String old = Tree.file(OLD);
      assertThat(contents(top + " " + round))
          .isEqualTo(
              Map.of(
                  "record first",
                  Tree.file(Tree.random(1)),
                  "data first",
                  old,
                  "kept",
                  old,
                  "deleted",
                  old));
      deliver("journal/");
    }
  }

  @Test
  void aVersionThatAnotherDeviceHasOutlivedIsNotTheLast() throws Exception {
    start(Mode.SEALED, "f");
    here.tree().overwrite(in("f"), Tree.random(1));
    here.sendTo(there);
    Moments.next(folder);
    there.tree().overwrite(in("f"), Tree.random(2));
    there.sendTo(here);
    History history = new History(here.tree().fs());
    history.restore(new Wish(in("f"), null, null, in("last")), () -> {});
    assertThat(here.tree().read(in("last"))).isEqualTo(Tree.random(1));
    there.tree().overwrite(in("f"), Tree.random(3));
    there.snapshot();
    there.tree().overwrite(in("f"), Tree.random(4));
    deliver("d/");
    deliver("journal/");

    assertThatThrownBy(() -> history.restore(new Wish(in("f"), null, null, null), () -> {}))
        .hasMessageContaining("last changed by");
    assertThat(history.restore(new Wish(in("f"), 1, null, null), () -> {}).written()).isOne();
  }

  @ParameterizedTest
  @EnumSource(Mode.class)
  void oneDeviceIsNeverRefused(Mode mode, @TempDir Path own) throws Exception {
    Peer alone = Peer.group(own, mode, 1).getFirst();
    Tree tree = alone.tree();
    tree.mkdir("d");
    tree.link("d/link", "target");
    for (String name : List.of("d/mode", "d/time", "d/name", "d/linked")) {
      tree.write(name, OLD);
      tree.write(name + " large", LARGE);
    }
    poke(tree, "d/linked large", 0);
    Map<String, String> then = tree.describe();
    long before = Moments.next(own);
    for (String size : List.of("", " large")) {
      tree.find("d/mode" + size).node().setMode(0600);
      tree.find("d/time" + size).node().setTimes(Timestamp.NOW, Timestamp.NOW);
      tree.rename("d/name" + size, "name" + size);
    }
    tree.find("d").node().setTimes(Timestamp.NOW, new Timestamp(5, 0));
    new History(tree.fs()).purge("d/linked large");
    try (FileHandle open = tree.create("d/open")) {
      open.write(0, ByteBuffer.wrap(OLD));
      tree.rename("d/open", "d/still open");
      Restored done = new History(tree.fs()).restore(new Wish("d", null, before, "copy"), () -> {});
      assertThat(done.failures()).isEmpty();
      assertThat(done.incomplete()).isFalse();
    }
    alone.close();

    Path moved = Files.createDirectory(own.resolve("moved"));
    Snapshot.of(alone.vault()).restoreTo(moved); // With none of its times.
    MoreFiles.deleteRecursively(alone.vault());
    Vault vault = Vault.at(moved, DeviceHome.under(own.resolve("home0")));
    try (Tree again = new Tree(vault.unlock(new Password("secret"), false, _ -> {}))) {
      Wish wish = new Wish("/", null, before, null);
      assertThat(new History(again.fs()).restore(wish, () -> {}).failures()).isEmpty();
      assertThat(again.describe()).isEqualTo(then);
    }
  }

  private void start(Mode mode, String... files) throws IOException {
    here = GROUPS.get(mode).getFirst();
    there = GROUPS.get(mode).getLast();
    top = "test " + tests++;
    here.tree().mkdir(top);
    for (String file : files) {
      here.tree().write(in(file), OLD);
    }
    here.sendTo(there);
  }

  /** Only a part of the other device's copy. */
  private void deliver(String prefix) throws IOException {
    Map<String, ByteBuffer> files = here.snapshot().files();
    files.keySet().removeIf(path -> prefix.equals("d/") && path.startsWith(prefix));
    Map<String, ByteBuffer> theirs = there.snapshot().files();
    theirs.keySet().removeIf(path -> !path.startsWith(prefix));
    files.putAll(theirs);
    new Snapshot(files).restoreTo(here.vault());
    here.tree().fs().rescan();
  }

  private Map<String, String> contents(String path) throws IOException {
    Map<String, String> all = new TreeMap<>();
    for (String name : here.tree().list(path)) {
      all.put(name, here.tree().describe(path + '/' + name));
    }
    return all;
  }

  private String in(String name) {
    return top + "/" + name;
  }

  private Restored restore(String name, long at, String to) throws IOException {
    return new History(here.tree().fs()).restore(new Wish(in(name), null, at, to), () -> {});
  }

  /** By path below the folder that was restored. */
  private static Map<String, String> failures(Restored done) {
    Map<String, String> all = new TreeMap<>();
    done.failures().forEach(one -> all.put(one.path().replaceFirst("/[^/]*/?", ""), one.problem()));
    return all;
  }

  private static void poke(Tree tree, String path, long offset) throws IOException {
    try (FileHandle file = tree.find(path).node().open(true, false)) {
      file.write(offset, ByteBuffer.allocate(8));
    }
  }
}
