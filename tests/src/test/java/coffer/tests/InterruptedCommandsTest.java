package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** SIGKILL in the middle of work that changes a vault. ConvertTest does the same for convert. */
class InterruptedCommandsTest {
  private static final String KILL =
      """
      pid() { coffer status vault --json | grep -Po '"pid": \\K\\d+'; }
      # Kills the vault's process at the 20th such system call, and fails if the command gets done.
      kill_at() {
        local call=$1; shift
        strace -fp "$(pid)" -o /dev/null -e trace=$call -e inject=$call:signal=KILL:when=20 2>said &
        until grep -qs attached said; do kill -0 $!; sleep 0.1; done
        if "$@" &>/dev/null; then return 1; fi
        wait; coffer mount vault mnt --password-file pw
      }
      """;

  @RegisterExtension final Device device = new Device();

  @InBothModes
  void aKilledRestoreLeavesEachFileWholeAndCanBeRunAgain(String mode) throws Exception {
    Device.assumeRoot("trace a process that holds keys");
    device.mountNew(mode);
    device.ok(
        KILL
            + """
            mkdir old new
            for i in {100..199}; do echo "old $i" >old/$i; echo "newer $i" >new/$i; done
            cp -r old mnt/docs; before=$(date -Ins); cp -r new/. mnt/docs
            coffer unmount mnt; coffer mount vault mnt --password-file pw

            kill_at /^rename coffer restore vault docs --at "$before"
            grep -rq old mnt/docs; grep -rq newer mnt/docs
            for i in {100..199}; do [[ $(<mnt/docs/$i) == @(old|newer)" $i" ]]; done
            coffer check vault
            coffer restore vault docs --at "$before"
            diff -r old mnt/docs
            """);
  }

  @InBothModes
  void aKilledRepairLosesNothingAndCanBeRunAgain(String mode) throws Exception {
    Device.assumeRoot("trace a process that holds keys");
    device.mountNew(mode);
    device.ok(
        KILL
            + """
            mkdir mnt/top; for i in {100..199}; do mkdir mnt/top/$i; echo $i >mnt/top/$i/file; done
            top=$(coffer locate vault top); coffer unmount mnt
            find "$top" -name dir.c9r -printf '%h\\0' | xargs -0 rm -r
            coffer mount vault mnt --password-file pw

            kill_at /^mkdir coffer check vault --repair
            ls mnt/lost+found/*/file
            """);

    device.sh("coffer check vault --repair").exits(5);
    device.ok("diff <(seq 100 199) <(find mnt -name file -exec cat {} + | sort)");
    assertThat(device.sh("coffer check vault").out()).doesNotContain("nothing leads");
  }

  @Test
  void aFileThatWasCopiedInAgainJustBeforeAKillStillLooksChangedToSyncTools() throws Exception {
    device.mountNew("sealed");
    device.ok(
        KILL
            + """
            echo one >file; touch -d 2020-01-01 file; cp -p file mnt
            coffer unmount mnt; rsync -a vault/ backup/; coffer mount vault mnt --password-file pw
            vault=$(pid); cp -p file mnt; sync mnt/file; kill -KILL "$vault"
            while pid; do sleep 0.1; done; coffer mount vault mnt --password-file pw
            [[ $(stat -c %Y mnt/file) == $(stat -c %Y file) ]]; coffer unmount mnt
            rsync -a --delete vault/ backup/; diff -r vault backup
            """);
  }
}
