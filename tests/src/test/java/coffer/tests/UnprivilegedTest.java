package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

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
}
