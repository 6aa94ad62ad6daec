package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.core.view.CopyNames;
import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
  private static final int SEEDS = Boolean.getBoolean("coffer.long") ? 150 : 5;
  private static final int SEEDS_PER_VAULT = 5;
  private static final int ROUNDS = 3;

  private long copies;
  private long refusals;
  private long passingAlerts;

  @ParameterizedTest
  @EnumSource
  void devicesConvergeInAnyOrderAndKeepEveryVersion(Mode mode, @TempDir Path folder)
      throws Exception {
    for (int first = 0; first < SEEDS; first += SEEDS_PER_VAULT) {
      List<Peer> peers = Peer.group(Files.createDirectory(folder.resolve("v" + first)), mode, 3);
      for (int seed = first; seed < first + SEEDS_PER_VAULT; seed++) {
        try {
          run(peers, seed, mode);
        } catch (AssertionError | IOException e) {
          throw new AssertionError("With seed " + seed, e);
        }
      }
      for (Peer peer : peers) {
        peer.close();
      }
    }
    assertThat(copies).as("paths with a conflict in them").isGreaterThan(SEEDS);
    // Each was of the one kind that no device can tell from a rollback. The short form has none.
    assertThat(refusals).as("honest entries refused").isLessThanOrEqualTo(SEEDS * ROUNDS * 3 / 200);
    System.out.printf(
        "%s: %d deliveries, %d with an alert that passed, %d entries refused%n",
        mode, SEEDS * ROUNDS * 3, passingAlerts, refusals);
  }

  @Test
  void threeDevicesMayDoAnythingToOneLongName(@TempDir Path folder) throws Exception {
    // In one vault for all, each look would read the records of every seed before it.
    for (int first = 0; first < 2 * SEEDS; first += 2 * SEEDS_PER_VAULT) {
      crowd(Peer.group(Files.createDirectory(folder.resolve("v" + first)), Mode.SEALED, 3), first);
    }
  }

  private static void crowd(List<Peer> peers, int first) throws IOException {
    for (int seed = first; seed < first + 2 * SEEDS_PER_VAULT; seed++) {
      Simulation simulation = new Simulation(peers, seed, (_, _) -> {});
      try {
        for (int round = 0; round < ROUNDS; round++) {
          simulation.crowd(3);
          for (Peer peer : peers) {
            peer.assertQuiet(Mode.SEALED);
            assertThat(peer.reported()).noneMatch(report -> report.getMessage().contains("folder"));
            hadPassingAlert(simulation, peer);
          }
        }
      } catch (AssertionError | IOException e) {
        throw new AssertionError("With seed " + seed, e);
      }
      Peer.startAfresh(peers);
    }
    for (Peer peer : peers) {
      peer.close();
    }
  }

  private void run(List<Peer> peers, int seed, Mode mode) throws IOException {
    Simulation simulation = new Simulation(peers, seed, (_, _) -> {});
    for (int round = 1; round <= ROUNDS; round++) {
      Map<String, String> shown = simulation.round(8);
      // A device looks around at random, and is refused one entry as often as it happens to.
      refusals += simulation.refused.stream().map(DamageException::storedPath).distinct().count();
      copies += round < ROUNDS ? 0 : shown.keySet().stream().filter(CopyNames::isDerived).count();
      for (Peer peer : peers) {
        peer.assertQuiet(mode);
        passingAlerts += hadPassingAlert(simulation, peer) ? 1 : 0;
      }
    }
    if (mode == Mode.SEALED) {
      lie(
          simulation,
          peers,
          List.of(Lie.values()).get(seed % Lie.values().length),
          peers.get(seed % 3));
    }
    Peer.startAfresh(peers);
  }

  /** Fails on any alert but that of a rename whose record was late. */
  private static boolean hadPassingAlert(Simulation simulation, Peer peer) {
    List<DamageException> onTheWay =
        peer.reported().stream()
            .filter(report -> report.category() == DamageException.Category.VIOLATION)
            .toList();
    peer.reported().clear();
    for (DamageException report : onTheWay) {
      assertThat(simulation.isOfLateRename(peer, report))
          .as("%s: %s", report.storedPath(), report.getMessage())
          .isTrue();
    }
    return !onTheWay.isEmpty();
  }

  private static void lie(Simulation simulation, List<Peer> peers, Lie lie, Peer to)
      throws IOException {
    Tree writer = peers.getFirst().tree();
    simulation.spread(
        () -> {
          Lie.write(writer, "victim");
          Lie.write(writer, "other");
          return writer;
        });
    Path victim = to.vault().resolve(writer.fs().locator().toStored("victim"));
    byte[] earlier = Files.readAllBytes(victim);
    simulation.spread(
        () -> {
          Lie.edit(writer, "victim");
          return writer;
        });
    to.tree().read("victim");
    byte[] honest = Files.readAllBytes(victim);

    lie.tell(
        victim,
        earlier,
        Files.readAllBytes(to.vault().resolve(writer.fs().locator().toStored("other"))));
    assertThat(alerts(to)).as("%s", lie).extracting(Alert::path).containsExactly("/victim");
    assertThat(alerts(to).getFirst().kind().isDelay()).isFalse();
    Snapshot.put(victim, honest);
    assertThat(alerts(to)).isEmpty();
    to.reported().clear();
  }

  private static List<Alert> alerts(Peer peer) throws IOException {
    var verifier = peer.tree().fs().verifier();
    return verifier.isPresent() ? verifier.get().survey() : List.of();
  }
}
