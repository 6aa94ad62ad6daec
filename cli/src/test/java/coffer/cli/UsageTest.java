package coffer.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Command lines that end before any vault or home is looked at. */
class UsageTest {
  private final PrintStream realOut = System.out;
  private final PrintStream realErr = System.err;
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  @BeforeEach
  void listen() {
    System.setOut(new PrintStream(out, true, UTF_8));
    System.setErr(new PrintStream(err, true, UTF_8));
  }

  @AfterEach
  void stopListening() {
    System.setOut(realOut);
    System.setErr(realErr);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          moutn | Did you mean: coffer mount | coffer
          lock v | Did you mean: coffer unmount? | coffer
          unlock v m | Did you mean: coffer mount? | coffer
          mount | VAULT | coffer mount
          mount v m --idle-lock soon | such as 90s | coffer mount
          create v --mode rot13 | sealed or cryptomator | coffer create
          restore v f --at someday | is not a time | coffer restore
          device revoke | Missing required | coffer device revoke
          """)
  void aMistakeIsNamedWithTheHelpToRead(String line, String named, String command) {
    assertThat(Coffer.execute(line.split(" ", 0))).isEqualTo(2);

    assertThat(err.toString(UTF_8))
        .contains(named)
        .endsWith("See `" + command + " --help`.\n")
        .doesNotContain("Exception");
    assertThat(out.toString(UTF_8)).isEmpty();
  }

  @Test
  void anEmptyPathPurgesNothing() {
    assertThat(Coffer.execute("history", "no-such-vault", "", "--purge")).isEqualTo(2);

    assertThat(err.toString(UTF_8)).contains("The path is empty");
  }

  @Test
  void helpListsEachCommandOnceUnderItsTaskAndTheEverydayOnesFirst() {
    assertThat(Coffer.execute("--help")).isZero();

    String help = out.toString(UTF_8);
    assertThat(help).containsSubsequence("Every day:\n  create ", "Going back:", "  board ");
    for (String command : Commands.BY_NAME.keySet()) {
      assertThat(help).containsOnlyOnce("\n  " + command + " ");
    }
  }

  @Test
  void aCommandListsItsOwnSubcommands() {
    assertThat(Coffer.execute("help", "board")).isZero();

    assertThat(out.toString(UTF_8)).contains("Commands:", "  vote ").doesNotContain("Every day");
  }

  @Test
  void everyCommandHasHelpOnStandardOutput() {
    for (String command : Coffer.commandLine().getSubcommands().keySet()) {
      out.reset();
      assertThat(Coffer.execute(command, "--help")).as(command).isZero();
      assertThat(out.toString(UTF_8)).contains("Usage: coffer " + command);
    }
    assertThat(err.toString(UTF_8)).isEmpty();
  }
}
