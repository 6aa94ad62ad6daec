package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import coffer.sgx.CheapSlot;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The walks of docs/teams.md. Each device has a home of its own, and all share one folder. */
class TeamsTest {
  private static final String SHELL =
      """
      on() { COFFER_HOME=$PWD/$1 coffer "${@:2}"; }
      as() { on "$@" --password-file pw; }
      ends() { local s=0; "${@:2}" || s=$?; [[ $s == "$1" ]] || { echo "$s: ${*:2}" >&2; exit 1; }; }
      """;

  @RegisterExtension final Device device = new Device();

  @Test
  void aTeamOfThreeLosesOneLaptopAndThenTwo() throws Exception {
    enrolThree();
    sh("echo before >before; chmod 710 before; as ana put v before before").exits(0);
    sh("as ana board set v --members ana,bo,cy --approvals 2").exits(2).says("Older", "--yes");
    sh("as ana board set v --members ana,bo,cy --approvals 2 --yes").exits(0);

    String id = sh("as ana device revoke v cy").exits(7).says("1 more of bo").out();
    assertThat(id).matches("[0-9a-f]{64}\n");
    JsonObject shown =
        JsonParser.parseString(sh("on bo board show v --json").exits(0).out()).getAsJsonObject();
    assertThat(shown.get("proposals").toString()).contains(id.strip(), "Revoke cy");
    sh("as bo board vote v " + id).exits(0).says("Revoke cy", "has passed");

    String code = sh("as dee device request v --name dee").exits(0).out().strip();
    cheapen("dee");
    id = sh("as bo device approve v " + code).exits(7).out().strip();
    sh("as ana board vote v " + id).exits(2).says("code");
    sh("""
    as ana board vote v %s %s
    ends 7 as ana board set v --members ana,bo,dee --approvals 2
    as bo board set v --members ana,bo,dee --approvals 2
    echo after | as dee put v - after; cp -a v stolen; cp -a bo thief1; cp -a dee thief2
    """
            .formatted(id, code))
        .exits(0);
    sh("as cy cat v after").exits(5).says("key");

    sh("""
    on ana board set v --members ana --approvals 1 --recovery-key-file key
    as ana device revoke v bo; as ana device revoke v dee
    ends 7 as thief1 device revoke stolen ana; as thief2 device revoke stolen ana
    cp -n stolen/roster/* v/roster/ || true; echo last | as ana put v - last
    ends 5 as bo cat v last
    """)
        .exits(0);
    assertThat(sh("as ana audit v").exits(0).out()).contains("before", "after", "last");
    assertThat(sh("on ana status v").exits(0).out()).contains("the recovery key has been used");
    assertThat(sh("on ana board show v --decided").exits(0).out())
        .containsSubsequence(
            "Revoke cy", "signed by ana", "signed by bo", "signed by recovery key");

    sh("""
    /usr/bin/python3 '%s/recovery/recover_vault.py' v out --recovery-key-file key
    [[ $(cat out/{before,after,last}) == $'before\\nafter\\nlast' && $(stat -c %%a out/before) == 710 ]]
    as ana audit v --export bundle; on ana audit --verify bundle
    """
            .formatted(Device.CHECKOUT))
        .exits(0);
  }

  @Test
  void eachKindOfChangeWaitsForTheVoteThatAppliesIt() throws Exception {
    sh("""
    as ana create v --name ana --recovery-key-file key; as bo recover v --name bo --recovery-key-file key
    as dee device request v --name dee >code
    """)
        .exits(0);
    cheapen("ana", "bo", "dee");
    sh("""
    mkdir policies; cat >policies/job.toml <<E
    command = ["/bin/sh", "-c", 'echo ran']
    sha256 = ["$(sha256sum </bin/sh | cut -c1-64)"]
    E
    as ana put v policies policies; for n in 1 2; do echo $n | as ana put v - note; done
    as ana board set v --members ana,bo --approvals 2 --yes
    """)
        .exits(0);

    vote(propose("device approve v $(<code) --role reader") + " $(<code)").says("dee", "a reader");
    sh("echo no | as dee put v - new").exits(4).says("may only read");
    vote(propose("device role v dee writer")).says("Make dee", "a writer");
    sh("echo yes | as dee put v - new").exits(0);

    String purge = propose("history v note --purge");
    assertThat(sh("as dee history v note").exits(0).out()).contains("note");
    vote(purge).says("The path is note");
    sh("as bo history v note").exits(0).says("No old version");
    vote(propose("history v --shared-max-days 2"))
        .says("for 2 days", "now on", "for 30 days", "less will be kept");
    sh("as ana history v").exits(0).says("for 2 days");

    String refusal = sh("as ana run v --policy job").exits(5).err().strip();
    vote(propose("run v --policy job " + refusal.substring(refusal.lastIndexOf("--accept"))))
        .says("echo ran");
    assertThat(sh("as dee run v --policy job").exits(0).out()).isEqualTo("ran\n");

    String replacing = propose("recovery-key v --replace --recovery-key-file next");
    sh("as new recover v --recovery-key-file next").exits(3);
    vote(replacing).says("Replace the recovery key");
    sh("as new recover v --recovery-key-file key").exits(3);
    sh("as new recover v --recovery-key-file next").exits(0);
  }

