package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two computers, {@code a} and {@code b}, each with its own home and its own copy of the vault. */
@Tag("quick")
class DevicesTest {
  private static final String SHELL =
      """
      a() { COFFER_HOME=$PWD/a coffer "$@"; }
      b() { COFFER_HOME=$PWD/b coffer "$@"; }
      push() { rsync -ac --exclude='~syncthing~*' "$1/" "$2/"; }
      """;

  @RegisterExtension final Device device = new Device();

  @Test
  void aDeviceJoinsByItsCodeAndIsRevokedWhileBothAreUnlocked() throws Exception {
    sh("a mount --create va ma --password-file pw; echo old >ma/old; push va vb; echo b >pwb")
        .exits(0);
    String code =
        sh("b device request vb --name laptop --password-file pwb").exits(0).out().strip();
    assertThat(code).matches("([A-Z2-7]{4}-){4}[A-Z2-7]{4}");
    sh("b mount vb mb --password-file pwb").exits(4).says("device approve");

    sh("cp -a va vx; COFFER_HOME=$PWD/x coffer device request vx --name laptop --password-file pw")
        .exits(0);
    sh("push vx va; a device approve va " + code + " --password-file pw").exits(5).says("swapped");
    sh("push vb va; a device approve va --password-file pw").exits(2).says(code, "Several");
    sh("a device approve va " + code + " --password-file pwb").exits(3);
    sh("a device approve va " + code + " --password-file pw").exits(0).says(code);
    assertThat(sh("push va vb; b mount vb mb --password-file pwb; cat mb/old").exits(0).out())
        .isEqualTo("old\n");

    sh("a device revoke va laptop --password-file pw; echo new >ma/new; push va vb").exits(0);
    sh("cat mb/old; cat mb/new").exits(1).says("mb/new: Input/output error");
    sh("echo more >mb/more").exits(1).says("Read-only");
    assertThat(sh("b device list vb").exits(0).out()).containsPattern("this device +revoked");
    sh("b unmount mb; grep -l laptop vb/roster/* >kept; ls vb/roster/* | grep -vf kept | xargs rm")
        .exits(0);
    sh("b mount vb mb --password-file pwb").exits(4).says("was revoked on");
  }

  @Test
  void theRecoveryKeyIsReplacedAndTypedOverSeveralLines() throws Exception {
    sh("a create va --password-file pw --recovery-key-file old").exits(0);
    sh("a recovery-key va --replace --password-file pw --recovery-key-file new").exits(0);
    sh("b recover va --password-file pw --recovery-key-file old").exits(3).says("replaced");
    sh("sed '2s/^/q/' new | b recover va --password-file pw --recovery-key-file -")
        .exits(3)
        .says("Word 7, \"q", "The nearest is");

    String screen =
        device.python(
            """
            import pty
            pid, tty = pty.fork()
            if pid == 0:
                os.execlp('coffer', 'coffer', 'recover', 'va', '--password-file', 'pw')
            seen = b''
            while not seen.endswith(b'them): '):
                seen += os.read(tty, 1)
            os.write(tty, get('new').upper())
            try:
                while True:
                    seen += os.read(tty, 4096)
            except OSError:
                print(seen.decode())
            """);
    assertThat(screen).contains("Enrolled this device");
  }

  @Test
  void aCryptomatorVaultsRecoveryKeyResetsItsPasswordEvenWithoutItsKeyFile() throws Exception {
    sh("a mount --create --mode cryptomator va ma --password-file pw --recovery-key-file key")
        .exits(0);
    sh("echo kept >ma/file; a unmount ma; a recovery-key va --password-file pw | cmp - key")
        .exits(0);

    sh("echo next >new; rm va/masterkey*; b recover va --password-file new --recovery-key-file key")
        .exits(0);
    assertThat(sh("a mount va ma --password-file new; cat ma/file").exits(0).out())
        .isEqualTo("kept\n");
  }

  private Run sh(String script) throws Exception {
    return device.sh(SHELL + script);
  }
}
