package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ConvertTest {
  private static final int ROUNDS = Boolean.getBoolean("coffer.long") ? 8 : 1;

  @RegisterExtension final Device device = new Device();

  @Test
  void anOrdinaryUserConvertsThroughKillsAndTheSourceIsUntouched() throws Exception {
    String script =
        """
        snapshot() { xargs stat -c '%n %s %a %X %y %z' <stored; }
        convert=(coffer convert old new --mode sealed --password-file pw --new-password-file next
          --recovery-key-file key)
        echo other >next
        mkdir -p plain/closed; cp -r /usr/include/linux/net* plain/; ln -s nowhere plain/link
        head -c 20M /dev/urandom >plain/big; echo x >plain/closed/f; chmod 500 plain/closed
        coffer mount --create --mode cryptomator old Vault --password-file pw >/dev/null
        rsync -a plain/ Vault/
        "${convert[@]}" 2>&1 | grep -o 'is unlocked at' || echo "${PIPESTATUS[0]}"
        coffer unmount Vault
        find old >stored; xargs touch -a -d 2001-01-01 <stored; snapshot >before

        # Killed once while the vault is being made, and once while it is being filled.
        RANDOM=1
        kill_after() {
          "${convert[@]}" & local pid=$!
          while kill -0 $pid && ! compgen -G "$1"; do sleep 0.005; done &>/dev/null
          sleep "$2"; kill -KILL $pid || true; wait $pid || true
        }
        for round in $(seq ROUNDS); do
          [[ ! -e new ]] || { chmod -R u+w new; rm -r new key; }
          kill_after "$( ((round % 2)) && echo key || echo new)" "0.0$((round > 1 ? RANDOM % 30 / 10 : 0))"
          kill_after 'new/d/*/*/*=.c9r' "0.$(printf %03d $((RANDOM % 400)))"
          "${convert[@]}"
          coffer mount new Vault --password-file next
          rsync -aHnci --delete plain/ Vault/
          coffer unmount Vault
        done
        snapshot | diff before - || true
        COFFER_HOME=elsewhere coffer recover new --recovery-key-file key --password-file pw
        """;

    Run run = device.asOrdinaryUser(script.replace("ROUNDS", String.valueOf(ROUNDS))).exits(0);

    assertThat(run.out()).isEqualTo("is unlocked at\n6\n");
    run.says("Copied and verified", "old is unchanged");
  }

  @Test
  void aNewVaultDoesNotInheritTheLinkOfOneThatWasInItsFolder() throws Exception {
    device.createNew("sealed");
    device.ok(
        "mkdir cloud; coffer sync vault --remote $PWD/cloud; mv vault moved; cp -a moved old; mkdir"
            + " vault");

    device
        .sh("coffer convert old vault --mode cryptomator --password-file pw")
        .exits(0)
        .says("The new one is not");
    device.sh("coffer sync vault").exits(1).says("is not linked");
  }

  @Test
  void aFullDiskStopsItUntilThereIsRoomAndDamageIsNamed() throws Exception {
    Device.assumeRoot("mount a small disk");
    device.mountNew("sealed");
    device.ok(
        """
        mkdir mnt/docs small; head -c 100k /dev/urandom >mnt/docs/hurt
        for i in $(seq 300); do echo $i >mnt/$i; done
        printf XXXX | dd of="$(coffer locate vault docs/hurt)" bs=1 seek=999 conv=notrunc
        coffer unmount mnt; mount -t tmpfs -o size=600k small small
        """);
    String convert = "coffer convert vault small/new --password-file pw";
    String times = "xargs stat -c '%n %X %y %z' <stored";
    String before = device.ok("find vault >stored; xargs touch -a -d 2001-01-01 <stored; " + times);

    device.sh(convert).exits(1).says("No space left", "go on from where it stopped");
    device.ok("mount -o remount,size=8m small");
    device.sh(convert).exits(5).says("/docs/hurt: not copied", "verified 300 files", "before");
    assertThat(device.ok(times)).isEqualTo(before);
  }
}
