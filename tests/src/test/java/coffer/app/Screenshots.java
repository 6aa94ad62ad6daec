package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Walks through every screen, and pictures each in both themes. scripts/screenshots runs it. */
class Screenshots {
  private static final int SCALE = Integer.getInteger("coffer.scale", 1);
  private static final Path OUT = Desktop.CHECKOUT.resolve("target/screenshots/" + SCALE + "x");

  @RegisterExtension final Desktop desktop = new Desktop();
  private User user;

  @BeforeEach
  void startSession() throws Exception {
    Files.createDirectories(OUT);
    desktop.sh("mkdir ~/Dropbox ~/Nextcloud");
    desktop.environment.remove("FONTCONFIG_FILE");
    desktop.startDisplay(SCALE);
    desktop.startBuses();
  }

  @Test
  void everydayScreens() throws Exception {
    desktop.startKeyring();
    user = new User(desktop);
    shoot("welcome", "Keep your cloud files private");
    create();
    use();
    troubles();
  }

  @Test
  void keysAndComputers() throws Exception {
    desktop.sh(
        """
        coffer create ~/Dropbox/Documents --password-file pw >key
        COFFER_HOME=first coffer create ~/Dropbox/Taxes --password-file pw >key
        for name in old-laptop kitchen; do
          COFFER_HOME=$name coffer device request ~/Dropbox/Documents --name $name --password-file pw >$name.code
        done
        coffer device approve ~/Dropbox/Documents "$(cat old-laptop.code)" --password-file pw
        """);
    desktop.list("", "Documents", "Taxes");
    desktop.startTpm();
    user = new User(desktop).clicks("More actions");
    user.clicks("Protection…");
    shoot("protection", "A new mainboard");
    user.presses("Escape").clicks("More actions").clicks("Computers…");
    shoot("computers", "kitchen");
    user.clicks("Approve a computer…").types(desktop.read("kitchen.code").strip()).presses("Tab");
    shoot("approve", "Its code");
    user.types(Desktop.PASSWORD).presses("Return").sees("Approved kitchen");
    user.clicks(
        user.view().widgets().stream()
            .map(Widget::name)
            .filter(name -> name.startsWith("Revoke… old-laptop"))
            .findFirst()
            .orElseThrow());
    shoot("revoke", "can still read");
    user.types(Desktop.PASSWORD).presses("Return");
    shoot("computers-revoked", "Revoked on");
    user.presses("Escape").clicks("More actions").clicks("Replace the recovery key…");
    shoot("replace-key", "old key is lost");
    user.presses("Escape").clicks("Taxes").clicks("Ask to join…");
    shoot("join", "A new mainboard");
    user.presses("Tab").choosesPassword(Desktop.PASSWORD);
    shoot("waiting", "Type this code");
    desktop.sh(
        """
        id=$(coffer device list ~/Dropbox/Documents | awk '/this device/ {print $1}')
        COFFER_HOME=kitchen coffer device revoke ~/Dropbox/Documents "$id" --password-file pw
        """);
    user.clicks("Documents");
    shoot("revoked", "has been revoked");
  }

