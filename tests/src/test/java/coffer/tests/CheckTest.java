package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CheckTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void anOrdinaryUserChecksAndRepairsUnlockedAndLocked() throws Exception {
    String script =
        """
        coffer mount --create vault Vault --password-file pw >/dev/null
        mkdir Vault/docs; head -c 100000 /dev/urandom >plain; cp plain Vault/docs/tax.pdf
        chmod 555 Vault/docs; touch Vault/closed; chmod 0 Vault/closed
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
