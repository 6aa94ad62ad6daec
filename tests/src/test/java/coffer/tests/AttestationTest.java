package coffer.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands' part in attestation. The tests of coffer.attest have each refusal. */
class AttestationTest {
  private static final String SHELL =
      """
      scripts='CHECKOUT/cryptofs/src/test/resources/coffer/attest'; source "$scripts/tpms.sh"
      new() { COFFER_HOME=$PWD/new coffer "$@"; }
      ask() { new device request vault --name laptop --password-file pw "$@" >code; }
      approve() { coffer device approve vault "$(<code)" --password-file pw "$@"; }
      own() { coffer device list vault | awk '$2 == "this" { print $1 }'; }
      attest() { coffer board attest vault --password-file pw "$@"; }
      second() { COFFER_HOME=$PWD/second coffer "$@"; }
      vote() { second board vote vault --password-file pw "$(<proposal)" "$@"; }
      """
          .replace("CHECKOUT", Device.CHECKOUT.toString());

  @RegisterExtension final Device device = new Device();

  @BeforeEach
  void create() throws Exception {
    device.createNew("sealed");
  }

  @Test
  void aTpmIsClaimedUntilItHasAnsweredTheApprover() throws Exception {
    sh("maker acme; maker other; manufacture chip acme").exits(0);
    device.start(SHELL + "power_on chip");
    sh("use_tpm chip; ask").exits(0).says("with tpm protection", "Offered the TPM");
    assertThat(device.ok("coffer device list vault")).contains("Claimed, NOT proved: a TPM");

    sh("approve --tpm-root other/roots.pem")
        .exits(5)
        .says("Nothing was approved", "no trusted root");
    sh("approve --tpm-root acme/roots.pem").exits(1).says("NOT proved", "coffer device request");
    Process waiting =
        device.start(SHELL + "use_tpm chip; new device request vault --wait &>waited");
    device.await("grep -qs 'has answered' waited");
    sh("approve --tpm-root acme/roots.pem").exits(0).says("Proved: TPM", "CN=acme", "Approved");
    assertThat(waiting.waitFor()).isZero();

    assertThat(device.ok("coffer device list vault --json"))
        .contains("\"state\": \"proved\"", "\"pcrs\"");
    assertThat(sh("new device list vault").exits(0).out()).doesNotContain("roved");
    assertThat(device.ok("ls -A vault/requests")).isEmpty();
  }

  @Test
  void aBoardSetsThePolicyAndEachVoterChecksForItself() throws Exception {
    sh("""
    maker acme; manufacture chip acme
    second recover vault --name second --recovery-key-file key --password-file pw
    coffer board set vault --members "$(own),second" --approvals 2 --yes --password-file pw
    """)
        .exits(0);
    device.start(SHELL + "power_on chip");
    sh("attest --tpm-root acme/roots.pem >proposal").exits(7);
    assertThat(sh("attest").exits(0).out()).contains("prove nothing");
    sh("vote").exits(0).says("proof of a TPM", "It adds the trusted TPM root", "CN=acme root");
    sh("coffer device add-key vault --name ci --out ci --password-file pw")
        .exits(1)
        .says("has none");

    sh("ask").exits(0).says("CANNOT be approved", "--protection tpm");
    sh("approve --role reader").exits(1).says("no evidence of a TPM");
    sh("use_tpm chip; ask --again; approve").exits(1).says("has not answered");
    sh("use_tpm chip; ask; approve >proposal").exits(7).says("Proved: TPM");
    assertThat(sh("second board show vault").exits(0).out())
        .contains("has to prove that it has a TPM", "Claimed, NOT proved");
    sh("vote $(<code)").exits(1).says("has not answered");
    sh("use_tpm chip; ask; vote $(<code)").exits(0).says("Proved: TPM", "has passed");
    assertThat(sh("second device list vault").exits(0).out())
        .containsPattern("active.*laptop\n +Proved.*when it joined");
    sh("use_tpm chip; new protect vault --protection software --password-file pw")
        .exits(1)
        .says("board requires a TPM");
  }

  @Test
  void aRequestWithoutEvidenceMeetsOnlyNoPolicy() throws Exception {
    sh("maker acme; ask").exits(0);
    sh("approve --tpm-root acme/root.key").exits(2).says("root.key", "not a file of certificates");
    sh("approve --tpm-root acme/roots.pem").exits(1).says("no evidence", "--protection tpm");
    assertThat(sh("approve").exits(0).err()).doesNotContain("Proved");
  }

  /** No enclave here can make a quote, so this one is put where it would have been. */
  @Test
  void anSgxQuoteIsVerifiedAgainstWhatTheApproverAndTheBoardPermit() throws Exception {
    assumeTrue(
        Files.exists(Device.PRODUCT.resolve("lib/coffer-dcap")),
        "needs the verifier that scripts/build-dcap builds");
    sh("""
    ask; request=$(echo vault/requests/*.req)
    id=$(head -c -96 "$request" | sha256sum | cut -c1-64)
    /usr/bin/python3 -B "$scripts/quotes.py" sgx "$id" good
    home=$(echo new/data/vaults/*)/attestation; mkdir "$home"
    printf '{"cofferEvidence":"1","kind":"sgx-quote","request":"%s","quote":"%s"}' \
      "$id" "$(base64 -w0 sgx/good.quote)" >"$home/$id"
    ask --sgx-collateral sgx/good.json
    """)
        .exits(0)
        .says("Attached the collateral");
    String permit = "--sgx-root sgx/root.pem --sgx-measurement ";
    String old = "aa".repeat(32);
    sh("approve --sgx-measurement " + old).exits(5).says("does not verify");
    sh("approve --sgx-min-version 4 " + permit + old).exits(5).says("version 4 or later");

    sh("coffer board set vault --members $(own) --approvals 1 --yes --password-file pw; attest "
            + permit
            + "dd".repeat(32))
        .exits(0);
    sh("approve " + permit + old).exits(5).says("neither its measurement");
    sh("attest " + permit + old + "; approve").exits(0).says("Proved: SGX", "NOT Intel's");
    sh("attest --retire aaaaaaaa").exits(0).says("has passed");
    assertThat(device.ok("coffer device list vault")).contains("Proved, but REFUSED");
    assertThat(device.ok("coffer board show vault --json"))
        .contains("\"sgxMeasurements\"", "dddd")
        .doesNotContain(old);
    sh("attest --retire dddddddd").exits(2).says("No enclave would be permitted");
  }

  private Run sh(String script) throws Exception {
    return device.sh(SHELL + script);
  }
}
