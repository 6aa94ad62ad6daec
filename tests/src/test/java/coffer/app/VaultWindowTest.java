package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A vault's life in the real window, on real mounts, with no D-Bus at all. */
class VaultWindowTest {
  @RegisterExtension final Desktop desktop = new Desktop();

  @Test
  void createUnlockWriteAndLockByKeyboardAlone() throws Exception {
    desktop.sh("mkdir ~/Dropbox");
    User user = new User(desktop).at("Create a vault").presses("Return");
    user.at("Name").types("Papers").presses("Return").at("Sealed").presses("Return");
    user.at("Password").types("password").sees("Very weak");
    assertThat(user.texts()).contains("********").doesNotContain("password");
    // Editing in the middle and pasting reach the buffer as they would any text; undo does nothing.
    desktop.start("echo ' violin mist' | xclip -quiet -selection clipboard", "xclip.log");
    desktop.awaitText("xclip.log", "Waiting");
    user.presses("ctrl+a")
        .types("plum Xtractor")
        .presses("ctrl+v")
        .sees("*".repeat(25)) // Keys can overtake the clipboard's answer.
        .presses("Home Right Right Right Right Right Delete ctrl+z");
    user.sees("Strong.").presses("Tab").types(Desktop.PASSWORD).presses("Return");

    List<String> words = user.readsKey();
    user.at("Save to a file")
        .presses("Return")
        .picks("Keep your recovery key", desktop.path("saved.txt").toString())
        .sees("Saved as");
    user.at("Save to a file")
        .presses("Tab")
        .at("Copy")
        .presses("Tab")
        .at("Print")
        .presses("space")
        .sees("Office")
        .presses("Down Return")
        .sees("Sent to Office");
    assertThat(desktop.read("printed-on-Office")).contains("Papers", desktop.read("saved.txt"));
    user.at("Print").presses("Tab Tab").at("Next").presses("Return");
    user.confirmsKey(Collections.nCopies(24, "nonsense")).sees("That is not word");
    assertThat(desktop.path("home/Dropbox/Papers/vault.coffer")).doesNotExist();
    user.presses("Tab")
        .confirmsKey(words)
        .at("Show files")
        .presses("ctrl+l")
        .sees("This vault is locked")
        .sees("Sealed, software protection");

    desktop.sh("echo plain >~/Dropbox/Papers/taxes.txt");
    user.sees("Not encrypted: “taxes.txt”, saved", "not-encrypted");
    desktop.sh("rm ~/Dropbox/Papers/taxes.txt");
    user.seesNo("Not encrypted");

    user.at("Password")
        .types("not the password")
        .presses("Return")
        .sees("Wrong password", "wrong-password");
    assertThat(desktop.isMounted("Papers")).isFalse();
    user.unlocks().at("Show files").presses("Return");
    desktop.awaitText("opened", desktop.path("home/Coffer/Papers").toString());
    desktop.sh(
        "head -c 3000000 /dev/zero >~/Coffer/Papers/zeros; echo hello >~/Coffer/Papers/note");
    user.sees("added 2 files").sees("takes 3 MB").presses("ctrl+l").sees("This vault is locked");
    assertThat(desktop.isMounted("Papers")).isFalse();
    user.presses("ctrl+q").awaitExit();

    String elsewhere =
        """
        export COFFER_HOME=second
        coffer recover ~/Dropbox/Papers --recovery-key-file saved.txt --password-file pw 2>/dev/null
        coffer mount ~/Dropbox/Papers mnt --password-file pw 2>/dev/null
        cat mnt/note
        """;
    assertThat(desktop.sh(elsewhere)).isEqualTo("hello");
    assertThat(desktop.read("home/.config/coffer/settings.json")).contains("Dropbox/Papers");
  }

