/**
 * What a device that asks to join can prove of its hardware, as docs/attestation.md describes. An
 * {@link coffer.attest.Applicant} and an {@link coffer.attest.Examiner} pass evidence through the
 * vault's folder, and the examiner holds what is proved against a {@link coffer.attest.Policy}.
 * {@code coffer.vault.Attestations} wires them to a vault.
 */
package coffer.attest;
