package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CheckTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void aBackupThatIsPutBackAndAcceptedLeavesNoWarning() throws Exception {
    device.mountNew("sealed");
    device.ok(
        """
        mount() { coffer mount vault mnt --password-file pw; }
        echo one >mnt/note; coffer unmount mnt; cp -a vault backup
        mount; echo two >mnt/note; coffer unmount mnt; [[ -n $(ls vault/history) ]]
        rm -r vault/*; cp -a backup/. vault; coffer accept vault --password-file pw; mount
        """);

    assertThat(device.ok("cat mnt/note")).isEqualTo("one");
    assertThat(device.ok("coffer status vault")).doesNotContain("--confirm");
  }

  @Test
  void aRestoredFileIsAnAlertUntilItIsAcceptedAndABackupOpensReadOnly() throws Exception {
    device.mountNew("sealed");
    device.ok(
        """
        echo old >mnt/note; echo x >mnt/gone
        coffer check vault; cp -a vault backup # The check has left the journal nothing to write.
        echo new >mnt/note; note=$(coffer locate vault note); gone=$(coffer locate vault gone)
        coffer unmount mnt; cp "${note/vault/backup}" "$note"; rm "$gone"
        """);
    device.sh("coffer convert vault copy --password-file pw").exits(5).says("/note: ", "/gone: ");

    device.sh("coffer mount vault mnt --password-file pw; cat mnt/note").exits(1);
    assertThat(device.awaitOutput("coffer status --json", out -> out.contains("\"/note\"")))
        .contains("\"kind\": \"stale\"");
    assertThat(device.sh("coffer check vault").exits(5).out()).contains("/gone: ", "way out");
    device.sh("coffer accept vault typo").exits(1).says("Nothing in the vault matches");
    assertThat(device.ok("coffer accept vault mnt/note")).startsWith("/note: ").hasLineCount(1);
    assertThat(device.ok("cat mnt/note")).isEqualTo("old");
    assertThat(device.ok("coffer accept vault; coffer check vault")).startsWith("/gone: ");

    String write = "coffer mount backup other --password-file pw; touch other/file";
    device.sh(write).exits(1).says("opens read-only", "Read-only file system");
    device.sh("coffer unmount other; coffer accept backup --password-command 'echo no'").exits(3);
    device.sh("coffer accept backup --password-file pw; " + write).exits(0).says("now writable");
  }

  @Test
  void aPlainFileInTheStoredFolderIsAWarningWhileItLastsAndReachesNoLog() throws Exception {
    String script =
        """
        coffer create vault --password-file pw >/dev/null
        echo secret >vault/divorce.txt; echo secret >"$(echo vault/d/*/*)/salary.txt"
        coffer status vault | grep -c -E '(divorce|salary).txt: not encrypted'
        coffer mount vault Vault --password-file pw 2>mount.log
        grep -c "2 items in the vault's stored folder are not encrypted" mount.log
        coffer status --json | grep -c '"storedPath": "divorce.txt"'
        coffer check vault --repair --json 2>check.log | grep -m2 -E '"(kind|severity)"' | xargs
        tail -1 check.log
        grep -r -l -e divorce -e salary .local *.log || true
        mv vault/divorce.txt vault/d/*/*/salary.txt Vault/
        coffer status vault | grep -c warning || true
        coffer check vault 2>&1 | tail -1
        """;

    assertThat(device.asOrdinaryUser(script).exits(0).out())
        .isEqualTo(
            """
            2
            1
            1
            kind: not-encrypted, severity: warning,
            WARNING: The vault is whole, but 2 items in the vault's stored folder are not \
            encrypted. See above for what to move.
            0
            Found no damage.
            """);
  }

  @Test
  void anOrdinaryUserChecksAndRepairsUnlockedAndLocked() throws Exception {
    String script =
        """
        coffer mount --create vault Vault --password-file pw >/dev/null
        mkdir Vault/docs; head -c 100000 /dev/urandom >plain; cp plain Vault/docs/tax.pdf
        chmod 555 Vault/docs; touch Vault/closed Vault/private; chmod 0 Vault/private
        chmod 0 "$(coffer locate vault closed)"
        printf XXXX | dd of="$(coffer locate vault docs/tax.pdf)" bs=1 seek=40000 conv=notrunc

        # No password, while a program writes.
        while [[ ! -e stop ]]; do head -c 999999 /dev/zero >Vault/busy; sleep 0.01; done &
        coffer check vault --repair >report || echo "exit $?"
        touch stop; wait
        grep -v 'stored as' report | sed 's|quarantine/.*|quarantine|'
        cmp -n 32768 plain 'Vault/docs/tax (salvaged).pdf'
        cmp -i 65536 plain 'Vault/docs/tax (salvaged).pdf'
        stat -c %a Vault/docs

        coffer unmount Vault
        coffer check vault --password-file pw --json >report || echo "exit $?"
        python3 -c 'import json
        for f in json.load(open("report"))["findings"]: print(f["kind"], f["severity"], f["path"])'
        """;

    Run run = device.asOrdinaryUser(script).exits(0);

    assertThat(run.out())
        .isEqualTo(
            """
            exit 5
            /docs/tax.pdf: unreadable: bytes 32768 to 65535
              repaired       the rest is in /docs/tax (salvaged).pdf, with zeros in the gaps; \
            the original was moved to quarantine
            /closed: not checked: Permission denied
            555
            exit 1
            unreadable unchecked /closed
            """);
    run.says("Found 1 problem, now repaired", "could not check 1 item");
  }
}
