package coffer.cli;

import coffer.attest.Finding;
import coffer.attest.Policy;
import coffer.mount.Text;
import coffer.sgx.Member;
import coffer.sgx.Request;
import coffer.sgx.Roster;
import coffer.vault.Attestations;
import coffer.vault.Devices;
import coffer.vault.VaultException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What this device knows of the hardware of a vault's members and applicants. */
final class EvidenceNotes {
  private final Map<String, Finding> byId = new LinkedHashMap<>();

  EvidenceNotes(Devices devices, Roster roster, List<Request> requests) throws VaultException {
    Attestations attestations = devices.attestations();
    for (Member member : roster.members()) {
      attestations.recall(member, roster).ifPresent(finding -> byId.put(member.id(), finding));
    }
    for (Request request : requests) {
      Finding finding = attestations.look(request, roster);
      if (finding.state() != Finding.State.NONE) {
        byId.put(request.id(), finding);
      }
    }
  }

  /** Takes the id of a member or of a request. */
  @Nullable Finding of(String id) {
    return byId.get(id);
  }

  /** Under its row, where no name can be. */
  void print(String id) {
    if (of(id) instanceof Finding finding) {
      System.out.println(" ".repeat(10) + Text.printable(finding.line()));
    }
  }

  /** Before an approval. If that fails, a challenge may still have to be sent. */
  static void require(Devices devices, Request request, Policy policy, LinkedVault linked)
      throws VaultException {
    try {
      Finding finding = devices.attestations().require(request, policy);
      if (finding.state() != Finding.State.NONE) {
        Coffer.say(finding.line());
      }
      if (finding.chip() instanceof String chip) {
        Coffer.say(
            "Go on only if `coffer device request` on the new device names the TPM " + chip + ".");
      }
    } catch (VaultException e) {
      var _ = linked.sendRoster();
      throw e;
    }
  }
}
