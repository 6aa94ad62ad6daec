package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command with the SDK's simulator. sgxlib-native's tests look at the enclave itself. */
class SgxTest {
  private static final String MOUNT = "coffer mount vault mnt --password-file pw";

  @RegisterExtension final Device device = new Device();

  @BeforeEach
  void simulate() throws Exception {
    device.simulateSgx();
    device.ok("head -c 3000000 /dev/urandom >data");
  }

  @Test
  void theSimulatorIsNeverChosenAndNeverCalledSgx() throws Exception {
    String unasked = "'" + Device.PRODUCT + "/bin/coffer' create other --password-file pw";
    assertThat(device.sh(unasked).exits(0).err()).doesNotContain("simul");

    device.sh(MOUNT + " --create").exits(0).says("sgx-simulated protection", "key is public");
    assertThat(device.ok("coffer status vault --json")).contains("\"sgx-simulated\"");
  }

  @Test
  void aVaultWrittenOnEitherPlatformReadsOnTheOther() throws Exception {
    String library = "export COFFER_HOME=$PWD/other; ";
    device.ok(MOUNT + " --create >words; cp data mnt/from-sgx; coffer unmount mnt");
    device.ok(
        library
            + "coffer recover vault --recovery-key-file words --password-file pw"
            + " --protection software");
    device.ok(library + MOUNT + "; cmp data mnt/from-sgx; cp data mnt/new; coffer unmount mnt");
    String readBoth = MOUNT + "; cmp data mnt/from-sgx; cmp data mnt/new; coffer unmount mnt";
    device.ok(readBoth);

    String protect = "coffer protect vault --password-file pw --protection ";
    device.ok(protect + "software; " + readBoth);
    device.ok(library + protect + "sgx-simulated; " + readBoth);
  }

  @Test
  void theEnclaveSignsABuildsRecord() throws Exception {
    device.ok(MOUNT + " --create >words; cp data mnt; coffer snapshot create vault v1");
    device.ok("coffer build vault --snapshot v1 --in / --out out -- cp data /out");

    assertThat(device.ok("coffer build verify vault out")).contains("Verified 1 output.");
  }

  @Test
  void anAttestedDeviceKeepsItsKeysInTheEnclaveAndTheSimulatorProvesNothing() throws Exception {
    String other = "export COFFER_HOME=$PWD/other; ";
    String approve = "coffer device approve vault $(<code) --password-file pw";
    String protect = other + "coffer protect vault --password-file pw --protection ";
    device.ok(MOUNT + " --create >words; cp data mnt/file; coffer unmount mnt");
    device
        .sh(
            other
                + "echo '{\"tcb_info\": 1}' >junk; coffer device request vault --password-file pw"
                + " --sgx-collateral junk >code")
        .exits(0)
        .says("no approver accepts", "never leave");
    assertThat(device.sh(approve + " --sgx-signer " + "ab".repeat(32)).err())
        .contains("Nothing was approved");
    device.ok(approve);

    device.sh(protect + "software").exits(1).says("cannot move");
    device.ok(protect + "sgx-simulated");
    device.ok(other + "coffer passwd vault --password-file pw --new-password-file pw");
    device.sh(protect + "software").exits(1).says("cannot move");

    device.start("exec coffer witness serve --listen 127.0.0.1:0 --data w >pinned 2>served");
    device.await("[[ -s pinned ]]");
    device.ok(other + "coffer witness set vault $(grep -o 'http://.*' served) --password-file pw");
    device.ok(other + "coffer witness require vault --password-file pw");
    device.sh(protect + "software").exits(1).says("cannot move");
    device.ok(other + MOUNT + "; cmp data mnt/file");
  }

  @Test
  void withTicketsWritesGoOnThroughSleepAndNoneIsLost() throws Exception {
    mountOnASleepyComputer("1");
    device.ok(
        """
        for n in 1 2 3 4 5 6; do
          (until [[ -e stop ]]; do cp data mnt/$n; sync mnt/$n; cmp data mnt/$n; done) & writers+=($!)
        done
        for _ in $(seq 10); do
          touch sleep
          timeout 60 bash -c 'while [[ -e sleep ]]; do sleep 0.1; done'
        done
        touch stop
        for writer in "${writers[@]}"; do wait "$writer"; done
        """);
    device.remount();
    device.ok("for n in 1 2 3 4 5 6; do cmp data mnt/$n; done");
  }

