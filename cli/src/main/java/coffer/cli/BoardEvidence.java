package coffer.cli;

import coffer.attest.Finding;
import coffer.attest.Policy;
import coffer.sgx.Proposal;
import coffer.sgx.Roster;
import coffer.vault.Attestations;
import coffer.vault.VaultException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** What a board requires of new devices, and how those stand that are proposed. */
final class BoardEvidence {
  private final Map<String, Finding> byProposal = new HashMap<>();
  private final List<String> policyLines = new ArrayList<>();
  private @Nullable List<SortedMap<String, List<String>>> stored;

  BoardEvidence(Attestations attestations, Roster roster, List<Proposal> open)
      throws VaultException {
    for (Proposal proposal : open) {
      attestations
          .look(proposal, roster)
          .filter(finding -> finding.state() != Finding.State.NONE)
          .ifPresent(finding -> byProposal.put(proposal.id(), finding));
    }
    try {
      List<Policy> policies = attestations.policies();
      policies.forEach(policy -> policyLines.addAll(BoardAttestCommand.describe(policy)));
      stored = policies.stream().map(Policy::stored).toList();
    } catch (VaultException e) {
      policyLines.add(e.getMessage());
    }
  }

  @Nullable Finding of(Proposal proposal) {
    return byProposal.get(proposal.id());
  }

  List<String> policyLines() {
    return policyLines;
  }

  /** Null if this Coffer cannot read one of them. */
  @Nullable List<SortedMap<String, List<String>>> stored() {
    return stored;
  }
}
