package coffer.vault;

import coffer.attest.Policy;
import coffer.attest.Refusal;
import coffer.sgx.Roster;
import coffer.sgx.internal.Messages;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A proposed attestation policy, in words for its voters. */
final class AttestationText {
  private AttestationText() {}

  /** Empty if this Coffer cannot read it. */
  static Optional<String> meaning(byte[] proposed) {
    return read(proposed)
        .map(
            policy ->
                policy.isEmpty()
                    ? Messages.get("attest.none")
                    : Messages.get("attest.require", policy.hardware()));
  }

  /** Each term that it adds to the policy in force, keeps, or drops. */
  static List<String> details(Roster roster, byte[] proposed) {
    if (!(read(proposed).orElse(null) instanceof Policy next)) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    Set<String> before = new LinkedHashSet<>();
    try {
      Attestations.policiesIn(roster).forEach(policy -> before.addAll(policy.describe()));
    } catch (Refusal _) {
      lines.add(Messages.get("attest.replacesUnreadable"));
    }
    for (String term : next.describe()) {
      lines.add(Messages.get(before.remove(term) ? "attest.keeps" : "attest.adds", term));
    }
    before.forEach(term -> lines.add(Messages.get("attest.drops", term)));
    return lines;
  }

  private static Optional<Policy> read(byte[] stored) {
    try {
      return Optional.of(Policy.decode(stored));
    } catch (Refusal _) {
      return Optional.empty();
    }
  }
}
