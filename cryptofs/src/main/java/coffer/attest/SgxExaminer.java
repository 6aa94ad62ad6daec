package coffer.attest;

import static java.nio.charset.StandardCharsets.US_ASCII;

import coffer.attest.Evidence.Kind;
import coffer.attest.Finding.State;
import coffer.sgx.internal.Messages;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;

/** Verifies the SGX quotes that are offered for one request. */
record SgxExaminer(
    String request, Policy policy, EvidenceStore shared, Dcap verifier, Instant now) {
  /** Follows the request's id in the report's data, as in enclave/sgx/attestation.cpp. */
  private static final String LABEL =
      HexFormat.of().formatHex(Arrays.copyOf("coffer/1 attested request".getBytes(US_ASCII), 32));

  /** Each pair of a quote and collateral starts a process. */
  static final int MOST_TRIED = 4;

  Finding examine(Evidence quote) throws IOException {
    if (policy.takesTpm() && !policy.takesSgx()) {
      return unproved(State.REFUSED, Messages.get("sgx.notTaken"));
    }
    if (!verifier.isThere()) {
      return unproved(State.CLAIMED, Messages.get("sgx.noVerifier"));
    }
    List<Finding> findings = new ArrayList<>();
    for (Evidence collateral : Evidence.on(shared, request, Kind.SGX_COLLATERAL)) {
      if (findings.size() < MOST_TRIED) {
        findings.add(examine(quote, collateral));
      }
    }
    return findings.stream()
        .max(Comparator.comparing(Finding::state))
        .orElse(unproved(State.CLAIMED, Messages.get("sgx.noCollateral")));
  }

  private Finding examine(Evidence quote, Evidence collateral) throws IOException {
    X509Certificate root =
        policy.certificates(Policy.Term.SGX_ROOT).stream().findFirst().orElse(null);
    try {
      Dcap.Verified verified =
          verifier.verify(quote.part("quote"), collateral.part("collateral"), root, now);
      if (!verified.reportData().equals(request + LABEL)) {
        throw new Refusal(Messages.get("sgx.otherRequest"));
      }
      Proof proof = new Proof(now.toString(), null, verified.enclave());
      return policy.takesSgx()
          ? Finding.of(proof, policy)
          : unproved( // Anyone can sign an enclave that vouches for keys which are not in it.
              State.CLAIMED, Messages.get("sgx.untrusted", proof.summary()));
    } catch (Refusal refusal) {
      return unproved(State.REFUSED, refusal.getMessage());
    }
  }

  private static Finding unproved(State state, String detail) {
    return new Finding(state, "sgx", null, null, detail);
  }
}
