package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What {@code coffer status} says is true, names plain paths, and ends with its cause. */
class StatusTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void warnsOfPlainFilesThatShowInASyncedFolder() throws Exception {
    device.createNew("sealed");
    device.ok("mkdir -p user/Dropbox");
    String plain = "synced by Dropbox, which may upload your files unencrypted";

    device.sh("coffer mount vault user/Dropbox/files --password-file pw").exits(0).says(plain);
    assertThat(device.ok("coffer status --json")).contains(plain);
    device.ok("coffer unmount vault; rmdir user/Dropbox/files");
    device.sh("coffer mount vault user/Dropbox --password-file pw").exits(0).says(plain);
    device.ok("coffer unmount vault");
    assertThat(device.sh("coffer mount vault user/files --password-file pw").exits(0).err())
        .doesNotContain("WARNING");
    assertThat(device.ok("coffer status")).doesNotContain("warning");
  }

  @Test
  void aMountPointThatIsGivenForItsVaultIsNamedAsThat() throws Exception {
    device.createNew("sealed");
    device.ok("coffer mount vault files --password-file pw");

    for (String command : new String[] {"status", "check", "device list"}) {
      device
          .sh("coffer " + command + " files")
          .exits(1)
          .says("files is where " + device.path("vault") + " is mounted");
    }
  }

  @Test
  void theStatusOfAKilledMountSaysThatNothingSyncs() throws Exception {
    device.createNew("sealed");
    device.ok("mkdir remote; coffer sync vault --remote $PWD/remote --password-file pw");
    device.ok("coffer mount vault files --password-file pw");
    device.ok(
        """
        pid=$(coffer status vault --json | python3 -c 'import json; print(json.load(open(0))["pid"])')
        echo new >files/new; kill -9 $pid
        while ls files 2>/dev/null; do sleep 0.1; done
        """);

    assertThat(device.ok("coffer status vault"))
        .contains("its process has died", "not up to date", "only `coffer sync` goes on");
  }

  @Test
  void conflictsAndReplacedSpellingsHavePlainPathsAndAResolvedConflictLeaves() throws Exception {
    device.mountNew("sealed");
    device.ok(
        """
        mkdir mnt/docs both; echo one >mnt/docs/report; stored=$(coffer locate vault docs/report)
        cp "$stored" "${stored%.c9r} (1).c9r"; ls mnt/docs
        echo 1 >both/$'caf\\xc3\\xa9'; echo 22 >both/$'cafe\\xcc\\x81'; rsync -a both mnt/
        """);
    device.await("coffer status vault >out && grep -q /docs/ out && grep -q /both/ out");
    assertThat(device.ok("cat out"))
        .containsPattern("conflict .* /docs/report \\(conflict \\w{8}\\): sync kept")
        .containsPattern("warning .* /both/caf.*other spelling");
    assertThat(device.ok("cat home/state/logs/*")).doesNotContain("report", "caf");

    device.ok("rm mnt/docs/*conflict*");
    device.await("coffer status vault >out && ! grep -q conflict out");
  }

  @InBothModes
  void aConflictThatSyncBringsShowsUnlistedWithBothOrigins(String mode) throws Exception {
    device.createNew(mode);
    device.ok(
        """
        other() { COFFER_HOME=$PWD/other coffer "$@"; }
        coffer mount vault mnt --password-file pw
        mkdir mnt/docs; echo one >mnt/docs/f; coffer sync vault --remote remote
        coffer sync vault --pause; echo here >>mnt/docs/f
        other clone remote copy
        [[ ! -e copy/vault.coffer ]] ||
          other recover copy --name laptop --recovery-key-file key --password-file pw
        other mount copy there --password-file pw; echo there >>there/docs/f; other unmount there
        coffer sync vault --resume
        """);

    String origins =
        mode.equals("sealed")
            ? "it was written by (?!laptop).* at 2\\S+Z, and the one under the name was written by"
                + " laptop \\(\\w{8}\\) at 2\\S+Z"
            : "it was modified at 2\\S+Z, and the one under the name was modified at 2\\S+Z";
    assertThat(device.awaitOutput("coffer status vault", out -> out.contains("/docs/f (conflict")))
        .containsPattern(origins);
    assertThat(device.ok("coffer check vault")).containsPattern(origins);
    assertThat(device.ok("coffer status vault --json"))
        .contains("\"conflict\": true", "\"pendingFiles\"")
        .doesNotContain("\"origins\"", "\"awaits\"", "\"burst\"", "\"remedy\"");
  }

  @Test
  void anAlertOutlastsLockingAndAFolderThatWasGoneIsTakenUpAgain() throws Exception {
    device.mountNew("sealed");
    device.ok(
        """
        echo one >mnt/file; stored=$(coffer locate vault file); cp "$stored" old
        echo two >mnt/file; echo kept >mnt/other; coffer unmount mnt; cp old "$stored"
        """);
    device.sh("coffer check vault --password-file pw").exits(5);
    assertThat(device.ok("coffer status vault")).containsPattern("alert +d/.*an older version");
    device.sh("coffer mount vault mnt --password-file pw").exits(0).says("1 alert stood");
    device.awaitOutput("coffer status vault", out -> out.contains("/file: an older version"));

    device.ok("coffer accept vault file; cp -a vault copy; rm -r vault");
    device.await("coffer status vault | grep 'folder is gone'");
    device.ok("mv copy vault");
    device.await("grep -qx kept mnt/other");
    device.ok("echo more >mnt/new; coffer check vault");
    assertThat(device.awaitOutput("coffer status vault", out -> !out.contains("alert")))
        .doesNotContain("put back");
  }

  @Test
  void tooManyOpenFilesIsSaidToBeThatAndHarmsNoneThatIsOpen() throws Exception {
    device.mountNew("sealed");
    device.ok("coffer unmount mnt; ulimit -n 128; coffer mount vault mnt --password-file pw");
    String status =
        device.python(
            """
            import subprocess
            files = []
            def fill():
                while True: files.append(os.open(f'mnt/{len(files)}', os.O_CREAT | os.O_RDWR))
            fails(errno.EMFILE, fill)
            for file in files: os.write(file, b'x'), os.fsync(file)
            subprocess.run(['coffer', 'status', 'vault'], check=True)
            for file in files: os.close(file)
            assert len(files) > 20 and all(get(f'mnt/{n}') == b'x' for n in range(len(files)))
            """);
    assertThat(status + device.ok("coffer check vault; coffer status vault"))
        .doesNotContain("warning", "alert");
  }

  @Test
  void aWarningOfDamageOutlastsLockingUntilACheckFindsNone() throws Exception {
    device.mountNew("cryptomator");
    String again =
        "coffer unmount mnt; coffer mount vault mnt --password-file pw >&2; coffer status vault";
    device.ok(
        """
        echo kept >mnt/file; stored=$(coffer locate vault file); coffer unmount mnt
        cp -p "$stored" whole; echo "$stored" >stored
        printf 'bad bytes' | dd of="$stored" bs=1 seek=80 conv=notrunc status=none
        touch -r whole "$stored"
        coffer mount vault mnt --password-file pw; if cat mnt/file; then exit 1; fi
        """);
    assertThat(device.ok(again)).containsPattern("warning .* is damaged");
    assertThat(device.awaitOutput("coffer status vault", out -> out.contains("/file")))
        .containsPattern("warning .*/file.* is damaged");

    // In place and with its time, so that only reading it can tell.
    device.ok("cp -p whole \"$(cat stored)\"; coffer check vault");
    assertThat(device.ok(again)).doesNotContain("warning");
  }

  @InBothModes
  void aWarningOfDamageEndsOnceTheFileIsRestored(String mode) throws Exception {
    device.mountNew(mode);
    device.ok(
        """
        echo kept >mnt/file; stored=$(coffer locate vault file); coffer unmount mnt
        printf 'bad bytes' | dd of="$stored" bs=1 seek=80 conv=notrunc status=none
        coffer mount vault mnt --password-file pw; if cat mnt/file; then exit 1; fi
        """);
    assertThat(device.ok("coffer status vault")).containsPattern("warning .*is damaged");

    device.ok("coffer restore vault file");
    device.await("grep -qx kept mnt/file");
    device.await("coffer status vault >out && ! grep -q -e warning -e alert out");
  }
}
