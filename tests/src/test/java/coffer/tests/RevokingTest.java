package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the command says around a revocation. A desktop has {@code va}, and a laptop {@code vb}. */
class RevokingTest {
  private static final String SHELL =
      """
      a() { COFFER_HOME=$PWD/a coffer "$@"; }
      b() { COFFER_HOME=$PWD/b coffer "$@"; }
      """;
  private static final String TWO_DEVICES =
      """
      a create va --name desktop --password-file pw --recovery-key-file key; cp -a va vb
      b recover vb --name laptop --password-file pw --recovery-key-file key; rsync -a vb/ va/
      """;

  @RegisterExtension final Device device = new Device();

  @Test
  void aRevokedLaptopsLastWorkIsNamedAndAcceptedAndTheLaptopIsTold() throws Exception {
    sh(TWO_DEVICES).exits(0).says("newest change of members here: desktop", "let sync finish");
    sh("b mount vb mb --password-file pw; echo last >mb/work; b check vb").exits(0);
    Run revoking = sh("a device revoke va laptop --password-file pw").exits(0);
    assertThat(revoking.err())
        .containsPattern("(?s)new key goes to.*desktop.*recovery key.*Revoked laptop");

    sh("rsync -a vb/ va/; a mount va ma --password-file pw; grep -qx last ma/work").exits(0);
    assertThat(device.awaitOutput(SHELL + "a status va", out -> out.contains("/work")))
        .containsPattern("alert +/work: .*unconfirmed work of laptop")
        .contains("accept VAULT --from");
    sh("a accept va --from desktop").exits(1).says("No revoked device");
    sh("a accept va --from laptop; echo new >ma/new; a check va").exits(0).says("Accepted 1");
    device.awaitOutput(SHELL + "a status va", out -> !out.contains("alert"));

    sh("rsync -a va/ vb/; cat mb/new").exits(1).says("Input/output error");
    assertThat(device.awaitOutput(SHELL + "b status vb", out -> out.contains("has been revoked")))
        .contains("has been revoked by desktop")
        .doesNotContain("sync client", "backup", "warning");
    sh("b check vb").exits(4).says("has been revoked");
    sh("b snapshot create vb last").exits(4).says("has been revoked by desktop");
  }

  @Test
  void aVaultWithoutARecoveryKeySaysSoUntilOneIsMade() throws Exception {
    sh(TWO_DEVICES).exits(0);
    sh("a recovery-key va --replace --password-file pw --recovery-key-file void")
        .exits(0)
        .says("new key goes to", "  laptop (");
    sh("b device revoke vb desktop --password-file pw; rsync -a va/ vb/").exits(0);

    assertThat(sh("b status vb").exits(0).out()).containsPattern("alert .*no recovery key");
    sh("b check vb --password-file pw").exits(5);
    sh("b mount vb mb --password-file pw; echo x >mb/file")
        .exits(1)
        .says("recovery-key --replace", "Read-only");
    sh("b recovery-key vb --replace --password-file pw; echo x >mb/file; b check vb").exits(0);
  }

  @Test
  void aVaultThatIsLeftWithNoMemberOpensReadOnlyAndConvertsWhole() throws Exception {
    sh(TWO_DEVICES).exits(0);
    sh("""
    echo first | a put va - note --password-file pw; rsync -a va/ vb/
    a device revoke va laptop --password-file pw
    b recovery-key vb --replace --password-file pw --recovery-key-file void
    b device revoke vb desktop --password-file pw; rsync -a vb/ va/
    """)
        .exits(0);

    sh("a mount va ma --password-file pw").exits(4).says("--read-only");
    sh("a recover va --password-file pw --recovery-key-file key").exits(3).says("replaced");
    sh("a mount va ma --read-only --password-file pw; grep -qx first ma/note; a unmount ma")
        .exits(0);
    sh("a convert va new --mode sealed --password-file pw --recovery-key-file next").exits(0);
    assertThat(sh("a cat new note --password-file pw").exits(0).out()).isEqualTo("first\n");
  }

  @Test
  void recoveringOnAMemberOffersToRevokeItsEarlierEntry() throws Exception {
    sh("coffer create va --name desktop --password-file pw --recovery-key-file key").exits(0);
    sh("coffer recover va --password-file pw --recovery-key-file key")
        .exits(0)
        .says("a member already, as desktop", "coffer device revoke");

    String screen =
        device.python(
            """
            import pty
            pid, tty = pty.fork()
            if pid == 0:
                os.execlp('coffer', 'coffer', 'recover', 'va', '--password-file=pw', '--recovery-key-file=key')
            seen = b''
            while not seen.endswith(b'[y/N] '): seen += os.read(tty, 1)
            os.write(tty, b'y\\n')
            try:
                while True: seen += os.read(tty, 4096)
            except OSError:
                print(seen.decode())
            """);
    assertThat(screen).contains("Revoked desktop");
    assertThat(
            device.ok("coffer device list va | grep desktop | grep -o 'active\\|revoked' | sort"))
        .isEqualTo("active\nactive\nrevoked");
  }

  private Run sh(String script) throws Exception {
    return device.sh(SHELL + script);
  }
}
