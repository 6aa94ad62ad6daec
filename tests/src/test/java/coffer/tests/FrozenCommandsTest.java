package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs today's command on a frozen vault and its laptop's home, at the paths where they were made
 * and with no network. If this fails, mend the product, and never the files in tests/frozen.
 */
class FrozenCommandsTest {
  @RegisterExtension final Device device = new Device();
  private String name;
  private JsonObject expected;

  @ParameterizedTest
  @ValueSource(strings = {"1/past", "2/decided"})
  void theCommandsAnswerAsTheyDidAndAnAcceptedPolicyRuns(String frozen) throws Exception {
    thaw(frozen);

    assertThat(expected.getAsJsonObject("answers").entrySet()).isNotEmpty();
    for (var answer : expected.getAsJsonObject("answers").entrySet()) {
      String asked = answer.getKey().replaceFirst("^(diff|\\w+ \\w+)", "$1 vault");
      String password = asked.matches("(device|board) .*") ? "" : " --password-file pw";
      String printed = sh("coffer " + asked + " --json" + password).exits(0).out();
      assertHas(JsonParser.parseString(printed), answer.getValue(), asked);
    }
    String job = "coffer run vault --policy job --password-file pw ../job";
    assertThat(sh(job).exits(0).out()).isEqualTo("a secret\n");
    sh("echo '# changed' | cat <(coffer cat vault policies/job.toml --password-file pw) - >new")
        .exits(0);
    sh("coffer put vault new policies/job.toml --password-file pw; " + job).exits(5);
  }

  @Test
  void aBoardsWitnessIsStillInForce() throws Exception {
    thaw("2/decided");

    assertThat(sh("coffer status vault --json").out()).contains("\"url\": \"http://127.0.0.1:");
  }

  @Test
  void aLinkGoesOnFromWhatItHadSynced() throws Exception {
    thaw("1/linked");
    String links = "ls ../remote/sync | cut -d- -f1 | sort -u";
    String before = sh(links).exits(0).out();

    sh("coffer sync vault --password-file pw; coffer get vault / out --password-file pw").exits(0);
    sh("echo new | coffer put vault - new --password-file pw; coffer sync vault").exits(0);

    assertThat(sh("cat out/held 'out/to fetch'").out())
        .isEqualTo("fetched while locked\nonly on the remote\n");
    sh("diff -r vault/d ../remote/d; ! find vault/.coffer-sync -type f | grep .").exits(0);
    assertThat(sh(links).out()).as("the links that write notes").isEqualTo(before);
  }

  @Test
  void aHomeStillKnowsItsFifoAndItsHardLink() throws Exception {
    thaw("1/local");
    String script =
        """
        stored() { coffer locate vault "$1" --password-file pw; }
        ln -f "$(stored one)" "$(stored two)" # Git keeps no links.
        coffer mount vault top --password-file pw; trap 'coffer unmount top' EXIT
        stat -c '%F %h' top/fifo top/two
        """;

    assertThat(sh(script).exits(0).out()).isEqualTo("fifo 1\nregular file 2\n");
  }

  @Test
  void anAlertStillStandsWhileTheVaultIsLocked() throws Exception {
    thaw("1/alerted");

    assertThat(sh("coffer status vault --json").out()).contains("\"kind\": \"stale\"");
  }

  /** A later release may add keys. */
  private static void assertHas(JsonElement found, JsonElement wanted, String where) {
    if (wanted.isJsonObject() && found != null && found.isJsonObject()) {
      for (var one : wanted.getAsJsonObject().entrySet()) {
        if (!one.getKey().equals("detail")) { // Words for people, which may change.
          String key = one.getKey();
          assertHas(found.getAsJsonObject().get(key), one.getValue(), where + '.' + key);
        }
      }
    } else if (wanted.isJsonArray() && found != null && found.isJsonArray()) {
      assertThat(found.getAsJsonArray()).as(where).hasSameSizeAs(wanted.getAsJsonArray());
      for (int i = 0; i < wanted.getAsJsonArray().size(); i++) {
        assertHas(found.getAsJsonArray().get(i), wanted.getAsJsonArray().get(i), where + '.' + i);
      }
    } else {
      assertThat(found).as(where).isEqualTo(wanted);
    }
  }

  private void thaw(String frozen) throws Exception {
    Device.assumeRoot("put a vault back at its own path");
    Path from = Device.CHECKOUT.resolve("tests/frozen").resolve(frozen);
    name = from.getFileName().toString();
    expected =
        JsonParser.parseString(Files.readString(from.resolve("expected.json"))).getAsJsonObject();
    device.ok(
        """
        mkdir mnt; cp -R '%s' mnt; cd mnt/*
        mkdir laptop/home; mv laptop/data laptop/home; mv vault laptop
        echo "laptop's pässword" >laptop/pw
        """
            .formatted(from));
  }

  private Run sh(String script) throws Exception {
    Files.writeString(device.path("script"), script);
    return device.sh(
        """
        unshare --mount --net bash -euo pipefail -c '
          script=$PWD/script; mount --bind mnt /mnt; cd /mnt/%s/laptop
          export COFFER_HOME=$PWD/home; source "$script"'
        """
            .formatted(name));
  }
}
