package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands, against ransomware in a real mount. cryptofs's HistoryTest has the details. */
class RestoreTest {
  @RegisterExtension final Device device = new Device();

  @Test
  void anOrdinaryUserGetsAWholeTreeBackBitForBit() throws Exception {
    String script =
        """
        fingerprint() {
          (cd "$1"; find . -type d -printf '%p %m\\n' -o -printf '%p %y %m %T@ %s %l %n\\n' | sort
           find . -type f -exec sha256sum {} + | sort)
        }
        mkdir -p plain/{in-place,emptied,replaced,renamed,copied,shredded,gone/deep}
        for folder in plain/*; do for size in 0 5000 32768 700000; do
          head -c $size /dev/urandom >$folder/$size.doc
        done; done
        ln -s ../copied/0.doc plain/gone/link; chmod 400 plain/gone/5000.doc; chmod 750 plain/gone
        coffer mount --create vault Vault --password-file pw >/dev/null
        cp -a plain Vault/docs; before=$(date -Ins)

        junk() { head -c 100000 /dev/urandom; }
        (cd Vault/docs
         for f in in-place/*; do junk 1<>$f; junk >>$f; done
         for f in emptied/*; do junk >$f; done
         for f in replaced/*; do junk >tmp; mv tmp $f; done
         for f in renamed/*; do mv $f $f.locked; junk 1<>$f.locked; done
         for f in copied/*; do junk >$f.locked; rm $f; done
         for f in shredded/*; do shred -un2 $f; done
         rm -rf gone; mv renamed RENAMED; echo pay >README)
        fingerprint Vault/docs >attacked

        coffer history vault Vault/docs/gone --deleted | sed 's/ 20.*//' | sed -n '3,4p'
        coffer restore vault docs --at "$before" 2>said
        diff <(fingerprint plain) <(fingerprint Vault/docs)
        coffer unmount Vault
        coffer restore vault docs --at "$(grep -o '[^ ]*Z$' said)" --password-file pw
        coffer mount vault Vault --password-file pw >/dev/null
        diff attacked <(fingerprint Vault/docs)
        coffer restore vault docs/emptied/5000.doc --version 1 --to Vault/first
        cmp plain/emptied/5000.doc Vault/first
        coffer history vault --max-size 1M --max-days 7 --off --json | grep -E 'on"|max'
        coffer unmount Vault
        """;

    Run run = device.asOrdinaryUser(script).exits(0);

    assertThat(run.out())
        .isEqualTo(
            """
            /docs/gone/32768.doc
                 1    32.8 kB  deleted
              "on": false,
              "maxDays": 7,
              "maxBytes": 1000000,
            """);
  }
}
