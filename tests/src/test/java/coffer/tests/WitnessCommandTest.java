package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The witness through the command and real mounts. The first device has {@code vault}. */
class WitnessCommandTest {
  private static final String SHELL =
      """
      a() { coffer "$@"; }
      b() { COFFER_HOME=$PWD/b coffer "$@"; }
      url=$(grep -o 'http://.*' served) P='--password-file pw'
      """;

  @RegisterExtension final Device device = new Device();

  @Test
  void aProviderWithholdsAnUpdateAndALaptopIsStolen() throws Exception {
    device.ok("printf '\\xef\\xbb\\xbf# ours\\r\\ncome in \\r\\n' >invitations");
    Process server = serve("--invite-file invitations");

    sh("a witness set vault $url $P").exits(1).says("--invite-file");
    sh("""
    echo 'come in' >invite
    a witness set vault $url --key $(cat pinned) --invite-file invite $P | cmp - pinned
    cp -a vault vb
    b recover vb --name laptop --witness $url --recovery-key-file key $P
    b witness require vb $P
    b mount vb mb $P; echo plans >mb/file; b unmount mb
    rsync -a vb/roster vault/
    """)
        .exits(0)
        .says("no longer unlock offline", "now needs the witness");
    assertThat(sh("a status vault").exits(0).out())
        .containsPattern("warning +changes of laptop .* missing here since 20");
    sh("a mount vault mnt $P; a check vault").exits(0).says("Warning: changes of laptop");
    sh("a witness set vault $url --strict $P; a cat vault file").exits(5).says("is strict");
    sh("a check vault").exits(5);
    sh("rsync -a vb/ vault/; a cat vault file | grep -qx plans; a check vault")
        .exits(0)
        .says("this computer has everything, as of 20");
    assertThat(sh("a witness show vault --json").exits(0).out())
        .contains("\"state\": \"current\"", "\"needsWitness\": true", "\"lastUnlock\": \"20");

    sh("a audit vault --export bundle; a device revoke vault laptop $P; b cat vb file $P")
        .exits(4)
        .says("the witness has shut it out");
    sh("a audit --verify bundle --witness $url").exits(5).says("lacks a change of members");

    server.destroyForcibly().waitFor();
    sh("a unmount mnt").exits(1).says("has NOT been told");
    sh("a mount vault mnt $P").exits(1).says("cannot be reached", "coffer witness off");
    sh("a witness off vault $P; a cat vault file $P").exits(0);
  }

  @Test
  void aVaultStaysStrictUnlessToldAndEachWritingCommandSaysIfItsReportFails() throws Exception {
    Process server = serve("");
    sh("a witness set vault $url --strict $P; a witness set vault $url $P").exits(0);
    assertThat(sh("a witness show vault").exits(0).out()).contains(", strict");
    sh("a witness set vault $url --no-strict $P").exits(0).says("no longer strict");

    server.destroyForcibly().waitFor();
    sh("mkdir plain; cp pw plain").exits(0);
    for (String command :
        List.of("put vault pw file", "snapshot create vault v1", "import plain vault")) {
      sh("a " + command + " $P").exits(0).says("has NOT been told");
    }
  }

  @Test
  void aWithheldRevocationIsNamedAsWhyNothingIsWrittenAndKeepsTheWitness() throws Exception {
    var _ = serve("");
    sh("""
    a witness set vault $url $P; b recover vault --name laptop --recovery-key-file key $P
    COFFER_HOME=c coffer recover vault --name lost --recovery-key-file key $P
    b witness require vault $P; cp -a vault before; mv vault after; b device revoke after lost $P
    mv before vault
    """)
        .exits(0);

    sh("a put vault pw file $P").exits(1).says("a revocation has been missing");
    sh("mkdir plain; cp pw plain; a import plain vault $P")
        .exits(1)
        .says("a revocation has been missing");
    sh("a witness off vault $P").exits(5).says("keeps its witness");
    sh("rsync -a after/ vault/; a witness off vault $P; b witness show vault")
        .exits(0)
        .says("still needs the witness at");
    sh("b recover vault --recovery-key-file key $P").exits(0).says("no longer needs the witness");
  }

