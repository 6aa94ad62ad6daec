package coffer.app.vaults;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.fs.Health;
import coffer.fs.WitnessState;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LastCheckTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withoutItsWitnessOnlyAVaultThatIsNotStrictIsGood(boolean strict) {
    WitnessState away =
        new WitnessState(
            "https://witness.example.org",
            "",
            strict,
            WitnessState.State.UNREACHABLE,
            null,
            "2026-01-01T00:00:00Z",
            "refused",
            false,
            0,
            List.of(),
            List.of());

    LastCheck check = LastCheck.of(new Health(1, 1, 1, List.of(), null, away));

    assertThat(check.isGood()).isEqualTo(!strict);
    assertThat(check.verdict().contains("witness")).isEqualTo(strict);
  }
}
