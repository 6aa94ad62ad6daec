package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Built-in sync, through real rclone, with a remote that behaves. */
class SyncTest {
  @RegisterExtension final Device device = new Device();

  @ParameterizedTest
  @CsvSource({
    "sealed, webdav, system, true",
    "cryptomator, s3, new, true",
    "sealed, webdav, new, false",
    "sealed, s3, system, false",
    "sealed, folder, new, false",
    "cryptomator, webdav, system, false"
  })
  void twoComputersShareAVault(String mode, String remote, String client, boolean always)
      throws Exception {
    SyncScenario.play(device, "sharing", mode, remote, client, always);
  }

  @Test
  void aRecoveredComputerGetsBackWhatALostOneRuined() throws Exception {
    SyncScenario.play(device, "going_back", "sealed", "folder", "system", true);
  }

  @ParameterizedTest
  @CsvSource({"system, true", "new, false"})
  void setUpAddsARemoteOnATerminal(String client, boolean always) throws Exception {
    SyncScenario.play(device, "setting_up", "sealed", "webdav", client, always);
  }

  @Test
  void anOrdinaryUserSyncsWhatItsModesForbidThemToReadOrChange() throws Exception {
    SyncScenario.systemRclone(device);
    String script =
        """
        b() { COFFER_HOME=~/b coffer "$@"; }
        trap 'cd; fusermount3 -uzq Other || true' EXIT
        coffer mount --create vault Vault --password-file pw --recovery-key-file key
        cd Vault; mkdir closed gone; echo one | tee none closed/f closed/old gone/f >/dev/null
        chmod 000 none; chmod 444 closed/f; chmod 555 closed gone; cd
        coffer sync vault --remote remote --poll 1h
        b clone remote copy; b recover copy --password-file pw --recovery-key-file key
        b mount copy Other --password-file pw
        cd Other; stat -c %a none closed closed/f | xargs; chmod u+rw none closed closed/f gone; cat none closed/f
        echo two | tee none closed/f closed/new >/dev/null; rm -r closed/old gone; cd
        b unmount Other; coffer sync vault
        cd Vault; chmod u+r none; cat none closed/f; echo * closed/*; cd
        coffer check vault >&2; coffer unmount Vault
        """;

    assertThat(device.asOrdinaryUser(script).exits(0).out())
        .isEqualTo("0 555 444\none\none\ntwo\ntwo\nclosed none closed/f closed/new\n");
  }
}
