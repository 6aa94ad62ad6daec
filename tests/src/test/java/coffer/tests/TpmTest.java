package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The command against swtpm. sgxlib-native's tests look at the chip and its bus. */
class TpmTest {
  private static final String MOUNT = "coffer mount vault mnt --password-file pw";
  private static final String VAULT_STATE =
      "find vault -printf '%p %T@ %s\\n' -type f -exec cksum {} \\; | sort";

  @RegisterExtension final Device device = new Device();

  @Test
  void aVaultOpensOnlyWithItsTpmAndIsRecoveredWithoutIt() throws Exception {
    String own = startTpm("own");
    device
        .sh(own + MOUNT + " --create >words; echo kept >mnt/file; coffer unmount mnt")
        .exits(0)
        .says("with tpm protection");

    Run unreachable = device.sh("COFFER_TPM=swtpm:path=$PWD/off " + MOUNT).exits(1);
    assertThat(unreachable.says("does not answer", "Nothing has been").err())
        .doesNotContain("recover")
        .hasLineCount(1);
    device.sh(startTpm("other") + MOUNT).exits(4).says("another computer", "coffer recover");
    device
        .sh(own + "tpm2_clear -T $COFFER_TPM; " + MOUNT)
        .exits(4)
        .says("cleared", "coffer recover");

    device
        .sh(own + "coffer recover vault --recovery-key-file words --password-file pw")
        .exits(0)
        .says("with tpm protection");
    assertThat(device.ok(own + MOUNT + "; cat mnt/file")).isEqualTo("kept");
  }

  @Test
  void aDeviceMovesToTheTpmAndNoFileOfTheVaultChanges() throws Exception {
    device.mountNew("sealed");
    device.ok("echo kept >mnt/file; echo wrong >wrong");
    device.remount(); // So that the journal has no more to write.
    String before = device.ok(VAULT_STATE);
    String tpm = startTpm("tpm");

    device.sh(tpm + "coffer protect vault --password-file wrong").exits(3);
    device
        .sh(tpm + "coffer protect vault --password-file pw")
        .exits(0)
        .says("software to tpm", "stay under software protection", "next unlock will use tpm");
    assertThat(device.ok("coffer status")).containsPattern("protection +software\n.* will use tpm");
    assertThat(device.ok("coffer status vault --json"))
        .contains("\"protection\": \"software\"", "\"nextProtection\": \"tpm\"");
    // Without being asked to by name, it never moves to a weaker one.
    device.sh("coffer protect vault --password-file pw").exits(0).says("has tpm protection");

    assertThat(device.ok(VAULT_STATE)).isEqualTo(before);
    device.sh("coffer unmount mnt; " + MOUNT).exits(1).says("COFFER_TPM");
    assertThat(device.ok(tpm + MOUNT + "; cat mnt/file")).isEqualTo("kept");
    assertThat(device.ok("coffer status")).contains("protection  tpm\n").doesNotContain("will use");
  }

  @Test
  void theReleasesSlotOpensAndGainsALimitThatFollowsThePassword() throws Exception {
    String tpm = startTpm("tpm");
    String old = tpm + "'" + Release.product() + "/bin/coffer' ";
    String counters = tpm + "tpm2_getcap -T $COFFER_TPM handles-nv-index";
    device.sh(old + "create vault --password-file pw").exits(0).says("with tpm protection");
    device.ok(tpm + MOUNT + "; echo kept >mnt/file; coffer unmount mnt");

    String owner = tpm + "tpm2_changeauth -T $COFFER_TPM -c owner ";
    device.ok(owner + "secret; coffer ls vault --password-file pw; " + owner + "-p secret");
    assertThat(device.ok("coffer status vault")).contains("not limited; `coffer protect`");
    device.sh(tpm + "coffer protect vault --password-file pw").exits(0).says("counts wrong");
    assertThat(device.ok("coffer status vault --json")).contains("\"limitsGuesses\": true");
    device.sh(old + "mount vault mnt --password-file pw").exits(1).says("newer");
    String passwd = "coffer passwd vault --password-file pw --new-password-file next";
    device.ok("cp -a \"$COFFER_HOME\" backup");
    device.sh(tpm + "echo another password >next; " + passwd).exits(0);
    device.sh(tpm + "COFFER_HOME=$PWD/backup coffer ls vault --password-file pw").exits(4);
    device.sh(tpm + passwd).exits(3);
    assertThat(device.sh(tpm + "coffer doctor").out()).contains("made keys");
    assertThat(device.ok(counters)).hasLineCount(1);

    device.ok(tpm + "tpm2_changeauth -T $COFFER_TPM -c owner secret; mv next pw");
    assertThat(device.ok(tpm + MOUNT + "; cat mnt/file")).isEqualTo("kept");
    device.sh(tpm + "echo a third password >next; " + passwd).exits(1).says("was not changed");
    assertThat(device.ok("coffer status vault --json")).contains("\"limitsGuesses\": true");
    device
        .sh(tpm + "coffer protect vault --password-file pw --protection tpm")
        .says("does NOT limit");
    device.sh(tpm + passwd).exits(0);
  }

