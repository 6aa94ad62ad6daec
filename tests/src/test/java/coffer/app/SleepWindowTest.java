package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A vault in the SGX simulator, whose enclave sleepy_runtime.cpp loses. */
class SleepWindowTest {
  @RegisterExtension final Desktop desktop = new Desktop();

  @Test
  void afterSleepItAsksForThePasswordAndAnOpenFileGoesOn() throws Exception {
    Path product = Desktop.CHECKOUT.resolve("packaging/target/coffer");
    assumeTrue(
        Files.exists(product.resolve("lib/sgx/simulation")), "needs SGX_SDK, to simulate SGX");
    desktop.sh(
        """
        cp -a '%s' product
        cp '%s/target/native/libsleepy_runtime.so' product/lib/sgx/simulation/runtime.so
        COFFER_TEST_SLEEP=$PWD product/bin/coffer mount ~/Dropbox/Work ~/Coffer/Work --create \
          --protection sgx-simulated --password-file pw >key
        """
            .formatted(product, Desktop.CHECKOUT));
    desktop.list("", "Work");
    User user = new User(desktop).sees("Show files");
    Process writer =
        desktop.start(
            "exec 3>~/Coffer/Work/note; touch sleep; until [[ -e woken ]]; do sleep 0.05; done;"
                + " echo kept >&3",
            "writer.log");
    user.sees("This vault needs its password again", "paused");
    desktop.sh("touch woken");

    user.at("Password").types("not the password").presses("Return").sees("Wrong password");
    assertThat(writer.isAlive()).isTrue();
    user.unlocks();
    assertThat(writer.waitFor()).isZero();
    assertThat(desktop.sh("cat ~/Coffer/Work/note")).isEqualTo("kept");
  }
}