  @Test
  void aVoterIsToldWhenARevocationTakesTheNewRecoveryKeyWithIt() throws Exception {
    enrolThree();
    sh("as ana board set v --members ana,bo,cy --approvals 2 --yes").exits(0);
    String revoking = propose("device revoke v cy");
    String replacing = propose("recovery-key v --replace --recovery-key-file next");
    sh("as cy board vote v " + replacing).exits(0);

    vote(revoking)
        .says("Neither the old key nor the new", "vote for " + replacing.substring(0, 12));

    vote(replacing);
    sh("as ana put v pw file; as new recover v --recovery-key-file next").exits(0);
  }

  @Test
  void builtInSyncCarriesAVetoHoldersVotesAndAReaderFollows() throws Exception {
    SyncScenario.systemRclone(device);
    sh("""
    as ana create va --name ana --recovery-key-file key; on ana sync va --remote remote --poll 1h
    for name in bo cy dee; do on $name clone remote v${name::1}; done
    as bo recover vb --name bo --recovery-key-file key; as cy recover vc --name cy --recovery-key-file key
    as dee device request vd --name dee >code
    """)
        .exits(0);
    cheapen("ana", "bo", "cy", "dee");
    sh("as ana board set va --members ana,bo,cy --approvals 2 --veto cy --yes").exits(0);

    String id = sh("as ana device approve va $(<code) --role reader").exits(7).out();
    String vote = " %s $(<code)".formatted(id.strip());
    assertThat(sh("as bo board vote vb" + vote).exits(7).says("the approval of cy").out())
        .isEqualTo(id);
    sh("as dee mount vd mnt").exits(4);
    sh("as cy board vote vc" + vote).exits(0).says("has passed");

    sh("echo one | as ana put va - note; as ana sync va; as dee sync vd").exits(0);
    sh("as dee mount vd mnt; [[ $(<mnt/note) == one ]]").exits(0).says("read-only");
    sh("echo no >mnt/note").exits(1).says("Read-only file system");
    sh("echo two | as ana put va - note; as ana sync va; on dee sync vd").exits(0);
    device.await("[[ $(<mnt/note) == two ]]");
    sh("on dee unmount mnt").exits(0);

    id = sh("as ana device revoke va dee").exits(7).out();
    sh("as cy board vote vc --reject " + id).exits(0).says("Rejected");
    sh("as bo board vote vb " + id).exits(1).says("has been rejected");
  }

  @Test
  void aKeyFileOnlyReadsAndRunsWhatTheBoardHasApproved() throws Exception {
    device.createNew("sealed");
    sh("""
    mkdir -p in/policies tmp; echo secret >in/token
    cat >in/policies/job.toml <<E
    command = ["/bin/sh", "-c", 'echo \\$TOKEN']
    sha256 = ["$(sha256sum </bin/sh | cut -c1-64)"]
    [env]
    TOKEN = "token"
    E
    as home put vault in/token token; as home put vault in/policies policies
    as home board set vault --members $(hostname) --approvals 1 --yes
    as home device add-key vault --name ci --out ci.key; [[ $(stat -c %a ci.key) == 600 ]]
    """)
        .exits(0);
    String job = "unset COFFER_HOME; export HOME=/nonexistent TMPDIR=$PWD/tmp; ";
    String refusal =
        sh(job + "coffer run vault --key-file ci.key --policy job").exits(5).says("board").err();
    String hash = refusal.strip().substring(refusal.strip().lastIndexOf(' ') + 1);
    assertThat(sh("as home run vault --policy job --accept-policy " + hash).exits(0).out())
        .isEqualTo("secret\n");
    Run jobs =
        sh(job
                + """
                coffer run vault --key-file - --policy job <ci.key
                coffer mount vault mnt --key-file <(sed 's/$/\\r/' ci.key); cat mnt/token
                ends 1 touch mnt/new; coffer unmount mnt
                """)
            .exits(0);
    assertThat(jobs.out()).isEqualTo("secret\nsecret\n");
    sh(job
            + """
            for n in 1 2 3; do coffer get vault token got$n --key-file ci.key & jobs+=($!); done
            coffer ls vault --key-file ci.key | grep token; for n in "${jobs[@]}"; do wait $n; done
            [[ $(cat got{1,2,3} | xargs) == 'secret secret secret' ]]
            """)
        .exits(0);
    device.await("[[ -z $(ls tmp) ]]");
    sh("as home device revoke vault ci").exits(0);
    assertThat(sh("on home device list vault").exits(0).out()).containsPattern("revoked .* ci");
    sh(job + "coffer ls vault --key-file ci.key").exits(4).says("revoked");
  }

