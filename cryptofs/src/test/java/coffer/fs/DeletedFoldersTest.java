package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** One device deletes a folder while another works in it. */
class DeletedFoldersTest extends WithOneComputer {
  @Test
  void eitherDeviceBringsItBackAtItsOldPathByItself() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot merged = cross(b, false);
      for (Computer each : List.of(a, b)) {
        each.close();
        each.restore(merged);
        each.tree = new Tree(each.locked().unlock(Computer.PASSWORD, true, each.reported::add));
        assertThat(each.check()).containsExactly("deleted-folder ?");
        assertThat(each.tree.list("")).containsExactly("file");
        assertThat(each.reported).singleElement().asString().contains("unlocked for writing");
        assertThat(Snapshot.of(each.vault)).isEqualTo(merged);

        assertThat(each.unlock().tree.read("top/folder/edited")).isEqualTo(TWO);
        assertThat(each.tree.list("top/folder")).containsExactly("edited");
        assertThat(each.reported.getLast()).hasMessageContaining("it is back");
      }

      merged = Client.SYNCTHING.merge(merged, a.snapshot(), b.snapshot());
      for (Computer each : List.of(a, b)) {
        each.restore(merged);
        assertThat(each.tree.describe())
            .containsOnlyKeys("file", "top", "top/folder", "top/folder/edited");
        assertThat(each.check()).isEmpty();
        assertThat(each.reported).hasSize(2);
      }
    }
  }

  @Test
  void itGetsItsNameBackWhenAClientMarksTheEntriesOfBothDevices() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot merged = cross(b, false);
      for (int round = 0; round < 2; round++) {
        for (Computer each : List.of(a, b)) {
          each.restore(merged);
          each.tree.describe();
        }
        merged = Client.OLD_RCLONE.merge(merged, a.snapshot(), b.snapshot());
      }

      for (Computer each : List.of(a, b)) {
        each.restore(merged);
        assertThat(each.tree.describe())
            .containsOnlyKeys("file", "top", "top/folder", "top/folder/edited");
        assertThat(each.snapshot()).isEqualTo(merged);
      }
    }
  }

  @Test
  void givingItsNameBackWhileAnotherDeviceMovesItRaisesNoAlarm() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      Snapshot crossed = cross(b, false);
      for (Computer each : List.of(a, b)) {
        each.restore(crossed);
        each.tree.describe();
      }
      Snapshot marked = Client.OLD_RCLONE.merge(crossed, a.snapshot(), b.snapshot());
      for (Computer each : List.of(a, b)) {
        each.restore(marked);
        String top = each.tree.list("").stream().filter(n -> n.startsWith("top")).findAny().get();
        if (!top.equals("top")) {
          each.tree.rename(top, "moved");
        }
      }
      Snapshot merged = Client.OLD_RCLONE.merge(marked, a.snapshot(), b.snapshot());
      for (Computer each : List.of(a, b)) {
        each.restore(merged);
        assertThat(each.tree.describe().keySet()).anyMatch(path -> path.endsWith("/folder/edited"));
        assertThat(each.verifier().survey()).isEmpty();
      }
    }
  }

  @Test
  void givingItsNameBackLeavesAThirdDevicesMoveOfItOnRecord() throws Exception {
    a.tree.mkdir("top");
    try (Computer b = a.another(folder.resolve("b"));
        Computer c = a.another(folder.resolve("c"))) {
      a.pull(c);
      b.pull(c);
      Snapshot base = a.snapshot();
      a.tree.rmdir("top");
      b.tree.write("top/new", TWO);
      c.tree.rename("top", "moved");
      Snapshot crossed = Client.OLD_RCLONE.merge(base, a.snapshot(), b.snapshot());
      for (Computer each : List.of(a, b)) {
        each.restore(crossed);
        each.tree.describe();
      }
      Snapshot marked = Client.OLD_RCLONE.merge(crossed, a.snapshot(), b.snapshot());
      Snapshot all = Client.OLD_RCLONE.merge(base, marked, c.snapshot());
      Snapshot early = new Snapshot(new TreeMap<>(all.files()));
      early
          .files()
          .keySet()
          .removeIf(path -> path.startsWith("d/") && !marked.files().containsKey(path));
      for (Computer each : List.of(a, b)) {
        each.restore(early);
        each.tree.describe();
      }

      Snapshot named = Client.OLD_RCLONE.merge(early, a.snapshot(), b.snapshot());
      assertThat(named).isNotEqualTo(early);
      for (Computer each : List.of(a, b, c)) {
        each.restore(Client.OLD_RCLONE.merge(early, named, all));
        assertThat(each.survey()).isEmpty();
      }
    }
  }

  @Test
  void aNewFolderThatWasRenamedAndIsStillOnItsWayIsNotMadeAgain() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      a.tree.mkdir("draft");
      a.tree.fs().flush();
      a.tree.rename("draft", "folder");
      Map<String, ByteBuffer> arrived = a.snapshot().files();
      arrived.remove(a.vault.relativize(a.stored("folder").resolve("dirid.c9r")).toString());
      b.restore(new Snapshot(arrived));
      b.verifier().survey();

      assertThatThrownBy(() -> b.tree.find("folder")).hasMessageContaining("not arrived");
      assertThat(b.snapshot().files()).isEqualTo(arrived);
    }
  }

  @Test
  void itComesBackBesideWhatHasTakenItsName() throws Exception {
    try (Computer b = a.another(folder.resolve("b"))) {
      b.restore(cross(b, true));

      assertThat(b.tree.describe().keySet())
          .anyMatch(path -> path.matches("top \\(conflict \\w{8}\\)/folder/edited"))
          .contains("top");
    }
  }

  private Snapshot cross(Computer b, boolean takesName) throws IOException {
    a.tree.mkdir("top");
    a.tree.mkdir("top/folder");
    a.tree.write("top/folder/edited", ONE);
    a.tree.write("top/folder/untouched", ONE);
    b.pull(a);
    Snapshot base = a.snapshot();
    b.tree.overwrite("top/folder/edited", TWO);
    a.tree.removeAll("top");
    if (takesName) {
      a.tree.write("top", ONE);
    }
    return Client.SYNCTHING.merge(base, a.snapshot(), b.snapshot());
  }
}
