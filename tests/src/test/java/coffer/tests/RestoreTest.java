package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands, against ransomware in a real mount. HistoryRestoreTest has the details. */
@Tag("quick")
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

        coffer history vault Vault/docs/gone --deleted | sed -E 's/ 20[^,]*//g' | sed -n '3,4p'
        coffer restore vault docs --at "$before" 2>said
        diff <(fingerprint plain) <(fingerprint Vault/docs)
        coffer unmount Vault
        coffer restore vault docs --at "$(grep -o '[^ ]*Z$' said)" --password-file pw
        coffer mount vault Vault --password-file pw >/dev/null
        diff attacked <(fingerprint Vault/docs)
        coffer restore vault docs/emptied/5000.doc --version 1 --to Vault/first
        cmp plain/emptied/5000.doc Vault/first
        coffer history vault --max-size 1M --max-days 7 --off --json | grep -E '^  "(on"|max)'
        coffer unmount Vault
        """;

    Run run = device.asOrdinaryUser(script).exits(0);

    assertThat(run.out())
        .isEqualTo(
            """
            /docs/gone/32768.doc
                 1    32.8 kB  saved, deleted
              "on": false,
              "maxDays": 7,
              "maxBytes": 1000000,
            """);
  }

  @Test
  void whatAnotherDeviceRewroteComesBackThoughItsClockIsBehind() throws Exception {
    assumeTrue(
        device.sh("command -v faketime").status() == 0,
        "needs faketime, which scripts/test installs");
    device.ok(
        """
        coffer mount --create va mnt --password-file pw --recovery-key-file key
        mkdir mnt/photos; echo old | tee mnt/photos/{cat,dog}; coffer unmount mnt; cp -a va vb
        date -Ins >before
        ( export COFFER_HOME=$PWD/other
          coffer recover vb --password-file pw --recovery-key-file key
          FAKETIME_DONT_FAKE_MONOTONIC=1 faketime -f -2d coffer mount vb mnt --password-file pw --foreground &
          until mountpoint -q mnt; do kill -0 $!; sleep 0.1; done
          echo new >mnt/photos/cat; touch -d '2 days ago' mnt/photos/cat; coffer unmount mnt; wait )
        rsync -ac vb/ va/; coffer mount va mnt --password-file pw
        """);
    String other =
        device.ok("COFFER_HOME=$PWD/other coffer device list vb | awk '/this device/ {print $1}'");

    assertThat(device.ok("cat mnt/photos/cat; coffer history va photos/cat"))
        .contains("new", other);
    for (String to : List.of(" --to then", "")) {
      device.ok("coffer restore va photos --at $(cat before)" + to);
    }
    assertThat(device.ok("cat mnt/{photos,then}/{cat,dog} | xargs")).isEqualTo("old old old old");
  }
}
