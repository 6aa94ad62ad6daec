package coffer.app.vaults;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.mount.MountStatus;
import java.util.List;
import org.junit.jupiter.api.Test;

class TrafficTest {
  private static final long SECOND = 1_000_000_000;

  @Test
  void ratesFollowTheClockAndStartAfreshWithANewProcess() {
    Traffic traffic = new Traffic();
    traffic.add(status(1, 500, 0), SECOND);
    traffic.add(status(1, 2500, 600), 3 * SECOND);
    assertThat(traffic.rates.get()).containsExactly(new Traffic.Rate(1000, 300));
    for (int second = 4; second < 100; second++) {
      traffic.add(status(1, 2500, 600), second * SECOND);
    }
    assertThat(traffic.rates.get()).hasSize(Traffic.SAMPLES).containsOnly(new Traffic.Rate(0, 0));
    traffic.add(status(2, 0, 0), 100 * SECOND);
    assertThat(traffic.rates.get()).isEmpty();
  }

  private static MountStatus status(long pid, long read, long written) {
    return new MountStatus("/vault", "/mnt", pid, false, read, written, List.of(), List.of());
  }
}
