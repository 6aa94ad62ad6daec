package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Starting and ending the app. */
class LaunchTest {
  @RegisterExtension final Desktop desktop = new Desktop();

  @Test
  void withoutAUsableDisplayTheHelpIsPrinted() throws Exception {
    assertThat(desktop.sh("coffer")).startsWith("Usage: coffer");
    assertThat(desktop.sh("DISPLAY=no-such-display coffer"))
        .contains("cannot be opened", "Usage: coffer")
        .doesNotContain("Exception");
  }

  @Test
  void damagedSettingsAreKeptAndASecondLaunchRaisesTheFirst() throws Exception {
    desktop.environment.put("COFFER_HOME", desktop.path("moved").toString());
    desktop.sh("mkdir -p moved/config; printf '{\"vaults\": [{\"pa' >moved/config/settings.json");
    User user = new User(desktop).sees("could not read its settings").at("Create a vault");
    assertThat(desktop.read("moved/config/settings.json.damaged")).isEqualTo("{\"vaults\": [{\"pa");
    assertThat(desktop.sh("cat /proc/" + user.app.pid() + "/coredump_filter")).matches("0+");
    String window = desktop.sh("xdotool getactivewindow");
    assertThat(desktop.sh("xprop -id " + window + " WM_CLASS")).endsWith("\"coffer\", \"coffer\"");

    desktop.sh("xdotool windowminimize --sync " + window);
    assertThat(desktop.sh("coffer")).contains("already running");
    Desktop.await("the window", () -> desktop.sh("xdotool getactivewindow || true").equals(window));
    user.presses("alt+F4").awaitExit();
    assertThat(desktop.sh("find ~ -iname '*coffer*' -o -name .openjfx")).isEmpty();
  }

  @Test
  void beingToldToEndAtTheRecoveryKeyLeavesNoVault() throws Exception {
    User user =
        new User(desktop).clicks("Create a vault").at("Name").types("Half").presses("Return");
    user.at("Sealed").presses("Return").at("Password").choosesPassword(Desktop.PASSWORD).readsKey();
    assertThat(desktop.path("home/Half")).isNotEmptyDirectory();
    user.app.destroy();
    user.app.waitFor();
    assertThat(desktop.path("home/Half")).doesNotExist();
  }

  @Test
  void closingWithNoTrayAsksAboutUnlockedVaults() throws Exception {
    desktop.createVault("Papers", "cryptomator");
    desktop.list("", "Papers");
    User user = new User(desktop).unlocks().presses("alt+F4");
    user.sees("A vault is still unlocked").clicks("Leave unlocked").awaitExit();
    desktop.sh("echo still >~/Coffer/Papers/usable");

    new User(desktop).at("Show files").presses("alt+F4").clicks("Lock and quit").awaitExit();
    assertThat(desktop.isMounted("Papers")).isFalse();
  }

  @Test
  void lockingToQuitStaysToSayThatChangesAreNotUploaded() throws Exception {
    desktop.createVault("Papers", "cryptomator");
    desktop.list("", "Papers");
    desktop.sh("mv ~/Dropbox ~/Local; sed -i s/Dropbox/Local/ ~/.config/coffer/settings.json");
    desktop.sh("coffer sync ~/Local/Papers --remote ~/remote --pause");
    User user = new User(desktop).unlocks();
    desktop.sh("echo unsent >~/Coffer/Papers/file");

    user.presses("alt+F4").clicks("Lock and quit").sees("not all its changes are uploaded");
    assertThat(desktop.isMounted("Papers")).isFalse();
    user.presses("alt+F4").awaitExit();
  }
}
