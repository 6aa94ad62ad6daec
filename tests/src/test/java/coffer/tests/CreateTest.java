package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CreateTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void printsTheRecoveryKeyAndSaysWhatDependsOnIt() throws Exception {
    Run run =
        device
            .sh("coffer create vault --mode sgx --password-file pw")
            .exits(0)
            .says("software protection", "Without this computer, only the recovery key opens");

    assertThat(run.out()).matches("([a-z]+\\s){24}");
    assertThat(device.ok("LC_ALL=C ls vault"))
        .isEqualTo("README-Coffer.txt\nd\nroster\nvault.coffer");
    assertThat(device.ok("find home -perm /077 -type f; stat -c %a home")).isEqualTo("700");
    device.ok("cd vault/roster; [[ $(sha256sum *.rec | cut -c1-64).rec == $(ls) ]]");
  }

  @Test
  void savesTheRecoveryKeyOnlyInANewPrivateFileOutsideTheVault() throws Exception {
    String create = "coffer create vault --password-file pw --recovery-key-file ";
    device.sh(create + "vault/key").exits(1).says("must not be kept");
    device.sh(create + "pw").exits(1).says("already exists");
    device.sh(create + "missing/key").exits(1).says("Cannot save the recovery key");
    device
        .sh("coffer create vault --password-file pw >/dev/full")
        .exits(1)
        .says("nothing was done");
    assertThat(device.ok("find home -type f")).isEmpty();
    assertThat(device.path("vault")).doesNotExist();

    assertThat(device.ok(create + "key")).isEmpty();
    assertThat(device.ok("stat -c %a key; wc -w <key")).isEqualTo("600\n24");
  }

  @InBothModes
  void refusesAFolderThatIsNotEmptyAndTouchesNothing(String mode) throws Exception {
    String create = "coffer create --password-file pw --mode " + mode;
    device.ok(create + " vault; mkdir full; touch full/.hidden");
    String state = "find vault full -type f -exec sha256sum {} + | sort";
    String before = device.ok(state);

    device.sh(create + " vault").exits(1).says("already a vault");
    device.sh(create + " full").exits(1).says("not empty");
    device.sh(create + " pw").exits(1).says("Not a directory");
    assertThat(device.ok(state)).isEqualTo(before);
  }

  @Test
  void warnsOfEveryKeyThatGoesIntoASyncedFolder() throws Exception {
    device.ok("mkdir -p user/Dropbox/vault/.stfolder shared/.stfolder; ln -s user/Dropbox box");
    String key = "WARNING: The recovery key in " + device.path("user/Dropbox");
    String home = "WARNING: Coffer keeps this device's keys in " + device.path("user/Dropbox");
    String vault = " box/vault --password-file pw ";

    Run made = device.sh("coffer create" + vault + "--recovery-key-file box/key").exits(0);
    assertThat(made.says(key, "synced by Dropbox").err()).doesNotContain(home);
    assertThat(made.out()).isEmpty();
    device
        .sh("coffer recovery-key" + vault + "--replace >shared/key")
        .exits(0)
        .says("by Syncthing");
    device.sh("coffer recovery-key" + vault + "--replace >box/next").exits(0).says(key);
    device
        .sh("COFFER_HOME=box/a coffer recover" + vault + "--recovery-key-file box/next")
        .exits(0)
        .says(key, home);
    device.sh("COFFER_HOME=box/b coffer device request" + vault).exits(0).says(home);
    device
        .sh("COFFER_HOME=box/a coffer convert" + vault + "copy --recovery-key-file box/third")
        .exits(0)
        .says(key, home);
    Run safe = device.sh("coffer recovery-key copy --password-file pw >safe").exits(0);
    assertThat(safe.err()).doesNotContain("WARNING");
  }

  @Test
  void asksBeforeItMakesASecondVaultWhereOneHasVanishedOrElseWarns() throws Exception {
    device.mountNew("cryptomator");
    device.ok("coffer unmount mnt; mv vault unplugged");
    String create = "coffer mount --create --mode cryptomator vault mnt --password-file pw";
    String answering =
        """
        import pty
        pid, tty = pty.fork()
        if pid == 0:
            os.execlp('sh', 'sh', '-c', '%s')
        seen = b''
        while not seen.endswith(b'[y/N] '):
            seen += os.read(tty, 1)
        os.write(tty, b'%s\\n')
        print(b'is gone' in seen, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        """;

    assertThat(device.python(answering.formatted(create, ""))).isEqualTo("True 1");
    assertThat(device.path("vault")).doesNotExist();
    String explicit = "coffer create --mode cryptomator vault --password-file pw";
    assertThat(device.python(answering.formatted(explicit, "y"))).isEqualTo("True 0");
    device.sh("rm -r vault; " + create).exits(0).says("WARNING", "is gone", "Unlocked at");
  }

  @Test
  void neverFallsBackToAWeakerProtection() throws Exception {
    for (String protection : new String[] {"sgx", "tpm"}) {
      device
          .sh("coffer create vault --password-file pw --protection " + protection)
          .exits(1)
          .says("cannot use " + protection);
    }
    assertThat(device.path("vault")).doesNotExist();
  }

  @Test
  void keepsTheDevicesKeysOutOfTheVaultAndFollowsXdg() throws Exception {
    device
        .sh("COFFER_HOME=vault/home coffer create vault --password-file pw")
        .exits(1)
        .says("own keys");
    device.ok("unset COFFER_HOME; coffer create one --password-file pw");
    device.ok("unset COFFER_HOME; XDG_DATA_HOME=$PWD/xdg coffer create two --password-file pw");
    device.ok("ls user/.local/share/coffer/vaults/*/slot xdg/coffer/vaults/*/slot");
  }

  @Test
  void badUsageExits2AndCommandsHaveHelp() throws Exception {
    device.sh("coffer mont").exits(2).says("mount");
    device.sh("coffer create").exits(2).says("VAULT", "coffer create --help");
    device.sh("coffer create '' --password-file pw").exits(2).says("empty");
    device.sh("coffer create v --mode rot13").exits(2).says("sealed or cryptomator");
    device.sh("coffer create v --mode cryptomator --protection software").exits(2);
    device.sh("coffer mount v m --idle-lock soon").exits(2).says("15m");
    device.sh("coffer mount v m --mode sealed").exits(2).says("--create");
    device.sh("coffer create v").exits(2).says("no terminal", "--password-file");
    device.sh("coffer create v --password-file /dev/null").exits(2).says("empty");
    assertThat(device.path("v")).doesNotExist();
    for (String command : new String[] {"mount", "doctor", "device list"}) {
      assertThat(device.ok("coffer " + command + " --help")).contains("Usage: coffer " + command);
    }
  }
}
