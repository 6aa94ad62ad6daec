package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class UnprivilegedTest {
  @RegisterExtension final Device device = new Device();

  @InBothModes
  void anOrdinaryUserDoesItAllUnderLangC(String mode) throws Exception {
    String script =
        """
        mount() { coffer mount --password-file pw "$@" ~/Dropbox/vault ~/Vault; }
        refused() { if "$@" 2>/dev/null; then echo "allowed: $*"; fi; }
        (($(id -u) != 0))
        coffer doctor >&2
        mount --create --mode MODE >words
        rsync -a /usr/include/linux/netfilter ~/Vault/

        # Modes that would lock the vault process out of its own backing files.
        cd ~/Vault
        printf abc >write-only; chmod 200 write-only; printf def >>write-only; truncate -s 5 write-only
        refused cat write-only
        stat -c %a write-only; chmod 400 write-only; cat write-only; echo
        refused truncate -s 0 write-only
        cp /bin/echo run-only; chmod 100 run-only; ./run-only ran
        mkdir -m 500 closed; refused touch closed/f; mv closed moved; rmdir moved
        mkdir -m 000 none; rmdir none
        (umask 0; touch open; stat -c %a open)
        refused chown 0 open
        exec 3>taken; chmod 200 taken; rm "$(coffer locate ~/Dropbox/vault taken)"; echo kept >&3
        exec 3>&-; stat -c %a taken\\ *; chmod 400 taken\\ *; cat taken\\ *

        coffer unmount ~/Vault 2>&1 | grep -o "bash (pid $$)" | cut -c1-4 || true
        cd ~; coffer unmount ~/Vault
        refused touch ~/Vault/plaintext

        echo next >new; coffer passwd ~/Dropbox/vault --password-file pw --new-password-file new
        mv new pw; mount
        rsync -rlptnci /usr/include/linux/netfilter ~/Vault/
        coffer locate ~/Dropbox/vault "$(coffer locate ~/Dropbox/vault open)"
        kill -KILL "$(coffer status --json | grep -Po '"pid": \\K\\d+')"
        while ls ~/Vault &>/dev/null; do sleep 0.1; done
        mount; fusermount3 -u ~/Vault
        mount; exec 3<~/Vault/open; coffer unmount --force ~/Vault
        coffer status
        """;

    assertThat(device.asOrdinaryUser(script.replace("MODE", mode)).exits(0).out())
        .isEqualTo("200\nabcde\nran\n666\n200\nkept\nbash\n/open\nNo vault is unlocked.\n");
  }

  @Test
  void theVeryFirstRequestMayChangeTheTop() throws Exception {
    String script =
        """
        coffer mount --create --mode cryptomator vault Vault --password-file pw >words
        # The chmod command would stat it first.
        python3 -c 'import os; os.chmod("Vault", 0o750)'
        stat -c %a Vault; coffer unmount Vault
        """;

    assertThat(device.asOrdinaryUser(script).exits(0).out()).isEqualTo("750\n");
  }

  /** A script stands in for the profile's refusal: this does not run AppArmor. */
  @Test
  void aRefusedMountFailsTheDoctorAndNamesAppArmorWhereThatIsOn() throws Exception {
    Device.assumeRoot("replace fusermount3 in a namespace");
    String setUp =
        """
        printf '#!/bin/sh\\necho "fusermount3: mount failed: Permission denied" >&2; exit 1' >refuse
        chmod 755 refuse; mount --bind refuse "$(command -v fusermount3)"
        mount -t tmpfs modules /sys/module; mkdir -p /sys/module/apparmor/parameters
        install -m 666 /dev/null /sys/module/apparmor/parameters/enabled
        """;
    String script =
        """
        echo N >/sys/module/apparmor/parameters/enabled
        coffer doctor | grep ^problem || echo "exit $?"
        echo Y >/sys/module/apparmor/parameters/enabled
        coffer doctor | grep ^problem || echo "exit $?"
        coffer mount --create --mode cryptomator vault Vault --password-file pw >words
        """;

    Run run =
        device.asOrdinaryUser(setUp, script).exits(1).says("mount failed", "AppArmor", "/mnt");
    assertThat(run.out().lines())
        .satisfiesExactly(
            off -> assertThat(off).contains("mount failed").doesNotContain("AppArmor"),
            exit -> assertThat(exit).isEqualTo("exit 1"),
            on -> assertThat(on).contains("mount failed", "AppArmor"),
            exit -> assertThat(exit).isEqualTo("exit 1"));
  }
}