  @Test
  void checkingAndConverting() throws Exception {
    desktop.createVault("Photos", "cryptomator");
    desktop.list("", "Photos");
    desktop.sh(
        """
        coffer mount ~/Dropbox/Photos ~/Coffer/Photos --password-file pw
        stored() { coffer locate ~/Dropbox/Photos "$1"; }
        cd ~/Coffer/Photos; mkdir 2025; echo text >notes.txt; head -c 1G /dev/zero >film.mkv
        head -c 200000 /dev/zero >2025/beach.jpg
        printf XXXX | dd of="$(stored 2025/beach.jpg)" bs=1 seek=40000 conv=notrunc
        notes=$(stored notes.txt); cp "$notes" "${notes%.c9r} (1).c9r"
        sleep 2; ls; cat 2025/beach.jpg >/dev/null || true
        """);
    user = new User(desktop);
    shoot("conflict", "notes (conflict");
    user.clicks("Lock").sees("is locked").clicks("More actions").clicks("Convert…");
    shoot("convert-place", "does not change");
    user.presses("Return");
    shoot("convert-kind", "The secret is a file");
    user.presses("Return").types(Desktop.PASSWORD).presses("Tab");
    shoot("convert-passwords", "Password of the new vault");
    List<String> words = user.choosesPassword(Desktop.PASSWORD).readsKey();
    user.clicks("Next").confirmsKey(words, "Convert");
    shoot("converting", " files, ");
    user.presses("Escape").clicks("Dismiss").clicks("More actions").clicks("Convert…");
    user.sees("does not change").presses("Return");
    shoot("convert-resume", "earlier copy");
    user.choosesPassword(Desktop.PASSWORD);
    shoot("converted", "could not be copied");
    user.presses("Escape").clicks("Photos").clicks("More actions").clicks("Show the recovery key…");
    user.at("Password").types(Desktop.PASSWORD).presses("Return");
    shoot("cryptomator-key", "48 words");
    user.presses("Escape").clicks("Forgot the password?");
    shoot("cryptomator-recover", "48 words");
    user.presses("Escape").clicks("More actions").clicks("Check for damage…");
    shoot("check", "reads the whole vault");
    user.types(Desktop.PASSWORD).presses("Return");
    shoot("health", "1 problem found");
    user.clicks("Repair…");
    shoot("repair", "deletes nothing");
    user.types(Desktop.PASSWORD).presses("Return");
    shoot("repaired", "1 problem repaired");
  }

  @Test
  void alertsVersionsAndChanges() throws Exception {
    desktop.createVault("Documents", "sealed");
    desktop.sh(
        """
        coffer mount ~/Dropbox/Documents ~/Coffer/Documents --password-file pw
        cd ~/Coffer/Documents; mkdir taxes; echo draft >taxes/2026.ods; echo text >letter.txt
        stored=$(coffer locate ~/Dropbox/Documents taxes/2026.ods); cp "$stored" ~/old
        echo final >taxes/2026.ods; mv letter.txt notice.txt; rm notice.txt; sync taxes/2026.ods
        cp -a ~/Dropbox/Documents ~/Dropbox/Backup
        mv ~/old "$stored"; sleep 2; cat taxes/2026.ods || true
        """);
    desktop.list("", "Documents", "Backup");
    user = new User(desktop);
    shoot("alert", "An older version");
    user.clicks("I restored it…");
    shoot("accept", "yourself?");
    user.presses("Escape").clicks("Get my version back…");
    shoot("versions-after-alert", "Version 1");
    user.presses("BackSpace").clicks("notice.txt").clicks("Restore");
    shoot("versions", "Restored notice.txt");
    user.clicks("How much to keep…");
    shoot("quota", "oldest go first");
    user.presses("Escape").clicks("More actions").clicks("Who changed what…");
    shoot("changes", "Deleted by");
    user.presses("Escape").clicks("Backup");
    shoot("copy", "opens read-only");
  }

  @Test
  void aRevokedComputersLastWork() throws Exception {
    desktop.sh(
        """
        laptop() { COFFER_HOME=$PWD/laptop coffer "$@" --password-file pw; }
        coffer create ~/Dropbox/Documents --password-file pw --recovery-key-file words
        cp -a ~/Dropbox/Documents away; laptop recover away --recovery-key-file words --name laptop
        rsync -a away/ ~/Dropbox/Documents/
        coffer device revoke ~/Dropbox/Documents laptop --password-file pw
        laptop mount away there; echo late >there/notes.txt
        COFFER_HOME=$PWD/laptop coffer unmount there
        rsync -a away/ ~/Dropbox/Documents/
        coffer mount ~/Dropbox/Documents ~/Coffer/Documents --password-file pw
        cat ~/Coffer/Documents/notes.txt
        """);
    desktop.list("", "Documents");
    user = new User(desktop);
    shoot("revoked-work", "that you have revoked");
  }

