package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Going back, in the real window and on real mounts. */
class HistoryWindowTest {
  @RegisterExtension final Desktop desktop = new Desktop();

  private User user;

  @Test
  void aSealedVaultGoesBackToASnapshotAndGivesTheVersionThatWasSavedLast() throws Exception {
    desktop.sh("coffer create ~/Dropbox/Papers --name desktop --password-file pw >key");
    desktop.list("", "Papers");
    user =
        new User(desktop)
            .at("Password")
            .presses("ctrl+2")
            .sees("Unlock the vault to see", "history-locked");
    user.clicks("Unlock…").unlocks().sees("Only Dropbox knows if it is synced");
    inVault(
        "mkdir Taxes; echo one | tee letter.txt plan.txt; for y in 2025 2026; do echo $y"
            + " >Taxes/$y.ods; done");
    user.sees("Desktop added Taxes, 2 files").clicks("History").sees("letter.txt");
    user.clicks("More").clicks("Take a snapshot…").at("Name").presses("ctrl+a").types("Tidy");
    user.sees("go back to this moment", "snapshot").presses("Return").sees("“Tidy” was taken");
    user.clicks("Dismiss");
    inVault("echo two >letter.txt; echo two >plan.txt; rm -r Taxes; echo new >later.txt");
    user.sees("later.txt").sees("Deleted", "history");

    user.clicks("Show the vault as it was").clicks(user.nameLike(".*snapshot “Tidy”"));
    user.seesNo("later.txt").sees("Changed since", "history-snapshot");
    user.clicks("letter.txt").alsoClicks("Taxes").sees("letter.txt", "history-selected");
    user.clicks("Restore…")
        .sees("2 files come back. 1 file is replaced.", "restore")
        .presses("Escape");
    assertThat(contents()).isEqualTo("later.txt:new letter.txt:two plan.txt:two");
    user.clicks("Restore…").clicks("Restore").sees("3 files restored").clicks("Close");
    assertThat(contents())
        .isEqualTo(
            "Taxes/2025.ods:2025 Taxes/2026.ods:2026 later.txt:new letter.txt:one plan.txt:two");

    user.clicks("Restore everything…")
        .sees("1 file is replaced. 1 file is removed.", "restore-all");
    user.clicks("Restore").sees("1 file restored, 1 removed");
    assertThat(contents()).endsWith("2026.ods:2026 letter.txt:one plan.txt:one");
    user.clicks("Undo…").sees("Undo the restore").clicks("Restore").sees("2 files restored");
    user.clicks("Close");
    assertThat(contents()).endsWith("later.txt:new letter.txt:one plan.txt:two");
    user.clicks("More")
        .clicks("Delete this snapshot…")
        .sees("Your current files stay", "snapshot-delete");
    user.clicks("Delete").seesNo("Tidy").sees("later.txt");

    eachKindOfChangeIsUndone();
    anOlderFileIsPutBackFromOutside();
  }

  private void eachKindOfChangeIsUndone() throws Exception {
    user.clicks("Overview");
    inVault("mkdir New Notes; echo a >New/a; echo b >New/b; mv Taxes/2025.ods Taxes/2026.ods");
    user.tabsTo("Undo… Desktop added New, 2 files").presses("space").sees("2 files are removed.");
    user.clicks("Restore")
        .sees("Done")
        .clicks("Undo…")
        .sees("2 files come back.")
        .presses("Escape");
    undoes(
        "Desktop moved Taxes/2025.ods to Taxes/2026.ods", "1 file comes back. 1 item moves back.");
    assertThat(inVault("ls -d N* Taxes/*")).isEqualTo("Notes\nTaxes/2025.ods\nTaxes/2026.ods");
    assertThat(contents()).startsWith("Taxes/2025.ods:2025 Taxes/2026.ods:2026 ");
    user.tabsTo("Undo… Desktop moved Taxes/2025.ods to").presses("space");
    user.sees("“Taxes/2025.ods” is there again", "undo-refused").clicks("Close");
    undoes("Desktop deleted New, 2 files", "2 files come back.");
    inVault("echo spoilt >Taxes/2025.ods");
    undoes("Desktop changed Taxes/2025.ods", "1 file is replaced.");
    assertThat(contents()).startsWith("New/a:a New/b:b Taxes/2025.ods:2025 ");
  }

  private void undoes(String change, String preview) throws Exception {
    user.tabsTo("Undo… " + change).presses("space").sees(preview).clicks("Restore");
    user.sees("Done").clicks("Close");
  }

