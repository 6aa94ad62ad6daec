package coffer.sync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.Tree;
import coffer.sync.Store.Habit;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user ends a conflict as soon as it shows, while both computers are still syncing it. */
@Tag("slow")
class EndedConflictTest {
  private static final int SEEDS =
      Integer.getInteger("coffer.seeds", Boolean.getBoolean("coffer.long") ? 120 : 6);

  @Test
  void aDeletedCopyThatALockedComputerBringsBackGoesAgain(@TempDir Path folder) throws Exception {
    Store store = new Store(Habit.WEBDAV);
    try (Machine desktop = Machine.first(folder.resolve("desktop"), Mode.SEALED, store);
        Machine laptop = desktop.another(folder.resolve("laptop"))) {
      desktop.tree.write("file", "desktop".getBytes(UTF_8));
      laptop.tree.write("file", "laptop".getBytes(UTF_8));
      laptop.sync();
      desktop.sync();
      laptop.sync();
      String copy = desktop.tree.list("").getLast();
      String stored = desktop.stored(copy);
      byte[] bytes = store.get(stored);
      desktop.tree.unlink(copy);
      desktop.sync();
      laptop.sync();

      laptop.close();
      Files.write(laptop.vault.resolve(stored), bytes);
      laptop.round(Scope.FULL);
      assertThat(store.files).containsKey(stored);
      desktop.sync();
      laptop.unlock().sync();

      assertThat(desktop.tree.list("")).isEqualTo(laptop.tree.list("")).containsExactly("file");
    }
  }

  @Test
  void theCopyStaysAwayAndNobodyIsBlamed(@TempDir Path folder) throws Exception {
    Store store = new Store(Habit.WEBDAV);
    try (Machine desktop = Machine.first(folder.resolve("desktop"), Mode.SEALED, store);
        Machine laptop = desktop.another(folder.resolve("laptop"))) {
      List<Machine> both = List.of(desktop, laptop);
      for (int seed = 0; seed < SEEDS; seed++) {
        String name = "file " + seed;
        desktop.tree.write(name, "desktop".getBytes(UTF_8));
        laptop.tree.write(name, "laptop".getBytes(UTF_8));
        laptop.sync();

        Random random = new Random(seed * 31L);
        Turns turns = new Turns(random);
        int way = seed % 3;
        for (Machine one : both) {
          turns.add(
              step -> {
                for (int round = 0; round < 3; round++) {
                  one.round(Scope.SEND, step);
                }
              },
              Integer.MAX_VALUE);
        }
        Tree user = both.get(seed / 3 % 2).tree;
        AtomicBoolean ended = new AtomicBoolean();
        int delay = random.nextInt(40);
        turns.add(
            step -> {
              for (int look = 0; look < 200 && copyIn(user).isEmpty(); look++) {
                step.run();
              }
              for (int wait = 0; wait < delay; wait++) {
                step.run();
              }
              ended.set(end(user, name, way));
            },
            Integer.MAX_VALUE);
        turns.run();
        if (!ended.get()) {
          desktop.sync();
          laptop.sync();
          assertThat(end(user, name, way)).isTrue();
        }

        for (int turn = 0; turn < 2; turn++) {
          desktop.round(Scope.SEND);
          laptop.round(Scope.SEND);
        }
        for (Machine one : both) {
          assertThat(one.round(Scope.SEND).message()).as("seed %d", seed).isNull();
          assertThat(copyIn(one.tree)).as("seed %d", seed).isEmpty();
          assertThat(one.repairs).as("seed %d", seed).isEmpty();
        }
        assertThat(User.read(laptop.tree)).isEqualTo(User.read(desktop.tree));
        for (String left : desktop.tree.list("")) {
          desktop.tree.unlink(left);
        }
        desktop.sync();
        laptop.sync();
      }
    }
  }

  private static boolean end(Tree tree, String name, int way) throws IOException {
    Optional<String> copy = copyIn(tree);
    if (copy.isPresent()) {
      switch (way) {
        case 0 -> tree.rename(copy.get(), name + " (other)");
        case 1 -> tree.rename(copy.get(), name);
        default -> tree.unlink(copy.get());
      }
    }
    return copy.isPresent();
  }

  private static Optional<String> copyIn(Tree tree) throws IOException {
    return tree.list("").stream().filter(name -> name.contains("(conflict")).findAny();
  }
}
