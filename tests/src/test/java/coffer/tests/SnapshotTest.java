package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands that name, compare, mount and export earlier moments. */
class SnapshotTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void anOrdinaryUserGoesBack() throws Exception {
    String script =
        """
        trap 'cd; fusermount3 -uzq Then || true' EXIT
        coffer mount --create vault Vault --password-file pw >words
        mkdir Vault/d; echo one | tee Vault/d/{edited,gone,moved} >/dev/null; chmod 000 Vault/d/gone
        coffer snapshot create vault first
        echo two >>Vault/d/edited; rm -f Vault/d/gone; mv Vault/d/moved Vault/
        coffer diff vault first | xargs -L1
        coffer mount vault Then --snapshot first --password-file pw
        echo three >>Vault/d/edited; cat Then/d/{edited,moved}; stat -c %a Then/d/gone
        if touch Then/new; then exit 1; fi; coffer unmount Then
        coffer restore vault d --snapshot first --dry-run >&2; [[ ! -e Vault/d/gone ]]
        coffer restore vault d --snapshot first; echo Vault/d/*; coffer unmount Vault
        coffer export vault --git repo --password-file pw; git -C repo fsck --strict
        git -C repo show first:d/gone
        """;

    Run run = device.asOrdinaryUser(script).exits(0).says("not encrypted");

    assertThat(run.out())
        .isEqualTo(
            """
            modified /d/edited
            deleted /d/gone
            renamed /d/moved -> /moved
            one
            one
            0
            Vault/d/edited Vault/d/gone Vault/d/moved
            one
            """);
  }

  @Test
  void lockingAllTakesPastMomentsTooAndGoesOnPastABusyVault() throws Exception {
    String script =
        """
        trap 'cd; for at in Then Busy; do fusermount3 -uzq $at || true; done' EXIT
        coffer mount --create busy Busy --mode cryptomator --password-file pw >words
        coffer mount --create vault Vault --password-file pw >words
        touch Vault/file; coffer snapshot create vault first
        coffer mount vault Then --snapshot first --password-file pw
        (cd Busy; coffer unmount --all) || echo $?
        for at in Busy Then Vault; do if mountpoint -q $at; then echo $at; fi; done
        coffer unmount --all; coffer status
        """;

    Run run = device.asOrdinaryUser(script).exits(0).says("Busy is in use");

    assertThat(run.out()).isEqualTo("6\nBusy\nNo vault is unlocked.\n");
    device.sh("coffer unmount").exits(2).says("DIR or --all");
  }

  @Test
  void whatCannotBeDoneIsExplainedAndChangesNothing() throws Exception {
    device.mountNew("sealed");
    device.ok("echo one >mnt/f; coffer snapshot create vault first; echo two >mnt/f");

    device.sh("coffer snapshot create vault first").exits(1).says("first");
    device.sh("coffer restore vault f --snapshot other").exits(1).says("snapshot list");
    device.sh("coffer mount vault then --at 2001-01-01 --password-file pw").exits(1).says("only");
    device.sh("coffer export vault --git mnt").exits(1).says("outside it");

    assertThat(device.ok("ls -A mnt; cat mnt/f; ! mountpoint -q then")).isEqualTo("f\ntwo");
  }
}