  @Test
  void aCheckHasNoPatienceOnceSyncHasFinishedAndSyncIsAStrictVaultsWayOut() throws Exception {
    var _ = serve("");
    sh("""
    a witness set vault $url $P; a sync vault --remote :local:$PWD/remote $P
    b clone :local:$PWD/remote vb; b recover vb --name laptop --recovery-key-file key $P
    b put vb pw file $P; b sync vb $P; a sync vault $P
    b sync vb --pause; b put vb pw second $P; a sync vault $P
    """)
        .exits(0);

    assertThat(sh("a check vault $P").exits(5).out()).contains("has just been synced");
    sh("""
    a witness set vault $url --strict $P
    b sync vb --resume $P; b sync vb $P; a sync vault $P; a cat vault second $P | cmp - pw
    b put vb pw third $P; b sync vb $P; a mount vault mnt $P; cmp mnt/third pw
    """)
        .exits(0);
  }

  @Test
  void noCommandReadsAStrictVaultThatIsBehind() throws Exception {
    var _ = serve("");
    sh("""
    a put vault pw file $P; a snapshot create vault v1 $P; a witness set vault $url $P
    cp -a vault vb; code=$(b device request vb --name laptop --witness $url $P)
    rsync -a vb/requests vault/; a device approve vault $code $P; rsync -a vault/ vb/
    a mount vault mnt $P; a witness set vault $url --strict $P; b put vb pw withheld $P
    """)
        .exits(0)
        .says("has not heard from laptop");

    for (String state : List.of("true", "a unmount mnt")) {
      sh(state).exits(0);
      for (String command :
          List.of(
              "cat vault file $P",
              "ls vault $P",
              "get vault file got $P",
              "run vault $P --file F=file -- touch got",
              "build vault --snapshot v1 --in / --out built $P -- true")) {
        sh("a " + command).exits(5).says("which is strict", "changes of laptop");
      }
      assertThat(sh("a check vault $P").exits(5).out()).contains("changes of laptop");
    }
    sh("a mount vault mnt $P").exits(5).says("which is strict");
    assertThat(device.path("got")).doesNotExist();

    sh("""
    rsync -a vb/ vault/; a audit vault --export bundle $P; a witness show vault --token >token
    COFFER_HOME=auditor coffer audit --verify bundle --witness $url --witness-token-file token
    """)
        .exits(0);
  }

  @Test
  @DisplayName("a slot needs the witness under " + Device.SIMULATED)
  void aSlotNeedsTheWitnessUnderSgx() throws Exception {
    Process server = serve("");
    sh("""
    a witness set vault $url --strict $P; a witness require vault $P
    a put vault pw file $P; a cat vault file $P | cmp - pw; a status vault | grep -q sgx
    """)
        .exits(0);

    server.destroyForcibly().waitFor();
    sh("a cat vault file $P").exits(1).says("needs the witness to unlock");
  }

  @Test
  void theFirstReleaseSharesAVaultThatHasAWitness() throws Exception {
    String old = "old() { '" + Release.product().resolve("bin/coffer") + "' \"$@\"; }\n";
    var _ = serve("");
    sh(old
            + """
            a witness set vault $url --strict $P; a witness require vault $P
            export COFFER_HOME=$PWD/b; old recover vault --recovery-key-file key $P
            old mount vault mnt $P; echo theirs >mnt/file; old unmount mnt
            """)
        .exits(0);

    sh("a cat vault file $P | grep -qx theirs; a check vault $P")
        .exits(0)
        .says("has not heard from");
    sh(old
            + """
            a put vault pw ours $P; [[ $(a status vault) != *@(alert|warning)* ]]
            export COFFER_HOME=$PWD/b; old check vault $P
            old mount vault mnt $P; cmp mnt/ours pw; old unmount mnt
            """)
        .exits(0);
    sh(old + "old check vault $P").exits(1).says("Upgrade Coffer");
  }

  private Process serve(String options) throws Exception {
    device.createNew("sealed");
    Process server =
        device.start(
            "exec coffer witness serve --listen 127.0.0.1:0 --data w >pinned 2>served " + options);
    device.await("[[ -s pinned ]]");
    return server;
  }

  private Run sh(String script) throws Exception {
    return device.sh(SHELL + script);
  }
}
