package coffer.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.TimeZone;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

/** A time that is misread restores the wrong version. */
class TimesTest {
  private final TimeZone zone = TimeZone.getDefault();

  @BeforeEach
  void moveToBerlin() {
    TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
  }

  @AfterEach
  void moveBack() {
    TimeZone.setDefault(zone);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2026-03-01 | 2026-02-28T23:00:00Z
          2026-03-01 14:30 | 2026-03-01T13:30:00Z
          2026-07-01 14:30 | 2026-07-01T12:30:00Z
          2026-03-01T14:30:05Z | 2026-03-01T14:30:05Z
          2026-03-01T14:30:05,25-05:00 | 2026-03-01T19:30:05.250Z
          @86400.5 | 1970-01-02T00:00:00.500Z
          """)
  void aTimeIsLocalUnlessItSaysOtherwise(String typed, Instant meant) {
    assertThat(read(typed)).isEqualTo(meant);
  }

  @ParameterizedTest
  @CsvSource({"90s, PT90S", "5m ago, PT5M", "2 h ago, PT2H", "3d, PT72H"})
  void anAgeCountsBackFromNow(String typed, Duration age) {
    Instant before = Instant.now().minusMillis(1);
    assertThat(read(typed).plus(age)).isBetween(before, Instant.now());
  }

  @Test
  void whatIsShownCanBeTypedBack() {
    long micros = TimeUnit.SECONDS.toMicros(1_780_000_000);
    assertThat(new Times().convert(Times.show(micros))).isEqualTo(micros);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "yesterday", "2026-02-30", "2026-03-01 25:00", "2w", "-2h", "@"})
  void anythingElseIsRefusedWithAnExample(String typed) {
    assertThatThrownBy(() -> read(typed))
        .isInstanceOf(TypeConversionException.class)
        .hasMessageContaining("'2h ago'");
  }

  private static Instant read(String typed) {
    return Instant.EPOCH.plusNanos(TimeUnit.MICROSECONDS.toNanos(new Times().convert(typed)));
  }
}
