package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("quick")
class AuditTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void anOrdinaryUserAuditsAVaultWithAHostileNameAndAStrangerVerifiesIt() throws Exception {
    String script =
        """
        coffer mount --create vault Vault --password-file pw >/dev/null
        name=$(printf 'a"\\\\\\n\\033[2J\\302\\233\\342\\200\\256z')
        echo one >Vault/draft; mv Vault/draft "Vault/$name"
        coffer audit vault | tail -n 2 | sed 's/.*)  *//'
        coffer audit vault --export bundle >id
        stored=$(coffer locate vault "$name")
        cp "$stored" old; echo two >>"Vault/$name"
        coffer unmount Vault

        cp old "$stored"
        mkdir -p .config/coffer/invariants
        echo "SELECT old_path FROM changes WHERE action = 'rename'" >.config/coffer/invariants/my.sql
        coffer audit vault --invariants --password-file pw >report || echo "exit $?"
        cut -f 1-3 report

        rm "vault/journal/$(ls -t vault/journal | head -n 1)"
        coffer audit vault --password-file pw --json --sql 'SELECT path FROM stored' || echo "exit $?"

        rm -r vault .local
        coffer audit --verify bundle | grep -cFx "vault $(cat id)"
        """;

    Run run = device.asOrdinaryUser(script).exits(0);

    assertThat(run.out().replace('\\', '%'))
        .isEqualTo(
            """
            create        4 B  /draft
            rename        4 B  /draft -> "/a%"%%%x0a%x1b[2J%u009b%u202ez"
            exit 5
            lost: holds
            stale: broken by 1 row
              path\tfound_size\texpected_size
              /a"%%%x0a%x1b[2J%u009b%u202ez\t4\t8
            resurrected: holds
            my: broken by 1 row
              old_path
              /draft
            {"columns":["path"],"rows":[
            ["/a%"%%%n%u001b[2J%u009b%u202ez"]]}
            exit 5
            1
            """);
    run.says("2 invariants broken", "segments that this device wrote are gone");
  }
}
