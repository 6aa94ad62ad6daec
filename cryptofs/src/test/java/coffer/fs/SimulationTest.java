package coffer.fs;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.vault.Mode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
  private static final int SEEDS = Boolean.getBoolean("coffer.long") ? 150 : 6;

  @ParameterizedTest
  @EnumSource
  void devicesConvergeInAnyOrderAndKeepEveryVersion(Mode mode, @TempDir Path folder)
      throws Exception {
    List<Peer> peers = Peer.group(folder, mode, 3);
    long copies = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      Peer.startAfresh(peers);
      Simulation simulation = new Simulation(peers, seed, (_, _) -> {});
      try {
        simulation.round(8);
        simulation.round(8);
        Map<String, String> shown = simulation.round(8);
        copies += shown.keySet().stream().filter(CopyNames::isDerived).count();
      } catch (AssertionError | IOException e) {
        throw new AssertionError("With seed " + seed, e);
      }
    }
    assertThat(copies).as("paths with a conflict in them").isGreaterThan(SEEDS);
    for (Peer peer : peers) {
      peer.close();
    }
  }
}
