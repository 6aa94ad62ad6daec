package coffer.app.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class WordsTest {
  @Test
  void idsGoAndStampsBecomeLocalTimes() {
    String stamp = "2020-03-02T09:14:07Z";

    assertThat(Words.plain("written by laptop (5d1e07aa) at " + stamp))
        .isEqualTo("written by laptop at " + Words.time(Instant.parse(stamp)));
    assertThat(Words.plain("2020-13-45T09:14:07Z.txt")).isEqualTo("2020-13-45T09:14:07Z.txt");
  }

  @Test
  void anErrorLosesOnlyItsSentencesWithJargon() {
    String taken = Words.plain("The mount point ~/Records is not empty, and mounting hides it.");
    assertThat(Words.withoutJargon(taken))
        .isEqualTo(
            "The folder for the unlocked files ~/Records is not empty, and unlocking hides it.");
    assertThat(Words.withoutJargon("A key record is missing. Wait for sync. See its journal."))
        .isEqualTo("That did not work. Wait for sync.");
    assertThat(Words.withoutJargon("You may not use /dev/tpmrm0. Join its group."))
        .isEqualTo("That did not work. Join its group.");
  }

  @Test
  void aNameCannotSteerTheMessageAroundIt() {
    assertThat(Words.plain("Cannot read a\nb" + (char) 0x202e))
        .isEqualTo("Cannot read a\\x0ab\\u202e");
  }

  @Test
  void aFoldersNameIsNoJargon() {
    assertThat(Words.gist("~/Records is full. Free some space."))
        .contains("~/Records is full. Free some space.");
  }

  @Test
  void aGistEndsBeforeTheFirstTechnicalSentence() {
    assertThat(Words.gist("The remote is full. Free some space. Or run `coffer sync`. Then wait."))
        .contains("The remote is full. Free some space.");
    assertThat(Words.gist("its journal has a gap. Wait.")).isEmpty();
  }
}
