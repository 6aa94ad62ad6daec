package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import org.cryptomator.cryptolib.common.MasterkeyFileAccess;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KeysTest {
  private static final String OPEN = "coffer locate vault / ";

  @RegisterExtension final Device device = new Device();

  @InBothModes(always = true)
  void aWrongPasswordExits3AndPasswdReplacesIt(String mode) throws Exception {
    device.mountNew(mode);
    device.ok("echo kept >mnt/file; echo next >new");
    device.sh("coffer passwd vault --password-file new --new-password-file pw").exits(3);
    device.ok("coffer passwd vault --password-file pw --new-password-file new; coffer unmount mnt");

    device.sh("coffer mount vault mnt --password-file pw").exits(3).says("Wrong password");
    device.sh("mountpoint -q mnt").exits(32);
    assertThat(device.ok("coffer mount vault mnt --password-file new; cat mnt/file"))
        .isEqualTo("kept");
    device.sh("grep -r -e next -e horse home vault").exits(1);
  }

  @Test
  void anotherDeviceNeedsTheRecoveryKeyAndTheScriptNothingElse() throws Exception {
    device.createNew("sealed");
    device.ok("coffer mount vault mnt --password-file pw; echo kept >mnt/file");
    device.python(
        """
        os.chdir('mnt')
        os.mkdir('folder')
        for name, mode in ('tool', 0o755), ('old', 0o600), ('folder/shut', 0), ('later', 0o644):
            put(name, bytes(70000))
            os.chmod(name, mode)
        os.rename('old', 'renamed' * 30)
        os.link('tool', 'twin')
        os.symlink('tool', 'link')
        for name, value in ('tool', bytes(range(256)) * 16), ('folder', b''), ('.', b'top'):
            os.setxattr(name, 'user.note', value)
        os.chmod('folder', 0o555)
        for n, name in enumerate(('tool', 'link', 'folder/shut', 'folder', '.')):
            os.utime(name, ns=(0, 1234567890123456789 + n), follow_symlinks=False)
        """);
    device.ok("coffer unmount mnt; echo other >pw2");
    device.ok("coffer create stranger --password-file pw --recovery-key-file wrong");
    String other = "export COFFER_HOME=$PWD/other; ";
    String recover = other + "coffer recover vault --password-file pw2 --recovery-key-file ";

    device.sh(other + "coffer mount vault mnt --password-file pw").exits(4).says("coffer recover");
    device.sh(other + "coffer passwd vault --password-file pw --new-password-file pw2").exits(4);
    assertThat(device.ok(other + "coffer status vault")).contains("not enrolled");
    device.sh(recover + "wrong").exits(3).says("not this vault's");
    device.sh(recover + "pw").exits(3).says("24 words");
    device.ok(recover + "key");

    assertThat(device.ok(other + "coffer mount vault mnt --password-file pw2; cat mnt/file"))
        .isEqualTo("kept");
    device.sh("coffer mount vault second --password-file pw").exits(6).says("already unlocked");
    assertThat(device.ok("coffer status vault")).contains("unlocked at");
    device.ok("chmod 4750 mnt/later");
    device.ok("coffer unmount mnt; coffer mount vault mnt --password-file pw; ls mnt/file");
    theScriptRecoversAttributesFromACopyThatKeptNone();
  }

  /** Into the mount, since the scratch folder may have no room for 4 KiB of attributes. */
  private void theScriptRecoversAttributesFromACopyThatKeptNone() throws Exception {
    Path script = Device.CHECKOUT.resolve("recovery/recover_vault.py");
    device.ok("cp -r vault copy; chmod -R 775 copy");
    Run run =
        device.sh("/usr/bin/python3 -B '" + script + "' copy mnt/out --recovery-key-file key");
    assertThat(run.exits(0).err().strip()).isEqualTo("Recovered into mnt/out. Problems: 0.");
    device.python(
        """
        def shown(name):
            path = 'mnt/out/' + name
            notes = {n: os.getxattr(path, n) for n in os.listxattr(path, follow_symlinks=False)}
            return os.lstat(path).st_mode & 0o7777, os.lstat(path).st_mtime_ns, notes
        t, large = 1234567890123456789, {'user.note': bytes(range(256)) * 16}
        for name, expected in {
            'tool': (0o755, t, large),
            'twin': (0o755, t, large),
            'link': (0o777, t + 1, {}),
            'folder/shut': (0, t + 2, {}),
            'folder': (0o555, t + 3, {'user.note': b''}),
            '.': (0o700, t + 4, {'user.note': b'top'}),
            'renamed' * 30: (0o600, os.stat('mnt/' + 'renamed' * 30).st_mtime_ns, {}),
            'later': (0o750, os.stat('mnt/later').st_mtime_ns, {}),
        }.items():
            assert shown(name) == expected, (name, shown(name))
        assert get('mnt/out/twin') == bytes(70000)
        """);
  }

  @Test
  void aDamagedSlotIsNotAWrongPasswordAndRecoveryReplacesIt() throws Exception {
    device.createNew("sealed");
    device.ok("truncate -s -1 home/data/vaults/*/slot");

    device.sh(OPEN + "--password-file pw").exits(4).says("damaged", "coffer recover");
    device.ok("coffer recover vault --password-file pw --recovery-key-file - <key");
    device.ok(OPEN + "--password-file pw");
  }

  @Test
  void theHintAndTheRosterMayEachGetLost() throws Exception {
    device.createNew("sealed");
    device.ok("cp -a vault/roster roster; rm vault/roster/*");
    device.ok("coffer mount vault mnt --password-file pw; coffer unmount mnt");
    device.ok("diff -r roster vault/roster");

    device.ok("echo junk >vault/vault.coffer; " + OPEN + "--password-file pw");
    device.ok("echo '{\"format\": 2}' >vault/vault.coffer");
    device.sh(OPEN + "--password-file pw").exits(1).says("Upgrade Coffer");
  }

  @Test
  void aRosterThatIsAlteredEverywhereExits5() throws Exception {
    device.createNew("sealed");
    device.ok(
        "for f in vault/roster/* home/data/vaults/*/roster/*; do"
            + " printf XXXX | dd of=$f bs=1 seek=100 conv=notrunc status=none; done");

    device.sh(OPEN + "--password-file pw").exits(5).says("missing or altered");
  }

  @Test
  void aPasswordIsTheSameHoweverItIsSavedOrGiven() throws Exception {
    device.ok("printf 'caf\\xc3\\xa9 ' >pw; coffer create vault --password-file pw");
    for (String saved :
        new String[] {
          "printf 'caf\\xc3\\xa9 \\r\\n'",
          "printf '\\xef\\xbb\\xbfcafe\\xcc\\x81 \\n'",
          "printf 'caf\\xc3\\xa9 \\r\\n' | iconv -f utf-8 -t utf-16",
          "printf '\\r\\ncaf\\xc3\\xa9 \\r\\n\\r\\n \\t\\r\\n'"
        }) {
      device.ok(saved + " | LC_ALL=C " + OPEN + "--password-file -");
    }
    device.ok(OPEN + "--password-command 'cat pw; echo; echo'");
    device.ok(OPEN + "--password-file <(cat pw)");

    device.sh("printf 'caf\\xc3\\xa9' | " + OPEN + "--password-file -").exits(3);
    device
        .sh(OPEN + "--password-command 'cat pw; echo; echo x'")
        .exits(3)
        .says("more than one line");
    device.sh("printf 'caf\\xe9 ' | " + OPEN + "--password-file -").exits(2).says("UTF-8");
    device.sh(OPEN + "--password-command 'cat pw; false'").exits(1).says("status 1");
    device.sh(OPEN + "--password-command 'echo \" x\"'").exits(3).says("with a space");
    device.sh(OPEN + "--password-file /dev/null").exits(3).says("empty");
    device.sh(OPEN + "--password-file missing").exits(1).says("missing");
    device.sh(OPEN + "--password-file /dev/zero").exits(2).says("16 KiB");
  }

  @Test
  void aPasswordThatEndsInALineBreakStillOpensAndPasswdNamesTheKeyFileThatItLeaves()
      throws Exception {
    // As a program that reads a password file whole would have made it.
    device.ok("coffer create vault --mode cryptomator --password-file pw");
    Path keyFile = device.path("vault/masterkey.cryptomator");
    MasterkeyFileAccess keys = new MasterkeyFileAccess(new byte[0], new SecureRandom());
    keys.persist(keys.load(keyFile, "correct horse"), keyFile, "odd\n");
    device.ok("printf 'odd\\n\\n' >odd; printf 'next\\n\\n\\n' >new");
    Files.copy(keyFile, device.path("vault/spare.json"));

    device
        .sh("coffer passwd vault --password-file odd --new-password-file new")
        .exits(0)
        .says("WARNING", "spare.json is another key file");
    device.ok("cmp vault/masterkey.cryptomator vault/masterkey.cryptomator.*.bkup");
    device.ok(OPEN + "--password-command 'printf next'; " + OPEN + "--password-file new");
  }

  @Test
  void thePromptHidesThePasswordEvenWhenOutputIsPiped() throws Exception {
    String screen =
        device.python(
            """
            import pty, termios
            pid, tty = pty.fork()
            if pid == 0:
                os.execlp('sh', 'sh', '-c', 'coffer mount --create vault mnt | cat >words; stty -a')
            seen = b''
            for prompt in (b'New password: ', b'Repeat it: '):
                while not seen.endswith(prompt):
                    seen += os.read(tty, 1)
                os.write(tty, b'correct horse\\n')
            try:
                while True:
                    seen += os.read(tty, 4096)
            except OSError:
                print(seen.decode())
            """);

    assertThat(screen).contains("Unlocked at", " echo ").doesNotContain("horse");
    // The terminal has hung up, and the vault is still there.
    assertThat(device.ok("echo kept >mnt/file; wc -w <words")).isEqualTo("24");
    device.remount();
  }
}
