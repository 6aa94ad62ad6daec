package coffer.app;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The app on both sides of a TPM's attestation, against swtpm. */
class EvidenceWindowTest {
  private static final String TPMS =
      "source '%s/cryptofs/src/test/resources/coffer/attest/tpms.sh'; "
          .formatted(System.getProperty("coffer.root"));

  @RegisterExtension final Desktop desktop = new Desktop();

  @Test
  void itAnswersAChallengeAndKeepsAnothersClaimApartFromItsProofThroughAVote() throws Exception {
    desktop.sh(TPMS + "maker acme; manufacture chip acme");
    desktop.start(TPMS + "power_on chip", "tpm.log");
    desktop.sh(
        "COFFER_HOME=first coffer create ~/Dropbox/Team --name first --password-file pw >key");
    desktop.environment.put(
        "COFFER_TPM", desktop.sh(TPMS + "use_tpm chip; echo $COFFER_TPM").strip());
    desktop.list("", "Team");
    User user =
        new User(desktop)
            .clicks("Ask to join…")
            .sees("bound to this computer’s TPM")
            .sees("Offer proof", "join-proof");
    user.at("This computer’s name").presses("Tab").choosesPassword(Desktop.PASSWORD);
    String code =
        user.sees("Type this code").sees("Offered the TPM").texts().stream()
            .filter(text -> text.matches("(\\w{4}-){4}\\w{4}"))
            .findFirst()
            .orElseThrow();
    String approve =
        "coffer device approve ~/Dropbox/Team --password-file pw --tpm-root acme/roots.pem ";
    desktop.sh("COFFER_HOME=first " + approve + code + " || [[ $? == 1 ]]");
    Desktop.await(
        "the answer", () -> !desktop.sh("grep -rl tpm-answer ~/Dropbox/Team || true").isBlank());
    desktop.sh("COFFER_HOME=first " + approve + code);

    String ask =
        "COFFER_HOME=third coffer device request ~/Dropbox/Team --name laptop --password-file pw";
    desktop.sh(ask + " >code");
    user.sees("laptop asks to join").sees("Claims to have a TPM security chip, named", "claimed");

    desktop.sh(
        """
        export COFFER_HOME=first; v=~/Dropbox/Team; pw='--password-file pw'
        both=$(coffer device list $v | awk '/ (device|this) .*active/ { print $1 }' | paste -sd,)
        coffer board set $v --members $both --approvals 2 --yes $pw
        coffer board attest $v --tpm-root acme/roots.pem $pw || [[ $? == 7 ]]
        """);
    user.sees("Require of each new device proof of a TPM");
    user.clicks(user.nameLike("Approve….*Require.*"))
        .sees("It adds the trusted TPM root", "policy");
    user.types(Desktop.PASSWORD).presses("Return").sees("That has passed");
    desktop.sh("COFFER_HOME=first " + approve + "$(<code) || [[ $? == 1 ]]");
    desktop.sh(ask);
    desktop.sh("COFFER_HOME=first " + approve + "$(<code) || [[ $? == 7 ]]");

    user.sees("Let in laptop").sees("That is not proved").seesNo("Proved");
    user.clicks(user.nameLike("Approve….*laptop.*")).sees("An approval cannot be taken back");
    user.types(desktop.read("code").strip()).presses("Tab").types(Desktop.PASSWORD);
    user.presses("Return").sees("has to answer a challenge").sees("until it answers", "challenged");
    desktop.sh(ask);
    user.sees("Proved to this computer: TPM", "proved");
    user.at("Password on this computer").types(Desktop.PASSWORD).presses("Return");
    user.seesNo("Let in laptop")
        .clicks("Computers")
        .sees("Added on")
        .sees("Proved to this computer: TPM", "proved-member");
  }
}
