package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ImportTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void anOrdinaryUserImportsAGocryptfsMountThroughAKill() throws Exception {
    String script =
        """
        mkdir cipher old; gocryptfs -q -init -scryptn 10 -passfile pw cipher
        gocryptfs -q -nosyslog -passfile pw cipher old; trap 'fusermount3 -uz old' EXIT
        mkdir old/closed; cp -r /usr/include/linux/net* old/; ln -s /etc old/out; mkfifo old/pipe
        echo x >old/closed/f; ln old/closed/f old/$'caf\\xe9'
        python3 -c 'import os; os.setxattr("old/closed/f", "user.tag", b"red")'
        chmod 400 old/closed/f; chmod 500 old/closed
        coffer create vault --password-file pw --protection software >/dev/null

        coffer import old vault --password-file pw & pid=$!
        while kill -0 $pid && (($(find vault/d -type f | wc -l) < 20)); do sleep 0.02; done 2>/dev/null
        kill -KILL $pid || true; wait $pid || true
        coffer mount vault Vault --password-file pw
        coffer import old vault
        rsync -aHXnci --delete old/ Vault/

        mkdir more; touch more/{open,$'shut\\xff'}; chmod 0 more/shut*
        coffer import more vault --to Vault/a/b || echo $?
        ls -A Vault/a/b
        coffer import Vault/a vault || echo $?
        coffer unmount Vault
        """;

    Run run = device.asOrdinaryUser(script).exits(0);

    assertThat(run.out()).isEqualTo("1\nopen\n1\n");
    run.says(
        "had been copied before",
        "old is unchanged",
        "/shut\\xff: not copied: Permission denied",
        "Could not copy 1 item",
        "is in this vault already");
  }
}
