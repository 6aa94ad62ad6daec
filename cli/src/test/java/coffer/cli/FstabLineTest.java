package coffer.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import coffer.vault.VaultException.Reason;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.ParseResult;

class FstabLineTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          defaults,nofail,x-systemd.automount,dev,suid | mount -- v m
          rw,noexec,ro | mount --read-only --no-exec -- v m
          ro,noexec,rw,exec | mount -- v m
          allow_other,idle_lock=5m | mount --allow-other --idle-lock=5m -- v m
          passfile=/a=b | mount --password-file=/a=b -- v m
          """)
  void optionsBecomeThoseOfMountAndTheLastCounts(String options, String command) throws Exception {
    String[] arguments = FstabLine.toCommand("v", "m", "-o", options);

    assertThat(String.join(" ", arguments)).isEqualTo(command);
    assertThat(Coffer.commandLine().parseArgs(arguments).unmatched()).isEmpty();
  }

  @Test
  void aFolderThatLooksLikeAnOptionStaysAFolder() throws Exception {
    ParseResult mount =
        Coffer.commandLine()
            .parseArgs(FstabLine.toCommand("--create", "m", "-o", "rw"))
            .subcommand();

    assertThat(mount.hasMatchedOption("--create")).isFalse();
    assertThat(mount.matchedPositional(0).originalStringValues()).containsExactly("--create");
  }

  @ParameterizedTest
  @CsvSource({
    "password=hunter2, no mount option password",
    "passfile=, needs a value",
    "idle-lock, needs a value",
    "remount, Unmount it"
  })
  void aRefusalSaysWhyAndRepeatsNoValue(String option, String why) {
    assertThatThrownBy(() -> FstabLine.toCommand("v", "m", "-o", option))
        .hasFieldOrPropertyWithValue("reason", Reason.USAGE)
        .hasMessageContaining(why)
        .hasMessageNotContaining("hunter2");
  }
}