  @Test
  void aKeyFileRefusesAVaultWhoseEarlierBoardContradictsTheRecoveryKey() throws Exception {
    enrolThree();
    sh("as ana board set v --members ana,bo,cy --approvals 2 --yes").exits(0);
    Run adding = sh("as ana device add-key v --name ci --out ci.key").exits(7);
    vote(adding.out().strip() + adding.err().replaceFirst("(?s).*have to type:( \\S+).*", "$1"));
    sh("""
    cp -a v stolen; cp -a bo thief1; cp -a cy thief2
    on ana board set v --members ana --approvals 1 --recovery-key-file key
    echo ours | as ana put v - token; coffer cat v token --key-file ci.key
    """)
        .exits(0)
        .says("Make key files anew");

    sh("""
    id=$(ends 7 as thief1 recovery-key stolen --replace --recovery-key-file theirs)
    as thief2 board vote stolen $id; cp -n stolen/roster/* v/roster/ || true
    """)
        .exits(0);

    sh("coffer ls v --key-file ci.key").exits(5).says("contradict each other", "add-key");
    sh("as ana device add-key v --name job --out job.key").exits(0);
    assertThat(sh("coffer cat v token --key-file job.key").exits(0).out()).isEqualTo("ours\n");
  }

  @Test
  void aWitnessTakesAVoteAndShowsAKeyFileThatTheVaultWasPutBack() throws Exception {
    Process server =
        device.start("exec coffer witness serve --listen 127.0.0.1:0 --data w >pinned 2>served");
    sh("as ana create v --name ana --recovery-key-file key; as bo recover v --name bo"
            + " --recovery-key-file key")
        .exits(0);
    cheapen("ana", "bo");
    device.await("[[ -s pinned ]]");
    sh("as ana board set v --members ana,bo --approvals 2 --yes").exits(0);
    vote(propose("witness set v $(grep -o 'http://.*' served)"))
        .says("Use the witness at http://127.0.0.1:", device.ok("cat pinned"), "not strictly");
    Run adding = sh("as ana device add-key v --name ci --out ci.key").exits(7);
    vote(adding.out().strip() + adding.err().replaceFirst("(?s).*have to type:( \\S+).*", "$1"));

    sh("""
    echo old | as ana put v - token; cp -a v whole; stored=$(as ana locate v token)
    echo new | as ana put v - token; cp -a v part; cp whole/${stored#*/v/} part/${stored#*/v/}
    [[ $(coffer cat v token --key-file ci.key) == new ]]
    """)
        .exits(0);
    sh("coffer cat whole token --key-file ci.key").exits(5).says("witness", "changes of ana");
    sh("coffer cat part token --key-file ci.key")
        .exits(5)
        .says("has not arrived", "key file only reads");

    server.destroyForcibly().waitFor();
    sh("coffer cat v token --key-file ci.key").exits(1).says("cannot be reached");
    vote(propose("witness off v")).says("Stop using a witness");
    assertThat(sh("coffer cat v token --key-file ci.key").exits(0).out()).isEqualTo("new\n");
  }

  @Test
  void theFirstReleaseRefusesAnUpgradedVaultAlsoWhileMounted() throws Exception {
    String old =
        "old() { COFFER_HOME=$PWD/old '%s/bin/coffer' \"$@\"; }; ".formatted(Release.product());
    sh(old
            + """
            old mount --create vo mo --password-file pw --recovery-key-file key; echo one >mo/note
            old unmount mo; cp -a vo vn; as new recover vn --name new --recovery-key-file key
            old mount vo mo --password-file pw; exec 3>>mo/note
            as new board set vn --members new --approvals 1 --yes
            echo two | as new put vn - later; rsync -ac vn/ vo/; cp -a vo before; sleep 0.1
            ends 1 bash -c 'echo more >&3'; ends 1 touch mo/new; ends 1 rm mo/note; exec 3>&-
            [[ $(cat mo/note) == one ]]; old unmount mo
            """)
        .exits(0);
    sh(old + "old mount vo mo --password-file pw").exits(1).says("newer format", "Upgrade");
    sh(old + "old recovery-key vo --replace --password-file pw").exits(1).says("newer format");
    sh("diff -r before vo; as old check vo; [[ $(as old cat vo later) == two ]]").exits(0);
  }

  private void enrolThree() throws Exception {
    sh("""
    as ana create v --name ana --recovery-key-file key
    for name in bo cy; do as $name recover v --name $name --recovery-key-file key; done
    """)
        .exits(0);
    cheapen("ana", "bo", "cy");
  }

  private String propose(String command) throws Exception {
    String id = sh("as ana " + command).exits(7).says("1 more of bo").out();
    assertThat(id).matches("[0-9a-f]{64}\n");
    return id.strip();
  }

  private Run vote(String arguments) throws Exception {
    return sh("as bo board vote v " + arguments).exits(0).says("has passed");
  }

  private void cheapen(String... homes) throws Exception {
    for (String home : homes) {
      CheapSlot.rewrite(
          device.path(device.ok("ls " + home + "/data/vaults/*/slot")), "correct horse");
    }
  }

  private Run sh(String script) throws Exception {
    return device.sh(SHELL + script);
  }
}