  @Test
  void windowAndTerminalSeeEachOtherThroughBusyAndKilledVaults() throws Exception {
    desktop.createVault("Shared", "cryptomator");
    User user = new User(desktop).sees("Create a vault");
    desktop.sh("coffer mount ~/Dropbox/Shared ~/Coffer/Shared --password-file pw");
    user.sees("Show files").sees("Cryptomator, password only");
    user.clicks("More actions").clicks("Keep in the list");

    desktop.sh("echo kept >~/Coffer/Shared/note; echo text >~/Coffer/Shared/letter");
    String stored = desktop.sh("coffer locate ~/Dropbox/Shared letter");
    user.clicks("More actions")
        .clicks("Find an encrypted file…")
        .at("File")
        .types("letter")
        .presses("Return");
    user.sees(stored.substring(stored.indexOf("/Dropbox/")), "locate").presses("Escape");

    Process holder = desktop.occupy("Shared");
    user.clicks("Lock")
        .sees("The vault’s top folder, in sleep (process " + holder.pid() + ")", "busy")
        .clicks("Cancel")
        .seesNo("is in use");
    assertThat(desktop.isMounted("Shared")).isTrue();
    user.clicks("Lock").clicks("Lock anyway").sees("This vault is locked");
    assertThat(desktop.isMounted("Shared")).isFalse();

    desktop.sh("truncate -s 80 '" + stored + "'");
    user.unlocks();
    desktop.sh("! cat ~/Coffer/Shared/letter");
    user.sees("letter").sees("It is damaged").sees("Needs attention", "warning");
    user.clicks("Lock").sees("Locked, and needs attention").unlocks();
    user.sees("letter").sees("It is damaged");
    user.clicks("Check for damage…")
        .sees("reads the whole vault", "check")
        .at("Check")
        .presses("Return")
        .sees("1 problem found", "checked");
    user.at("Repair…")
        .presses("Return")
        .sees("deletes nothing", "repair")
        .at("Repair")
        .presses("Return");
    user.sees("1 problem repaired", "repaired").at("Close").presses("Return").seesNo("Health of");
    user.seesNo("Needs attention");
    assertThat(desktop.path("home/Coffer/Shared/lost+found")).isNotEmptyDirectory();

    desktop.killVaultProcess("Shared");
    user.sees("This vault stopped unexpectedly", "stopped").unlocks();
    assertThat(desktop.read("home/Coffer/Shared/note")).isEqualTo("kept\n");
    user.clicks("More actions").clicks("Find an encrypted file…").at("File").types("note");
    desktop.sh("coffer unmount ~/Coffer/Shared");
    user.sees("This vault is locked").seesNo("which encrypted file holds it");

    user.unlocks();
    desktop.killVaultProcess("Shared");
    user.clicks("Leave it locked").sees("This vault is locked");
    assertThat(desktop.isMounted("Shared")).isFalse();
  }

  @Test
  void aComputerJoinsWithItsCodeAndAnotherMovesToTheTpm() throws Exception {
    desktop.createVault("Own", "sealed");
    desktop.sh("COFFER_HOME=first coffer create ~/Dropbox/Joined --password-file pw >key");
    desktop.list("", "Joined", "Own");
    desktop.startTpm();
    User user =
        new User(desktop).clicks("Ask to join…").sees("bound to this computer’s TPM", "join");
    user.at("This computer’s name").presses("Tab").choosesPassword(Desktop.PASSWORD);
    String code =
        user.sees("Type this code", "waiting").texts().stream()
            .filter(text -> text.matches("(\\w{4}-){4}\\w{4}"))
            .findFirst()
            .orElseThrow();
    desktop.sh(
        "COFFER_HOME=first coffer device approve ~/Dropbox/Joined --password-file pw " + code);

    user.clicks("Own").sees("Sealed, software protection").unlocks();
    user.clicks("Computers").clicks("Protection…").sees("On this computer: Software", "protection");
    user.clicks("Password").types(Desktop.PASSWORD).presses("Return").sees("until you lock it");
    user.clicks("Protection…").sees("From the next unlock: TPM");
    user.sees("On this computer: Software").presses("Escape").sees("Sealed, software protection");
    user.clicks("Lock");
    user.seesNo("software protection").seesNo("Waiting for approval");
    user.clicks("Joined").unlocks();
  }

  @Test
  void aDroppedVaultFromAnotherComputerIsRecoveredAndOpenedReadOnly() throws Exception {
    desktop.sh("COFFER_HOME=first coffer create ~/Dropbox/Taxes --password-file pw >key");
    User user = new User(desktop).sees("Create a vault");
    desktop.start(
        "exec python3 '" + Desktop.RESOURCES + "/drag_source.py' ~/Dropbox/Taxes", "drag.log");
    String drag =
        """
        xdotool search --sync --onlyvisible --name 'drag source' mousemove --window %1 15 15
        sleep 0.5
        xdotool mousedown 1
        for x in 40 80 300 400 500 600; do xdotool mousemove $x 300 sleep 0.15; done
        xdotool mouseup 1
        """;
    Desktop.await( // A drop counts only if the app has answered the drag by then.
        "a drop",
        () -> {
          desktop.sh(drag);
          return user.texts().stream().anyMatch(text -> text.contains("Taxes"));
        });
    user.sees("has no key for this vault", "not-enrolled")
        .clicks("Use the recovery key…")
        .sees("The 24 words", "recover")
        .at("The 24 words");
    user.types(desktop.read("key").strip().replace('\n', ' '))
        .presses("Tab")
        .choosesPassword(Desktop.PASSWORD);
    user.sees("now unlocks on this computer").sees("This vault is locked");
    user.clicks("Options")
        .clicks("Read-only: allow no changes")
        .clicks("Save")
        .seesNo("Options for");
    user.clicks("Password").unlocks().sees("Unlocked, read-only", "read-only");
    assertThat(desktop.sh("! touch ~/Coffer/Taxes/new")).contains("Read-only file system");
  }
}