  private void anOlderFileIsPutBackFromOutside() throws Exception {
    String stored = desktop.sh("coffer locate ~/Dropbox/Papers plan.txt");
    desktop.sh("cp '" + stored + "' older");
    inVault("echo three >plan.txt; sync plan.txt");
    user.clicks("Lock").unlocks(); // Locking waits for the spare.
    desktop.sh("cp older swap; mv swap '" + stored + "'");
    Desktop.await(
        "the alert", () -> desktop.sh("cat ~/Coffer/Papers/plan.txt || true").contains("error"));
    user.sees("An older version has been put in its place", "alert")
        .nameLike("Papers, Needs attention");
    user.clicks("Lock")
        .sees("1 thing was not as your computers", "alert-locked")
        .nameLike("Papers, Locked, and needs attention");
    user.unlocks().clicks("Health").clicks("Check now…").clicks("Check").sees("1 problem found");
    user.clicks("Close").clicks("Overview").sees("The last check found damage");
    user.clicks("Get my version back…").sees("has kept the version that was saved last", "mine");
    user.clicks("Restore").sees("1 file restored").clicks("Close").seesNo("Needs attention");
    assertThat(inVault("cat plan.txt")).isEqualTo("three");

    // Written over in place once the history is emptied, it leaves nothing to come back from.
    stored = desktop.sh("coffer locate ~/Dropbox/Papers plan.txt");
    user.clicks("Lock").sees("This vault is locked");
    desktop.sh(
        "for step in --off --purge; do coffer history ~/Dropbox/Papers $step --password-file pw;"
            + " done; cat older >'"
            + stored
            + "'");
    user.unlocks();
    desktop.sh("! cat ~/Coffer/Papers/plan.txt");
    user.clicks("Get my version back…").sees("does not have the version", "mine-none");
    user.clicks("Close").clicks("I restored it…").sees("yourself?", "accept").clicks("Accept");
    user.seesNo("Needs attention");
    assertThat(inVault("cat plan.txt")).isEqualTo("two");

    // With the history off, nothing is removed in the name of going back.
    inVault("mkdir Only; echo copy >Only/copy");
    user.tabsTo("Undo… Desktop added Only").presses("space").sees("could not keep").clicks("Close");
    assertThat(contents()).contains("Only/copy:copy");
  }

  @Test
  void aCryptomatorVaultIsSearchedAndRestoredByKeyboardInTheSmallestWindow() throws Exception {
    desktop.createVault("Papers", "cryptomator");
    desktop.list("", "Papers");
    user = new User(desktop).unlocks();
    user.shrinksWindow();
    inVault("mkdir -p Work/Old; echo one >Work/Old/report.txt; echo one >Work/notes.txt; sleep 1");
    LocalDateTime then = LocalDateTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.SECONDS);
    inVault(
        "sleep 1; echo two >Work/Old/report.txt; echo three >Work/Old/report.txt; rm"
            + " Work/notes.txt");

    user.presses("ctrl+2").tabsTo("Search").types("REPORT").sees("Work/Old/report.txt");
    user.sees("2 older versions", "history-search").tabsTo("Files").presses("Home Return");
    user.sees("Version 1", "history-versions")
        .presses("End")
        .tabsTo("Open a copy")
        .presses("space");
    desktop.awaitText("opened", "Work/Old/report (");
    assertThat(desktop.sh("cat \"$(cat opened)\"; rm \"$(cat opened)\"")).isEqualTo("one");
    user.tabsTo("Files").presses("Home").tabsTo("Restore as a copy…").presses("space");
    user.at("Restore").presses("Return").sees("1 file restored").at("Close").presses("Return");
    assertThat(inVault("cat Work/Old/report.txt Work/Old/report\\ *; rm Work/Old/report\\ *"))
        .isEqualTo("three\ntwo");

    user.tabsTo("Files").presses("BackSpace BackSpace").sees("notes.txt");
    user.tabsTo("History options")
        .presses("space")
        .clicks("Go to another time…")
        .at("Day and time");
    user.presses("ctrl+a")
        .types("yesterday")
        .presses("Return")
        .sees("Type a day like", "history-time");
    user.presses("ctrl+a").types(then.toString().replace('T', ' ')).presses("Return");
    user.tabsTo("Restore this folder…")
        .presses("space")
        .sees("1 file comes back. 1 file is replaced.");
    user.at("Restore").presses("Return").sees("2 files restored").at("Close").presses("Return");
    assertThat(contents()).isEqualTo("Work/Old/report.txt:one Work/notes.txt:one");

    user.tabsTo("History options")
        .presses("space")
        .clicks("How much to keep…")
        .sees("for 30 days", "quota");
    user.presses("Escape").presses("ctrl+3").sees("no list of computers", "computers-cryptomator");
    user.presses("ctrl+4").sees("does not say which computer", "health-cryptomator");

    long pid = desktop.vaultProcess("Papers").pid();
    user.tabsTo("Check now…").presses("space").at("Check");
    desktop.sh("kill -STOP " + pid);
    try {
      user.presses("Return")
          .sees("Getting ready…", "checking")
          .presses("Escape")
          .seesNo("Checking “");
      user.sees("Not checked yet").nameLike("Papers, Unlocked"); // No more is known of it.
    } finally {
      desktop.sh("kill -CONT " + pid);
    }
    user.sees("Not checked yet");

    // A provider's client brings a copy into a folder that nobody lists.
    String stored = desktop.sh("coffer locate ~/Dropbox/Papers Work/Old/report.txt");
    desktop.sh("cp '%s' '%s'".formatted(stored, stored.replace(".c9r", " (1).c9r")));
    user.presses("ctrl+1").sees("there are two versions", "conflict-cryptomator");
    desktop.sh("coffer history ~/Dropbox/Papers --off");
    user.tabsTo("Keep this…").presses("space").sees("cannot keep it", "keep-one-for-good");
    inVault("echo more >>Work/Old/report.txt");
    user.clicks("Keep it").sees("saved again since you were asked").presses("Escape");
    user.tabsTo("Keep both").presses("space").seesNo("Needs attention");
    assertThat(contents()).contains("report (other version).txt:one");

    user.presses("ctrl+l").at("Password").presses("ctrl+4").tabsTo("Check now…").presses("space");
    user.at("Password").types(Desktop.PASSWORD).presses("Return").sees("No damage was found");
    user.presses("Escape").at("Check now…").sees("Last check: ");
  }

  private String inVault(String script) throws Exception {
    return desktop.sh("cd ~/Coffer/Papers; " + script);
  }

  private String contents() throws Exception {
    return inVault("grep -r . | LC_ALL=C sort").replace('\n', ' ');
  }
}