  private void create() throws Exception {
    user.clicks("Create a vault").at("Name").types("Documents");
    shoot("create-place", "Dropbox");
    user.presses("Return");
    shoot("create-kind", "Cryptomator-compatible");
    user.presses("Return").at("Password").types("sunshine12");
    shoot("create-password", "eak: ");
    user.presses("ctrl+a").choosesPassword(Desktop.PASSWORD);
    List<String> words = user.readsKey();
    shoot("create-key", "Print");
    user.clicks("Next");
    shoot("create-confirm", "Check your copy");
    user.confirmsKey(words);
    shoot("locked", "This vault is locked");
    user.at("Password").types("wrong").presses("Return");
    shoot("wrong-password", "Wrong password");
  }

  private void use() throws Exception {
    user.clicks("Options");
    shoot("options", "Lock automatically");
    user.presses("Escape").clicks("More actions").clicks("Change the password…");
    shoot("change-password", "Current password");
    user.presses("Escape").clicks("More actions").clicks("Remove from the list…");
    shoot("remove", "No file is deleted");
    user.presses("Escape").clicks("Password").unlocks();
    desktop.createVault("Photos", "cryptomator");
    desktop.sh("COFFER_HOME=other coffer create ~/Dropbox/Taxes --password-file pw");
    user.presses("ctrl+o")
        .picks("Choose a vault’s folder", desktop.path("home/Dropbox/Photos").toString())
        .sees("password only");
    user.presses("ctrl+o")
        .picks("Choose a vault’s folder", desktop.path("home/Dropbox/Taxes").toString());
    shoot("not-enrolled", "has no key");
    user.clicks("Use the recovery key…");
    shoot("recover", "24 words");
    user.presses("Escape").clicks("Documents");
    Process traffic =
        desktop.start(
            """
            cd ~/Coffer/Documents
            for second in $(seq 58); do
              phase=$((second % 29))
              if ((phase < 14)); then
                head -c $((phase * (14 - phase) / 2))M /dev/zero >>scans.tar
              else
                dd if=scans.tar of=/dev/null iflag=direct bs=1M count=$(((phase - 14) * (29 - phase) / 4))
              fi
              sleep "0.$(printf %09d $((999999999 - 10#$(date +%N))))"
            done
            """,
            "traffic.log");
    assertThat(traffic.waitFor()).isZero();
    shoot("unlocked", "Activity");
    user.clicks("More actions")
        .clicks("Find an encrypted file…")
        .at("File")
        .types("scans.tar")
        .presses("Return");
    shoot("locate", ".c9r");
    user.presses("Escape");
  }

  private void troubles() throws Exception {
    desktop.sh(
        "cd ~/Coffer/Documents; echo text >letter.txt; truncate -s 50 \"$(coffer locate"
            + " ~/Dropbox/Documents letter.txt)\"; sleep 2; cat letter.txt || true");
    shoot("warning", "letter.txt");
    Process holder = desktop.occupy("Documents");
    user.clicks("Lock");
    shoot("busy", "is in use");
    holder.destroy();
    user.presses("Escape ctrl+q");
    shoot("quit", "still unlocked");
    user.presses("Escape");
    desktop.killVaultProcess("Documents");
    shoot("stopped", "stopped unexpectedly");
    desktop.sh("mv ~/Dropbox/Photos ~/moved");
    user.clicks("Photos")
        .presses("ctrl+o")
        .picks("Choose a vault’s folder", desktop.path("home/Nextcloud").toString())
        .sees("is not a vault");
    shoot("unavailable", "cannot be opened");
    user.clicks("Dismiss").clicks("Main menu").clicks("About and self-check");
    shoot("about", "enclave");
    user.presses("Escape").clicks("Taxes").clicks("Use the recovery key…").clicks("Set password");
    desktop.sh("xdotool getactivewindow windowsize --sync 1 1");
    shoot("smallest", "too short");
    user.presses("Escape").clicks("Documents").unlocks();
    shoot("smallest-unlocked", "Activity");
  }

  private void shoot(String name, String text) throws Exception {
    user.sees(text);
    desktop.sh("xdotool mousemove 0 0");
    for (String theme : List.of("dark", "light")) {
      desktop.prefer(theme.equals("dark"));
      Desktop.await(theme, () -> user.view().theme().contains(theme));
      desktop.sh(
          "sleep 0.7; import -window \"$(xdotool getactivewindow)\" -strip '%s/%s-%s.png'"
              .formatted(OUT, name, theme));
    }
  }
}
