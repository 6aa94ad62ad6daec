package coffer.attest;

import coffer.attest.Evidence.Kind;
import coffer.sgx.internal.Messages;
import coffer.sgx.internal.TpmChip;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The new device's side.
 *
 * @param shared is in the vault's folder
 * @param own keeps what it has offered, so that it can put back what sync loses
 */
public record Applicant(String request, EvidenceStore shared, EvidenceStore own) {
  /** Returns how the examiner will name the chip. */
  public String offerTpm(TpmChip chip) throws IOException, Refusal {
    Evidence offer = Evidence.of(Kind.TPM_OFFER, request, chip.offer(request));
    String name = Proof.brief(Endorsement.in(offer).fingerprint());
    offer(offer);
    return name;
  }

  /** The same name again, if it has offered a chip. */
  public Optional<String> chip() throws IOException, Refusal {
    List<Evidence> offers = Evidence.on(own, request, Kind.TPM_OFFER);
    return offers.isEmpty()
        ? Optional.empty()
        : Optional.of(Proof.brief(Endorsement.in(offers.getFirst()).fingerprint()));
  }

  public void offerQuote(byte[] quote) throws IOException, Refusal {
    offer(Evidence.of(Kind.SGX_QUOTE, request, Map.of("quote", quote)));
  }

  /** Takes the place of earlier collateral, which may have expired. */
  public void offerCollateral(byte[] file) throws IOException, Refusal {
    if (quote().isEmpty()) {
      throw new Refusal(Messages.get("collateral.noQuote"));
    }
    byte[] json = Certificates.unmarked(file);
    Dcap.checkShape(json);
    List<Evidence> earlier = Evidence.on(own, request, Kind.SGX_COLLATERAL);
    for (Evidence old : earlier) {
      old.takeOff(shared);
      old.takeOff(own);
    }
    offer(Evidence.of(Kind.SGX_COLLATERAL, request, Map.of("collateral", json)));
  }

  public Optional<byte[]> quote() throws IOException {
    return Evidence.on(own, request, Kind.SGX_QUOTE).stream().findFirst().map(q -> q.part("quote"));
  }

  /** Whether it has offered a kind of evidence that the policy takes. */
  public boolean hasOfferedFor(Policy policy) throws IOException {
    return (policy.takesTpm() && !Evidence.on(own, request, Kind.TPM_OFFER).isEmpty())
        || (policy.takesSgx() && quote().isPresent());
  }

  /** Puts back what has been lost, and answers each new challenge. Returns how many there were. */
  public int answer(TpmChip chip) throws IOException, Refusal {
    for (Kind kind :
        List.of(Kind.TPM_OFFER, Kind.SGX_QUOTE, Kind.SGX_COLLATERAL, Kind.TPM_ANSWER)) {
      for (Evidence kept : Evidence.on(own, request, kind)) {
        kept.putOn(shared);
      }
    }
    List<Evidence> offers = Evidence.on(own, request, Kind.TPM_OFFER);
    List<Evidence> answers = Evidence.on(own, request, Kind.TPM_ANSWER);
    int answered = 0;
    boolean failed = false;
    for (Evidence challenge : Evidence.on(shared, request, Kind.TPM_CHALLENGE)) {
      if (offers.stream().anyMatch(offer -> challenge.names("offer", offer))
          && answers.stream().noneMatch(answer -> answer.names("challenge", challenge))) {
        Map<String, byte[]> parts = chip.answer(request, challenge.part("credential"));
        if (parts.isEmpty()) {
          failed = true;
        } else {
          offer(Evidence.of(Kind.TPM_ANSWER, request, parts).with("challenge", challenge.hash()));
          answered++;
        }
      }
    }
    if (failed && answered == 0 && answers.isEmpty()) {
      throw new Refusal(Messages.get("challenge.otherChip"));
    }
    return answered;
  }

  private void offer(Evidence evidence) throws IOException, Refusal {
    if (!evidence.fits()) {
      throw new Refusal(Messages.get("evidence.tooLarge"));
    }
    evidence.putOn(own);
    evidence.putOn(shared);
  }
}