  @Test
  void aCountedSlotTakesAWitnessAndLeavesNoCounterBehind() throws Exception {
    device.createNew("sealed");
    device.start("exec coffer witness serve --listen 127.0.0.1:0 --data w >pinned 2>served");
    String tpm =
        startTpm("tpm")
            + """
            P='--password-file pw'
            one() { [[ $(tpm2_getcap -T $COFFER_TPM handles-nv-index | wc -l) == 1 ]]; }
            """;
    device.await("[[ -s pinned ]]");
    device.ok(
        tpm
            + """
            coffer witness set vault $(grep -o 'http://.*' served) $P
            coffer protect vault $P; coffer witness require vault $P; one
            echo another password >next; coffer passwd vault $P --new-password-file next; one
            """);

    device.sh(tpm + "coffer ls vault $P").exits(3);
    // No new slot can be written, and the old one has to stay.
    device
        .sh(
            tpm
                + "mv next pw; ulimit -f 0; coffer protect vault --protection tpm $P 2>&1 | cat"
                + " >/dev/null")
        .exits(1);
    device
        .sh(tpm + "touch vault/requests; COFFER_HOME=new coffer device request vault $P")
        .exits(1);
    device.ok(
        tpm
            + "rm vault/requests; one; coffer put vault pw file $P; coffer cat vault file $P | cmp"
            + " - pw");
  }

  @Test
  void aTpmThatIsNotPermittedIsSaidWithItsGroup() throws Exception {
    Device.assumeRoot("make a file of another group");
    device.ok("install -m 660 -g disk /dev/null tpmrm0");
    Run run =
        device.asOrdinaryUser(
            """
            export COFFER_TPM=device:$HOME/../tpmrm0
            coffer create vault --password-file pw >words
            coffer protect vault --protection tpm --password-file pw 2>&1 || echo "exit $?"
            """);

    run.exits(0).says("Not using tpm", "sudo usermod -aG disk", "with software protection");
    assertThat(run.out()).contains("Join the group disk").endsWith("exit 1\n");
  }

  @Test
  void aComputerWithoutTheLibrariesStillRuns() throws Exception {
    Device.assumeRoot("hide the libraries");
    String said =
        device.ok(
            """
            COFFER_TPM=swtpm:path=$PWD/off unshare --mount bash -euc '
              for library in /usr/lib/*/libtss2-*.so.*.*; do mount --bind /dev/null "$library"; done
              coffer doctor'
            """);

    assertThat(said).contains("libtss2-esys", "Install tpm2-tss", "sealed and opened a block");
    assertThat(device.ok("ldd '" + Device.PRODUCT + "'/lib/*.so | grep -F '=>'"))
        .doesNotContain("libtss2", "libsgx");
  }

  /** Returns the start of a script that uses it. */
  private String startTpm(String name) throws Exception {
    device.start(
        """
        mkdir NAME; cd NAME
        exec swtpm socket --tpm2 --tpmstate dir=. --flags not-need-init,startup-clear \
          --server type=unixio,path=socket --ctrl type=unixio,path=socket.ctrl &>log
        """
            .replace("NAME", name));
    String use = "export COFFER_TPM=swtpm:path=$PWD/" + name + "/socket; ";
    device.await(use + "tpm2_getrandom -T $COFFER_TPM 1 &>/dev/null");
    return use;
  }
}
