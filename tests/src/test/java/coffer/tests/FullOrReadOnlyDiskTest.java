package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What works, and what is blamed, when the home's disk or the vault's takes no more. */
class FullOrReadOnlyDiskTest {
  private static final String MOUNT = "coffer mount disk/vault mnt --password-file pw";

  @RegisterExtension final Device device = new Device();

  @Test
  void aCryptomatorVaultIsReadWithNoWritableHome() throws Exception {
    String script =
        """
        mount() { coffer mount vault Vault --password-file pw "$@"; }
        mount --create --mode cryptomator >words; echo kept >Vault/file; coffer unmount Vault
        mkdir -m 500 closed; export HOME=$PWD/closed
        use() {
          cat Vault/file; coffer status | grep -o read-only; coffer unmount Vault; ls Vault
        }
        mount --read-only; use
        mount --read-only --foreground & until [[ -e Vault/file ]]; do kill -0 $!; sleep 0.1; done
        use; wait $!
        coffer status
        mount
        """;

    Run run = device.asOrdinaryUser(script).exits(1);
    run.says("Cannot write in " + device.path("user/closed"), "--read-only");
    assertThat(run.out()).isEqualTo("kept\nread-only\n".repeat(2) + "No vault is unlocked.\n");
  }

  @Test
  void itIsEvenReadWithNoWritableFolderAtAll() throws Exception {
    Device.assumeRoot("make /tmp read-only in a namespace");
    device.mountNew("cryptomator");
    device.ok("echo kept >mnt/file; coffer unmount mnt");

    Run run =
        device.sh(
            """
            unshare --mount bash -euc '
              for folder in /tmp /dev/shm "$PWD"; do mount --rbind -o ro "$folder" "$folder"; done
              cd "$PWD"; mount -t tmpfs point mnt
              coffer mount vault mnt/in --read-only --password-file pw
              trap "fusermount3 -uqz mnt/in || true" EXIT
              cat mnt/in/file; coffer status vault; coffer unmount mnt/in; ls mnt/in'
            """);
    assertThat(run.exits(0).says("only if you name it").out()).contains("kept", "unlocked at");
  }

  @ParameterizedTest
  @ValueSource(strings = {"disk", "home"})
  void aFullDiskIsCheckedAndOnlyTheOneThatIsFullIsBlamed(String full) throws Exception {
    useSmallDisks();
    String fill = "cat /dev/zero >>" + full + "/filler 2>error || grep -q 'No space' error";
    // With second links the removals free nothing, so it is full whenever they are recorded.
    device.ok(
        "cp -al disk/vault/d disk/links; cp -al $(find home -name current)/copies home/links");
    device.ok(MOUNT + "; " + fill + "; rm mnt/empty*");
    device.sh("coffer check disk/vault").exits(0).says("no damage");
    device.ok("coffer audit disk/vault");
    assertThat(device.ok("coffer status")).contains("journal cannot be written", "No space left");

    device.ok("coffer unmount mnt");
    device.sh("coffer check disk/vault --password-file pw").exits(0).says("no damage");
    device.ok(MOUNT);
    device.sh("cp /bin/ls mnt/new").exits(1).says("No space left");
    String status = device.ok("coffer status");
    if (full.equals("home")) {
      assertThat(status).containsPattern("request failed: No space left .* " + device.path("home"));
      device.sh("coffer history disk/vault --off").exits(1).says(device.path("home") + "/");
      assertThat(device.sh("coffer doctor").exits(1).out()).contains("No space left");
    } else {
      assertThat(status).doesNotContain(device.path("home").toString());
    }
  }

  @Test
  void aFullHomeWithNoIndexOfItsHistoryStillListsIt() throws Exception {
    useSmallDisks();
    device.ok(MOUNT + "; rm mnt/kept; coffer unmount mnt; rm $(find home -name index.db)");
    device.ok("cat /dev/zero >>home/filler 2>error || grep -q 'No space' error");

    assertThat(device.ok("coffer history disk/vault --password-file pw")).contains("kept");
    assertThat(device.ok(MOUNT + "; coffer history disk/vault; coffer unmount mnt"))
        .contains("kept");
  }

  @Test
  void aReadOnlyHomeKeepsNobodyFromReadingEvenAfterACrash() throws Exception {
    useSmallDisks();
    device.ok(
        MOUNT
            + """
            ; pid=$(coffer status --json | grep -Po '"pid": \\K\\d+')
            echo new >mnt/new; sync mnt/new; kill -KILL $pid; flock disk/vault true
            chmod 755 home/data; mount -o remount,ro,bind home
            """);

    for (String command : List.of("check", "audit", "history")) {
      device.ok("coffer " + command + " disk/vault --password-file pw");
    }
    device.sh(MOUNT).exits(1).says("Cannot write in " + device.path("home"), "Read-only");
    assertThat(device.ok(MOUNT + " --read-only; cat mnt/new")).isEqualTo("new");
    device.ok("coffer locate disk/vault new; coffer unmount mnt");
  }

  private void useSmallDisks() throws Exception {
    Device.assumeRoot("mount small file systems");
    device.ok(
        "mkdir disk home; for d in disk home; do mount -t tmpfs -o size=4m,mode=700 $d $d; done");
    device.mountNew("sealed");
    device.ok(
        """
        echo text >mnt/kept; touch mnt/empty{1..60}
        coffer unmount mnt; mv vault disk/
        """);
  }
}
