package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real clients, on loopback or between local folders. */
class SyncClientsTest {
  private static final Path SCRIPTS =
      Device.CHECKOUT.resolve("tests/src/test/resources/coffer/tests");

  @RegisterExtension final Device device = new Device();

  @ParameterizedTest
  @CsvSource({"Syncthing, syncthing", "Bisync, rclone"})
  void twoDevicesConvergeAndKeepEveryVersion(String client, String program) throws Exception {
    assumeInstalled(program);
    assumeTrue(
        Device.LONG || client.equals("Syncthing"),
        "needs -Dcoffer.long=true: Syncthing runs the same steps");
    device.ok("python3 -B '" + SCRIPTS + "/two_devices.py' " + client);
    assertThat(device.ok("cat home-?/state/logs/*"))
        .contains("conflict")
        .doesNotContain("internal");
  }

  @Test
  void aVaultWorksOnTopOfRcloneMount() throws Exception {
    assumeInstalled("rclone");
    device.ok("mkdir remote drive");
    device.start(
        "exec rclone mount remote drive --config /dev/null --cache-dir cache"
            + " --vfs-cache-mode full --vfs-write-back 2s --dir-cache-time 500ms");
    device.await("mountpoint -q drive");
    device.ok(
        """
        long=$(printf 'long%.0s' {1..60})
        use() {
          mkdir -p d/e; cp ../large d/e/f; echo one >$long; ln -s target link; echo x >d/gone
          printf edit | dd of=d/e/f bs=1 seek=40000 conv=notrunc,fsync; truncate -s 150000 d/e/f
          echo two >>$long; echo new >next; mv next d/gone; mv d/e moved; mv $long moved/$long
          echo file >over; mv over link; rm -r d; echo file >over; mv over d
          exec 3>>log; echo before >&3; sleep $1; ls -lR; mv log log.1; echo after >&3
          # rclone numbers a file by its path, and gives the new number once its cache has expired.
          echo next >log; sleep $1; ls -l; [[ ! log -ef log.1 ]]
          echo later >&3; ls -l; echo last >&3; exec 3>&-
        }
        head -c 300000 /dev/urandom >large; mkdir plain; (cd plain; use 0)
        check() {
          coffer mount --create --mode $1 drive/$1 $1 --password-file pw --recovery-key-file $1.key
          (cd $1; use 1.2); diff -r plain $1; coffer unmount $1
          # Once it is uploaded, another device finds the same in the remote's own copy.
          until diff -r drive/$1 remote/$1; do sleep 0.2; done
          ( export COFFER_HOME=$PWD/other-home
            [[ $1 != sealed ]] || coffer recover remote/$1 --recovery-key-file $1.key --password-file pw
            coffer mount remote/$1 $1 --password-file pw; diff -r plain $1
            echo elsewhere >$1/link; coffer unmount $1 )
          until diff -r drive/$1 remote/$1; do sleep 0.2; done
          coffer mount drive/$1 $1 --password-file pw
          [[ $(cat $1/link) == elsewhere ]]; diff -r plain/moved $1/moved; coffer unmount $1
        }
        check sealed & sealed=$!
        check cryptomator; wait $sealed
        """);
    assertThat(device.ok("cat home/state/logs/*")).isEmpty();
  }

  @InBothModes
  void aOneByteEditOfALargeFileChangesOneBlock(String mode) throws Exception {
    device.mountNew(mode);
    device.python(
        """
        import glob, zlib
        put('mnt/f', b''), os.truncate('mnt/f', 1 << (30 if SCALE > 1 else 26))
        stored = max(glob.glob('vault/d/*/*/*'), key=os.path.getsize)
        def blocks():
            with open(stored, 'rb', buffering=0) as f:
                header = f.read(48 if os.path.exists('vault/vault.coffer') else 68)
                return [header] + [zlib.crc32(block) for block in iter(lambda: f.read(32796), b'')]
        before = blocks()
        with open('mnt/f', 'r+b') as f:
            f.seek(2000 * 32768 + 5), f.write(b'x')
        changed = [i - 1 for i, (a, b) in enumerate(zip(before, blocks(), strict=True)) if a != b]
        assert changed == [2000], changed
        os.unlink('mnt/f')
        """);
  }

  private void assumeInstalled(String program) throws Exception {
    assumeTrue(
        device.sh("command -v " + program).status() == 0,
        "needs " + program + ", which scripts/test installs");
  }
}
