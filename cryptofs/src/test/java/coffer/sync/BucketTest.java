package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.sync.Store.Habit;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A remote with no folders can have a file and a folder of one name, as no computer can. */
@Tag("slow")
class BucketTest {
  private final Store store = new Store(Habit.BUCKET);

  @Test
  void aFileAndAFolderOfOneNameBothArriveWhereverALockedRoundWasCut(@TempDir Path folder)
      throws Exception {
    try (Machine a = Machine.first(folder.resolve("a"), Mode.SEALED, store);
        Machine b = a.another(folder.resolve("b"));
        Machine c = a.another(folder.resolve("c"))) {
      List<Machine> all = List.of(c, a, b);
      boolean wasCut = true;
      for (int steps = 0; wasCut; steps++) {
        settle(all);
        String name = "both " + steps;
        a.tree.write(name, name.getBytes(UTF_8));
        b.tree.mkdir(name);
        uploadAtOnce(a, b);
        c.withholdKeys();
        wasCut = isCutAfter(c, steps);
        c.round(Scope.SEND);
        settle(all);

        Map<String, String> shown = User.read(c.tree);
        assertThat(shown).as("cut after %d steps", steps).containsValue(name).hasSize(2);
        assertThat(User.read(a.tree)).isEqualTo(User.read(b.tree)).isEqualTo(shown);
        for (String path : shown.keySet()) {
          a.tree.removeAll(path);
        }
      }
    }
  }

  private void uploadAtOnce(Machine one, Machine other) throws IOException {
    Map<String, byte[]> before = store.snapshot();
    one.sync();
    Map<String, byte[]> first = store.snapshot();
    store.restore(before);
    other.sync();
    first.forEach(
        (path, bytes) -> {
          if (!Arrays.equals(bytes, before.get(path))) {
            store.put(path, bytes);
          }
        });
  }

  private static boolean isCutAfter(Machine one, int steps) throws IOException {
    int[] left = {steps};
    try {
      one.round(
          Scope.SEND,
          () -> {
            if (left[0]-- == 0) {
              throw new CancellationException();
            }
          });
      return false;
    } catch (CancellationException _) {
      return true;
    }
  }

  private static void settle(List<Machine> all) throws Exception {
    List<String> left = new ArrayList<>();
    for (int turn = 0; turn < 3; turn++) {
      left.clear();
      for (Machine one : all) {
        User.read(one.unlock().tree);
        left.add(one.round(Scope.SEND).message());
      }
    }
    assertThat(left).containsOnlyNulls();
  }
}
