package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DamageTest {
  @Test
  void aSealedFileCutAnywhereFailsToOpenAndIsNeverEmpty() throws Exception {
    try (Scratch scratch = new Scratch(Mode.SEALED)) {
      scratch.tree.write("f", Tree.random(2 * 32_768));
      Path stored = scratch.stored("f");
      byte[] whole = Files.readAllBytes(stored);
      int[] cuts =
          IntStream.of(0, 48 + 32_796, 48 + 2 * 32_796)
              .flatMap(edge -> IntStream.range(edge - 40, edge + 100))
              .filter(size -> size >= 0 && size < whole.length)
              .toArray();
      for (int size : cuts) {
        Files.write(stored, Arrays.copyOf(whole, size));
        assertThatThrownBy(() -> scratch.tree.read("f"))
            .as("cut to %d", size)
            .isInstanceOf(DamageException.class);
        // 76 bytes is the size of an empty file, and only opening tells the two apart.
        assertThat(scratch.tree.find("f").attributes().size() > 0).isEqualTo(size != 76);
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aDamagedFileCanStillBeOverwritten(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      scratch.tree.write("f", Tree.random(100));
      Files.write(scratch.stored("f"), new byte[0]);

      assertThatThrownBy(() -> scratch.tree.read("f")).isInstanceOf(DamageException.class);
      scratch.tree.find("f").node().open(true, true).close();
      assertThat(scratch.tree.read("f")).isEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource
  void anEmptyDirectoryIdIsNotTheRoots(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      tree.write("keep", Tree.random(5));
      tree.mkdir("d");
      Path id;
      try (var files = Files.find(scratch.stored(""), 2, (path, _) -> path.endsWith("dir.c9r"))) {
        id = files.findAny().orElseThrow();
      }
      // In a sealed vault, the root's own id backup is an authentic, empty id.
      byte[] rootId = Files.readAllBytes(scratch.stored("").resolve("dirid.c9r"));
      Files.write(id, mode == Mode.SEALED ? rootId : new byte[0]);

      assertThatThrownBy(() -> tree.find("d")).isInstanceOf(DamageException.class);

      assertThat(tree.list("")).containsExactly("d", "keep");
      assertThat(scratch.stored("d")).isEqualTo(id);

      tree.fs().namespace().removeDirectory(tree.fs().root(), "d");
      assertThat(tree.list("")).containsExactly("keep");
      assertThat(tree.read("keep")).hasSize(5);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFileThatIsEmptyOrHalfThereFailsItsOwnEntryAlone(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      tree.write("file", Tree.random(500));
      tree.write("long".repeat(60), Tree.random(500));
      tree.link("link", "target".repeat(50));
      tree.mkdir("folder");
      var whole = tree.describe();
      for (var file : Snapshot.of(scratch.stored("")).files().entrySet()) {
        Path stored = scratch.stored("").resolve(file.getKey());
        byte[] bytes = Snapshot.bytes(file.getValue());
        for (int size : new int[] {0, bytes.length / 2}) {
          Snapshot.put(stored, Arrays.copyOf(bytes, size));
          int failed = 0;
          assertThat(tree.list("")).hasSameSizeAs(whole.keySet());
          for (String name : tree.list("")) {
            try {
              assertThat(tree.describe(name)).isIn(whole.values());
            } catch (DamageException _) {
              failed++;
            }
          }
          boolean needed = !stored.endsWith("dirid.c9r") && !stored.endsWith("name.c9s");
          assertThat(failed).as("%s cut to %d", stored, size).isEqualTo(needed ? 1 : 0);
        }
        Snapshot.put(stored, bytes);
      }
      assertThat(tree.describe()).isEqualTo(whole);
    }
  }

  @ParameterizedTest
  @EnumSource
  void whatCannotBeListedIsReportedAndNeverDeleted(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      tree.mkdir("d");
      tree.write("d/f", Tree.random(5));
      Path stored = scratch.stored("d/f");
      Path copy = stored.resolveSibling("AAAA" + stored.getFileName().toString().substring(4));
      Path foreign = Files.writeString(stored.resolveSibling(".sync_1.db"), "theirs");
      Files.move(stored, copy);

      assertThat(tree.list("d")).isEmpty();
      assertThat(scratch.reported)
          .filteredOn(report -> report.category() == DamageException.Category.DAMAGE)
          .singleElement()
          .satisfies(e -> assertThat(scratch.vault().resolve(e.storedPath())).isEqualTo(copy));
      assertThatThrownBy(() -> tree.fs().namespace().removeDirectory(tree.fs().root(), "d"))
          .hasFieldOrPropertyWithValue("errno", 39);

      Files.delete(copy);
      tree.fs().namespace().removeDirectory(tree.fs().root(), "d");
      assertThat(foreign).hasContent("theirs");
    }
  }

  @ParameterizedTest
  @EnumSource
  void whatAnInterruptedChangeLeftIsNoEntryAndBlocksNothing(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      Tree tree = scratch.tree;
      tree.mkdir("d");
      for (String path : new String[] {"d/short", "d/" + "long".repeat(60), "d/left"}) {
        tree.link(path, "target");
        Files.delete(scratch.stored(path));
        assertThatThrownBy(() -> tree.find(path)).hasMessage(path);
        if (!path.equals("d/left")) {
          tree.write(path, Tree.random(3));
          assertThat(tree.read(path)).isEqualTo(Tree.random(3));
          tree.rename(path, "out");
        }
      }
      tree.fs().namespace().removeDirectory(tree.fs().root(), "d");
      assertThat(tree.list("")).containsExactly("out");
    }
  }

  @ParameterizedTest
  @EnumSource
  void aLinkPlantedForAFileIsNotFollowed(Mode mode) throws Exception {
    try (Scratch scratch = new Scratch(mode)) {
      scratch.tree.write("f", Tree.random(5));
      Node node = scratch.tree.find("f").node();
      Path stored = scratch.stored("f");
      Path victim = Files.writeString(scratch.vault().resolveSibling("victim"), "untouched");
      Files.delete(stored);
      Files.createSymbolicLink(stored, victim);

      assertThatThrownBy(() -> node.open(true, true)).isInstanceOf(IOException.class);
      assertThatThrownBy(() -> scratch.tree.find("f")).isInstanceOf(DamageException.class);
      assertThat(victim).hasContent("untouched");
    }
  }
}
