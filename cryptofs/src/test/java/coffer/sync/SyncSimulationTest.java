package coffer.sync;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sync.Store.Habit;
import coffer.sync.round.Round.Scope;
import coffer.vault.Mode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Three computers work on a few names, lock and unlock, and sync at once with an honest provider,
 * request by request in a random order, and some are killed on the way.
 */
@Tag("slow")
class SyncSimulationTest {
  private static final int SEEDS =
      Integer.getInteger("coffer.seeds", Boolean.getBoolean("coffer.long") ? 40 : 1);
  private static final int FIRST = Integer.getInteger("coffer.seed", 0);
  private static final int BURSTS = 24;

  static Stream<Arguments> kinds() {
    return Stream.of(Mode.values())
        .flatMap(mode -> Stream.of(Habit.values()).map(habit -> Arguments.of(mode, habit)));
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void everyWriteSurvivesAndAllConvergeWithNoAlarm(Mode mode, Habit habit, @TempDir Path folder)
      throws Exception {
    long conflicts = 0;
    // Keys are not seeded, so now and then a run has no conflict. Another then follows.
    for (int seed = FIRST; seed < FIRST + SEEDS + (conflicts == 0 ? 5 : 0); seed++) {
      Random random = new Random(seed * 7L + habit.name().length());
      Store store = new Store(habit);
      User user = new User(random);
      try (Machine a = Machine.first(folder.resolve(seed + "/a"), mode, store);
          Machine b = a.another(folder.resolve(seed + "/b"));
          Machine c = a.another(folder.resolve(seed + "/c"))) {
        List<Machine> all = List.of(a, b, c);
        for (int burst = 1; burst <= BURSTS; burst++) {
          burst(all, user, random, store);
          if (burst % 4 == 0) {
            conflicts += settle(all, user, store);
          }
        }
      } catch (AssertionError | Exception e) {
        throw new AssertionError("With seed " + seed + ":\n" + String.join("\n", user.log), e);
      }
    }
    assertThat(conflicts).as("conflict copies, which show that edits did cross").isPositive();
  }

  private static void burst(List<Machine> all, User user, Random random, Store store)
      throws Exception {
    store.time += random.nextInt(2);
    Turns turns = new Turns(random);
    for (Machine one : all) {
      String who = one.vault.getParent().getFileName().toString();
      if (!one.isLocked() || random.nextBoolean()) {
        one.unlock();
        for (int acts = random.nextInt(4); acts > 0; acts--) {
          user.act(one.tree, who);
        }
      }
      int locks = random.nextInt(24);
      if (locks == 0) {
        one.close();
      } else if (locks < 6) {
        one.withholdKeys();
      }
      if (random.nextInt(5) > 0) {
        Scope scope = random.nextInt(3) == 0 ? Scope.ASKED : Scope.SEND;
        int steps = random.nextInt(5) == 0 ? random.nextInt(50) : Integer.MAX_VALUE;
        user.log.add(
            "%s syncs %s%s, %d steps"
                .formatted(who, scope, one.isLocked() ? " locked" : "", steps));
        turns.add(step -> user.log.add(who + " ended: " + one.round(scope, step).message()), steps);
      }
    }
    turns.run();
  }

  /** Only what the notes and the journal tell of, with no whole listing asked for. */
  private static long settle(List<Machine> all, User user, Store store) throws Exception {
    user.log.add("settling");
    List<String> left = new ArrayList<>();
    // A setting takes a turn for each computer that it passes on between the names of one file.
    for (long turn = 0, before = -1; turn < 5 || store.transferred != before; turn++) {
      assertThat(turn).as("turns until nothing more is sent").isLessThan(10);
      before = store.transferred;
      left.clear();
      for (Machine one : all) {
        one.unlock().tree.fs().alerts(); // As a status does, which brings deleted folders back.
        User.read(one.tree);
        left.add(one.round(Scope.SEND).message());
      }
    }
    assertThat(left).containsOnlyNulls();
    Map<String, String> shown = User.read(all.getFirst().tree);
    assertThat(shown.values()).containsAll(user.live);
    for (Machine one : all) {
      assertThat(one.storedFiles())
          .as("%s", one.vault)
          .isEqualTo(Machine.carried(store.snapshot()));
      assertThat(User.read(one.tree)).isEqualTo(shown);
      if (one.mode == Mode.SEALED) {
        assertThat(User.attributes(one.tree)).isEqualTo(User.attributes(all.getFirst().tree));
      }
      assertThat(one.repairs).as("what an honest provider was blamed for").isEmpty();
      one.assertQuiet();
    }
    return shown.keySet().stream().filter(path -> path.contains("(conflict")).count();
  }
}
