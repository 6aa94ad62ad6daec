package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("quick")
class JournalTest {
  private static final String MOUNT = "coffer mount vault mnt --password-file pw; ";
  private static final String REBUILT = "\"indexRebuilt\": \".*no longer prove";

  @RegisterExtension final Device device = new Device();

  @Test
  void aLostLedgerIsAnnouncedByACheckAndByTheNextMount() throws Exception {
    device.mountNew("sealed");
    device.ok(
        "echo one >mnt/file; coffer unmount mnt; rm $(find \"$COFFER_HOME\" -name ledger.db)");

    Run check = device.sh("coffer check vault --repair --json --password-file pw").exits(0);
    assertThat(check.says("no longer prove").out()).containsPattern(REBUILT);
    device.sh(MOUNT + "grep -qx one mnt/file").exits(0).says("no longer prove");
    assertThat(device.ok("coffer status vault")).contains("no longer prove");
    assertThat(device.ok("coffer unmount mnt; { " + MOUNT + "coffer status vault; } 2>&1"))
        .doesNotContain("prove");
    assertThat(device.ok("coffer check vault --json")).contains("\"indexRebuilt\": null");
  }

  @Test
  void aCheckOfAMountedVaultSaysThatItHasRebuiltTheLedger() throws Exception {
    device.mountNew("sealed");
    device.ok(
        """
        echo one >mnt/file; coffer unmount mnt
        sqlite3 $(find "$COFFER_HOME" -name ledger.db) "UPDATE holders SET v = x'00000000'"
        """
            + MOUNT);

    Run check = device.sh("coffer check vault --json").exits(0).says("no longer prove");
    assertThat(check.out()).containsPattern(REBUILT);
  }

  @Test
  void aProvidersLiesAreCaughtWhileMountedAndWhileLocked() throws Exception {
    device.mountNew("sealed");
    device.ok(
        """
        stored() { coffer locate vault "$1"; }
        head -c 100000 /dev/urandom >mnt/report; echo one >mnt/other; echo gone >mnt/gone
        report=$(stored report); cp "$report" last-week; cp mnt/report old
        echo this week | dd of=mnt/report conv=notrunc status=none; cat mnt/report >/dev/null
        # The kernel tells of a close in its own time.
        while [[ $(find /proc/[0-9]*/fd -lname "*$report" 2>/dev/null) ]]; do sleep 0.1; done
        cp last-week "$report"; rm "$(stored gone)"
        """);

    device.await("! cat mnt/report >/dev/null && ! ls mnt/gone");
    assertThat(device.awaitOutput("coffer status vault", out -> out.contains("/report")))
        .contains("an older version", "expected the 100000 bytes", "coffer accept");
    assertThat(device.sh("coffer check vault").exits(5).out()).contains("/report", "/gone");
    device.ok("coffer accept vault mnt/report; cmp old mnt/report; coffer accept vault gone");

    device.ok("cp -a vault backup; echo two >mnt/other; coffer unmount mnt");
    device
        .sh("coffer mount backup copy --password-file pw; cat copy/other; echo x >copy/new")
        .exits(1)
        .says("Read-only");
    device.ok("grep -qx one copy/other; coffer unmount copy; rsync -ac --delete backup/ vault/");
    assertThat(device.sh("coffer check vault --password-file pw").exits(5).out())
        .containsOnlyOnce("put back");
    device.sh(MOUNT + "cmp old mnt/report; cat mnt/other").exits(1).says("Input/output error");
    device.ok("coffer accept vault; grep -qx one mnt/other; coffer check vault");
  }

  @Test
  void aWrongClockRaisesNoAlarm() throws Exception {
    device.createNew("sealed");
    device.ok(
        """
        export FAKETIME_FORCE_MONOTONIC_FIX=0 # With that fix, every timed wait of the JVM spins.
        late() { COFFER_HOME=$PWD/late DONT_FAKE_MONOTONIC=1 faketime -f -3650d coffer "$@"; }
        coffer mount vault mnt --password-file pw
        echo first >mnt/file; coffer unmount mnt
        late recover vault --password-file pw --recovery-key-file key
        late mount vault mnt --password-file pw --foreground & until [[ -e mnt/file ]]; do sleep 0.1; done
        cp "$(late locate vault file)" earlier; echo second >mnt/file; fusermount3 -u mnt; wait
        """);

    device.ok(MOUNT + "grep -qx second mnt/file; coffer check vault");
    device.ok("cp earlier \"$(coffer locate vault file)\"");
    assertThat(device.sh("coffer check vault").exits(5).out())
        .contains("an older version", "wrote at " + device.ok("date -u -d '-3650 days' +%Y-"));
  }
}
