package coffer.app;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A vault that Coffer syncs, a real witness, and a laptop whose uploads are held back. */
class WitnessWindowTest {
  @RegisterExtension final Desktop desktop = new Desktop();

  private User user;
  private Process server;
  private String url;

  // One test, because each step needs the two computers that the first sets up.
  @Test
  void aNewComputerNamesTheWitnessAndFollowsIt() throws Exception {
    server =
        desktop.start("exec coffer witness serve --listen 127.0.0.1:0 --data w >pinned", "served");
    desktop.list("", "Papers");
    desktop.awaitText("pinned", "\n");
    url = desktop.sh("grep -o 'http://.*' served");
    laptop(
        """
        coffer create there --name laptop --password-file pw >key
        mkdir -p ~/Vaults; cp -a there ~/Vaults/Papers
        sed -i s/Dropbox/Vaults/ ~/.config/coffer/settings.json
        """);
    user = new User(desktop);

    itJoinsAndSetsTheWitness();
    withheldChangesAreNamed();
    itNeedsTheWitnessToUnlock();
    aStrictVaultIsLeftWhenItsWitnessIsGone();
  }

  private void itJoinsAndSetsTheWitness() throws Exception {
    user.clicks("Use the recovery key…").at("The 24").types(desktop.sh("echo $(cat key)"));
    user.presses("Tab").types(Desktop.PASSWORD).presses("Tab").types(Desktop.PASSWORD);
    user.tabsTo("This vault has a witness").presses("space Tab").at("The witness’s address");
    user.types(url).presses("Return").sees("does not know this vault", "recover-witness");
    user.tabsTo("This vault has a witness").presses("space Return").sees("This vault is locked");
    desktop.sh(
        """
        rclone config create cloud alias remote=$PWD/remote
        coffer sync ~/Vaults/Papers --remote cloud:Papers
        """);
    user.unlocks();

    user.clicks("Computers").tabsTo("Add a witness…").presses("space").at("The witness’s address");
    user.types("nonsense").presses("Return").sees("not a server");
    user.presses("ctrl+a").types(url).presses("Return");
    user.sees(desktop.read("pinned").strip(), "witness");
    assertThat(desktop.sh("coffer witness show ~/Vaults/Papers")).contains("has no witness");
    submit();
    user.sees("is saved").sees("never heard from it").clicks("Dismiss");
    user.clicks("Overview").sees("has never heard from laptop");
  }

  private void withheldChangesAreNamed() throws Exception {
    laptop("rsync -a ~/Vaults/Papers/roster there/; coffer put there pw plans --password-file pw");
    ask();
    user.sees("Changes of laptop have been missing here since");
    user.sees("Waiting for changes to arrive", "witness-behind");

    desktop.sh("rsync -a there/{d,journal} ~/Vaults/Papers/");
    user.sees("has heard of every change, as of").sees("Up to date", "witness-current");
    user.clicks("Health").clicks("Check now…").clicks("Check");
    user.sees("has everything, as of", "witness-checked").clicks("Close").clicks("Overview");

    server.destroyForcibly().waitFor();
    ask();
    user.sees("has not answered since").sees("Synced, but the witness does not", "witness-away");
    desktop.sh(": >pinned");
    server =
        desktop.start(
            "exec coffer witness serve --data w >pinned --listen " + url.substring(7), "served");
    desktop.awaitText("pinned", "\n");
  }

  private void itNeedsTheWitnessToUnlock() throws Exception {
    user.clicks("Computers").tabsTo("Require the witness…").presses("space");
    user.sees("will not unlock offline", "witness-require");
    submit();
    user.sees("Lock the vault first").presses("Escape").presses("ctrl+l").sees("Locked");
    user.clicks("Computers").tabsTo("Require the witness…").presses("space");
    submit();
    var _ = user.nameLike(".* \\(earlier keys\\)");
    user.sees("now needs the witness").clicks("Dismiss").clicks("Overview");
    user.tabsTo("Password").types("guess").presses("Return").sees("Wrong password");
    user.clicks("Computers").sees("1 wrong password", "witness-computers");
    user.tabsTo("Change the witness…").presses("space");
    user.tabsTo("Password").types(Desktop.PASSWORD).clicks("Stop using it");
    user.sees("needs its present witness").presses("Escape");
    user.tabsTo("Stop requiring it…").presses("space");
    submit();
    user.sees("without the witness again").clicks("Dismiss");
  }

  private void aStrictVaultIsLeftWhenItsWitnessIsGone() throws Exception {
    user.tabsTo("Change the witness…").presses("space").tabsTo("Strict").presses("space");
    submit();
    user.sees("opens only while it answers").clicks("Dismiss").clicks("Overview");
    laptop("coffer accept there --password-file pw; coffer put there pw lost --password-file pw");
    submit();
    user.sees("which is strict").sees("Go on anyway…", "witness-refused");
    user.tabsTo("Go on anyway…").presses("space").sees("as it is here?", "witness-go-on");
    submit();
    user.sees("accepted").seesNo("have been missing");

    server.destroyForcibly().waitFor();
    submit();
    user.sees("cannot be reached").sees("Locked, and needs attention", "witness-gone");
    user.tabsTo("Change the witness…").presses("space");
    user.tabsTo("Password").types(Desktop.PASSWORD).clicks("Stop using it");
    user.sees("has no witness any more").seesNo("needs attention").tabsTo("Password").unlocks();
    assertThat(desktop.sh("cat ~/Coffer/Papers/plans")).isEqualTo(Desktop.PASSWORD);
  }

  private void submit() throws Exception {
    user.tabsTo("Password").types(Desktop.PASSWORD).presses("Return");
  }

  /** Rather than wait half a minute for the vault to. */
  private void ask() throws Exception {
    desktop.sh("coffer witness show ~/Vaults/Papers");
  }

  private void laptop(String script) throws Exception {
    desktop.sh("export COFFER_HOME=laptop\n" + script);
  }
}
