package coffer.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.posix.Timestamp;
import coffer.vault.Mode;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two devices each do one thing to the same file, for every pair of things. */
@Tag("slow")
class PairsTest {
  private enum Deed {
    APPEND,
    OVERWRITE,
    SAVE_OVER,
    TOUCH,
    RENAME,
    MOVE_OUT,
    DELETE,
    MAKE_LINK,
    MAKE_FOLDER,
    ADD_BESIDE,
    RENAME_FOLDER,
    DELETE_FOLDER;

    void run(Tree tree, String top, String name, String text) throws IOException {
      String file = top + "/in/" + name;
      byte[] bytes = text.getBytes(UTF_8);
      switch (this) {
        case APPEND -> {
          Found found = tree.find(file);
          try (FileHandle open = found.node().open(true, false)) {
            open.write(found.attributes().size(), ByteBuffer.wrap(bytes));
          }
        }
        case OVERWRITE -> tree.overwrite(file, bytes);
        case SAVE_OVER -> {
          tree.write(file + "~", bytes);
          tree.rename(file + "~", file);
        }
        case TOUCH -> tree.find(file).node().setTimes(Timestamp.NOW, Timestamp.NOW);
        case RENAME -> tree.rename(file, file + "2");
        case MOVE_OUT -> tree.rename(file, top + "/" + name);
        case DELETE -> tree.unlink(file);
        case MAKE_LINK -> {
          tree.unlink(file);
          tree.link(file, text);
        }
        case MAKE_FOLDER -> {
          tree.unlink(file);
          tree.mkdir(file);
          tree.write(file + "/inside", bytes);
        }
        case ADD_BESIDE -> tree.write(file + "3", bytes);
        case RENAME_FOLDER -> tree.rename(top + "/in", top + "/moved");
        case DELETE_FOLDER -> tree.removeAll(top + "/in");
      }
    }
  }

  private interface Pair {
    void run(String top, Deed first, Deed second) throws IOException;
  }

  @ParameterizedTest(name = "{0}, a name of {1} bytes")
  @CsvSource({"SEALED, 4", "SEALED, 200", "CRYPTOMATOR, 200"})
  void noWriteIsHiddenAndNoAlarmStands(Mode mode, int length, @TempDir Path folder)
      throws Exception {
    List<Peer> peers = Peer.group(folder, mode, 2);
    try (Peer ann = peers.get(0);
        Peer bob = peers.get(1)) {
      String name = "n".repeat(length);
      Simulation simulation = new Simulation(peers, length, (_, _) -> {});
      simulation.spread(
          () -> {
            forEachPair(
                (top, _, _) -> {
                  ann.tree().mkdir(top);
                  ann.tree().mkdir(top + "/in");
                  ann.tree().write(top + "/in/" + name, top.getBytes(UTF_8));
                });
            return ann;
          });
      bob.tree().describe();
      simulation.expectRemovedFolders();

      Map<String, String> shown =
          simulation.apart(
              peers,
              peer ->
                  forEachPair(
                      (top, first, second) ->
                          (peer.equals(ann) ? first : second)
                              .run(peer.tree(), top, name, top + peers.indexOf(peer))),
              false);

      ann.assertQuiet(mode);
      bob.assertQuiet(mode);
      assertThat(shown).containsKey("DELETE_FOLDER ADD_BESIDE/in/" + name + "3");
      assertThat(ann.reported()).anyMatch(report -> report.getMessage().contains("it is back"));
      if (mode == Mode.SEALED) {
        assertThat(shown.keySet()).noneMatch(path -> path.contains("unnamed"));
      }

      MoreFiles.deleteRecursively(ann.stored("DELETE_FOLDER ADD_BESIDE/in"));
      assertThat(Checker.run(ann.tree().fs(), false, _ -> {}).findings())
          .as("the loss of a folder that had come back")
          .anyMatch(item -> item.kind().equals("missing-folder"));
    }
  }

  private static void forEachPair(Pair pair) throws IOException {
    for (Deed first : Deed.values()) {
      for (Deed second : Deed.values()) {
        pair.run(first + " " + second, first, second);
      }
    }
  }
}
