package coffer.attest;

import coffer.attest.Evidence.Kind;
import coffer.attest.Finding.State;
import coffer.sgx.internal.Messages;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Challenges the TPMs that are offered for one request, and verifies their answers. */
record TpmExaminer(
    String request, Policy policy, EvidenceStore shared, EvidenceStore own, Instant now) {
  /** An answer says how the computer was at some time since the challenge. */
  private static final Duration FRESH = Duration.ofDays(7);

  /** With {@code ask}, it also sends the challenge that a trusted chip has yet to answer. */
  Finding examine(Evidence offer, boolean ask) throws IOException {
    try {
      Endorsement endorsement = Endorsement.in(offer);
      AttestationKey key = AttestationKey.in(offer);
      String chip = Proof.brief(endorsement.fingerprint());
      Optional<Evidence> kept = secretFor(offer);
      if (policy.isEmpty() && kept.isEmpty()) {
        return unproved(State.CLAIMED, chip, Messages.get("tpm.noRoot"));
      }
      if (!policy.isEmpty() && !policy.takesTpm()) {
        throw new Refusal(Messages.get("tpm.notTaken"));
      }
      X509Certificate root =
          endorsement.rootAmong(
              policy.isEmpty()
                  ? Certificates.leading(kept.orElseThrow().part("root"))
                  : policy.certificates(Policy.Term.TPM_ROOT),
              now);
      if (kept.isEmpty() && !ask) {
        return unproved(State.CLAIMED, chip, Messages.get("tpm.unchallenged"));
      }
      Evidence secret = kept.isPresent() ? kept.get() : newSecret(offer, endorsement, key, root);
      Optional<Proof> proof = verifyAnswers(secret, endorsement, key, root);
      if (proof.isPresent()) {
        return Finding.of(proof.get(), policy);
      }
      if (ask) {
        challengeOf(secret).putOn(shared);
      }
      return unproved(State.CHALLENGED, chip, Messages.get("tpm.unanswered"));
    } catch (Refusal refusal) {
      return new Finding(State.REFUSED, "tpm", null, null, refusal.getMessage());
    }
  }

  /** So that the next try gets a new quote. */
  void withdrawChallenges() throws IOException {
    for (Evidence secret : Evidence.on(own, request, Kind.TPM_SECRET)) {
      challengeOf(secret).takeOff(shared);
      secret.takeOff(own);
    }
  }

  private Optional<Proof> verifyAnswers(
      Evidence secret, Endorsement endorsement, AttestationKey key, X509Certificate root)
      throws IOException, Refusal {
    Evidence challenge = challengeOf(secret);
    Refusal refusal = null;
    for (Evidence answer : Evidence.on(shared, request, Kind.TPM_ANSWER)) {
      try {
        if (answer.names("challenge", challenge)) {
          var tpm =
              new Proof.Tpm(
                  endorsement.fingerprint(),
                  Certificates.fingerprint(root),
                  Certificates.subject(root),
                  key.verify(answer, request, secret.part("secret")));
          return Optional.of(new Proof(now.toString(), tpm, null));
        }
      } catch (Refusal e) {
        refusal = e; // A stranger's answer must not hide the real one.
      }
    }
    if (refusal != null) {
      throw refusal;
    }
    return Optional.empty();
  }

  private Optional<Evidence> secretFor(Evidence offer) throws IOException {
    List<Evidence> secrets = Evidence.on(own, request, Kind.TPM_SECRET);
    return secrets.stream()
        .filter(secret -> secret.names("offer", offer) && isFresh(secret))
        .findFirst();
  }

  private boolean isFresh(Evidence secret) {
    byte[] time = secret.part("time");
    return time.length == Long.BYTES
        && now.getEpochSecond() - Longs.fromByteArray(time) < FRESH.toSeconds();
  }

  private Evidence newSecret(
      Evidence offer, Endorsement endorsement, AttestationKey key, X509Certificate root)
      throws IOException, Refusal {
    byte[] hidden = Credential.newSecret();
    Evidence secret =
        Evidence.of(
            Kind.TPM_SECRET,
            request,
            Map.of(
                "offer", offer.hash(),
                "secret", hidden,
                "credential",
                    Credential.make(endorsement.certificate().getPublicKey(), key.name(), hidden),
                "root", Certificates.der(root),
                "time", Longs.toByteArray(now.getEpochSecond())));
    secret.putOn(own);
    return secret;
  }

  private Evidence challengeOf(Evidence secret) {
    return Evidence.of(
        Kind.TPM_CHALLENGE,
        request,
        Map.of("offer", secret.part("offer"), "credential", secret.part("credential")));
  }

  private static Finding unproved(State state, String chip, String why) {
    return new Finding(state, "tpm", chip, null, Messages.get("tpm.unproved", chip, why));
  }
}
