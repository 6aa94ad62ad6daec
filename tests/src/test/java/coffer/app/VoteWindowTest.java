package coffer.app;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A member of a board, in the real window. The other member has only the command. */
class VoteWindowTest {
  @RegisterExtension final Desktop desktop = new Desktop();

  @Test
  void aProposalShowsAndPassesWithTheApplicantsCodeAndThePassword() throws Exception {
    desktop.sh(
        """
        v=~/Dropbox/Team; pw='--password-file pw'
        coffer create $v --name desk $pw --recovery-key-file key
        COFFER_HOME=first coffer recover $v --name first $pw --recovery-key-file key
        coffer board set $v --members desk,first --approvals 2 --yes $pw
        COFFER_HOME=new coffer device request $v --name newcomer $pw >code
        COFFER_HOME=first coffer device approve $v $(cat code) $pw || [ $? = 7 ]
        """);
    String code = Files.readString(desktop.path("code")).strip();
    desktop.list("", "Team");
    User user = new User(desktop).unlocks().sees("Let in newcomer", "vote-waiting");
    user.clicks(user.nameLike("Approve….*newcomer.*"))
        .sees("An approval cannot be taken back", "vote");
    user.types("AAAA").presses("Tab").types(Desktop.PASSWORD).presses("Return");
    user.sees("not the code").presses("Escape");

    user.clicks(user.nameLike("Approve….*newcomer.*")).sees("An approval cannot be taken back");
    user.types(code).presses("Tab").types(Desktop.PASSWORD).presses("Return");
    user.sees("That has passed").seesNo("Let in newcomer");

    desktop.sh(
        """
        v=~/Dropbox/Team; pw='--password-file pw'
        COFFER_HOME=first coffer device revoke $v newcomer $pw || [ $? = 7 ]
        COFFER_HOME=spare coffer recover $v --name spare $pw --recovery-key-file key
        """);
    user.sees("the recovery key has been used").sees("Revoke newcomer", "vote-overruled");
    user.clicks("I have read that").seesNo("the recovery key has been used");
    user.clicks("Computers").sees("On the board", "vote-computers");
    user.clicks(user.nameLike("Reject….*newcomer.*")).sees("Say no to this change?");
    user.types(Desktop.PASSWORD).presses("Return").sees("Rejected").seesNo("Revoke newcomer");
  }
}
