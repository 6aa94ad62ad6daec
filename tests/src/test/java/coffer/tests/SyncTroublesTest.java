package coffer.tests;

import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Built-in sync, through real rclone, when the network, the provider or a process fails. */
class SyncTroublesTest {
  @RegisterExtension final Device device = new Device();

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
