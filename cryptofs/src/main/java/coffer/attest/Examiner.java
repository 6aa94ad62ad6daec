package coffer.attest;

import static java.nio.charset.StandardCharsets.UTF_8;

import coffer.attest.Evidence.Kind;
import coffer.attest.Finding.State;
import coffer.internal.JsonFormats;
import coffer.sgx.internal.Messages;
import com.google.common.collect.Iterables;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * An enrolled device's side. It takes nobody's word, not even another member's: whoever makes a
 * TPM's challenge could also forge its answer.
 *
 * @param shared is in the vault's folder
 * @param own keeps the secrets of its challenges, and what it has seen proved
 */
public record Examiner(
    Policy policy, EvidenceStore shared, EvidenceStore own, Dcap verifier, Instant now) {

  public Examiner {
    now = now.truncatedTo(ChronoUnit.SECONDS);
  }

  /** Writes nothing. */
  public Finding look(String request) throws IOException {
    return examine(request, false);
  }

  /** Before an approval: sends any challenge that is due, and remembers what is proved. */
  public Finding demand(String request, String member) throws IOException {
    Finding finding = examine(request, !policy.isEmpty());
    if (finding.state() == State.PROVED) {
      own.put(proofFile(member), JsonFormats.COMPACT.toJson(finding.proved()).getBytes(UTF_8));
    } else if (finding.state() == State.REFUSED) {
      tpm(request).withdrawChallenges();
    }
    return finding;
  }

  /** What a member proved to this device when it joined, held against today's policy. */
  public Optional<Finding> recall(String member) throws IOException {
    try {
      return own.read(proofFile(member)).stream()
          .findFirst()
          .map(bytes -> JsonFormats.COMPACT.fromJson(new String(bytes, UTF_8), Proof.class))
          .filter(proof -> proof.tpm() != null || proof.sgx() != null)
          .map(proof -> Finding.of(proof, policy).adding(Messages.get("finding.whenJoined")));
    } catch (JsonParseException _) {
      return Optional.empty(); // Damaged, and so no proof.
    }
  }

  private Finding examine(String request, boolean ask) throws IOException {
    List<Finding> findings = new ArrayList<>();
    for (Evidence offer : Evidence.on(shared, request, Kind.TPM_OFFER)) {
      findings.add(tpm(request).examine(offer, ask));
    }
    var sgx = new SgxExaminer(request, policy, shared, verifier, now);
    for (Evidence quote :
        Iterables.limit(Evidence.on(shared, request, Kind.SGX_QUOTE), SgxExaminer.MOST_TRIED)) {
      findings.add(sgx.examine(quote));
    }
    return findings.stream().max(Comparator.comparing(Finding::state)).orElseGet(Finding::nothing);
  }

  private TpmExaminer tpm(String request) {
    return new TpmExaminer(request, policy, shared, own, now);
  }

  private static String proofFile(String member) {
    return member + ".proof";
  }
}
