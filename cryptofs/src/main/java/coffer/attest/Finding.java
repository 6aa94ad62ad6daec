package coffer.attest;

import coffer.sgx.internal.Messages;
import org.jspecify.annotations.Nullable;

/**
 * How one device's evidence stands, as this device sees it. It is printed as JSON.
 *
 * @param claimed "tpm" or "sgx": only the word of whoever wrote the vault's folder
 * @param chip the name of the TPM that is offered, to compare with the new device's screen
 * @param proved what holds, even if the policy refuses it
 * @param detail whole sentences
 */
public record Finding(
    State state,
    @Nullable String claimed,
    @Nullable String chip,
    @Nullable Proof proved,
    String detail) {
  /** Of several pieces of evidence, the one that comes latest here counts. */
  public enum State {
    NONE,
    REFUSED,
    CLAIMED,
    /** This device waits for a TPM's answer. */
    CHALLENGED,
    PROVED
  }

  static Finding nothing() {
    return new Finding(State.NONE, null, null, null, Messages.get("finding.noEvidence"));
  }

  /** Holds a proof against the policy. */
  static Finding of(Proof proof, Policy policy) {
    String kind = proof.tpm() != null ? "tpm" : "sgx";
    String chip = proof.tpm() instanceof Proof.Tpm tpm ? Proof.brief(tpm.certificate()) : null;
    return policy
        .objectionTo(proof)
        .map(why -> new Finding(State.REFUSED, kind, chip, proof, proof.summary() + ". " + why))
        .orElseGet(() -> new Finding(State.PROVED, kind, chip, proof, proof.summary() + "."));
  }

  Finding adding(String sentence) {
    return new Finding(state, claimed, chip, proved, detail + " " + sentence);
  }

  /** One line, whose first words keep what is proved apart from what is not. */
  public String line() {
    return switch (state) {
      case NONE -> Messages.get("finding.none", detail);
      case REFUSED ->
          Messages.get(proved == null ? "finding.refused" : "finding.provedButRefused", detail);
      case CLAIMED, CHALLENGED -> Messages.get("finding.claimed", detail);
      case PROVED -> Messages.get("finding.proved", detail);
    };
  }
}
