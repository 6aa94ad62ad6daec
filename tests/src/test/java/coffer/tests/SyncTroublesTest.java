package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Built-in sync, through real rclone, when the network, the provider or a process fails. */
class SyncTroublesTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void aDriveThatIsUnpluggedIsNotMadeAnewOnTheDisk() throws Exception {
    SyncScenario.systemRclone(device);
    Device.assumeRoot("mount a drive");
    device.createNew("sealed");
    Files.writeString(
        device.path("steps"),
        """
        mkdir usb away; mount -t tmpfs none usb; coffer sync vault --remote usb/vault
        mount --move usb away; coffer sync vault || echo refused
        coffer status vault --json | grep -o '"offline"'; ls -A usb
        mount --move away usb; rm -r usb/vault; coffer sync vault; ls usb/vault/vault.coffer
        """);

    Run run = device.sh("unshare --mount bash -eu steps").exits(0);

    run.says("its drive is not mounted");
    assertThat(run.out()).isEqualTo("refused\n\"offline\"\nusb/vault/vault.coffer\n");
  }

  @ParameterizedTest
  @CsvSource({
    "sealed, webdav, new, true",
    "sealed, webdav, system, false",
    "sealed, s3, new, false",
    "cryptomator, s3, system, false"
  })
  void failuresSayWhatToDoAndNothingWedges(
      String mode, String remote, String client, boolean always) throws Exception {
    SyncScenario.play(device, "troubles", mode, remote, client, always);
  }

  @ParameterizedTest
  @CsvSource({
    "sealed, folder, system, true",
    "sealed, webdav, new, false",
    "sealed, s3, system, false",
    "cryptomator, webdav, system, false"
  })
  void whatOneSideLosesTheOtherKeeps(String mode, String remote, String client, boolean always)
      throws Exception {
    SyncScenario.play(device, "lies", mode, remote, client, always);
  }
}
