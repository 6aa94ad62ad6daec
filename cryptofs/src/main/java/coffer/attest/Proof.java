package coffer.attest;

import coffer.sgx.internal.Messages;
import java.util.List;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * What this device has itself verified of another: one of the two kinds. It is stored and printed
 * as JSON, so add to it and change nothing. Hashes are in hex.
 *
 * @param time when it was verified
 */
public record Proof(String time, @Nullable Tpm tpm, @Nullable Sgx sgx) {
  /**
   * That a TPM took part in the request; not that the device's keys stay in it.
   *
   * @param certificate the hash of its endorsement certificate
   * @param root the hash of the trusted certificate that vouches for that
   */
  public record Tpm(
      String certificate, String root, String rootName, SortedMap<Integer, String> pcrs) {}

  /**
   * That this enclave made the device's keys.
   *
   * @param root the hash of the root certificate, or null for Intel's
   */
  public record Sgx(
      String measurement,
      String signer,
      int product,
      int version,
      String tcbState,
      List<String> advisories,
      @Nullable String root) {}

  /** For example "TPM 1f3a9c0e5b7d2468, vouched for by CN=Maker". */
  public String summary() {
    if (tpm != null) {
      return Messages.get("proof.tpm", brief(tpm.certificate), tpm.rootName);
    }
    return sgx == null
        ? Messages.get("proof.none")
        : Messages.get(
            sgx.root == null ? "proof.sgx" : "proof.sgxOtherRoot",
            brief(sgx.measurement),
            sgx.version,
            brief(sgx.signer),
            sgx.tcbState);
  }

  static String brief(String hash) {
    return hash.substring(0, Math.min(16, hash.length()));
  }
}