  @Test
  void aSlotIsSealedAnewOnceTheMicrocodeIsNewer() throws Exception {
    String slot = "cksum home/data/vaults/*/slot";
    String read = MOUNT + "; cmp data mnt/file; coffer unmount mnt; ";
    String microcode = "mkdir -p user; \"$SGX_SDK/bin/x64/sgx_config_cpusvn\" ";
    assumeTrue(System.getenv("SGX_SDK") != null, "needs SGX_SDK, to change the microcode");
    String first =
        device.ok(MOUNT + " --create >words; cp data mnt/file; coffer unmount mnt; " + slot);
    assertThat(device.ok(read + slot)).isEqualTo(first);

    device.ok(microcode + "-upgrade");
    String second = device.ok(read + slot);
    assertThat(second).isNotEqualTo(first).isEqualTo(device.ok(read + slot));
    device.sh(microcode + "-reset; " + MOUNT).exits(4).says("firmware is older");
  }

  @Test
  void afterSleepOpenFilesWaitForThePasswordAndNothingIsLost() throws Exception {
    mountOnASleepyComputer("0");
    Process writers =
        device.start(
            """
            for n in 1 2 3 4 5 6; do
              exec {file}>mnt/$n
              { head -c 1000000 data; until [[ -e woken ]]; do sleep 0.05; done
                tail -c +1000001 data; } | dd bs=4096 status=none >&$file &
              writers+=($!)
            done
            touch begun
            for writer in "${writers[@]}"; do wait $writer; done
            """);
    device.await("[[ -e begun ]]");
    device.ok("touch sleep");
    device.await("coffer status vault --json | grep -q '\"needsPassword\": true'");
    device.ok("touch woken; echo wrong >wrong");

    assertThat(device.ok("coffer status")).contains("waits for its password");
    device.sh("coffer cat vault 1").exits(1).says("waits for its password", "coffer mount");
    device.sh("ls mnt").exits(2).says("Required key not available");
    device.sh(MOUNT.replace("pw", "wrong")).exits(3);
    assertThat(writers.isAlive()).isTrue();
    device.sh(MOUNT).exits(0).says("Unlocked again");
    assertThat(writers.waitFor()).isZero();
    assertThat(device.ok("coffer status")).doesNotContain("password", "warning");

    device.remount();
    device.ok("for n in 1 2 3 4 5 6; do cmp data mnt/$n; done; coffer check vault");
  }

  /** With tickets, it takes an enclave that does not come back. */
  @ParameterizedTest
  @CsvSource({"0, sleep, ''", "1, broken sleep, --force"})
  void lockingInsteadKeepsEveryWriteThatWasAnswered(String tickets, String events, String force)
      throws Exception {
    mountOnASleepyComputer(tickets);
    device.python(
        """
        import subprocess
        data = get('data')
        put('mnt/closed', data)
        os.chmod('mnt/closed', 0o640)
        file = os.open('mnt/open', os.O_WRONLY | os.O_CREAT)
        os.write(file, data[:2999000])
        for at in range(2999000, 3000000, 100):
            os.write(file, data[at:at + 100])
        for event in 'EVENTS'.split():
            put(event, b'')
        subprocess.run(['coffer', 'status'], check=True)
        """
            .replace("EVENTS", events));

    device.sh("cat mnt/closed").exits(1).says("Required key not available");
    device.sh("coffer unmount mnt " + force).exits(1).says("SGX");
    assertThat(device.ok("coffer status; cat home/state/logs/*"))
        .contains("No vault is unlocked")
        .doesNotContain("internal error");
    device.ok(MOUNT + "; cmp data mnt/closed; cmp data mnt/open; coffer check vault");
    assertThat(device.ok("stat -c %a mnt/closed")).isEqualTo("640");
  }

  /** With sleepy_runtime.cpp in the simulator's place, in a copy of the product. */
  private void mountOnASleepyComputer(String tickets) throws Exception {
    device.ok(
        """
        export COFFER_SGX_RESUME=TICKETS
        cp -a 'PRODUCT' product
        cp 'CHECKOUT/target/native/libsleepy_runtime.so' product/lib/sgx/simulation/runtime.so
        COFFER_TEST_SLEEP=$PWD product/bin/MOUNT --create --protection sgx-simulated
        """
            .replace("PRODUCT", Device.PRODUCT.toString())
            .replace("CHECKOUT", Device.CHECKOUT.toString())
            .replace("TICKETS", tickets)
            .replace("MOUNT", MOUNT));
  }
}
