package coffer.mount;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.Origin;
import coffer.mount.Conflict.Side;
import coffer.mount.MountStatus.Warning;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConflictTest {
  private static final Instant TIME = Instant.parse("2026-03-02T09:14:07Z");
  private static final List<Origin> COPY = List.of(new Origin("my laptop", TIME.toString()));
  private static final List<Origin> BOTH =
      List.of(COPY.getFirst(), new Origin(null, TIME.toString()));

  @Test
  void bothSidesAreNamedAsFarAsTheyAreKnown() {
    Conflict conflict = of("/a $1/b.tar (conflict 3fa9c1d2).gz", BOTH);

    assertThat(conflict.copy().computer()).isEqualTo("my laptop");
    assertThat(conflict.original()).isEqualTo(new Side("/a $1/b.tar.gz", null, TIME));
    assertThat(conflict.copyCalled(" ($2)")).isEqualTo("/a $1/b.tar ($2).gz");
  }

  @Test
  void aCopyThatStandsAloneOrWhoseNameWasCutIsPairedWithNoFile() {
    assertThat(of("/b (conflict 3fa9c1d2)", COPY).original()).isNull();
    assertThat(of("/" + "é".repeat(117) + " (conflict 3fa9c1d2)", BOTH).original()).isNull();
  }

  private static Conflict of(String path, List<Origin> origins) {
    return Conflict.of(new Warning(TIME.toString(), "d/x", "", true, path, null, null, origins))
        .orElseThrow();
  }
}
